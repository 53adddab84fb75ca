package mailbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	maxSubject   = 1000
	maxBodyBytes = 1 << 20
	maxAncestors = 20
	maxFiles     = 20
	// maxFileBytes bounds the attachments of a mail together.
	maxFileBytes = 10_000_000
)

type mailWriting struct {
	To        []string `json:"to,omitempty" jsonschema:"a reply goes to the sender if this is left out"`
	Cc        []string `json:"cc,omitempty"`
	Bcc       []string `json:"bcc,omitempty"`
	Subject   string   `json:"subject,omitempty" jsonschema:"leave out in a reply"`
	Body      string   `json:"body"`
	InReplyTo string   `json:"in_reply_to,omitempty" jsonschema:"id of the mail to answer"`
	ReplyAll  bool     `json:"reply_all,omitempty"`
	Attach    []string `json:"attach,omitempty" alias:"attachments files" jsonschema:"paths of files"`
}

func (p Provider) send(ctx context.Context, c *connect.Client, in mailWriting) (connect.Plan, error) {
	mail, err := p.compose(ctx, c, in)
	if err != nil {
		return connect.Plan{}, err
	} else if len(mail.Recipients()) == 0 {
		return connect.Plan{}, errors.New("the mail has no recipient. Give to, or in_reply_to")
	}
	post := mail.post()
	post.ActionMsg = msg.New("post.send_mail", "Send a mail")
	if mail.sender != "" {
		post.ActionMsg = msg.New("post.send_reply", "Send a reply")
	}
	return connect.Plan{Post: post, Files: mail.files, Send: func(ctx context.Context) (string, error) {
		box := p.Open(c)
		defer box.Close()
		return box.Send(ctx, mail)
	}}, nil
}

func (p Provider) draft(ctx context.Context, c *connect.Client, in mailWriting) (connect.Plan, error) {
	mail, err := p.compose(ctx, c, in)
	if err != nil {
		return connect.Plan{}, err
	}
	post := mail.post()
	post.ActionMsg = msg.New("post.save_draft", "Save a draft")
	if len(post.Recipients) == 0 { // so that a rule can allow it
		post.Recipients = []string{c.Account.Name}
	}
	return connect.Plan{Post: post, Files: mail.files, Send: func(ctx context.Context) (string, error) {
		box := p.Open(c)
		defer box.Close()
		return box.SaveDraft(ctx, mail)
	}}, nil
}

func (p Provider) compose(ctx context.Context, c *connect.Client, in mailWriting) (Outgoing, error) {
	to, toErr := ParsePeople("to", in.To)
	cc, ccErr := ParsePeople("cc", in.Cc)
	bcc, bccErr := ParsePeople("bcc", in.Bcc)
	l := Outgoing{from: People{{Address: c.Account.Name}}, to: to, cc: cc, bcc: bcc, subject: connect.OneLine(in.Subject), body: connect.UnixLines(in.Body)}
	err := cmp.Or(toErr, ccErr, bccErr)
	switch {
	case err != nil:
	case utf8.RuneCountInString(l.subject) > maxSubject:
		err = fmt.Errorf("the subject is over the limit of %d characters", maxSubject)
	case len(l.body) > maxBodyBytes:
		err = fmt.Errorf("the body is over the limit of %d MB", maxBodyBytes>>20)
	case strings.TrimSpace(in.InReplyTo) != "":
		box := p.Open(c)
		defer box.Close()
		err = l.answer(ctx, box, in)
	case in.ReplyAll:
		err = errors.New("reply_all needs in_reply_to, the id of the mail to answer")
	}
	if err != nil {
		return Outgoing{}, err
	}
	l.cc = l.cc.Without(l.to)
	l.bcc = l.bcc.Without(slices.Concat(l.to, l.cc))
	if len(l.Recipients()) > maxRecipients {
		return Outgoing{}, fmt.Errorf("the mail is over the limit of %d recipients. Name fewer", maxRecipients)
	}
	err = l.attach(ctx, in.Attach)
	return l, err
}

// attach reads the files now, so that what is sent is what was approved.
func (m *Outgoing) attach(ctx context.Context, names []string) error {
	if len(names) > maxFiles {
		return fmt.Errorf("attach is over the limit of %d files", maxFiles)
	}
	total := 0
	for _, name := range names {
		file, err := connect.LoadFile(ctx, name, maxFileBytes)
		if err != nil {
			return err
		}
		total += len(file.Content)
		if total > maxFileBytes {
			return fmt.Errorf("the files together are over the limit of %s. Attach fewer", humanize.Bytes(maxFileBytes))
		}
		m.files = append(m.files, file)
	}
	return nil
}

// answer makes the mail a reply. All that it takes from the other mail is parsed, never copied.
func (m *Outgoing) answer(ctx context.Context, box Mailbox, in mailWriting) error {
	found, err := box.Headers(ctx, []string{in.InReplyTo})
	if err != nil {
		return err
	}
	original := found[0]
	if original.Draft {
		return errors.New("that mail is a draft. Answer one that was sent or received")
	}
	subject := original.line("Subject", maxSubject)
	if m.subject != "" && !strings.EqualFold(topic(m.subject), topic(subject)) {
		return errors.New("a reply must keep the subject to stay in its thread. Leave subject out, or in_reply_to for a new mail")
	}
	if m.subject = subject; topic(subject) == subject {
		m.subject = strings.TrimSpace("Re: " + subject)
	}
	sender, _ := peopleIn(original.Header.Get("From"))
	m.Thread, m.sender = original.Thread, cmp.Or(sender.shown(), "?")
	if own := MessageIDs(original.Header.Get("Message-ID")); len(own) > 0 {
		m.parent = own[0]
	}
	m.ancestors = MessageIDs(cmp.Or(original.Header.Get("References"), original.Header.Get("In-Reply-To")))
	if extra := len(m.ancestors) - maxAncestors; extra > 0 {
		m.ancestors = slices.Delete(m.ancestors, 1, 1+extra) // the first names the thread
	}

	target := cmp.Or(original.Header.Get("Reply-To"), original.Header.Get("From"))
	if original.Sent { // by where it is kept, since anyone can write the user's address into From
		target = original.Header.Get("To")
	}
	return m.address(target, []string{original.Header.Get("To"), original.Header.Get("Cc")}, in.ReplyAll)
}

// address adds a reply's recipients: the target unless the call named its own, and with all set, everyone.
func (m *Outgoing) address(target string, others []string, all bool) error {
	unreadable := errors.New("the addresses of the mail to answer cannot be read. Name the recipients in to and cc, without reply_all")
	if len(m.to) == 0 || all {
		first, ok := peopleIn(target)
		if !ok {
			return unreadable
		}
		m.to = slices.Concat(first.Without(m.bcc), m.to).Without(nil)
	}
	if !all {
		return nil
	}
	for _, list := range others {
		rest, ok := peopleIn(list)
		if !ok {
			return unreadable
		}
		m.cc = append(m.cc, rest.Without(slices.Concat(m.from, m.bcc))...)
	}
	return nil
}

// topic returns a subject without the marks of a reply.
func topic(subject string) string {
	for len(subject) >= 3 && strings.EqualFold(subject[:3], "re:") {
		subject = strings.TrimSpace(subject[3:])
	}
	return subject
}

// MessageIDs returns the well-formed ids in a header, each in its angle brackets.
func MessageIDs(value string) (ids []string) {
	for _, rest := range strings.Split(value, "<")[1:] {
		id, _, closed := strings.Cut(rest, ">")
		if closed && id != "" && len(id) <= 900 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			ids = append(ids, "<"+id+">")
		}
	}
	return ids
}
