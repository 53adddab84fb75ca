package mailbox

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime"
	"mime/quotedprintable"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// foldAt is the length at which a header goes on in the next line. No line may pass 998.
	foldAt = 76
	// wordBytes is the text of an encoded word that fits on a line beside its header's name.
	wordBytes = 39
	// boundary can occur neither in base64 nor in quoted-printable text.
	boundary = "=_part"
	// lineBytes make a line of base64.
	lineBytes = 57
)

// Outgoing is a mail to send or to save. Both what the user is shown and what leaves are made from it.
type Outgoing struct {
	from, to, cc, bcc People
	subject, body     string
	files             []tool.File
	// A reply has the ids of the mails before it, and the sender of the last of those.
	parent, sender string
	ancestors      []string
	// Thread is that of the mail that it answers.
	Thread string
}

// Recipients returns the addresses in To, Cc and Bcc.
func (m Outgoing) Recipients() []string { return slices.Concat(m.to, m.cc, m.bcc).Addresses() }

func (m Outgoing) post() tool.Post {
	return tool.Post{Kind: tool.PostMail, Recipients: m.Recipients(), Title: m.subject, Body: m.body, Details: slices.DeleteFunc([]tool.Detail{
		{LabelMsg: msg.New("detail.from", "From"), Value: m.from.shown()},
		{LabelMsg: msg.New("detail.to", "To"), Value: m.to.shown()},
		{LabelMsg: msg.New("detail.cc", "Cc"), Value: m.cc.shown()},
		{LabelMsg: msg.New("detail.bcc", "Bcc"), Value: m.bcc.shown()},
		{LabelMsg: msg.New("detail.in_reply_to", "In reply to"), Value: m.sender},
	}, func(detail tool.Detail) bool { return detail.Value == "" })}
}

// Stamp is what a mail server may or may not do itself. What is zero is left out.
type Stamp struct {
	Date time.Time
	// MessageID has its angle brackets.
	MessageID string
	// Bcc keeps that header, for the user's own copy or for a server that removes it.
	Bcc bool
}

// Encode returns the mail in ASCII, as it goes over the wire.
func (m Outgoing) Encode(stamp Stamp) []byte {
	var date, bcc string
	if !stamp.Date.IsZero() {
		date = stamp.Date.Format(time.RFC1123Z)
	}
	if stamp.Bcc {
		bcc = m.bcc.encoded()
	}
	var raw bytes.Buffer
	for _, h := range [][2]string{
		{"Date", date},
		{"Message-ID", stamp.MessageID},
		{"From", m.from.encoded()},
		{"To", m.to.encoded()},
		{"Cc", m.cc.encoded()},
		{"Bcc", bcc},
		{"Subject", encodeSubject(m.subject)},
		{"In-Reply-To", m.parent},
		{"References", strings.Join(m.ancestors, " ") + " " + m.parent},
		{"MIME-Version", "1.0"},
	} {
		raw.WriteString(fold(h[0], h[1]))
	}
	if len(m.files) == 0 {
		writeText(&raw, m.body)
		return raw.Bytes()
	}
	raw.WriteString("Content-Type: multipart/mixed; boundary=\"" + boundary + "\"\r\n\r\n--" + boundary + "\r\n")
	writeText(&raw, m.body)
	for _, file := range m.files {
		raw.WriteString("\r\n--" + boundary + "\r\n")
		writeFile(&raw, file)
	}
	raw.WriteString("\r\n--" + boundary + "--\r\n")
	return raw.Bytes()
}

func writeText(raw *bytes.Buffer, text string) {
	raw.WriteString("Content-Type: text/plain; charset=UTF-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n")
	body := quotedprintable.NewWriter(raw)
	_, _ = io.WriteString(body, text) // a buffer takes all
	body.Close()
}

// writeFile gives the file's name without its folder.
func writeFile(raw *bytes.Buffer, file tool.File) {
	name := connect.OneLine(path.Base(file.Path))
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
	switch {
	case kind == "", strings.HasPrefix(kind, "message/"), strings.HasPrefix(kind, "multipart/"): // the last two may not be in base64
		kind = "application/octet-stream"
	case strings.HasPrefix(kind, "text/") && utf8.Valid(file.Content):
		kind += "; charset=UTF-8"
	}
	raw.WriteString("Content-Type: " + kind + "\r\nContent-Transfer-Encoding: base64\r\n")
	raw.WriteString("Content-Disposition: " + mime.FormatMediaType("attachment", map[string]string{"filename": name}) + "\r\n")
	if len(file.Content) == 0 {
		raw.WriteString("\r\n")
		return
	}
	for line := range slices.Chunk(file.Content, lineBytes) {
		raw.WriteString("\r\n" + base64.StdEncoding.EncodeToString(line))
	}
}

// fold writes a header word by word, so that no value can end it. An empty one is left out.
func fold(name, value string) string {
	var lines string
	line := name + ":"
	words := strings.Fields(value)
	if len(words) == 0 {
		return ""
	}
	for i, word := range words {
		if i > 0 && len(line)+1+len(word) > foldAt {
			lines, line = lines+line+"\r\n", ""
		}
		line += " " + word
	}
	return lines + line + "\r\n"
}

// encodeSubject also encodes what package mime would not: ASCII that looks encoded, or that may be too long to fold.
func encodeSubject(subject string) string {
	if len(subject) < 900 && !strings.Contains(subject, "=?") && !strings.ContainsFunc(subject, func(r rune) bool { return r > '~' }) {
		return subject
	}
	chunks := []string{""}
	for _, r := range subject {
		if len(chunks[len(chunks)-1])+len(string(r)) > wordBytes {
			chunks = append(chunks, "")
		}
		chunks[len(chunks)-1] += string(r)
	}
	for i, chunk := range chunks {
		chunks[i] = "=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(chunk)) + "?="
	}
	return strings.Join(chunks, " ")
}
