package search

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/edit"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

func mustSearch(t testing.TB, finder *Finder, start workspace.Path, text string, limit int) Result {
	t.Helper()
	pattern, err := Compile(text, false)
	if err != nil {
		t.Fatal(err)
	}
	result, err := finder.Search(t.Context(), start, Glob{}, pattern, Options{Limit: limit})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// plainSearch is the meaning of a search, without any prefilter.
func plainSearch(finder *Finder, files map[string]string, pattern string) (places []string) {
	compiled := regexp.MustCompile(pattern)
	for name, content := range files {
		text, err := edit.Decode([]byte(content), "")
		if err != nil {
			continue
		}
		for i, line := range slices.Collect(strings.Lines(text.Shown(finder.Masker))) {
			if compiled.MatchString(edit.TrimLineEnd(line)) {
				places = append(places, fmt.Sprint(name, ":", i+1))
			}
		}
	}
	slices.Sort(places)
	return places
}

func TestPrefiltersNeverChangeWhatIsFound(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"crlf": "one two\r\n\r\nend;\r\n", "marked": "\uFEFFstart é\n", "wide": "\xFF\xFEw\x00i\x00d\x00e\x00\xE9\x00\r\x00\n\x00",
		"big-end": "\xFE\xFF\x00w\x00i\x00d\x00e", "wider": "\xFF\xFE\x00\x00w\x00\x00\x00i\x00\x00\x00d\x00\x00\x00e\x00\x00\x00",
		"legacy": "caf\xE9\xE9 noir\n", "digits": "٣ éword a{,2} [[:x <b> &&\n", "kelvin": "\u212Aelvin \u017Ftart\n", "-dash": "--flag\n",
		"secret": "password = \"hunter22\" # x\n", "binary": "one\x00two", "late-nul": strings.Repeat("_", edit.HeadSize) + "\x00\nlate one\n",
	}
	plain, start := openFinder(t, testenv.Dir(t, files), ".")
	settle(t, plain, start)
	for _, pattern := range []string{
		`one`, `two$`, `^$`, `;\z`, `\Astart`, `^s.a`, `wide`, `w.d.é$`, `f. n`, `f[^a] n`, "caf\uFFFD noir", `\bword`, `\B\W\s\W\w+`, `^\D `, `a{,2}`, `\Q[[:x\E`, `[a&&b]{2}`,
		`\<b\>`, `(?i)KELVIN`, `(?i)k.l`, `(?i)START`, `(?i)É`, `--flag`, `(?U)o.+e|wide`, `\p{Arabic}`, `\101|\x{e9}`, `(?s)e.{3,}o`, `[^\x00-\x{10FFFF}]|z?one`,
		`REDACTED`, `\d{8}\]`, `= "\[`, `\]" #`, `"(hunter|\[)`, `"(wrong|\[)`, `password = ".{19}"`, `late`,
		`(?i)kelvin`, `(?i)\wtart|one T`, `late one`, `wideé`, `ne two|-flag`,
	} {
		got := mustSearch(t, plain, start, pattern, 100)
		var places []string
		for _, hit := range got.Hits {
			places = append(places, fmt.Sprint(hit.Name, ":", hit.Line))
		}
		slices.Sort(places)
		if want := plainSearch(plain, files, pattern); len(want) == 0 || !slices.Equal(places, want) {
			t.Errorf("%s: got %v, want %v", pattern, places, want)
		}
	}
	for _, guess := range []string{`hunter`, `"h`, `[h][u]\w+22`} {
		if got := mustSearch(t, plain, start, guess, 100); len(got.Hits) > 0 {
			t.Errorf("%s finds %v", guess, got.Hits)
		}
	}
}

// settle waits until the files are old enough for their stamps to be trusted.
func settle(t *testing.T, finder *Finder, start workspace.Path) {
	t.Helper()
	root, err := dirfd.Open(start.Root)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for ; root.HasReliableTimes(); time.Sleep(dirfd.CoarseClock / 4) {
		if listing, _ := finder.List(t.Context(), start, Glob{}); !slices.ContainsFunc(listing.Entries, func(e Entry) bool { return e.stamp == 0 && !e.Mode.IsDir() }) {
			return
		}
	}
}

func TestASignatureNeverRulesOutWhatItsTextHolds(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	ruledOut := 0
	for range 300 {
		text := make([]byte, 20+random.IntN(1<<random.IntN(15)))
		for i := range text {
			text[i] = byte('!' + random.IntN(90))
		}
		s := signature(nil).reset(int64(len(text)))
		s = s.compact(s.add(text))
		for at := range len(text) - gramLength {
			if literal := text[at:min(at+5+random.IntN(9), len(text))]; !s.mayHold(literal) || !s.mayHold(bytes.ToLower(literal)) {
				t.Fatalf("%q is ruled out", literal)
			}
		}
		if !s.mayHold([]byte("a literal with spaces")) {
			ruledOut++
		}
	}
	if ruledOut < 280 {
		t.Errorf("only %d of 300 texts were ruled out", ruledOut)
	}
}

