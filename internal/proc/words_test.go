package proc

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSplitReadsPlainWords(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		`go test ./...`:                      {"go", "test", "./..."},
		` git  commit -m "a 'b'" -m 'c $d' `: {"git", "commit", "-m", "a 'b'", "-m", "c $d"},
		`echo a\ b "" \* "\$x" $'\t'`:        {"echo", "a b", "", "*", "$x", "\t"},
		`git show HEAD~1 @{u} {} [ 한글`:       {"git", "show", "HEAD~1", "@{u}", "{}", "[", "한글"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestSplitRefusesWhatAShellWouldCompute(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		``, `  `, `a $B`, `a "$(b)"`, "a `b`", `a *.go`, `a b?`, `a [bc]`, `a ["b"]`, `a ~`, `a x=~/b`, `a {b,c}`, `a {1..3}`, `a $((1))`, `a <(b)`,
		`a | b`, `a; b`, `a && b`, `a >b`, `a 'b`, "a\nb",
	} {
		if got, err := Split(line); err == nil {
			t.Errorf("%q was read as %q", line, got)
		}
	}
}

func TestJoinShowsEveryCharacter(t *testing.T) {
	t.Parallel()
	got := Join([]string{"A=b", "--x=1", "a b", "", "it's", "\x1b[2K\r", "a\nb", "\u202egpj.exe", "\xff", "한글"})
	want := `'A=b' --x=1 'a b' '' 'it'\''s' $'\x1b[2K\x0d' $'a\nb' $'\u202egpj.exe' $'\xff' 한글`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	t.Parallel()
	pieces := strings.Split("a,c,7,F, ,',\",\\,$,*,[,],{,},~,=,#,%,;,\n,\t,\r,\x1b,\x7f,\u0085,\u200f,\U000e0041,\xfe,é,한", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		argv := make([]string, 1+random.IntN(3))
		for i := range argv {
			for range random.IntN(5) {
				argv[i] += pieces[random.IntN(len(pieces))]
			}
		}
		line := Join(argv)
		if got, err := Split(line); err != nil || !slices.Equal(got, argv) || strings.ContainsFunc(line, hidden) {
			t.Fatalf("%q became %s and then %q, %v", argv, line, got, err)
		}
	}
}

func TestVisibleKeepsOrdinaryText(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a\tb\n한글 é \\ \ufffd":     "a\tb\n한글 é \\ \ufffd",
		"\x1b]0;x\a\r\x00\xc3":     `\x1b]0;x\x07\x0d\x00\xc3`,
		"\u009b\u2066\u2028\u3164": `\u009b\u2066\u2028\u3164`,
	} {
		if got := EscapeInvisible(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
