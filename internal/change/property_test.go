//go:build linux || darwin

package change

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// seeds is how many random histories each property test plays.
const seeds = 6

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) path() string {
	names := []string{"a", "b", "c", "a", "b", "with space", "-dash", "line\nbreak", "한글", "it's*"}
	if runtime.GOOS == "linux" {
		names = append(names, "raw\xff", "A")
	}
	parts := make([]string, 1+d.IntN(3))
	for i := range parts {
		parts[i] = d.pick(names[:len(names)/(1+d.IntN(3))]...)
	}
	return strings.Join(parts, "/")
}

func (d dice) content() string {
	return strings.Repeat(d.pick("", "x", "line\n", "crlf\r\n", "\x00\xff"), d.IntN(4)) + fmt.Sprint(d.IntN(9))
}

func quoted(path string) string { return "'./" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

// operation is a line of shell, which may well fail.
func (d dice) operation() string {
	return strings.NewReplacer("P", quoted(d.path()), "Q", quoted(d.path()), "N", fmt.Sprint(d.IntN(1000))).Replace(d.pick(
		`echo N > P`, `echo N >> P`, `true > P`, `mkdir -p P && echo N > P/f`,
		`test -f P && cp -p P .was && tr 0-9 1-90 < .was > P && touch -r .was P; rm -f .was`,
		`chmod 755 P`, `chmod 700 P`, `chmod g+w P`, `mv P Q`, `cp -R P Q`, `rm -rf P`, `mkdir -p P`,
		`ln -s Q P`, `rm -rf P; ln -s missingN P`, `rm -rf P; mkdir -p P`, `rm -rf P; echo N > P`,
		`echo N.log >> .gitignore`, `echo '*.txt' > P/.gitignore`, `rm -f .gitignore`,
	)) + "\n"
}

func (d dice) script(operations int) string {
	lines := make([]string, operations)
	for i := range lines {
		lines[i] = d.operation()
	}
	return "set +e\n" + strings.Join(lines, "") + "true\n"
}

// walksBackAndForth undoes each run to the picture before it, then redoes them.
func (f *fixture) walksBackAndForth(pictures []picture) {
	f.t.Helper()
	for i := len(pictures) - 2; i >= 0; i-- {
		equal(f.t, "conflicts", f.reopen().undo(Selection{}).Conflicts, nil)
		f.looksLike(pictures[i])
	}
	f.nothingToUndo()
	for _, want := range pictures[1:] {
		equal(f.t, "conflicts", f.redo(Selection{}).Conflicts, nil)
		f.looksLike(want)
	}
}

func (f *fixture) ifChanged(pictures []picture) []picture {
	if now := f.picture(); !maps.Equal(now, pictures[len(pictures)-1]) {
		return append(pictures, now)
	}
	return pictures
}

func TestRandomProposalsUndoAndRedoExactly(t *testing.T) {
	t.Parallel()
	for seed := range uint64(seeds) {
		d, f := dice{rand.New(rand.NewPCG(seed, 1))}, plain(t, nil)
		f.shell(d.script(20))
		pictures := []picture{f.picture()}
		for step := range 9 {
			p := NewProposal(f.Journal)
			for range 6 {
				_, _, _ = p.Write(d.path(), []byte(d.content())), p.Delete(d.path()), p.Move(d.path(), d.path())
			}
			must(t, f.Apply(t.Context(), origin(fmt.Sprint("run", step/3)), p))
			for rel := range p.files {
				if staged, err := p.Read(rel); err == nil {
					equal(t, rel, f.read(rel), string(staged))
				}
			}
			if step%3 == 2 {
				pictures = f.ifChanged(pictures)
			}
		}
		f.walksBackAndForth(pictures)
	}
}