func TestASearchSeesEveryChangeSinceTheLast(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"a": "one haystack\n", "sub/b": "a needle\n", ".gitignore": "*.log\nbuild/\n"})
	testenv.Write(t, dir, map[string]string{"logs/deep/x.log": "needle", "build/out": "needle", "loose": "needle", ".git/mine": ""})
	testenv.Git(t, dir, "config", "core.excludesFile", ".git/mine")
	finder, start := openFinder(t, dir, ".")
	write := func(name, text string) func() { return func() { testenv.Write(t, dir, map[string]string{name: text}) } }
	for i, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "loose sub/b"},
		{func() {
			before, _ := os.Stat(filepath.Join(dir, "a"))
			write("a", "one needle..\n")()
			_ = os.Chtimes(filepath.Join(dir, "a"), time.Time{}, before.ModTime())
		}, "a loose sub/b"},
		{write("sub/new.log", "needle"), "a loose sub/b"},
		{write("logs/deep/notes", "needle"), "a logs/deep/notes loose sub/b"},
		{write(".gitignore", "*.log\nlogs/\n"), "a build/out loose sub/b"},
		{func() { testenv.Git(t, dir, "add", "--force", "sub/new.log") }, "a build/out loose sub/b sub/new.log"},
		{write(".git/info/exclude", "loose"), "a build/out sub/b sub/new.log"},
		{write(".git/mine", "out"), "a sub/b sub/new.log"},
		{write("sub/c", "needle"), "a sub/b sub/c sub/new.log"},
		{func() { _ = os.Rename(filepath.Join(dir, "sub/c"), filepath.Join(dir, "sub/.env")) }, "a sub/b sub/new.log"},
		{func() {
			_ = os.Rename(filepath.Join(dir, "sub"), filepath.Join(dir, ".ssh"))
			write("sub/b/inner", "needle")()
		}, "a sub/b/inner"},
	} {
		step.change()
		for range 3 {
			var names []string
			for _, hit := range mustSearch(t, finder, start, "needle", 10).Hits {
				names = append(names, hit.Name)
			}
			if got := strings.Join(names, " "); got != step.want {
				t.Fatalf("step %d: got %s, want %s", i, got, step.want)
			}
			settle(t, finder, start)
		}
	}
}

func TestALiteralIsFoundAcrossThePiecesOfALongLine(t *testing.T) {
	t.Parallel()
	const literal = "a_needle"
	files := map[string]string{}
	for before := range 3 * len(literal) {
		files[fmt.Sprint(before)] = strings.Repeat(".", pieceSize-len(literal)+before) + literal + "...."
	}
	finder, start := openFinder(t, testenv.Dir(t, files), ".")
	settle(t, finder, start)
	// The first search takes the signatures, with the least overlap, and the second goes by them.
	for _, pattern := range []string{"a_nee", literal} {
		for _, f := range []*Finder{finder, {Masker: finder.Masker}} {
			if got := mustSearch(t, f, start, pattern, 100); len(got.Hits) != len(files) {
				t.Errorf("%s is found in %d of %d files", pattern, len(got.Hits), len(files))
			}
		}
	}
}

func TestTheFirstHitsAreAlwaysTheSame(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprintf("d%d/f%03d", i/100, i)] = "hit\nmiss\nhit\n"
	}
	finder, start := openFinder(t, testenv.Dir(t, files), ".")
	for range 5 {
		got := mustSearch(t, finder, start, "hit", 251)
		if !got.More || len(got.Hits) != 251 || got.Hits[250].Name != "d1/f125" {
			t.Fatalf("got %d hits, ending in %v", len(got.Hits), got.Hits[len(got.Hits)-1])
		}
	}
	if got := mustSearch(t, finder, start, "hit", 600); got.More || len(got.Hits) != 600 {
		t.Errorf("with just enough room: %d hits, more: %v", len(got.Hits), got.More)
	}
}

func TestAPatternThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{"": "empty", "f(": "RE2", `a(?=b)`: "lookaround", `a\nb`: "each line", strings.Repeat("a", maxPattern+1): "limit"} {
		if _, err := Compile(pattern, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v", pattern, err)
		}
	}
}

// BenchmarkSearch searches the source of Go's standard library.
func BenchmarkSearch(b *testing.B) {
	root, err := exec.Command(testenv.Program(b, "go"), "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	finder, start := openFinder(b, filepath.Join(strings.TrimSpace(string(root)), "src"), ".")
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			if _, err := finder.List(b.Context(), start, Glob{}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			fresh := &Finder{Masker: finder.Masker}
			mustSearch(b, fresh, start, "no_such_name", 200)
			b.ReportMetric(float64(fresh.index.bytes), "index-bytes")
		}
	})
	for _, query := range [][2]string{{"literal", "no_such_name"}, {"any-case", "(?i)no_such_name"}, {"no-literal", `[A-Z]{9}\d{7}[q-z]`}} {
		b.Run("again/"+query[0], func(b *testing.B) {
			for b.Loop() {
				mustSearch(b, finder, start, query[1], 200)
			}
		})
	}
}
