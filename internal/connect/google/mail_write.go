package google

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	maxSubject   = 1000
	maxBodyBytes = 1 << 20
	maxAncestors = 20
)

type mailWriting struct {
	To        []string `json:"to,omitempty" jsonschema:"a reply goes to the sender if this is left out"`
	Cc        []string `json:"cc,omitempty"`
	Bcc       []string `json:"bcc,omitempty"`
	Subject   string   `json:"subject,omitempty" jsonschema:"leave out in a reply"`
	Body      string   `json:"body"`
	InReplyTo string   `json:"in_reply_to,omitempty" jsonschema:"id of the mail to answer"`
	ReplyAll  bool     `json:"reply_all,omitempty"`
}

func sendMail(ctx context.Context, c *connect.Client, in mailWriting) (connect.Plan, error) {
	l, err := compose(ctx, c, in)
	if err != nil {
		return connect.Plan{}, err
	} else if len(l.recipients()) == 0 {
		return connect.Plan{}, errors.New("the mail has no recipient. Give to, or in_reply_to")
	}
	post := l.post()
	if post.ActionMsg = msg.New("post.send_mail", "Send a mail"); l.thread != "" {
		post.ActionMsg = msg.New("post.send_reply", "Send a reply")
	}
	return connect.Plan{Post: post, Send: func(ctx context.Context) (string, error) {
		sent, err := call(ctx, c, connect.Request{Method: http.MethodPost, URL: gmailAPI + "messages/send", JSON: l.message()})
		if err != nil {
			return "", err
		}
		id := field(sent, "id", 40)
		return fmt.Sprintf("Sent, as mail %s: %s", id, mailLink(c, "all/"+id)), nil
	}}, nil
}

func draftMail(ctx context.Context, c *connect.Client, in mailWriting) (connect.Plan, error) {
	l, err := compose(ctx, c, in)
	if err != nil {
		return connect.Plan{}, err
	}
	post := l.post()
	post.ActionMsg, post.Recipients = msg.New("post.save_draft", "Save a draft"), orSelf(c, post.Recipients)
	return connect.Plan{Post: post, Send: func(ctx context.Context) (string, error) {
		draft, err := call(ctx, c, connect.Request{Method: http.MethodPost, URL: gmailAPI + "drafts", JSON: map[string]any{"message": l.message()}})
		if err != nil {
			return "", err
		}
		return "Saved as a draft, and not sent: " + mailLink(c, "drafts?compose="+field(draft, "message.id", 40)), nil
	}}, nil
}

// orSelf names the user as the recipient of what nobody else gets, so that a rule can allow that.
func orSelf(c *connect.Client, recipients []string) []string {
	if len(recipients) == 0 {
		return []string{c.Account.Name}
	}
	return recipients
}

func compose(ctx context.Context, c *connect.Client, in mailWriting) (outgoingMail, error) {
	to, toErr := parsePeople("to", in.To)
	cc, ccErr := parsePeople("cc", in.Cc)
	bcc, bccErr := parsePeople("bcc", in.Bcc)
	l := outgoingMail{from: people{{Address: c.Account.Name}}, to: to, cc: cc, bcc: bcc, subject: oneLine(in.Subject), body: unixLines(in.Body)}
	err := cmp.Or(toErr, ccErr, bccErr)
	switch {
	case err != nil:
	case utf8.RuneCountInString(l.subject) > maxSubject:
		err = fmt.Errorf("the subject is over the limit of %d characters", maxSubject)
	case len(l.body) > maxBodyBytes:
		err = fmt.Errorf("the body is over the limit of %d MB", maxBodyBytes>>20)
	case strings.TrimSpace(in.InReplyTo) != "":
		err = l.answer(ctx, c, in)
	case in.ReplyAll:
		err = errors.New("reply_all needs in_reply_to, the id of the mail to answer")
	}
	if err != nil {
		return outgoingMail{}, err
	}
	l.cc = l.cc.without(l.to)
	l.bcc = l.bcc.without(slices.Concat(l.to, l.cc))
	if len(l.recipients()) > maxRecipients {
		return outgoingMail{}, fmt.Errorf("the mail is over the limit of %d recipients. Name fewer", maxRecipients)
	}
	return l, nil
}

// answer makes the letter a reply. All that it takes from the other mail is parsed, never copied.
func (m *outgoingMail) answer(ctx context.Context, c *connect.Client, in mailWriting) error {
	id, err := mailID(in.InReplyTo)
	if err != nil {
		return err
	}
	original, err := fetchHeaders(ctx, c, id, "From", "Reply-To", "To", "Cc", "Subject", "Message-ID", "In-Reply-To", "References")
	if err != nil {
		return err
	} else if hasLabel(original, "DRAFT") {
		return errors.New("that mail is a draft. Answer one that was sent or received")
	}
	payload := original.Get("payload")
	subject := connect.Line(oneLine(decodeWords(header(payload, "Subject"))), maxSubject)
	if m.subject != "" && !strings.EqualFold(topic(m.subject), topic(subject)) {
		return errors.New("a reply must keep the subject to stay in its thread. Leave subject out, or in_reply_to for a new mail")
	}
	if m.subject = subject; topic(subject) == subject {
		m.subject = strings.TrimSpace("Re: " + subject)
	}
	sender, _ := peopleIn(header(payload, "From"))
	m.thread, m.sender = original.Get("threadId").String(), cmp.Or(sender.shown(), "?")
	if own := messageIDs(header(payload, "Message-ID")); len(own) > 0 {
		m.parent = own[0]
	}
	m.ancestors = messageIDs(cmp.Or(header(payload, "References"), header(payload, "In-Reply-To")))
	if extra := len(m.ancestors) - maxAncestors; extra > 0 {
		m.ancestors = slices.Delete(m.ancestors, 1, 1+extra) // the first names the thread
	}

	target := cmp.Or(header(payload, "Reply-To"), header(payload, "From"))
	if hasLabel(original, "SENT") { // the label, since anyone can write the user's address into From
		target = header(payload, "To")
	}
	return m.address(target, []string{header(payload, "To"), header(payload, "Cc")}, in.ReplyAll)
}

// address adds a reply's recipients: the target unless the call named its own, and with all set, everyone.
func (m *outgoingMail) address(target string, others []string, all bool) error {
	unreadable := errors.New("the addresses of the mail to answer cannot be read. Name the recipients in to and cc, without reply_all")
	if len(m.to) == 0 || all {
		first, ok := peopleIn(target)
		if !ok {
			return unreadable
		}
		m.to = slices.Concat(first.without(m.bcc), m.to).without(nil)
	}
	if !all {
		return nil
	}
	for _, list := range others {
		rest, ok := peopleIn(list)
		if !ok {
			return unreadable
		}
		m.cc = append(m.cc, rest.without(slices.Concat(m.from, m.bcc))...)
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

// messageIDs returns the well-formed ids in a header, each in its angle brackets.
func messageIDs(value string) (ids []string) {
	for _, rest := range strings.Split(value, "<")[1:] {
		id, _, closed := strings.Cut(rest, ">")
		if closed && id != "" && len(id) <= 900 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			ids = append(ids, "<"+id+">")
		}
	}
	return ids
}
