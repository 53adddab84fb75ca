package google

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"mime"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
)

// Gmail rejects a user's requests when about ten run at once.
const mailsAtOnce = 4

func mailProvider() mailbox.Provider {
	return mailbox.Provider{Prefix: "gmail", Title: "Gmail", Open: func(c *connect.Client) mailbox.Mailbox { return &gmail{client: c} }}
}

// gmail is the account's mailbox.Mailbox.
type gmail struct {
	client *connect.Client
	// labels holds the names of the user's own labels by id, once they have been listed.
	labels map[string]string
}

func (*gmail) Close() {}

func (g *gmail) Search(ctx context.Context, search, token string) (mailbox.Page, error) {
	query := url.Values{"q": {search}, "maxResults": {strconv.Itoa(mailbox.PageSize)}}
	page, err := list(ctx, g.client, gmailAPI+"messages", query, "messages", token)
	if err != nil {
		return mailbox.Page{}, err
	}
	var ids []string
	for _, id := range page.Get("messages.#.id").Array() {
		ids = append(ids, id.String())
	}
	found, err := g.metadata(ctx, ids)
	if err != nil {
		return mailbox.Page{}, err
	}
	// One may have been deleted since.
	messages, err := g.messages(ctx, slices.DeleteFunc(found, func(message gjson.Result) bool { return !message.Exists() }))
	return mailbox.Page{Messages: messages, Next: nextPage(page)}, err
}

// metadata leaves empty the place of a mail that does not exist.
func (g *gmail) metadata(ctx context.Context, ids []string) ([]gjson.Result, error) {
	found := make([]gjson.Result, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mailsAtOnce)
	for i, id := range ids {
		group.Go(func() (err error) {
			found[i], err = get(ctx, g.client, gmailAPI+"messages/"+url.PathEscape(id), url.Values{"format": {"metadata"}, "metadataHeaders": mailbox.HeaderNames()})
			if connect.HasStatus(err, http.StatusNotFound) {
				return nil
			}
			return err
		})
	}
	return found, group.Wait()
}

func (g *gmail) Headers(ctx context.Context, given []string) (_ []mailbox.Message, err error) {
	ids := make([]string, len(given))
	for i := range given {
		if ids[i], err = mailID(given[i]); err != nil {
			return nil, err
		}
	}
	found, err := g.metadata(ctx, ids)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(message gjson.Result) bool { return !message.Exists() }); i >= 0 {
		return nil, fmt.Errorf("no mail has the id %s. Take ids from gmail_search", ids[i])
	}
	return g.messages(ctx, found)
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

func (g *gmail) Read(ctx context.Context, given string, thread bool) ([]mailbox.Message, error) {
	id, err := mailID(given)
	if err != nil {
		return nil, err
	}
	format := "full"
	if thread {
		format = "minimal"
	}
	message, err := get(ctx, g.client, gmailAPI+"messages/"+id, url.Values{"format": {format}})
	if err != nil {
		return nil, err
	} else if !thread {
		return g.messages(ctx, []gjson.Result{message})
	}
	whole, err := get(ctx, g.client, gmailAPI+"threads/"+url.PathEscape(message.Get("threadId").String()), nil)
	if err != nil {
		return nil, err
	}
	return g.messages(ctx, whole.Get("messages").Array())
}

func (g *gmail) messages(ctx context.Context, found []gjson.Result) (messages []mailbox.Message, _ error) {
	for _, message := range found {
		id, payload := field(message, "id", 40), message.Get("payload")
		m := mailbox.Message{
			ID: id, Thread: message.Get("threadId").String(), Link: g.link("all/" + id), Time: time.UnixMilli(message.Get("internalDate").Int()),
			Header: headers(payload), Snippet: html.UnescapeString(message.Get("snippet").String()), Body: g.part(id, payload),
		}
		if err := g.readLabels(ctx, &m, message.Get("labelIds").Array()); err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (g *gmail) link(place string) string {
	return "https://mail.google.com/mail/?authuser=" + url.QueryEscape(g.client.Account.Name) + "#" + place
}

func headers(part gjson.Result) textproto.MIMEHeader {
	all := textproto.MIMEHeader{}
	for _, header := range part.Get("headers").Array() {
		all.Add(header.Get("name").Str, header.Get("value").Str)
	}
	return all
}

// part reads a MessagePart. Text that Gmail puts into the message it has turned into UTF-8,
// whatever the part's header still says. A part that it keeps aside is as it was sent.
func (g *gmail) part(id string, given gjson.Result) mailbox.Part {
	part := mailbox.Part{Type: strings.ToLower(given.Get("mimeType").Str), Filename: given.Get("filename").Str, Size: given.Get("body.size").Uint()}
	for _, child := range given.Get("parts").Array() {
		part.Parts = append(part.Parts, g.part(id, child))
	}
	aside := given.Get("body.attachmentId").Str
	if aside != "" {
		_, parameters, _ := mime.ParseMediaType(headers(given).Get("Content-Type")) // without a charset it is UTF-8
		part.Charset = parameters["charset"]
	}
	part.Load = func(ctx context.Context) (_ []byte, err error) {
		body := given.Get("body")
		if aside != "" {
			if body, err = get(ctx, g.client, gmailAPI+"messages/"+url.PathEscape(id)+"/attachments/"+url.PathEscape(aside), nil); err != nil {
				return nil, err
			}
		}
		return decodeData(body.Get("data").Str)
	}
	return part
}

func decodeData(data string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(data, "="))
}

func (g *gmail) Send(ctx context.Context, mail mailbox.Outgoing) (string, error) {
	sent, err := call(ctx, g.client, connect.Request{Method: http.MethodPost, URL: gmailAPI + "messages/send", JSON: rawMessage(mail)})
	if err != nil {
		return "", err
	}
	id := field(sent, "id", 40)
	return fmt.Sprintf("Sent, as mail %s: %s", id, g.link("all/"+id)), nil
}

func (g *gmail) SaveDraft(ctx context.Context, mail mailbox.Outgoing) (string, error) {
	draft, err := call(ctx, g.client, connect.Request{Method: http.MethodPost, URL: gmailAPI + "drafts", JSON: map[string]any{"message": rawMessage(mail)}})
	if err != nil {
		return "", err
	}
	return "Saved as a draft, and not sent: " + g.link("drafts?compose="+field(draft, "message.id", 40)), nil
}

// rawMessage returns a mail as Gmail takes it. Gmail adds the date and the id, and removes Bcc.
func rawMessage(mail mailbox.Outgoing) map[string]string {
	message := map[string]string{"raw": base64.URLEncoding.EncodeToString(mail.Encode(mailbox.Stamp{Bcc: true}))}
	if mail.Thread != "" {
		message["threadId"] = mail.Thread
	}
	return message
}
