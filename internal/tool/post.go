package tool

import (
	"strings"

	"ambit/internal/msg"
)

// PostKind says what a Post looks like to the user.
type PostKind string

// The values of PostKind.
const (
	PostMail    PostKind = "mail"
	PostMessage PostKind = "message"
	PostEvent   PostKind = "event"
	PostIssue   PostKind = "issue"
	PostPage    PostKind = "page"
	// PostPayment asks every time.
	PostPayment PostKind = "payment"
)

// Post is something done in the user's name at a connected service. It holds all that leaves.
type Post struct {
	Kind PostKind `json:"kind" enum:"mail,message,event,issue,page,payment"`
	// Service is the connection's title, and Tool the tool's name.
	Service string `json:"service"`
	Tool    string `json:"tool"`
	// Account is who acts. Identity tells it from any other account, so that a rule does not pass to another.
	Account  string `json:"account"`
	Identity string `json:"identity"`
	// AccountName is what the user has named a further account of the service.
	AccountName string `json:"account_name,omitempty"`
	// Action says what happens in a few fixed words, such as "Send a mail".
	Action    string       `json:"action"`
	ActionMsg *msg.Message `json:"action_msg,omitempty"`
	// Recipients names everyone and every place that gets it, in lower case as a rule does: ana@example.com,
	// #releases, acme/shop. No rule allows a Post without any.
	Recipients []string `json:"recipients,omitempty"`
	// NoRule says that no rule allows it, whoever gets it. Deny rules still hold.
	NoRule  bool     `json:"no_rule,omitempty"`
	Details []Detail `json:"details,omitempty"`
	Title   string   `json:"title,omitempty"`
	Body    string   `json:"body,omitempty"`
	// Attachments are the files that go with it.
	Attachments []SentFile `json:"attachments,omitempty"`
	// Batches are the changes to mails that the user already has.
	Batches []Batch `json:"batches,omitempty"`
}

// File is one of a conversation's files, as it was when a call was prepared.
type File struct {
	Path      string
	Content   []byte
	Sensitive bool
}

// SentFile describes a File that is sent. Its sum binds an approval to the content.
type SentFile struct {
	Path   string `json:"path"`
	Size   int    `json:"size" doc:"In bytes."`
	SHA256 string `json:"sha256"`
}

// Batch is one change, and the mails that get it.
type Batch struct {
	// Change is a few words, such as "archive, mark as read".
	Change    string       `json:"change"`
	ChangeMsg *msg.Message `json:"change_msg,omitempty"`
	Mails     []BatchMail  `json:"mails"`
}

// BatchMail is a mail as the service describes it, never as the model does.
type BatchMail struct {
	ID      string `json:"id"`
	From    string `json:"from"`
	Subject string `json:"subject"`
}

// DefaultAccount names a service's account that has no name of its own.
const DefaultAccount = "default"

// RuleName is how rules name the tool for this account, such as gmail_send or gmail_send:work.
func (p *Post) RuleName() string { return strings.TrimSuffix(p.Tool+":"+p.AccountName, ":") }

// Detail is one line of a Post's heading.
type Detail struct {
	// Label is a fixed English word or two, such as "Bcc". It never comes from outside.
	Label    string       `json:"label"`
	LabelMsg *msg.Message `json:"label_msg,omitempty"`
	Value    string       `json:"value"`
	// Was is the value that this one replaces.
	Was string `json:"was,omitempty"`
}
