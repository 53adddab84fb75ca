package mailbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"ambit/internal/connect"
	"ambit/internal/document"
)

const (
	// threadMark starts each mail of a thread.
	threadMark = "=== Mail "
	// maxAttachmentBytes leaves room in an HTTP reply for the base64 of an attachment.
	maxAttachmentBytes = 12_000_000
)

type mailSearch struct {
	Query string `json:"query,omitempty" jsonschema:"as in Gmail's search box: from:ana is:unread newer_than:7d"`
	Page  string `json:"page,omitempty" jsonschema:"from the last result, with the same other arguments"`
}

func (in mailSearch) Title() string { return fmt.Sprintf("Search mail for %q", in.Query) }

func (p Provider) search(ctx context.Context, c *connect.Client, in mailSearch) (string, error) {
	box := p.Open(c)
	defer box.Close()
	page, err := box.Search(ctx, strings.TrimSpace(in.Query), strings.TrimSpace(in.Page))
	if err != nil {
		return "", err
	}
	var entries []string
	for _, m := range page.Messages {
		party := "From"
		if m.Sent || m.Draft {
			party = "To"
		}
		entries = append(entries, m.status(c)+labelled(party, m.line(party, 100))+labelled("Subject", m.line("Subject", 120))+labelled("Text", connect.Line(m.Snippet, 140)))
	}
	if page.Next != "" {
		entries = append(entries, fmt.Sprintf("[There may be more: call again with page %q]", page.Next))
	} else if len(entries) == 0 {
		entries = []string{"No mail matches."}
	}
	if page.Note != "" {
		entries = append(entries, connect.Line(page.Note, 1000))
	}
	return strings.Join(entries, "\n\n"), nil
}

// status gives a mail's id, time, state and link.
func (m Message) status(c *connect.Client) string {
	parts := []string{"id " + connect.Line(m.ID, 40), m.Time.In(c.Now().Location()).Format("Mon 2006-01-02 15:04 -07:00")}
	add := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	add(m.Unread, "unread")
	add(m.Starred, "starred")
	add(m.Sent, "sent")
	add(m.Draft, "draft")
	add(!m.Sent && !m.Draft || m.Place != string(Archive), "in "+connect.Line(m.Place, 100))
	add(len(m.Labels) > 0, "labels: "+connect.Line(strings.Join(m.Labels, ", "), 200))
	add(m.Link != "", m.Link)
	return strings.Join(parts, " | ")
}

// line returns a header as one line of text.
func (m Message) line(name string, limit int) string {
	return connect.Line(connect.OneLine(decodeWords(m.Header.Get(name))), limit)
}

// labelled returns a line, with the break before it, unless the value is empty.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return "\n" + label + ": " + value
}

type mailReading struct {
	ID         string `json:"id" jsonschema:"a mail's id"`
	Thread     bool   `json:"thread,omitempty" jsonschema:"read its whole thread"`
	Attachment int    `json:"attachment,omitempty" jsonschema:"read this attachment instead, counted from 1"`
	connect.Paging
}

func (in mailReading) Title() string {
	if in.Attachment != 0 {
		return fmt.Sprintf("Read attachment %d of mail %s", in.Attachment, in.ID)
	} else if in.Thread {
		return "Read the thread of mail " + in.ID
	}
	return "Read mail " + in.ID
}

func (p Provider) read(ctx context.Context, c *connect.Client, in mailReading) (string, error) {
	box := p.Open(c)
	defer box.Close()
	messages, err := box.Read(ctx, in.ID, in.Thread && in.Attachment == 0)
	switch {
	case err != nil:
		return "", err
	case in.Attachment != 0:
		return attachmentText(ctx, c, messages[0].Body.attachments(), in.Attachment)
	case !in.Thread:
		return messages[0].text(ctx, c)
	}
	var texts []string
	for i, message := range messages {
		text, err := message.text(ctx, c)
		if err != nil {
			return "", err
		}
		// So that a body cannot pose as a further mail.
		text = strings.ReplaceAll(text, "\n"+threadMark, "\n> "+threadMark)
		texts = append(texts, fmt.Sprintf("%s%d of %d\n%s", threadMark, i+1, len(messages), text))
	}
	return strings.Join(texts, "\n\n"), nil
}

func (m Message) text(ctx context.Context, c *connect.Client) (string, error) {
	var heading strings.Builder
	heading.WriteString(m.status(c))
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Subject"} {
		heading.WriteString(labelled(name, m.line(name, 2000)))
	}
	for _, attachment := range m.Body.attachments() {
		heading.WriteString(labelled("Attachment", attachment.entry()))
	}
	body, err := m.Body.Text(ctx)
	return heading.String() + "\n\n" + cmp.Or(body, "[It has no text.]"), err
}

// attachmentText reads one of a mail's attachments, counted from 1. Its errors quote nothing that the sender chose.
func attachmentText(ctx context.Context, c *connect.Client, all []Part, number int) (string, error) {
	if number < 1 || number > len(all) {
		return "", fmt.Errorf("the mail has no attachment %d. It has %d, counted from 1", number, len(all))
	}
	part := all[number-1]
	if part.Size > maxAttachmentBytes {
		return "", fmt.Errorf("the file has %s, which is over the limit of %s. The user can download it into a workspace", humanize.Bytes(part.Size), humanize.Bytes(maxAttachmentBytes))
	}
	content, err := part.Load(ctx)
	if err != nil {
		return "", err
	}
	var text string
	switch name := decodeWords(part.Filename); {
	case document.Is(name, content):
		text, err = c.DocumentText(ctx, name, content)
	case part.holdsText(content):
		text = part.present(ctx, content)
	default:
		return "", errors.New("only an attached PDF, Word, Excel or PowerPoint file, notebook or text can be read. The user can open this one in their mail program")
	}
	return "Attachment: " + part.entry() + "\n\n" + text, err
}

// holdsText also goes by the content, since mail programs give many texts a type that says nothing.
func (p Part) holdsText(content []byte) bool {
	family, _, _ := strings.Cut(p.Type, "/")
	if family == "text" {
		return true
	}
	return slices.Contains([]string{"application", "message"}, family) && utf8.Valid(content) && !bytes.ContainsRune(content, 0)
}
