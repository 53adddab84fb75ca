package richtext

import (
	"strings"
	"testing"
)

func TestCodeIsHighlightedAcrossLines(t *testing.T) {
	// A token shows as ‹kind text›: comment, keyword, string, number or constant, type, function or key.
	kinds := strings.NewReplacer("\x1b[2m", "‹c ", "\x1b[35m", "‹k ", "\x1b[32m", "‹s ", "\x1b[33m", "‹n ", "\x1b[36m", "‹t ", "\x1b[94m", "‹f ", "\x1b[0m", "›")
	written := strings.NewReplacer("‹c ", "", "‹k ", "", "‹s ", "", "‹n ", "", "‹t ", "", "‹f ", "", "›", "")
	for info, want := range map[string]string{
		"go":         "‹k func› ‹f f›(s ‹t string›) { ‹c /* if›\n‹c \" */› x.type = ‹s `a\\›\n‹s b`› + ‹n 1.5› ‹c // c›",
		"src/lib.rs": "‹k fn› f<'a>(x: &'a ‹t Vec›) { ‹f g›(‹s '\"'›, ‹s \"\\\"\"›) }",
		"Python":     "‹s \"\"\"a›\n‹s # b\"\"\"› ‹k if› ‹n None› ‹c # c›",
		"ts title=a": "‹k const› a = ‹s /[\"']/›, b = c / d / ‹n 2›",
		"sh":         "‹f cat› -n a#b ‹t $X› ‹s <<'E'› | ‹f wc›\n‹s if›\n‹s E›\n‹k if› ‹c # c›",
		"json":       "{‹f \"a\"›: ‹s \"b\"›, ‹f \"c\"›: ‹n null›}",
		"yaml":       "- ‹f a-b›: it's https://c#d 'e\n  ‹f n›: ‹n 1› ‹c # c›",
		"toml":       "‹k [a.b]›\n‹f c› = ‹s \"d\"›",
		"html":       "‹f <a›\n‹n href›=‹s \"b\"›‹f >›it's 'c'‹f </a>› ‹c <!-- d -->›",
		"sql":        "‹k Select› ‹s 'a\\'› ‹c -- b›",
		"diff":       "‹t @@ a›\n‹s +b›\n c",
		"unheard-of": "if \"a\" // b",
	} {
		lines := render(Theme{Background: Dark}, 80, "```"+info+"\n"+written.Replace(want)+"\n```")
		if got := kinds.Replace(strings.Join(lines[1:len(lines)-1], "\n")); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", info, got, want)
		}
	}
}
