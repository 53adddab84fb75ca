package google

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"ambit/internal/connect"
)

const (
	mailsPerPage = "15"
	// Gmail rejects a user's requests when about ten run at once.
	mailsAtOnce = 4
	// threadMark starts each mail of a thread.
	threadMark = "=== Mail "
)

type mailSearch struct {
	Query string `json:"query,omitempty" jsonschema:"as in Gmail's search box: from:ana is:unread newer_than:7d"`
	paged
}

func (in mailSearch) Title() string { return fmt.Sprintf("Search mail for %q", in.Query) }

func searchMail(ctx context.Context, c *connect.Client, in mailSearch) (string, error) {
	query := url.Values{"q": {strings.TrimSpace(in.Query)}, "maxResults": {mailsPerPage}}
	page, err := list(ctx, c, gmailAPI+"messages", query, "messages", in.Page)
	if err != nil {
		return "", err
	}
	ids := page.Get("messages.#.id").Array()
	entries := make([]string, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mailsAtOnce)
	for i, id := range ids {
		group.Go(func() error {
			message, err := fetchHeaders(ctx, c, id.String(), "From", "To", "Subject")
			if err == nil {
				entries[i] = mailEntry(c, message)
			} else if !connect.HasStatus(err, http.StatusNotFound) { // it may have been deleted since
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	return listing(slices.DeleteFunc(entries, func(entry string) bool { return entry == "" }), page, "No mail matches."), nil
}

func fetchHeaders(ctx context.Context, c *connect.Client, id string, names ...string) (gjson.Result, error) {
	return get(ctx, c, gmailAPI+"messages/"+url.PathEscape(id), url.Values{"format": {"metadata"}, "metadataHeaders": names})
}

func mailEntry(c *connect.Client, message gjson.Result) string {
	party := "From"
	if hasLabel(message, "SENT") || hasLabel(message, "DRAFT") {
		party = "To"
	}
	return mailLine(c, message) + headerLine(message, party, 100) + headerLine(message, "Subject", 120) +
		labelled("Text", connect.Line(html.UnescapeString(message.Get("snippet").String()), 140))
}

// mailLine gives a mail's id, time, state and link.
func mailLine(c *connect.Client, message gjson.Result) string {
	id := field(message, "id", 40)
	parts := []string{"id " + id, time.UnixMilli(message.Get("internalDate").Int()).In(c.Now().Location()).Format("Mon 2006-01-02 15:04 -07:00")}
	for _, label := range []string{"UNREAD", "SENT", "DRAFT", "SPAM", "TRASH"} {
		if hasLabel(message, label) {
			parts = append(parts, strings.ToLower(label))
		}
	}
	return strings.Join(append(parts, mailLink(c, "all/"+id)), " | ")
}

func mailLink(c *connect.Client, place string) string {
	return "https://mail.google.com/mail/?authuser=" + url.QueryEscape(c.Account.Name) + "#" + place
}

func hasLabel(message gjson.Result, label string) bool {
	return slices.ContainsFunc(message.Get("labelIds").Array(), func(has gjson.Result) bool { return has.Str == label })
}

func headerLine(message gjson.Result, name string, limit int) string {
	return labelled(name, connect.Line(decodeWords(header(message.Get("payload"), name)), limit))
}

type mailReading struct {
	ID         string `json:"id" jsonschema:"a mail's id"`
	Thread     bool   `json:"thread,omitempty" jsonschema:"read its whole thread"`
	Attachment int    `json:"attachment,omitempty" jsonschema:"read this attached document instead, counted from 1"`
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

// mailID takes an id, or a link that ends in one.
func mailID(given string) (string, error) {
	given = strings.ToLower(strings.TrimSpace(given))
	id := given[strings.LastIndexByte(given, '/')+1:]
	if id == "" || len(id) > 20 || strings.Trim(id, "0123456789abcdef") != "" {
		return "", errors.New("that is not a mail's id, and most links from Gmail's own pages hold none. Find the mail with gmail_search, which gives its id")
	}
	return id, nil
}

func readMail(ctx context.Context, c *connect.Client, in mailReading) (string, error) {
	id, err := mailID(in.ID)
	if err != nil {
		return "", err
	}
	format := "full"
	if in.Thread && in.Attachment == 0 {
		format = "minimal"
	}
	message, err := get(ctx, c, gmailAPI+"messages/"+id, url.Values{"format": {format}})
	switch {
	case err != nil:
		return "", err
	case in.Attachment != 0:
		return attachmentText(ctx, c, message, in.Attachment)
	case !in.Thread:
		return mailText(ctx, c, message)
	}
	thread, err := get(ctx, c, gmailAPI+"threads/"+url.PathEscape(message.Get("threadId").String()), nil)
	if err != nil {
		return "", err
	}
	var texts []string
	messages := thread.Get("messages").Array()
	for i, message := range messages {
		text, err := mailText(ctx, c, message)
		if err != nil {
			return "", err
		}
		// So that a body cannot pose as a further mail.
		text = strings.ReplaceAll(text, "\n"+threadMark, "\n> "+threadMark)
		texts = append(texts, fmt.Sprintf("%s%d of %d\n%s", threadMark, i+1, len(messages), text))
	}
	return strings.Join(texts, "\n\n"), nil
}

func mailText(ctx context.Context, c *connect.Client, message gjson.Result) (string, error) {
	var heading strings.Builder
	heading.WriteString(mailLine(c, message))
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Subject"} {
		heading.WriteString(headerLine(message, name, 2000))
	}
	payload := message.Get("payload")
	for _, attachment := range attachments(payload) {
		heading.WriteString(labelled("Attachment", attachmentEntry(attachment)))
	}
	body, err := mailBody{c, message.Get("id").String()}.text(ctx, payload)
	return heading.String() + "\n\n" + cmp.Or(body, "[It has no text.]"), err
}
