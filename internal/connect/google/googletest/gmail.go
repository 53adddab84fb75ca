package googletest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
)

func (f *Fake) routeGmail() {
	const (
		base  = " gmail.googleapis.com/gmail/v1/users/me/"
		reads = "gmail.readonly gmail.modify"
	)
	f.route("gmail", "GET"+base+"messages", reads, f.listMail)
	f.route("gmail", "GET"+base+"messages/{id}", reads, f.getMail)
	f.route("gmail", "GET"+base+"messages/{id}/attachments/{aside}", reads, f.getAttachment)
	f.route("gmail", "GET"+base+"threads/{id}", reads, f.getThread)
	f.route("gmail", "GET"+base+"labels", reads+" gmail.labels", f.listLabels)
	f.route("gmail", "POST"+base+"labels", "gmail.modify gmail.labels", f.createLabel)
	f.route("gmail", "POST"+base+"messages/batchModify", "gmail.modify", f.modifyMail)
	f.route("gmail", "POST"+base+"messages/send", "gmail.compose gmail.send gmail.modify", func(request *http.Request) (int, any) {
		var given outgoing
		if json.NewDecoder(request.Body).Decode(&given) != nil {
			return invalid("Invalid JSON payload received.")
		}
		return f.accept(given, "SENT")
	})
	f.route("gmail", "POST"+base+"drafts", "gmail.compose gmail.modify", func(request *http.Request) (int, any) {
		var given struct{ Message outgoing }
		if json.NewDecoder(request.Body).Decode(&given) != nil {
			return invalid("Invalid JSON payload received.")
		}
		status, body := f.accept(given.Message, "DRAFT")
		if status == http.StatusOK {
			body = object{"id": fmt.Sprint("r-", f.next()), "message": body}
		}
		return status, body
	})
}

func (f *Fake) listMail(request *http.Request) (int, any) {
	matches := parseSearch(request.FormValue("q"))
	newest := slices.Clone(f.mails)
	slices.SortFunc(newest, func(a, b *message) int { return cmp.Or(b.time.Compare(a.time), strings.Compare(b.id, a.id)) })
	var found []object
	for _, m := range newest {
		if matches(m) && !m.has("SPAM") && !m.has("TRASH") {
			found = append(found, object{"id": m.id, "threadId": m.thread})
		}
	}
	return paginate(request, "maxResults", 500, found, "messages", object{"resultSizeEstimate": len(found)})
}

func (f *Fake) findMail(id string) *message {
	if i := slices.IndexFunc(f.mails, func(m *message) bool { return m.id == id }); i >= 0 {
		return f.mails[i]
	}
	return nil
}

func (f *Fake) getMail(request *http.Request) (int, any) {
	m := f.findMail(request.PathValue("id"))
	if m == nil {
		return notFound()
	}
	return http.StatusOK, m.render(request)
}

func (f *Fake) getAttachment(request *http.Request) (int, any) {
	m := f.findMail(request.PathValue("id"))
	if m == nil || m.aside[request.PathValue("aside")] == nil {
		return notFound()
	}
	data := m.aside[request.PathValue("aside")]
	return http.StatusOK, object{"size": len(data), "data": base64.URLEncoding.EncodeToString(data)}
}

func (f *Fake) thread(id string) []*message {
	return slices.DeleteFunc(slices.Clone(f.mails), func(m *message) bool { return m.thread != id })
}

func (f *Fake) getThread(request *http.Request) (int, any) {
	var messages []object
	for _, m := range f.thread(request.PathValue("id")) {
		messages = append(messages, m.render(request))
	}
	if messages == nil {
		return notFound()
	}
	return http.StatusOK, object{"id": request.PathValue("id"), "messages": messages}
}

