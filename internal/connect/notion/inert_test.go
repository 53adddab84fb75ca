package notion

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestOrdinaryMarkdownIsSentAsItIs(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"# Title\n\n**bold**, *italic*, ~~gone~~ and 한글!", "- [ ] open\n\t- [x] done\n1. first\n> quoted", "[a link](https://example.com/a?b=c&d#e) \\* \\<",
		"`List<T>`, `a[0] < b`, `{\"a\": $b}`", "```html\n<img src=\"https://example.com\"> ![a](b)\n```", "| a | b |\n|---|---|",
		"[`cart.Sum()`](https://example.com)",
	} {
		if got, err := inert(text); got != text || err != nil {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func TestWhatCouldActIsEscapedAndCodeIsMadePlain(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`<mention-user url="user://a"/>`:    `\<mention-user url="user://a"/\>`,
		`\\<file src="a">`:                  `\\\<file src="a"\>`,
		`$5 or $6 {color="red"} C:\dir`:     `\$5 or \$6 \{color="red"\} C:\\dir`,
		"[a](user://b) ![c][d]":             `\[a\](user://b) !\[c\]\[d\]`,
		"[<b>](https://example.com)":        `[\<b\>](https://example.com)`,
		"`<img src=a>`":                     "\\`\\<img src=a\\>\\`",
		"- a\n  ~~~go {x}\n  <b>\n  ~~~\n<": "- a\n```go\n<b>\n```\n\\<",
		"```\nopen":                         "```\nopen\n```",
	} {
		if got, err := inert(text); got != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
}

// Notion's parser is not published, so two that differ stand in for it: CommonMark's, and one that knows fences but no code spans.
func TestNoTextBecomesAnImageOrATag(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"\n", "\n", "\n\n", "\r", " ", "    ", "\t", "`", "`", "``", "```", "\n```\n", "~~~", "~", "\\", "!", "[", "]", "(", ")", "<", ">", "|", "\n|-|-|\n", "- ", "- [ ] ", "$$", "a",
		"![a](https://example.com)", "[a](https://example.com)", "[`a`](https://example.com)", "[a]: https://example.com", "![a]", `<img src="a">`, "<img", ` src="a">`, "<pre>", "<!--", `<mention-user url="a"/>`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	reader := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	rendered, written, escaped := regexp.MustCompile(`<img|<mention|<!--`), regexp.MustCompile(`!\[|<img[^<>]*=|<mention`), regexp.MustCompile("\\\\[][\\\\`~$<>{}]")
	for range 1000 {
		var text, page, prose strings.Builder
		for range 1 + random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		sent, err := inert(text.String())
		if err != nil {
			continue
		}
		inCode := false
		for line := range strings.Lines(sent) {
			if inCode = inCode != strings.HasPrefix(strings.TrimSpace(line), "```"); !inCode {
				prose.WriteString(escaped.ReplaceAllString(line, "_"))
			}
		}
		if err := reader.Convert([]byte(sent), &page); err != nil || rendered.MatchString(page.String()) || written.MatchString(prose.String()) {
			t.Fatalf("%q was sent as %q, which is %q (%v)", text.String(), sent, page.String(), err)
		}
	}
}
