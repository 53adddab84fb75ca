package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html/charset"

	"ambit/internal/connect"
)

// header returns the first of a part's headers of that name.
func header(part gjson.Result, name string) string {
	for _, h := range part.Get("headers").Array() {
		if strings.EqualFold(h.Get("name").Str, name) {
			return h.Get("value").Str
		}
	}
	return ""
}

func wordDecoder() *mime.WordDecoder { return &mime.WordDecoder{CharsetReader: charset.NewReaderLabel} }

// decodeWords leaves a header in an unknown charset as it is.
func decodeWords(value string) string {
	decoded, _ := wordDecoder().DecodeHeader(value)
	return cmp.Or(decoded, value)
}

func kindOf(part gjson.Result) string { return strings.ToLower(part.Get("mimeType").Str) }

func isAttachment(part gjson.Result) bool {
	kind := kindOf(part)
	return part.Get("filename").Str != "" || kind != "text/plain" && kind != "text/html" && part.Get("body.size").Int() > 0 && !part.Get("parts.0").Exists()
}

func attachmentEntry(part gjson.Result) string {
	name := cmp.Or(connect.Line(decodeWords(part.Get("filename").Str), 150), "(no name)")
	return fmt.Sprintf("%s (%s, %s)", name, field(part, "mimeType", 80), humanize.Bytes(part.Get("body.size").Uint()))
}

// attachments returns the files in a part, at any depth.
func attachments(part gjson.Result) (found []gjson.Result) {
	if isAttachment(part) {
		return []gjson.Result{part}
	}
	for _, child := range part.Get("parts").Array() {
		found = append(found, attachments(child)...)
	}
	return found
}

// mailBody reads the text of one mail.
type mailBody struct {
	client *connect.Client
	id     string
}

func (b mailBody) text(ctx context.Context, part gjson.Result) (string, error) {
	kind := kindOf(part)
	if isAttachment(part) {
		return "", nil
	} else if kind == "text/plain" || kind == "text/html" {
		text, err := b.content(ctx, part)
		if kind == "text/html" {
			text = htmlText(ctx, text)
		}
		return strings.TrimSpace(unixLines(text)), err
	}
	var texts []string
	// Alternatives come plainest first.
	for _, child := range part.Get("parts").Array() {
		text, err := b.text(ctx, child)
		if err != nil || text != "" && kind == "multipart/alternative" {
			return text, err
		}
		texts = append(texts, text)
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n"), nil
}

// content returns a text part. What Gmail puts into the message it has turned into UTF-8,
// whatever the part's header still says. A part that it keeps aside is as it was sent.
func (b mailBody) content(ctx context.Context, part gjson.Result) (string, error) {
	body, label := part.Get("body"), ""
	if aside := body.Get("attachmentId").Str; aside != "" {
		var err error
		if body, err = get(ctx, b.client, gmailAPI+"messages/"+url.PathEscape(b.id)+"/attachments/"+url.PathEscape(aside), nil); err != nil {
			return "", err
		}
		_, parameters, _ := mime.ParseMediaType(header(part, "Content-Type")) // without a charset it is UTF-8
		label = parameters["charset"]
	}
	text, err := decodeData(body.Get("data").Str, cmp.Or(label, "utf-8"))
	if err != nil {
		text = "[A part cannot be read: " + connect.Quote(err.Error()) + "]"
	}
	return text, nil
}

func decodeData(data, label string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(data, "="))
	if err != nil {
		return "", err
	}
	decoder, err := charset.NewReaderLabel(label, bytes.NewReader(raw))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(decoder)
	return string(text), err
}

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
