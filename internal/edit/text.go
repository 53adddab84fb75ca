package edit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"ambit/internal/msg"
	"ambit/internal/redact"
)

// undecodable is shown for bytes that are not text in a file's encoding.
const undecodable = "\uFFFD"

// ErrBinary says that a file is not text.
var ErrBinary = msg.New("edit.binary", "not text")

// Text is the content of a text file. It is immutable.
type Text struct {
	encoding textEncoding
	// body is the file's bytes after any byte-order mark, and text is them decoded.
	body, text string
}

// Decode reads a file's bytes as its byte-order mark says, or else in the named
// encoding, or else as UTF-8. It returns ErrBinary if they are not text.
func Decode(content []byte, encodingName string) (*Text, error) {
	enc, err := detect(content, encodingName)
	if err != nil {
		return nil, err
	}
	return decodeBody(enc, string(content[len(enc.mark):]))
}

func decodeBody(enc textEncoding, body string) (*Text, error) {
	if enc.codec == nil {
		return &Text{enc, body, body}, nil
	}
	text, err := enc.codec.NewDecoder().String(body)
	return &Text{enc, body, text}, err
}

// Bytes returns the file's content.
func (t *Text) Bytes() []byte {
	return append(append(make([]byte, 0, len(t.encoding.mark)+len(t.body)), t.encoding.mark...), t.body...)
}

// Shown returns the text as a model is shown it, with its line ends.
func (t *Text) Shown(masker *redact.Masker) string { return t.view(masker).text() }

// Show is Shown for a text that is read in pieces of whole decoded lines.
func Show(stream *redact.Stream, lines string) string {
	lines = validLayer(lines).text
	return redact.Replace(lines, stream.Find(lines))
}

// splice applies splices, which are in order and refer to the shown text.
func (t *Text) splice(shown *view, splices []splice) (*Text, error) {
	for _, s := range splices {
		if err := t.checkWritable(shown, s.text); err != nil {
			return nil, err
		}
	}
	splices = shown.masked.spliceSource(splices)
	if err := shown.checkStillMasked(splices); err != nil {
		return nil, err
	}
	splices = restoreEnds(t.text, shown.ends, shown.valid.spliceSource(splices))
	text := applySplices(t.text, splices)
	after := &Text{t.encoding, text, text}
	if t.encoding.codec != nil {
		var err error
		if after, err = t.spliceEncoded(splices, text); err != nil {
			return nil, err
		}
	}
	if len(t.encoding.mark)+len(after.body) > MaxSize {
		return nil, tooLarge()
	}
	return after, nil
}

// checkWritable refuses new text that would put bytes of the wrong encoding into the file.
func (t *Text) checkWritable(shown *view, text string) error {
	if !strings.ContainsFunc(text, func(r rune) bool { return !isASCII(r) }) {
		return nil
	}
	invalid := len(shown.valid.swaps) > 0
	if strings.Contains(text, undecodable) && (invalid || t.encoding.codec != nil && strings.Contains(t.text, undecodable)) {
		return errors.New("the new text has U+FFFD, which only stands for bytes that could not be decoded. Leave those characters where they are, or read the file with its real encoding")
	}
	if invalid && t.encoding.name == "" {
		return errors.New("the file is not UTF-8, so only ASCII can be added without knowing its encoding. Read it with encoding set (such as windows-1252, gbk or euc-kr; utf-8 if it only has stray bytes) and try again")
	}
	return nil
}

// spliceEncoded makes in the body the splices that turn t.text into want.
func (t *Text) spliceEncoded(splices []splice, want string) (*Text, error) {
	decoder, body, scratch := t.encoding.codec.NewDecoder(), []byte(t.body), make([]byte, len(t.text))
	decoded, consumed := 0, 0
	// A decoder that runs out of room stops at the source byte for that offset.
	offset := func(to int) int {
		if to > decoded {
			wrote, read, _ := decoder.Transform(scratch[:to-decoded], body[consumed:], true)
			decoded, consumed = decoded+wrote, consumed+read
		}
		return consumed
	}
	encoded := make([]splice, len(splices))
	for i, s := range splices {
		text, err := t.encoding.codec.NewEncoder().String(s.text)
		if err != nil {
			return nil, t.unencodable(s.text)
		}
		encoded[i] = splice{span{offset(s.start), offset(s.end)}, text}
	}
	after, err := decodeBody(t.encoding, applySplices(t.body, encoded))
	if err != nil || after.text != want {
		return nil, fmt.Errorf("the change cannot be made in %s without altering the text around it. Convert the file to UTF-8 with a command first", t.encoding.name)
	}
	return after, nil
}

func (t *Text) unencodable(text string) error {
	encoder := t.encoding.codec.NewEncoder()
	i := strings.IndexFunc(text, func(r rune) bool {
		_, err := encoder.String(string(r))
		return err != nil
	})
	r, _ := utf8.DecodeRuneInString(text[max(i, 0):])
	return fmt.Errorf("the file's encoding, %s, cannot hold %#U. Use an escape or another character", t.encoding.name, r)
}
