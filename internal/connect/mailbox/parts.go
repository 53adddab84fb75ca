package mailbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/net/html/charset"

	"ambit/internal/connect"
)

// maxTextParts bounds the parts of one mail that are loaded for its text.
const maxTextParts = 30

// Part is a mail's body, or a piece of it.
type Part struct {
	// Type is the media type, in lower case. Filename may hold encoded words.
	Type, Filename string
	Size           uint64
	Parts          []Part
	// Charset is that of what Load returns, if it is text. It is UTF-8 if empty.
	Charset string
	// Load returns the content without its transfer encoding. It works until the Mailbox is closed.
	Load func(context.Context) ([]byte, error)
}

func (p Part) isText() bool { return p.Type == "text/plain" || p.Type == "text/html" }

func (p Part) isAttachment() bool {
	return p.Filename != "" || !p.isText() && p.Size > 0 && len(p.Parts) == 0
}

func (p Part) entry() string {
	name := cmp.Or(connect.Line(decodeWords(p.Filename), 150), "(no name)")
	return fmt.Sprintf("%s (%s, %s)", name, connect.Line(p.Type, 80), humanize.Bytes(p.Size))
}

// attachments returns the files in a part, at any depth.
func (p Part) attachments() (found []Part) {
	if p.isAttachment() {
		return []Part{p}
	}
	for _, child := range p.Parts {
		found = append(found, child.attachments()...)
	}
	return found
}

// Text returns what a reader would see of a part, less its attachments.
func (p Part) Text(ctx context.Context) (string, error) {
	left := maxTextParts
	text, err := p.text(ctx, &left)
	if left < 0 {
		text += "\n\n[Further parts were left out.]"
	}
	return text, err
}

func (p Part) text(ctx context.Context, left *int) (string, error) {
	if p.isAttachment() {
		return "", nil
	} else if p.isText() {
		*left--
		if *left < 0 {
			return "", nil
		}
		content, err := p.Load(ctx)
		return p.present(ctx, content), err
	}
	var texts []string
	// Alternatives come plainest first.
	for _, child := range p.Parts {
		text, err := child.text(ctx, left)
		if err != nil || text != "" && p.Type == "multipart/alternative" {
			return text, err
		}
		texts = append(texts, text)
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n"), nil
}

func (p Part) present(ctx context.Context, content []byte) string {
	text := Decode(content, p.Charset)
	if p.Type == "text/html" {
		text = HTMLText(ctx, text)
	}
	return strings.TrimSpace(connect.UnixLines(text))
}

// Decode turns text into UTF-8. Text with an unknown charset, or that claims to be ASCII, is taken for UTF-8 if it can be.
func Decode(content []byte, label string) string {
	encoding, _ := charset.Lookup(knownLabel(label))
	if encoding == nil || strings.EqualFold(label, "us-ascii") && utf8.Valid(content) {
		return strings.ToValidUTF8(string(content), "\uFFFD")
	}
	decoded, _ := encoding.NewDecoder().Bytes(content) // it replaces what it cannot read
	return string(decoded)
}

// knownLabel translates the names that mail programs give to Korean and Japanese code pages, and browsers do not.
func knownLabel(label string) string {
	switch strings.ToLower(label) {
	case "cp949", "ms949", "uhc", "x-windows-949":
		return "euc-kr"
	case "cp932":
		return "shift_jis"
	}
	return label
}

func wordDecoder() *mime.WordDecoder {
	return &mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
		return charset.NewReaderLabel(knownLabel(label), input)
	}}
}

// decodeWords leaves a header in an unknown charset as it is.
func decodeWords(value string) string {
	decoded, _ := wordDecoder().DecodeHeader(value)
	return cmp.Or(decoded, value)
}
