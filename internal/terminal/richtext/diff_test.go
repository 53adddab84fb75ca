package richtext

import (
	"strings"
	"testing"
)

func TestADiffEmphasisesTheWordsThatChanged(t *testing.T) {
	changed := strings.NewReplacer("\x1b[0m\x1b[7;31m", "‹", "\x1b[0m\x1b[7;32m", "‹", "\x1b[0m\x1b[31m", "›", "\x1b[0m\x1b[32m", "›")
	long := strings.Repeat("a b ", 5000)
	for _, c := range []struct{ hunks, want string }{
		{"@@ -1 +1 @@\n \ta\n-f(one, x, two)\n+f(1, x, 2 3)", "@@ -1 +1 @@\n     a\n-f(‹one›, x, ‹two›)\n+f(‹1›, x, ‹2 3›)"},
		{"-값은 하나 입니다\n\\ No newline\n+값은 둘 입니다\n+more", "-값은 ‹하나› 입니다\n\\ No newline\n+값은 ‹둘› 입니다\n+more"},
		{"-nothing alike\n+other words\n\n-\n+", "-nothing alike\n+other words\n\n-\n+"},
		{"-" + long + "x.\n+" + long + "y.", "-" + long + "‹x›.\n+" + long + "‹y›."},
		{" a\r\n+b\r\n+c\n\\", " a\n+b\n+c\n\\"},
		{"-same\n+same\r\n\x1b[2J", "-same\n+same‹\\x0d\n\\x1b[2J"},
	} {
		lines := DiffLines(Theme{}, strings.Split(c.hunks, "\n"))
		for i, line := range lines {
			checkLine(t, line)
			lines[i] = changed.Replace(line)
		}
		if got := stripped(lines); got != c.want {
			t.Errorf("got:\n%.200s\nwant:\n%.200s", got, c.want)
		}
	}
}

func TestADiffIsTintedOnlyOnAKnownBackground(t *testing.T) {
	for _, c := range []struct {
		theme Theme
		want  string
	}{
		{Theme{Colours256: true}, "32"},
		{Theme{Background: Dark}, "32"},
		{Theme{Background: Dark, Colours256: true}, "48;5;22"},
		{Theme{Background: Light, Colours256: true}, "48;5;194"},
	} {
		if got := DiffLines(c.theme, []string{"+a"})[0]; got != "\x1b["+c.want+"m+a\x1b[0m" {
			t.Errorf("%+v: got %q", c.theme, got)
		}
	}
}
