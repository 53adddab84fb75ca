package api

import (
	"ambit/internal/connect"
	"ambit/internal/msg"
)

// OneConnection names a service.
type OneConnection struct {
	Name string `path:"name" doc:"A service, such as google, or a further account of it, such as google:work."`
}

// ConnectionBody is a body addressed to a service.
type ConnectionBody[T any] struct {
	OneConnection
	Body T
}

// Connection is a service that can be connected, and how it stands. No secret is ever given back.
type Connection struct {
	Name          string              `json:"name"`
	Title         string              `json:"title"`
	About         connect.Localized   `json:"about"`
	State         string              `json:"state" enum:"not_connected,connected,off,needs_sign_in"`
	Methods       []ConnectionMethod  `json:"methods" doc:"The ways to sign in, the best first."`
	Tools         []ConnectionTool    `json:"tools"`
	Triggers      []ConnectionTrigger `json:"triggers"`
	CanAddAccount bool                `json:"can_add_account,omitempty" doc:"Further accounts can be connected as NAME:ACCOUNT. Each is then listed after it."`
	Saved         *SavedConnection    `json:"saved,omitempty" doc:"Absent if it is not connected."`
	SignIn        *ConnectionSignIn   `json:"sign_in,omitempty" doc:"One that is under way, or that failed."`
}

// ConnectionMethod is a way to sign in.
type ConnectionMethod struct {
	Name     string            `json:"name"`
	Title    connect.Localized `json:"title"`
	Flow     string            `json:"flow" enum:"given,browser,device,relay"`
	Fields   []connect.Field   `json:"fields"`
	ReadOnly bool              `json:"read_only,omitempty" doc:"It can only read."`
}

// ConnectionTool is one of a service's tools.
type ConnectionTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Writes      bool   `json:"writes,omitempty"`
}

// ConnectionTrigger is something at a service that an automation can wait for.
type ConnectionTrigger struct {
	Name  string            `json:"name"`
	Title connect.Localized `json:"title"`
	Query *connect.Field    `json:"query,omitempty"`
}

// SavedConnection is what the user has set up.
type SavedConnection struct {
	Method    string            `json:"method"`
	Account   string            `json:"account"`
	Scopes    []string          `json:"scopes"`
	Settings  map[string]string `json:"settings" doc:"The values of the fields that are not secret."`
	Secrets   []string          `json:"secrets" doc:"The secret fields that have a value."`
	ReadOnly  bool              `json:"read_only"`
	CanBackUp bool              `json:"can_back_up,omitempty"`
	OnlyCopy  bool              `json:"only_copy,omitempty" doc:"Ambit made its key, and there is no backup yet."`
	RevokeAt  string            `json:"revoke_at,omitempty" doc:"The page on which its token can be revoked by hand."`
}

// ConnectionSignIn is a sign-in that needs the user.
type ConnectionSignIn struct {
	Flow     string       `json:"flow" enum:"browser,device,relay"`
	URL      string       `json:"url" doc:"The page to open."`
	Code     string       `json:"code,omitempty" doc:"What to type there."`
	Error    string       `json:"error,omitempty" doc:"Why it has ended without a connection."`
	ErrorMsg *msg.Message `json:"error_msg,omitempty"`
}

// ConnectionChoice is what the user says to connect a service.
type ConnectionChoice struct {
	Method   string            `json:"method,omitempty" doc:"Default: the first."`
	Values   map[string]string `json:"values,omitempty" doc:"By field. One that is left out keeps its saved value."`
	ReadOnly bool              `json:"read_only,omitempty"`
	Opener   string            `json:"opener,omitempty" doc:"With relay: the origin of the page that will open the sign-in, and be sent its answer."`
	Discard  bool              `json:"discard,omitempty" doc:"Agrees to lose the saved key, for another or for none."`
}

// ConnectionGuide is how to set a service up.
type ConnectionGuide struct {
	Steps []connect.SetupStep `json:"steps"`
}

// ConnectionAnswer finishes a sign-in.
type ConnectionAnswer struct {
	Text string `json:"text" doc:"The address at which the browser ended, or a relay's sealed answer."`
}

// ConnectionPatch changes a connection. What is absent stays.
type ConnectionPatch struct {
	Enabled  *bool             `json:"enabled,omitempty"`
	ReadOnly *bool             `json:"read_only,omitempty"`
	Values   map[string]string `json:"values,omitempty" doc:"Of adjustable fields. An empty one is cleared."`
}

// ConnectionParting says how to disconnect.
type ConnectionParting struct {
	OneConnection
	Keep    bool `query:"keep_token" doc:"Leave the token valid at the service."`
	Discard bool `query:"discard" doc:"Agrees to lose a key that has no backup."`
}

// Disconnection is how disconnecting went. The secrets are deleted in any case.
type Disconnection struct {
	Unrevoked    string       `json:"unrevoked,omitempty" doc:"Why the token could not be revoked."`
	UnrevokedMsg *msg.Message `json:"unrevoked_msg,omitempty"`
}

// BackupRequest asks for a connection's key to be written to a file. The key never comes through the API.
type BackupRequest struct {
	Passphrase string `json:"passphrase" doc:"At least 12 characters."`
	Path       string `json:"path,omitempty" typed:"path" doc:"A new file, by its absolute path or under ~. Default: one in the home folder."`
}

// Backup says where a key was written.
type Backup struct {
	Path string `json:"path" doc:"An armoured age file, on the machine where Ambit runs."`
}
