package richtext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestLayout(t *testing.T) {
	const table = "| Name | N | Note |\n|---|--:|:-:|\n| 가나 | 1 | ok |\n| `a|b` | 200 | one two three four |"
	for _, c := range []struct {
		name       string
		width      int
		text, want string
	}{
		{"line breaks", 20, "\n\none\r\ntwo\n\n\n\nthree\n\n", "one\ntwo\n\nthree"},
		{"headings", 20, "a\n## Two ##\nb\n\nOne\n===\n#tag", "a\n\nTwo\n\nb\n\nOne\n\n#tag"},
		{"rule", 5, "a\n\n* * *\nb", "a\n\n─────\n\nb"},
		{"hanging indent", 14, "9. one two three\n10. four\n    - five six seven", "9. one two\n   three\n10. four\n    ◦ five six\n      seven"},
		{"shallow nesting", 20, "1. a\n  - b\nlazy\n\n   c\n\nd", "1. a\n   ◦ b\n     lazy\n\n   c\n\nd"},
		{"tasks", 20, "- [ ] a\n- [x] b\n-\n1. [X] c", "[ ] a\n[✓] b\n•\n1. [✓] c"},
		{"quotes", 12, "> one two three\n>\n> - a\n> > b\n\nc", "│ one two\n│ three\n│\n│ • a\n│ │ b\n\nc"},
		{"Korean", 11, "안녕하세요 세계 여러분", "안녕하세요\n세계 여러분"},
		{"Japanese", 8, "a 日本語の文章", "a 日本語\nの文章"},
		{"clusters", 4, "👍🏽👍🏽👍🏽e\u0301e\u0301e\u0301", "👍🏽👍🏽\n👍🏽e\u0301e\u0301\ne\u0301"},
		{"long path", 16, "internal/agent/retry.go", "internal/agent/\nretry.go"},
		{"code", 10, "````md\n```\n\tone *two* three\n\n````", "╭─ md\n```\n    one *two* three\n\n╰─"},
		{"code in a quote", 20, "> ```\n> a\nb", "│ ╭─\n  a\n│ ╰─\nb"},
		{"code in a list", 20, "- ```\n  \ta\nb\n  ```\n- c", "• ╭─\n      a\n  b\n  ╰─\n• c"},
		{"indented code", 10, "a\n\n    - b *c* d e f", "a\n\n    - b *c* d e f"},
		{"HTML", 40, "<div a=\"b\">\n<!-- c --> List<T>", "<div a=\"b\">\n<!-- c --> List<T>"},
		{"escapes", 40, `\*a\* &lt; \&lt; &copyright; C:\dir`, `*a* < &lt; &copyright; C:\dir`},
		{"not emphasis", 80, "__init__.py a_b_c 2*3*4 a/*.go b/*.go 1~2 3~4", "__init__.py a_b_c 2*3*4 a/*.go b/*.go 1~2 3~4"},
		{"reference links", 40, "[a][b]\n\n[b]: https://c.d", "[a][b]\n\n[b]: https://c.d"},
		{"table", 40, "a\n" + table + "\nb", `a
┌──────┬─────┬────────────────────┐
│ Name │   N │        Note        │
├──────┼─────┼────────────────────┤
│ 가나 │   1 │         ok         │
│ a|b  │ 200 │ one two three four │
└──────┴─────┴────────────────────┘
b`},
		{"wrapped table", 27, table, `┌──────┬─────┬────────────┐
│ Name │   N │    Note    │
├──────┼─────┼────────────┤
│ 가나 │   1 │     ok     │
├──────┼─────┼────────────┤
│ a|b  │ 200 │  one two   │
│      │     │ three four │
└──────┴─────┴────────────┘`},
		{"records", 18, table, "Name: 가나\nN: 1\nNote: ok\n──────────────────\nName: a|b\nN: 200\nNote: one two\n  three four"},
		{"uneven rows", 20, "a|b\n-|-\n1<br>2|\n3|4|5", "┌───┬─────┐\n│ a │ b   │\n├───┼─────┤\n│ 1 │     │\n│ 2 │     │\n│ 3 │ 4|5 │\n└───┴─────┘"},
	} {
		if got := stripped(render(Theme{}, c.width, c.text)); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, c.want)
		}
	}
}

