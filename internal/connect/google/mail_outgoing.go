package google

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime/quotedprintable"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// foldAt is the length at which a header goes on in the next line. No line may pass 998.
	foldAt = 76
	// wordBytes is the text of an encoded word that fits on a line beside its header's name.
	wordBytes = 39
)

// outgoingMail is an outgoing mail. Both what the user is shown and what leaves are made from it.
type outgoingMail struct {
	from, to, cc, bcc people
	subject, body     string
	// A reply has its thread, the ids of the mails before it, and the sender of the last of those.
	thread, parent, sender string
	ancestors              []string
}

func (m outgoingMail) recipients() []string { return slices.Concat(m.to, m.cc, m.bcc).addresses() }

func (m outgoingMail) post() tool.Post {
	return tool.Post{Kind: tool.PostMail, Recipients: m.recipients(), Title: m.subject, Body: m.body, Details: filled([]tool.Detail{
		{LabelMsg: msg.New("detail.from", "From"), Value: m.from.shown()},
		{LabelMsg: msg.New("detail.to", "To"), Value: m.to.shown()},
		{LabelMsg: msg.New("detail.cc", "Cc"), Value: m.cc.shown()},
		{LabelMsg: msg.New("detail.bcc", "Bcc"), Value: m.bcc.shown()},
		{LabelMsg: msg.New("detail.in_reply_to", "In reply to"), Value: m.sender},
	})}
}

func filled(details []tool.Detail) []tool.Detail {
	return slices.DeleteFunc(details, func(detail tool.Detail) bool { return detail.Value == "" })
}

// message returns it as Gmail takes it. Gmail adds the date and the id, and removes Bcc.
func (m outgoingMail) message() map[string]string {
	var raw bytes.Buffer
	for _, h := range [][2]string{
		{"From", m.from.encoded()},
		{"To", m.to.encoded()},
		{"Cc", m.cc.encoded()},
		{"Bcc", m.bcc.encoded()},
		{"Subject", encodeSubject(m.subject)},
		{"In-Reply-To", m.parent},
		{"References", strings.Join(m.ancestors, " ") + " " + m.parent},
		{"MIME-Version", "1.0"},
		{"Content-Type", "text/plain; charset=UTF-8"},
		{"Content-Transfer-Encoding", "quoted-printable"},
	} {
		raw.WriteString(fold(h[0], h[1]))
	}
	raw.WriteString("\r\n")
	body := quotedprintable.NewWriter(&raw)
	_, _ = io.WriteString(body, m.body) // a buffer takes all
	body.Close()
	message := map[string]string{"raw": base64.URLEncoding.EncodeToString(raw.Bytes())}
	if m.thread != "" {
		message["threadId"] = m.thread
	}
	return message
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
