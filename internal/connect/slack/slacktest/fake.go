// Package slacktest is a fake of Slack's Web API and sign-in, with one workspace.
//
// It is stricter than Slack in one way: it refuses an argument that it does not know.
// Its tests hold its arguments and replies to the types of Slack's own SDK.
package slacktest

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/connect/connecttest"
)

// The workspace, and the user who signs in, whose handle is "me".
const (
	Team = "T0000000001"
	Me   = "U0000000001"
	Site = "https://example.slack.com"
)

// Hosts are those that the fake answers for.
func Hosts() []string { return []string{"slack.com"} }

// Scopes are all that the fake's methods need.
func Scopes() []string {
	return strings.Fields(`search:read users:read usergroups:read chat:write
		channels:read groups:read im:read mpim:read channels:history groups:history im:history mpim:history`)
}

// User is a person. One with a Team is from another organisation, and is not in the workspace's list.
type User struct {
	Handle, Name, Team string
	Deactivated        bool

	id string
}

// Channel is a conversation. With People it is a direct one between them and Me.
type Channel struct {
	Name, Purpose             string
	Private, Shared, Archived bool
	// Unjoined says that Me is not in it.
	Unjoined bool
	People   []string

	id string
}

// Message is one in a conversation.
type Message struct {
	// User is an id, or empty for the app named App.
	User, App string
	// Text is in Slack's markup, and Thread is the ts of the parent.
	Text, Thread string
	// Time is now if zero.
	Time time.Time
	// More holds further fields, such as attachments.
	More map[string]any

	channel *Channel
	ts      string
}

// Posted is a message that came by chat.postMessage.
type Posted struct {
	// Channel is the conversation's id, and Name its name if it has one.
	Channel, Name, Text, Thread, TS string
	// Notified lists the mentions that Slack would have made of it, and Unfurls says whether its links get previews.
	Notified []string
	Unfurls  bool
	Args     url.Values
}

// Fake is the service. It is safe for concurrent use.
type Fake struct {
	Issuer *connecttest.Issuer

	mu       sync.Mutex
	users    []*User
	channels []*Channel
	groups   []object
	messages []*Message
	posted   []Posted
	pageSize int
	// public holds the refresh tokens that were got without the client's secret.
	public map[string]bool
}

type object = map[string]any

// New returns a workspace with nobody but Me.
func New() *Fake {
	f := &Fake{Issuer: &connecttest.Issuer{Prefix: "xoxp-", Rotates: true}, pageSize: 1000, public: map[string]bool{}}
	f.AddUser(User{Handle: "me"})
	return f
}

// Token returns a user token to paste, with these scopes or else with all.
func (f *Fake) Token(scopes ...string) string {
	if len(scopes) == 0 {
		scopes = Scopes()
	}
	return f.Issuer.Issue(scopes...).Access
}

// LimitPages makes lists give no more than so many entries at a time, whatever is asked for, as Slack may.
func (f *Fake) LimitPages(size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pageSize = size
}

// AddUser returns the person's id.
func (f *Fake) AddUser(u User) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	u.id = fmt.Sprintf("U%010d", len(f.users)+1)
	f.users = append(f.users, &u)
	return u.id
}

// AddGroup returns the id of a new user group.
func (f *Fake) AddGroup(handle string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := fmt.Sprintf("S%010d", len(f.groups)+1)
	f.groups = append(f.groups, object{"id": id, "handle": handle, "name": handle, "team_id": Team})
	return id
}

// AddChannel returns the conversation's id.
func (f *Fake) AddChannel(c Channel) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.addChannel(c).id
}

func (f *Fake) addChannel(c Channel) *Channel {
	if c.id = fmt.Sprintf("C%010d", len(f.channels)+1); c.kind() == "im" {
		c.id = "D" + c.id[1:]
	} else if c.kind() == "mpim" {
		c.Name = "mpdm-me"
		for _, id := range c.People {
			c.Name += "--" + f.user(id).Handle
		}
		c.Name += "-1"
	}
	f.channels = append(f.channels, &c)
	return &c
}

// Rename gives a channel another name.
func (f *Fake) Rename(channel, name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.channel(channel).Name = name
}

// AddMessage returns the message's ts.
func (f *Fake) AddMessage(channel string, m Message) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.addMessage(find(f.channels, func(c *Channel) bool { return c.id == channel }), m).ts
}

func (f *Fake) addMessage(channel *Channel, m Message) *Message {
	m.channel, m.Time = channel, cmp.Or(m.Time, time.Now()).Truncate(time.Microsecond)
	for slices.ContainsFunc(f.messages, func(other *Message) bool { return other.Time.Equal(m.Time) }) {
		m.Time = m.Time.Add(time.Microsecond)
	}
	m.ts = fmt.Sprintf("%d.%06d", m.Time.Unix(), m.Time.UnixMicro()%1e6)
	f.messages = append(f.messages, &m)
	slices.SortFunc(f.messages, func(a, b *Message) int { return a.Time.Compare(b.Time) })
	return &m
}

// Posted returns what has been posted so far.
func (f *Fake) Posted() []Posted {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.posted)
}

// Link returns the link to a message.
func Link(channel, ts string) string {
	return Site + "/archives/" + channel + "/p" + strings.Replace(ts, ".", "", 1)
}

func find[T any](all []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i]
	}
	return nil
}

func (f *Fake) user(id string) *User { return find(f.users, func(u *User) bool { return u.id == id }) }

// channel finds one that Me can see.
func (f *Fake) channel(id string) *Channel {
	return find(f.channels, func(c *Channel) bool { return c.id == id && c.visible() })
}

func (c *Channel) visible() bool { return !c.Unjoined || c.kind() == "public_channel" }

func (c *Channel) kind() string {
	switch {
	case len(c.People) == 1:
		return "im"
	case len(c.People) > 1:
		return "mpim"
	case c.Private:
		return "private_channel"
	}
	return "public_channel"
}

// scope returns the one that a kind of conversation needs for read or history.
func scope(kind, access string) string {
	return cmp.Or(map[string]string{"public_channel": "channels", "private_channel": "groups"}[kind], kind) + ":" + access
}
