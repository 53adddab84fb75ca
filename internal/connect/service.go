// Package connect is what all connections to outside services share.
//
// A connection is one package below this one, which declares a Service: its
// hosts, its ways to sign in, its tools and its triggers. The Manager does the
// rest. It signs in, keeps secrets in the vault, and hands the package a Client,
// which alone holds the token, sends it to the declared hosts only, obeys rate
// limits, and never repeats a write that may have gone through.
//
// A Read's result is masked, paged and marked as outside content. A Write only
// plans: its Post is what the user is shown, and it is sent once the gate lets it.
// docs/connections.md is the manual.
package connect

import (
	"context"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"ambit/internal/egress"
	"ambit/internal/oauth"
	"ambit/internal/store"
)

// Service declares an outside service. Making one must cost next to nothing.
type Service struct {
	// Name is a lower-case word, and Title the service's own name.
	Name, Title string
	About       Localized
	// Hosts returns the hosts that its token may be sent to, over HTTPS.
	Hosts func(Values) []string
	// Methods are the ways to sign in, the best first.
	Methods []Method
	// Fields are asked for whatever the method.
	Fields []Field
	// OAuth is nil for a service without it.
	OAuth func(Values) OAuth
	// Check, if set, refuses bad values, and may tidy them or add to them. It sees secrets
	// too. Of those that it adds, a Method's GeneratedSecret is kept secret. With fresh false, a
	// connection is being adjusted, and values are the saved ones with the changes.
	Check func(method string, values Values, fresh bool) error
	// Account asks the service who is signed in. It is also the connection's test.
	Account func(context.Context, *Client) (store.Account, error)
	// CheckReply returns nil for a reply that is a success.
	CheckReply func(*Reply) *Failure
	// Revoke, if set, ends a grant at the service. RevokeAt is the page on which the user can.
	Revoke   func(context.Context, *Client, oauth.Grant) error
	RevokeAt func(Values) string
	// Backup, if set, returns the key that the connection holds, in a form that other programs read.
	Backup func(context.Context, *Client) ([]byte, error)
	// OneAccount refuses further accounts.
	OneAccount bool
	// Tools is called only for a service that is connected.
	Tools    func() []Tool
	Triggers []Trigger
}

// Localized is a text for the user, in each of the workbench's languages.
type Localized struct {
	En string `json:"en"`
	Ko string `json:"ko"`
}

// Values are those of fields, by name.
type Values map[string]string

// Flow is how a Method gets its credentials.
type Flow string

// The values of Flow.
const (
	// Manual takes them from its fields.
	Manual Flow = "given"
	// Browser is OAuth on a loopback redirect, and Device the device flow.
	Browser Flow = "browser"
	Device  Flow = "device"
	// Relayed is OAuth with a relay's app. The Manager adds that method where there is a relay.
	Relayed Flow = "relay"
)

// The fields that the Manager understands.
const (
	FieldToken        = "token"
	FieldClientID     = "client_id"
	FieldClientSecret = "client_secret"
	FieldPassword     = "password"
)

// Method is one way to sign in.
type Method struct {
	Name  string
	Title Localized
	Flow  Flow
	// Steps walks a newcomer through the set-up at the service.
	Steps  func(values Values, readOnly bool) []SetupStep
	Fields []Field
	// ReadOnly says that a connection made this way can only read.
	ReadOnly bool
	// GeneratedSecret names a secret that Check makes, and that exists nowhere else until it is backed up.
	GeneratedSecret string
}

// SetupStep is one thing for the user to do.
type SetupStep struct {
	Text Localized `json:"text"`
	// Link is a page to open, and Copy a text to paste there.
	Link string `json:"link,omitempty"`
	Copy string `json:"copy,omitempty"`
}

// Field is one thing that the user types or chooses.
type Field struct {
	Name    string    `json:"name"`
	Label   Localized `json:"label"`
	Hint    Localized `json:"hint,omitzero" required:"false"`
	Default string    `json:"default,omitempty"`
	// Choices are in lower case.
	Choices []string `json:"choices,omitempty"`
	// Secret values are kept in the vault, and never given back.
	Secret   bool `json:"secret,omitempty"`
	Optional bool `json:"optional,omitempty"`
	// Adjustable ones can be changed without signing in again.
	Adjustable bool `json:"adjustable,omitempty"`
}

// OAuth is a service's dialect of OAuth.
type OAuth struct {
	Endpoint oauth2.Endpoint
	// AuthParams returns the scopes to ask for, and any further parameters of the sign-in page.
	AuthParams func(readOnly bool) (scopes []string, more url.Values)
	// Port, if set, makes the redirect URL http://localhost:PORT/callback.
	Port int
	// NoPKCE is for a service that does not know it.
	NoPKCE bool
	// Adapt, if set, wraps requests to the token endpoint so that it seems to follow the standard.
	Adapt func(egress.Doer) egress.Doer
}

// TokenClient returns the Doer for the token endpoint.
func (o OAuth) TokenClient(doer egress.Doer) egress.Doer {
	if o.Adapt == nil {
		return doer
	}
	return o.Adapt(doer)
}

// Trigger is something that happens at a service, and that an automation can wait for.
type Trigger struct {
	// Name is unique among all services, such as gmail_mail.
	Name  string
	Title Localized
	// Query, if it has a name, is how the user narrows it.
	Query Field
	// Poll returns what has happened at or after since, in any order: all of it, or at least the
	// newest MaxItems. It may return an item again, under the same key.
	Poll func(ctx context.Context, c *Client, query string, since time.Time) ([]Item, error)
}

// MaxItems is the most that a poll needs to return.
const MaxItems = 100

// Item is one thing that happened.
type Item struct {
	Key string
	// Load returns it as text, with its link and whatever ids the tools need. It is called only for an item that fires.
	Load func(context.Context) (string, error)
	// Time is when it happened, or zero if only Load could tell.
	Time time.Time
}
