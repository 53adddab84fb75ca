package richtext

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/proc"
)

func render(theme Theme, width int, text string) []string {
	var s Stream
	s.Write(text)
	return s.Close(theme, width)
}

func stripped(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

// linkGo knows every Go file.
func linkGo(path string, line int) string {
	if !strings.HasSuffix(path, ".go") {
		return ""
	}
	return fmt.Sprintf("file:///w/%s#%d", path, line)
}

// checkLine fails unless a line holds only visible text, styles and links, and closes the last two.
func checkLine(t testing.TB, line string) {
	t.Helper()
	styled, linked := false, false
	for i, part := range strings.Split(strings.ReplaceAll(line, "\x1b\\", "\a"), "\x1b") {
		if target, isLink := strings.CutPrefix(part, "]8;;"); i > 0 && isLink {
			target, part, _ = strings.Cut(target, "\a")
			linked = target != ""
			if linked && webURL(target) != target && !strings.HasPrefix(target, "file:///w/") {
				t.Fatalf("a link to %q in %q", target, line)
			}
		} else if i > 0 {
			var parameters string
			parameters, part, _ = strings.Cut(part, "m")
			styled = parameters != "[0"
			if strings.TrimRight(parameters, "0123456789;") != "[" {
				t.Fatalf("an unknown sequence in %q", line)
			}
		}
		if !utf8.ValidString(part) || strings.ContainsAny(part, "\n\t") || proc.EscapeInvisible(part) != part {
			t.Fatalf("something invisible in %q", line)
		}
	}
	if styled || linked {
		t.Fatalf("%q leaves a style or a link open", line)
	}
}

func randomMarkdown(random *rand.Rand) string {
	parts := []string{
		"\n", "\n", "\n", "\n\n", "\r\n", " ", " ", "\n- ", "\n1. ", "\n- [x] ", "\n> ", "\n  - ", "> ", "\n## ", "\n---\n", "\n===\n",
		"word", "two words ", "한국어 문장 ", "日本語", "👍🏽", "e\u0301", "❤️", "**", "*", "_", "~~", "`", "[", "](", ")", "![", "\\", "<b>",
		"https://example.com/a", "a/b.go:3", "&amp;", "&#27;", "&#10;", "&#9;", "\x1b[2J", "\u202e", "\xff", "\xed\x95", "\r", "\x00",
		"|", " | ", "\n| a | b |\n|:-:|--:|\n", "\n| x | y z |", "<br>", `"`, "'", "/*", "*/",
		"\n```go\n", "\n```sh\n", "\n```html\n", "\n```yaml\n", "\n```js\n", "\n```\n", "\n~~~\n", "\n    ", "\t", "<<", "${", "/",
	}
	var text strings.Builder
	for range random.IntN(120) {
		part := parts[random.IntN(len(parts))]
		if random.IntN(150) == 0 {
			part = strings.Repeat(part, random.IntN(2*maxPiece/len(part)))
		}
		text.WriteString(part)
	}
	return text.String()
}

func TestTheCutsBetweenDeltasChangeNothing(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		text, width := randomMarkdown(random), 1+random.IntN(100)
		theme := Theme{Background: Background(seed % 3), Link: linkGo}
		var s Stream
		var got []string
		for rest := text; rest != ""; {
			size := min(len(rest), 1+random.IntN(4+len(text)/40))
			s.Write(rest[:size])
			rest = rest[size:]
			final, pending := s.Take(theme, width)
			got = append(got, final...)
			for _, line := range slices.Concat(final, pending) {
				checkLine(t, line)
			}
		}
		got = append(got, s.Close(theme, width)...)
		if want := render(theme, width, text); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %q\nstreamed %q\nwhole    %q", seed, text, got, want)
		}
	}
}

func TestLinesAreFinalOnceNothingCanChangeThem(t *testing.T) {
	for _, c := range []struct{ text, final, pending string }{
		{"one\n\ntw", "one", "\ntw"},
		{"# Title\nte", "Title", "\nte"},
		{"- one\n- two\n- thr", "• one", "• two\n• thr"},
		{"```go\na := 1\nb :", "╭─ go\na := 1", "b :\n╰─"},
		{"a | b\n", "", "a | b"},
		{"한\xea\xb5", "", "한"},
	} {
		var s Stream
		s.Write(c.text)
		if final, pending := s.Take(Theme{}, 40); stripped(final) != c.final || stripped(pending) != c.pending {
			t.Errorf("%q: final %q, pending %q", c.text, final, pending)
		}
		s.Close(Theme{}, 40)
		s.Write("again")
		if got := stripped(s.Close(Theme{}, 40)); got != "again" {
			t.Errorf("%q: after Close, %q", c.text, got)
		}
	}
}

func TestWhatIsPendingStaysBounded(t *testing.T) {
	for _, text := range endlessTexts() {
		if most := text.stream(20_000); most > 16<<10 {
			t.Errorf("%s: %d bytes were pending", text.name, most)
		}
	}
}

func TestALongLineWrapsAndCopiesAsAWhole(t *testing.T) {
	lines := render(Theme{}, 29, strings.Repeat("**ab cd** efg ", 3000))
	if got, want := stripped(lines)+"\n", strings.Repeat("ab cd efg ab cd efg ab cd efg\n", 1000); got != want {
		t.Errorf("prose:\n%s", got)
	}
	code := strings.Repeat("x = 1; ", 3000)
	if lines = render(Theme{}, 29, "```js\n"+code+"\n```"); len(lines) != 3 || lines[1] != code {
		t.Errorf("code: %q", lines)
	}
}

func TestANewWidthHoldsFromTheNextLine(t *testing.T) {
	var s Stream
	s.Write("one two\n\nthree four\n")
	final, _ := s.Take(Theme{}, 80)
	if got := stripped(append(final, s.Close(Theme{}, 6)...)); got != "one two\n\nthree\nfour" {
		t.Errorf("got %q", got)
	}
}

func FuzzStream(f *testing.F) {
	f.Add("- a\n  ```sh\n  cat <<E\n> [a](b.go) **c**\n\n|a|b|\n|-|-|\n|1|2|", uint8(30), uint8(3))
	f.Fuzz(func(t *testing.T, text string, width, step uint8) {
		theme := Theme{Link: linkGo}
		var s Stream
		var got []string
		for delta := range slices.Chunk([]byte(text), 1+int(step)) {
			s.Write(string(delta))
			final, _ := s.Take(theme, int(width))
			got = append(got, final...)
		}
		got = append(got, s.Close(theme, int(width))...)
		if want := render(theme, int(width), text); !slices.Equal(got, want) {
			t.Fatalf("streamed %q\nwhole    %q", got, want)
		}
		for _, line := range append(got, DiffLines(theme, strings.Split(text, "\n"))...) {
			checkLine(t, line)
		}
	})
}
