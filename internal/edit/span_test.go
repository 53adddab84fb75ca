package edit

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func randomText(source *rand.Rand, parts []string, most int) string {
	var text strings.Builder
	for range source.IntN(most + 1) {
		text.WriteString(parts[source.IntN(len(parts))])
	}
	return text.String()
}

func TestAnEditChangesOnlyItsSpan(t *testing.T) {
	t.Parallel()
	same := func(text string) string { return text }
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
		return strings.ReplaceAll(encoded, "!\x00", "\x00\xD8") // a lone surrogate
	}
	for name, form := range map[string]struct {
		mark, encoding, end string
		around              []string
		encode              func(string) string
	}{
		"lf":      {"", "", "\n", []string{"\n", "é"}, same},
		"crlf":    {"", "", "\r\n", []string{"\r\n", "한"}, same},
		"mixed":   {"", "", "\r\n", []string{"\n", "\r\n", "\r"}, same},
		"marked":  {"\uFEFF", "", "\n", []string{"\n", "\uFEFF", "😀"}, same},
		"utf-16":  {"\xFF\xFE", "", "\r\n", []string{"\r\n", "😀", "!a"}, utf16},
		"unnamed": {"", "", "\n", []string{"\n", "a\xE9", "\xB0\xA1", "\uFFFD"}, same},
		"euc-kr":  {"", "euc-kr", "\r\n", []string{"\r\n", "\xC7\xD1", "\x80 ", "\xC7 "}, same},
		"secrets": {"", "", "\n", []string{"\n", "\npassword = \"hunter22\"\n"}, same},
	} {
		source := rand.New(rand.NewPCG(5, 6))
		around := append([]string{"a", " ", "\t"}, form.around...)
		inside := []string{"a", "b", " ", "\t", "\n"}
		for range 400 {
			before, after := randomText(source, around, 30), form.end+randomText(source, around, 30)
			old, wanted := "<"+randomText(source, inside, 8)+">", randomText(source, inside, 8)
			file := func(middle string) string {
				return form.mark + form.encode(before+strings.ReplaceAll(middle, "\n", form.end)+after)
			}
			if got, _, err := applyTo(file(old), form.encoding, Edit{Old: old, New: wanted}); err != nil || got != file(wanted) {
				t.Fatalf("%s: %q to %q in %q gave %q, %v", name, old, wanted, file(old), got, err)
			}
		}
	}
}

func TestAnyEditKeepsAllButSpaceOutsideItsText(t *testing.T) {
	t.Parallel()
	parts := []string{"a", "b", " ", "  ", "\t", "\n", "\r\n", "\r"}
	solid := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace
	source, applied := rand.New(rand.NewPCG(7, 8)), 0
	for range 30000 {
		file := randomText(source, parts, 12)
		e := Edit{randomText(source, parts, 4), randomText(source, parts, 4), source.IntN(2) == 0}
		got, outcome, err := applyTo(file, "", e)
		if err != nil {
			continue
		}
		applied++
		if want := len(solid(file)) + outcome.Places*(len(solid(e.New))-len(solid(e.Old))); len(solid(got)) != want {
			t.Fatalf("%#v in %q gave %q", e, file, got)
		}
	}
	if applied < 1000 {
		t.Errorf("only %d edits applied", applied)
	}
}

func TestBlocksHoldWholeLinesAndCutOnlyLongOnes(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 5*blockSize)
	for _, end := range []string{"", "last", long, long + "\n"} {
		text := strings.Repeat("short line\n", 20000) + long + "\n" + long[:blockSize+9] + "\n" + end
		var blocks Blocks
		blocks.Reset(iotest.HalfReader(strings.NewReader(text)), 2*blockSize)
		var got bytes.Buffer
		for {
			block, cut, err := blocks.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if got.Write(block); cut {
				got.WriteString("<cut>\n")
			} else if !bytes.HasSuffix(block, []byte("\n")) && !blocks.Last() {
				t.Fatal("a block ends inside a line")
			}
		}
		kept := long[:2*blockSize] + "<cut>\n"
		if want := strings.NewReplacer(long+"\n", kept, long, kept).Replace(text); got.String() != want {
			t.Errorf("ending in %d bytes: got %d bytes, want %d", len(end), got.Len(), len(want))
		}
	}
}
