package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// HeadSize is how much of a file's start decides whether it is text.
const HeadSize = 8 << 10

// textEncoding is how a file's bytes stand for text.
type textEncoding struct {
	// name is empty where nothing says what the encoding is, and UTF-8 is assumed.
	name string
	mark string
	// codec is nil for UTF-8, whose bytes are kept as they are.
	codec encoding.Encoding
}

// detect returns what the byte-order mark at the start of head says, or else
// the encoding called name, which may be empty. It fails with ErrBinary if head is not text.
func detect(head []byte, name string) (textEncoding, error) {
	enc, err := chooseEncoding(head, name)
	if err != nil {
		return enc, err
	}
	if head = head[:min(len(head), HeadSize)]; enc.codec != nil {
		head, _ = enc.codec.NewDecoder().Bytes(head) // decoders replace what they cannot read
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return enc, ErrBinary
	}
	// Any bytes decode as UTF-16, into gibberish in which no secret would be recognised.
	canonical, _ := htmlindex.Name(enc.codec)
	if enc.mark == "" && strings.HasPrefix(canonical, "utf-16") && len(head) > 0 && !bytes.ContainsFunc(head, isASCII) {
		return enc, fmt.Errorf("it does not read as %s. Leave encoding out, or name another", name)
	}
	return enc, nil
}

func isASCII(r rune) bool { return r < utf8.RuneSelf }

func chooseEncoding(head []byte, name string) (textEncoding, error) {
	for _, marked := range []textEncoding{
		{"utf-8", "\xEF\xBB\xBF", nil},
		{"utf-32le", "\xFF\xFE\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{"utf-32be", "\x00\x00\xFE\xFF", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"utf-16le", "\xFF\xFE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"utf-16be", "\xFE\xFF", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		if bytes.HasPrefix(head, []byte(marked.mark)) {
			return marked, nil
		}
	}
	if name == "" {
		return textEncoding{}, nil
	}
	// Usual names that the web's list of encodings lacks.
	label := strings.NewReplacer("cp949", "euc-kr", "cp936", "gbk", "cp932", "shift_jis", "cp950", "big5", "latin-1", "latin1").Replace(strings.ToLower(name))
	codec, err := htmlindex.Get(label)
	if err != nil || codec == encoding.Replacement {
		return textEncoding{}, fmt.Errorf("the encoding %q is not known. Use a name such as utf-8, utf-16le, windows-1252, gbk, big5, shift_jis or euc-kr", name)
	}
	if codec == unicode.UTF8 {
		return textEncoding{name: "utf-8"}, nil
	}
	return textEncoding{name: label, codec: codec}, nil
}

// NewReader is Decode for a file that is not loaded whole. Invalid UTF-8 passes
// as it is. It reads the file's start into head, which should be HeadSize long.
func NewReader(file io.Reader, encodingName string, head []byte) (io.Reader, error) {
	n, err := io.ReadFull(file, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	enc, err := detect(head[:n], encodingName)
	if err != nil {
		return nil, err
	}
	var text io.Reader = bytes.NewReader(head[len(enc.mark):n])
	if n == len(head) {
		text = io.MultiReader(text, file)
	}
	if enc.codec != nil {
		text = enc.codec.NewDecoder().Reader(text)
	}
	return text, nil
}