func (m *message) render(request *http.Request) object {
	snippet := []rune(strings.Join(strings.Fields(m.text), " "))
	rendered := object{
		"id": m.id, "threadId": m.thread, "labelIds": m.labels, "internalDate": fmt.Sprint(m.time.UnixMilli()),
		"snippet": html.EscapeString(string(snippet[:min(len(snippet), 200)])), "sizeEstimate": len(m.text),
	}
	switch request.FormValue("format") {
	case "", "full":
		rendered["payload"] = m.payload
	case "metadata":
		wanted := request.Form["metadataHeaders"]
		headers := slices.DeleteFunc(slices.Clone(m.payload["headers"].([]object)), func(header object) bool {
			return wanted != nil && !slices.ContainsFunc(wanted, func(name string) bool { return strings.EqualFold(name, header["name"].(string)) })
		})
		rendered["payload"] = object{"mimeType": m.payload["mimeType"], "headers": headers}
	}
	return rendered
}

type outgoing struct{ Raw, ThreadID string }

func (f *Fake) accept(given outgoing, label string) (int, any) {
	m := f.newMessage("", label)
	if err := m.read(given.Raw); err != nil {
		return refusal(http.StatusBadRequest, "invalidArgument", err.Error())
	}
	recipients := slices.Concat(m.letter.To, m.letter.Cc, m.letter.Bcc)
	if label == "SENT" && len(recipients) == 0 {
		return refusal(http.StatusBadRequest, "invalidArgument", "Recipient address required")
	}
	if given.ThreadID != "" && len(f.thread(given.ThreadID)) == 0 {
		return notFound()
	}
	if slices.ContainsFunc(f.thread(given.ThreadID), m.answers) {
		m.thread = given.ThreadID
	}
	if label == "SENT" && slices.Contains(recipients, Email) {
		m.labels = append(m.labels, "INBOX", "UNREAD")
	}
	m.letter.ID, m.letter.Thread = m.id, m.thread
	f.mails = append(f.mails, m)
	return http.StatusOK, object{"id": m.id, "threadId": m.thread, "labelIds": m.labels}
}

// answers says whether the mail meets Gmail's conditions for joining the thread of another.
func (m *message) answers(earlier *message) bool {
	id := earlier.header.Get("Message-ID")
	topic := func(m *message) string {
		return strings.TrimPrefix(strings.ToLower(m.header.Get("Subject")), "re: ")
	}
	return m.header.Get("In-Reply-To") == id && strings.HasSuffix(m.header.Get("References"), id) && topic(m) == topic(earlier)
}

// read takes only what any mail server would: ASCII, in lines of at most 998 bytes that end in CRLF.
func (m *message) read(encoded string) error {
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return errors.New("Invalid value at 'message.raw' (TYPE_BYTES)")
	}
	for line := range strings.SplitSeq(string(raw), "\r\n") {
		if len(line) > 998 || strings.ContainsFunc(line, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
			return errors.New("The message is not RFC 2822")
		}
	}
	parsed, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return err
	}
	m.letter = &Letter{Header: maps.Clone(parsed.Header), Raw: string(raw)}
	for name, into := range map[string]*[]string{"To": &m.letter.To, "Cc": &m.letter.Cc, "Bcc": &m.letter.Bcc} {
		people, err := parsed.Header.AddressList(name)
		if err != nil && !errors.Is(err, mail.ErrHeaderNotPresent) {
			return errors.New("Invalid " + name + " header")
		}
		for _, person := range people {
			*into = append(*into, person.Address)
		}
	}
	header := textproto.MIMEHeader(parsed.Header)
	header.Set("Message-ID", "<"+m.id+"@mail.example.com>")
	err = m.fill(header, parsed.Body)
	m.letter.Files = map[string]string{}
	parts, _ := m.payload["parts"].([]object) // only a mail with files has any
	for _, part := range parts {
		if name := part["filename"].(string); name != "" {
			m.letter.Files[name] = string(m.aside["aside-"+part["partId"].(string)])
		}
	}
	m.letter.Subject, m.letter.Body = m.header.Get("Subject"), strings.ReplaceAll(m.text+string(m.aside["aside-"]), "\r\n", "\n")
	return err
}
