// Package mailbox is the mail tools and the trigger for new mail, written once for any Mailbox.
//
// Reading changes nothing, and no tool deletes a mail for good. All that comes from a mail's sender
// is parsed before it is shown or put into a header, and stays out of errors and of the results of writes.
// docs/connections/mail.md is the manual.
package mailbox

import (
	"context"
	"net/textproto"
	"time"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// PageSize is how many mails a page of a search has.
const PageSize = 15

// Mailbox is one account's mail, for the length of one call. It takes ids as a model gave them.
type Mailbox interface {
	// Search returns the page that an earlier Page.Next names, or the first.
	Search(ctx context.Context, query, page string) (Page, error)
	// Arrivals returns what others have sent since a time, as connect.Trigger's Poll describes.
	Arrivals(ctx context.Context, query string, since time.Time) ([]Arrival, error)
	// Headers returns a Message without a Body for each id, in order, or fails.
	Headers(ctx context.Context, ids []string) ([]Message, error)
	// Read returns one mail, or all of its thread with the oldest first.
	Read(ctx context.Context, id string, thread bool) ([]Message, error)
	// Send and SaveDraft return a sentence for the model.
	Send(context.Context, Outgoing) (string, error)
	SaveDraft(context.Context, Outgoing) (string, error)
	// Resolve spells a change's place and labels as the mailbox does, and sets its Role. It
	// refuses what cannot be done to these mails, and warns of what would be created.
	Resolve(context.Context, Change, []Message) (Change, []*msg.Message, error)
	// Apply makes a resolved change. It returns the mails that it has or may have changed, also with an error.
	Apply(context.Context, Change, []Message) ([]Changed, error)
	Close()
}

// Page is part of what a search found.
type Page struct {
	Messages []Message
	// Next is empty on the last page.
	Next string
	// Note is a line to end with, such as the names of the folders.
	Note string
}

// Arrival is a new mail. Its Key stays the same if its ID changes.
type Arrival struct {
	Key, ID string
	Time    time.Time
}

// HeaderNames lists the headers that a Message needs.
func HeaderNames() []string {
	return []string{"From", "Reply-To", "To", "Cc", "Bcc", "Subject", "Message-ID", "In-Reply-To", "References"}
}

// Message is a mail in a mailbox.
type Message struct {
	ID, Thread, Link string
	Time             time.Time
	// Header is as the sender wrote it, with its encoded words.
	Header textproto.MIMEHeader
	// Place is where it is, as Change.Place would put it there.
	Place           string
	Labels          []string
	Unread, Starred bool
	Sent, Draft     bool
	// Snippet is the start of its text, in a search.
	Snippet string
	Body    Part
}

// Role is what a place is for. It is empty for an ordinary folder.
type Role string

// The roles that a Change can name as its Place.
const (
	Inbox   Role = "inbox"
	Archive Role = "archive"
	Trash   Role = "trash"
	Spam    Role = "spam"
)

// Provider is a kind of Mailbox.
type Provider struct {
	// Prefix starts the names of its tools, and Title is what their descriptions call it.
	Prefix, Title string
	// SearchHelp ends the description of the search tool.
	SearchHelp string
	// Open connects to nothing yet.
	Open func(*connect.Client) Mailbox
}

// Tools returns the mail tools.
func (p Provider) Tools() []connect.Tool {
	return []connect.Tool{
		connect.Read(p.Prefix+"_search", "Search the user's "+p.Title+", newest first."+p.SearchHelp, p.search),
		connect.Read(p.Prefix+"_read", "Read a mail, its whole thread or an attachment, as text.", p.read),
		connect.Write(p.Prefix+"_draft", "Save a plain-text mail or reply as a draft, for the user to send.", p.draft),
		connect.Write(p.Prefix+"_send", "Send a plain-text mail or reply from the user's "+p.Title+".", p.send),
		connect.Write(p.Prefix+"_organize", "Archive, trash, label or mark mails, reversibly. Put all changes in one call.", p.organize),
	}
}

// Poll is that of the trigger for new mail.
func (p Provider) Poll(ctx context.Context, c *connect.Client, query string, since time.Time) (items []connect.Item, _ error) {
	box := p.Open(c)
	defer box.Close()
	arrivals, err := box.Arrivals(ctx, connect.OneLine(query), since)
	for _, mail := range arrivals {
		load := func(ctx context.Context) (string, error) { return p.read(ctx, c, mailReading{ID: mail.ID}) }
		items = append(items, connect.Item{Key: mail.Key, Time: mail.Time, Load: load})
	}
	return items, err
}
