package richtext

import (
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
	return "file:///w/" + path + strings.Repeat("#", min(line, 1)) + strings.Repeat("i", min(line, 20))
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

func randomMarkdown(random *rand.Rand, code bool) string {
	parts := []string{
		"\n", "\n", "\n", "\n\n", "\r\n", " ", " ", "\n- ", "\n1. ", "\n- [x] ", "\n> ", "\n  - ", "> ", "\n## ", "\n---\n", "\n===\n",
		"word", "two words ", "한국어 문장 ", "日本語", "👍🏽", "e\u0301", "❤️", "**", "*", "_", "~~", "`", "[", "](", ")", "![", "\\", "<b>",
		"https://example.com/a", "a/b.go:3", "&amp;", "&#27;", "&#10;", "&#9;", "\x1b[2J", "\u202e", "\xff", "\xed\x95", "\r", "\x00",
		"|", " | ", "\n| a | b |\n|:-:|--:|\n", "\n| x | y z |", "<br>", `"`, "'", "/*", "*/",
	}
	if code {
		parts = append(parts, "\n```go\n", "\n```sh\n", "\n```html\n", "\n```yaml\n", "\n```js\n", "\n```\n", "\n~~~\n", "\n    ", "\t", "<<", "${", "/")
	}
	var text strings.Builder
	for range random.IntN(120) {
		part := parts[random.IntN(len(parts))]
		if random.IntN(150) == 0 && (code || strings.TrimSpace(part) != "" && !strings.ContainsAny(part, "`~")) {
			part = strings.Repeat(part, random.IntN(2*maxPiece/len(part)))
		}
		text.WriteString(part)
	}
	return text.String()
}

func TestTheCutsBetweenDeltasChangeNothing(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		text, width := randomMarkdown(random, true), 1+random.IntN(100)
		theme := Theme{Background: Background(seed % 3), Link: linkGo}
		var s Stream
		var got, pending []string
		for rest := text; rest != ""; {
			size := min(len(rest), 1+random.IntN(4+len(text)/40))
			s.Write(rest[:size])
			rest = rest[size:]
			var final []string
			final, pending = s.Take(theme, width)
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
