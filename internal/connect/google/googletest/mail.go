package googletest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"
)

// asideBytes is the size from which a text part is kept as an attachment is.
const asideBytes = 64 << 10

// Mail is one to put into the mailbox.
type Mail struct {
	// To is the account if empty.
	From, To, Cc, Subject, Body string
	// Header holds further headers. With a Content-Type, Body is MIME as it came over the wire.
	Header map[string]string
	// Thread is the id of the first mail of the thread that it joins.
	Thread string
	// Labels are INBOX and UNREAD if nil, and Time is now if zero.
	Labels []string
	Time   time.Time
}

// Letter is a mail that was sent or saved, as a mail program reads it.
type Letter struct {
	ID, Thread string
	// To, Cc and Bcc hold bare addresses.
	To, Cc, Bcc   []string
	Subject, Body string
	Header        mail.Header
	Raw           string
	// Files holds the attachments by name.
	Files map[string]string
}

type message struct {
	id, thread string
	labels     []string
	time       time.Time
	// header is decoded, and text holds all text parts.
	header  mail.Header
	text    string
	payload object
	aside   map[string][]byte
	// letter is set for one that came through the API.
	letter *Letter
}

// AddMail returns the id of the mail. It panics if its MIME is broken.
func (f *Fake) AddMail(m Mail) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	added := f.newMessage(m.Thread, m.Labels...)
	if m.Labels == nil {
		added.labels = []string{"INBOX", "UNREAD"}
	}
	added.time = cmp.Or(m.Time, added.time)
	header := textproto.MIMEHeader{}
	for _, headers := range []map[string]string{{
		"From": m.From, "To": cmp.Or(m.To, Email), "Cc": m.Cc, "Subject": m.Subject, "Date": added.time.Format(time.RFC1123Z),
		"Message-ID": "<" + added.id + "@mail.example.com>", "Content-Type": "text/plain; charset=UTF-8",
	}, m.Header} {
		for name, value := range headers {
			if header.Set(name, value); value == "" {
				header.Del(name)
			}
		}
	}
	if err := added.fill(header, strings.NewReader(m.Body)); err != nil {
		panic(err)
	}
	f.mails = append(f.mails, added)
	return added.id
}

// DeleteMail removes a mail for good.
func (f *Fake) DeleteMail(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mails = slices.DeleteFunc(f.mails, func(m *message) bool { return m.id == id })
}

// Sent returns what was sent through the API, oldest first.
func (f *Fake) Sent() []Letter { return f.letters("SENT") }

// Drafts returns the drafts that were saved through the API, oldest first.
func (f *Fake) Drafts() []Letter { return f.letters("DRAFT") }

func (f *Fake) letters(label string) (letters []Letter) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.mails {
		if m.letter != nil && m.has(label) {
			letters = append(letters, *m.letter)
		}
	}
	return letters
}

func (f *Fake) newMessage(thread string, labels ...string) *message {
	id := fmt.Sprintf("19a%013x", f.next())
	return &message{id: id, thread: cmp.Or(thread, id), labels: labels, time: time.Now(), aside: map[string][]byte{}}
}

func (m *message) has(label string) bool { return slices.Contains(m.labels, label) }

func (m *message) fill(header textproto.MIMEHeader, body io.Reader) (err error) {
	m.header = mail.Header{}
	for name := range header {
		decoded, _ := (&mime.WordDecoder{CharsetReader: charset.NewReaderLabel}).DecodeHeader(header.Get(name))
		m.header[name] = []string{decoded}
	}
	m.payload, err = m.part("", header, body)
	return err
}

// part returns a MessagePart. As at Gmail, a text's transfer encoding and charset are undone while its headers stay.
func (m *message) part(id string, header textproto.MIMEHeader, body io.Reader) (object, error) {
	kind, parameters, err := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "text/plain"))
	if err != nil {
		return nil, err
	}
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition")) // most parts have none
	name, headers := cmp.Or(disposition["filename"], parameters["name"]), []object{}
	for _, key := range slices.Sorted(maps.Keys(header)) {
		headers = append(headers, object{"name": key, "value": header.Get(key)})
	}
	part := object{"partId": id, "mimeType": kind, "filename": name, "headers": headers, "body": object{"size": 0}}
	if strings.HasPrefix(kind, "multipart/") {
		part["parts"], err = m.parts(id, multipart.NewReader(body, parameters["boundary"]))
		return part, err
	}
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	} else if name != "" || !strings.HasPrefix(kind, "text/") || len(data) >= asideBytes {
		m.aside["aside-"+id] = data
		part["body"] = object{"size": len(data), "attachmentId": "aside-" + id}
		return part, nil
	}
	if body, err = charset.NewReaderLabel(cmp.Or(parameters["charset"], "utf-8"), bytes.NewReader(data)); err != nil {
		return nil, err
	}
	data, err = io.ReadAll(body)
	m.text += string(data)
	part["body"] = object{"size": len(data), "data": base64.URLEncoding.EncodeToString(data)}
	return part, err
}

func (m *message) parts(id string, reader *multipart.Reader) (parts []object, _ error) {
	for {
		raw, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return parts, nil
		} else if err != nil {
			return nil, err
		}
		part, err := m.part(strings.TrimPrefix(fmt.Sprint(id, ".", len(parts)), "."), raw.Header, raw)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
}