func TestEmphasisIsStyledAndOrdinaryTextIsNot(t *testing.T) {
	for text, want := range map[string]string{
		"plain":           "plain",
		"*a* **b** ~~c~~": "<3ma<0m <1mb<0m <9mc<0m",
		"***a*** `*b*`":   "<1;3ma<0m <36m*b*<0m",
		"**a\nb**":        "<1ma<0m\n<1mb<0m",
		"**값(v)**은":       "<1m값(v)<0m은",
		"### a":           "<1ma<0m",
	} {
		if got := strings.ReplaceAll(strings.Join(render(Theme{}, 40, text), "\n"), "\x1b[", "<"); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestALongTableRepeatsItsHeaderOnlyToWiden(t *testing.T) {
	text := "| n |\n|---|\n" + strings.Repeat("| 1 |\n", 3*heldRows) + "| 1000 |"
	got := stripped(render(Theme{}, 40, text))
	if strings.Count(got, "│ n ") != 2 || strings.Count(got, "│ 1 │") != 3*heldRows || !strings.Contains(got, "│ 1000 │") {
		t.Errorf("got:\n%s", got)
	}
}

func TestProseFitsTheWidthAndLosesNoWord(t *testing.T) {
	starts := []string{"", "", "- ", "12. ", "> ", "> - ", "- - - - - - - - - x", "- [ ] ", "## ", "| a | b |\n|-|-|\n| ", "\n"}
	parts := []string{" ", " ", " ", "**", "*", "`", "[", "](u", ")", "|", "한국어", "👍🏽", "e\u0301", "日本語", "abcdefghijklmnop", "<b>", "\x1b"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		for range 10 {
			text.WriteString(starts[random.IntN(len(starts))] + "Z")
			for range random.IntN(20) {
				text.WriteString(parts[random.IntN(len(parts))] + "Z"[:random.IntN(2)])
			}
			text.WriteString("\n")
		}
		width := 6 + random.IntN(80)
		lines := render(Theme{}, width, text.String())
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				t.Fatalf("seed %d: %q is wider than %d", seed, line, width)
			}
		}
		if got := stripped(lines); strings.Count(got, "Z") < strings.Count(text.String(), "Z") {
			t.Fatalf("seed %d: %s\nbecame\n%s", seed, &text, got)
		}
	}
}

// linksIn returns the text of a rendering, with each link written as {target text}.
func linksIn(lines []string) string {
	var out strings.Builder
	for i, part := range strings.Split(strings.Join(lines, "\n"), "\x1b]8;;") {
		target, text, _ := strings.Cut(part, "\x1b\\")
		switch {
		case i == 0:
			out.WriteString(part)
		case target == "":
			out.WriteString(text)
		default:
			fmt.Fprintf(&out, "{%s %s}", target, text)
		}
	}
	return ansi.Strip(out.String())
}

func TestLinksShowWhereTheyLead(t *testing.T) {
	for text, want := range map[string]string{
		"[https://good.example](https://b.c)": "{https://b.c https://good.example} ({https://b.c https://b.c})",
		"[https://b.c](https://b.c)":          "{https://b.c https://b.c}",
		"[a@b.c](mailto:a@b.c)":               "{mailto:a@b.c a@b.c}",
		`![](https://b.c "title")`:            `{https://b.c https://b.c} "title"`,
		"(see <https://b.c/d_(e)>.)":          "(see <{https://b.c/d_(e) https://b.c/d_(e)}>.)",
		"https://b.c/문서 https://b.c에서":        "{https://b.c/%EB%AC%B8%EC%84%9C https://b.c/문서} {https://b.c https://b.c}에서",
		"[a](javascript:b) [c](file:///d.go)": "a (javascript:b) c (file:///d.go)",
		"[a](https://b.c/&#27;&#10;d)":        `a (https://b.c/\x1b\nd)`,
		"[a](https://b.c/\u202ed)":            `a (https://b.c/\u202ed)`,
		"&#27;[2J \x1b]0;a\a &#x202e;":        `\x1b[2J \x1b]0;a\x07 \u202e`,
		"in a_b.go:12:3, (`c/d.go`) e.txt":    "in {file:///w/a_b.go#12 a_b.go:12:3}, ({file:///w/c/d.go#0 c/d.go}) e.txt",
		"main.go:7에서":                         "{file:///w/main.go#7 main.go:7}에서",
		"[b.go](a.go#L4)":                     "{file:///w/a.go#4 b.go} ({file:///w/a.go#4 a.go#L4})",
		"//host/a.go `\\\\host\\a.go`":        `//host/a.go \\host\a.go`,
	} {
		if got := linksIn(render(Theme{Link: linkGo}, 200, text)); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
	unsafe := Theme{Link: func(string, int) string { return "file:///\x1b[2J" }}
	if got := render(unsafe, 80, "a.go"); got[0] != "a.go" {
		t.Errorf("got %q", got)
	}
}

func TestFilesAreLookedUpOnceAndNotWithoutEnd(t *testing.T) {
	calls := 0
	theme := Theme{Link: func(string, int) string { calls++; return "" }}
	var s Stream
	s.Write("a.go and a.go")
	s.Take(theme, 80)
	s.Take(theme, 80)
	if calls != 1 {
		t.Errorf("%d calls for one name", calls)
	}
	for i := range 5 * maxLookups {
		s.Write(fmt.Sprintf("\n- f%d.go\n", i))
		s.Take(theme, 80)
	}
	if calls > maxLookups {
		t.Errorf("%d calls", calls)
	}
}
