package screen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ambit/internal/redact"
)

const secret = "q8Zr2LmV5xT9bN4kW7cH1pD6sJ3fY0gAeU"

// rig is a Screen with all that has scrolled off it.
type rig struct {
	*Screen
	unseen, seen strings.Builder
}

func newRig(t testing.TB) *rig {
	masker, r := redact.New([]byte("key")), &rig{}
	masker.Add(secret)
	r.Screen = New(masker, func(line string, seen bool) {
		if seen {
			r.seen.WriteString(line)
		} else {
			r.unseen.WriteString(line)
		}
	})
	t.Cleanup(r.Close)
	return r
}

// print writes a byte at a time, and ends lines as a terminal's driver does.
func (r *rig) print(text string) *rig {
	for _, b := range []byte(strings.ReplaceAll(text, "\n", "\r\n")) {
		_, _ = r.Write([]byte{b})
	}
	return r
}

func (r *rig) text() string { return strings.Join(r.View(false).Lines, "") }

func TestOutputIsPlacedAsATerminalDoes(t *testing.T) {
	t.Parallel()
	hangul := strings.Repeat("가나다", 50)
	for _, c := range []struct{ name, output, want string }{
		{"overwritten", "10%\r100%\nab\bc", "100%\nac\n"},
		{"after Hangul", "한글ab\x1b[5GX", "한글Xb\n"},
		{"wide characters that fill a row", hangul, hangul + "\n"},
		{"a wide character that does not fit", "x" + hangul, "x" + hangul + "\n"},
		{"combining characters", "e\u0301\u1112\u1161\u11ab!\x1b[4G?", "e\u0301\u1112\u1161\u11ab?\n"},
		{"a full row is no wrapped one", strings.Repeat("=", Columns) + "\nnext", strings.Repeat("=", Columns) + "\nnext\n"},
		{"colour at a wrap", strings.Repeat("a", Columns) + "\x1b[31mb", strings.Repeat("a", Columns) + "b\n"},
		{"a wrapped line that is drawn anew", strings.Repeat("a", Columns+1) + "\x1b[A\r\x1b[Jone\ntwo", "one\ntwo\n"},
		{"a menu", "a\n\x1b[7mb\x1b[m \x1b[7mc\x1b[m\nd", "a\nb c  [highlighted]\nd\n"},
		{"titles and links", "\x1b]0;title\a\x1b]8;;http://example.test\x1b\\link\x1b]8;;\x1b\\", "link\n"},
		{"a title in Hangul", "\x1b]0;한글 제목\aok", "ok\n"},
		{"repeated", "-\x1b[4b", "-----\n"},
		{"the alternate screen", "shell\x1b[?1049h\x1b[2;3Heditor", "\n  editor\n"},
		{"back from it", "shell\x1b[?1049heditor\x1b[?1049l!", "shell!\n"},
		{"margins beyond the screen", "\x1b[1;500r\x1b[S\x1b[Hok", "ok\n"},
	} {
		if got := newRig(t).print(c.output).text(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEachLineIsGivenOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var all, given string
	for i := range 200 {
		line := fmt.Sprintln(i, strings.Repeat("줄", i+1))
		all += line
		if r.print(line); i%7 == 0 || i == 199 {
			view := r.View(false)
			given += r.unseen.String() + strings.Join(view.Lines[view.Unchanged:], "")
			r.unseen.Reset()
		}
	}
	if given != all {
		t.Errorf("got %d bytes of %d:\n%.500s", len(given), len(all), given)
	}
	if r.print("unread\n\x1b[H\x1b[2J\x1b[3J"); r.unseen.String() != "unread\n" {
		t.Errorf("clearing the screen passed on %q", r.unseen.String())
	}
}

func TestASecretIsMaskedWhereverTheRowsPartIt(t *testing.T) {
	t.Parallel()
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	margin := strings.Repeat(".", Columns-15)
	for name, output := range map[string]string{
		"wrapped":                  margin + secret,
		"wrapped by the program":   margin + secret[:15] + "\n" + secret[15:],
		"in an editor":             "\x1b[?1049h" + margin + secret[:15] + "\x1b[2;5H" + secret[15:],
		"highlighted":              margin + secret[:9] + "\x1b[7m" + secret[9:],
		"half scrolled off":        margin + secret + strings.Repeat("\n.", Rows-1),
		"half of the program's":    margin + secret[:15] + "\n" + secret[15:] + strings.Repeat("\n.", Rows-1),
		"scrolled off":             margin + secret + strings.Repeat("\n.", 2*Rows),
		"in an endless line":       strings.Repeat(secret+" ", 3000),
		"a key whose head is gone": "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(keyLine+"\n", 2*Rows),
	} {
		r := newRig(t).print(output)
		got := r.text() + r.unseen.String()
		shows := func(piece string) bool { return strings.Contains(got, piece) }
		if slices.ContainsFunc([]string{secret[:6], secret[len(secret)-6:], keyLine[:20]}, shows) || !redact.HasPlaceholder(got) {
			t.Errorf("%s: got\n%.2000s", name, got)
		}
	}
	if got := newRig(t).print("whole\n" + secret[:20]).View(true).Lines; !slices.Equal(got, []string{"whole\n"}) {
		t.Errorf("in the middle of a secret: got %q", got)
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	t.Parallel()
	for query, want := range map[string]string{
		"한\x1b[6n": "\x1b[1;3R", "\x1b[5n": "\x1b[0n", "\x1b[c": "\x1b[?62;", "\x1b]11;?\x1b\\": "\x1b]11;rgb:", "\x1b[18t": "\x1b[8;30;120t", "\x1b[?1049h\n\x1b[6n": "\x1b[2;1R",
	} {
		if got := string(<-newRig(t).print(query).Replies()); !strings.HasPrefix(got, want) {
			t.Errorf("%q is answered with %q", query, got)
		}
	}
	newRig(t).print(strings.Repeat("\x1b[6n", 10*maxReplies)) // it does not wait for a reader
}

func TestFloodsAndNoiseStayBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t).print(strings.Repeat("word ", 20_000) + "e" + strings.Repeat("\u0301", 10_000))
	if size := len(r.text()); size > maxHeld+Rows*Columns+2*maxCell || strings.Count(r.unseen.String()+r.text(), "word") != 20_000 {
		t.Errorf("the screen holds %d bytes, and %d scrolled off", size, r.unseen.Len())
	}
	if r.print("\x1b[?1049h" + strings.Repeat("line\n", 100)); r.alternate.ScrollbackLen()+r.main.ScrollbackLen() > 0 {
		t.Error("rows are kept")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		r.print(fmt.Sprintf("\x1b[%s%d;%d%c한%c", []string{"", "", "?"}[random.IntN(3)], random.IntN(1<<random.IntN(30)), random.IntN(200), '@'+random.IntN(63), random.IntN(256)))
	}
	if got := r.print("\x18\x1bcready").text(); got != "ready\n" {
		t.Errorf("after a reset: %q", got)
	}
}

func TestKeysByName(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, want := range map[string]string{"Enter": "\r", "ctrl+C": "\x03", "^D": "\x04", "Up": "\x1b[A", "Alt-B": "\x1bB", "한": "한", "+": "+", "Space": " ", "F5": "\x1b[15~"} {
		if key, err := ParseKey(name); err != nil || r.Encode(key) != want {
			t.Errorf("%s is %q, %v", name, key, err)
		}
	}
	if got := r.print("\x1b[?1h").Encode("\x1b[A"); got != "\x1bOA" {
		t.Errorf("Up is %q for an application", got)
	}
	for _, name := range []string{"", "hello", "Ctrl-", "Ctrl-1", "Alt-"} {
		if _, err := ParseKey(name); err == nil {
			t.Errorf("%q is taken for a key", name)
		}
	}
}

func BenchmarkFlood(b *testing.B) {
	s := New(redact.New(nil), func(string, bool) {})
	defer s.Close()
	line := []byte(strings.Repeat("some words ", 7) + "\r\n")
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		_, _ = s.Write(line)
	}
}
