package disclosure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"ambit/internal/redact"
	"ambit/internal/testenv"
)

type fixture struct {
	*testing.T
	*Record
	dir, env string
}

// newFixture writes the files before Ambit's first work in the folder.
func newFixture(t *testing.T, files map[string]string) fixture {
	dir := testenv.Dir(t, files)
	record := New(filepath.Join(t.TempDir(), "record"), redact.New(nil))
	record.opened = time.Now().Add(time.Hour)
	return fixture{t, record, dir, filepath.Join(dir, ".env")}
}

// expect takes ? for a placeholder.
func (f fixture) expect(want string) {
	f.Helper()
	views, err := f.Review([]string{f.env})
	if got := strings.ReplaceAll(string(views[f.env].Content), redact.Withheld, "?"); err != nil || got != want {
		f.Errorf("commands see %q (%v), want %q", got, err, want)
	}
}

func (f fixture) edit(old, supplied string) {
	f.Helper()
	before, _ := os.ReadFile(f.env)
	after := strings.Replace(string(before), old, supplied, 1)
	if err := f.NoteEdits([]Edit{{Path: f.env, Before: before, After: []byte(after), Supplied: []string{supplied}}}); err != nil {
		f.Fatal(err)
	}
	testenv.Write(f, f.dir, map[string]string{".env": after})
}

func TestAFileGivesTheSameViewHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const text = "PORT=4000\n# was hush\nexport KEY='hush\nhush'\nVITE_A=\"가 게\" # hush\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), wide} {
		newFixture(t, map[string]string{".env": saved}).expect("PORT=4000\nexport KEY=?\nVITE_A=\"가 게\"\n")
	}
	newFixture(t, map[string]string{".env": wide[2:]}).expect("")
}

func TestValuesOfTheUsersExampleStayPublicWhenItChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{".env": "DB=shop\nKEY=real\n", ".env.example": "DB='shop'\nKEY=fill-in\nOTHER=real\n"})
	f.expect("DB=shop\nKEY=?\n")
	testenv.Write(t, f.dir, map[string]string{".env.example": "NEW=1\n"})
	f.Record = New(f.file, f.masker)
	f.expect("DB=shop\nKEY=?\n")
}

func TestAGuessInTheExampleFileFindsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{".env": "KEY=real\n"})
	f.opened = time.Now().Add(-time.Hour)
	f.expect("KEY=?\n")
	testenv.Write(t, f.dir, map[string]string{".env.example": "KEY=real\n"})
	if err := os.Chtimes(f.env+".example", time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	f.Record = New(f.file, f.masker) // as in the next conversation
	f.opened = time.Now().Add(time.Hour)
	f.expect("KEY=?\n")
}

func TestAnEditShowsOnlyWhatTheModelSupplied(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"PORT=1", "PORT=1\nNEW=mine", "PORT=1\nNEW=mine\nKEY=?\n"},
		{"real", "mine", "PORT=1\nKEY=mine\n"},
		{"PORT=", "PORT=8", "PORT=81\nKEY=?\n"},
		{"PORT=1", "KEY=wrong\nKEY=real", "KEY=?\nKEY=?\nKEY=?\n"},
		{"PORT=1", "OTHER=real", "OTHER=real\nKEY=?\n"},
		{"KEY=", "VITE_A=", "PORT=1\nVITE_A=?\n"},
		{"1\nKEY=", "1\nVITE_A=x", "PORT=1\nVITE_A=?\n"},
		{"# ", "VITE_A=", "PORT=1\nKEY=?\nVITE_A=?\n"},
	} {
		f := newFixture(t, map[string]string{".env": "PORT=1\nKEY=real\n# older\n"})
		f.edit(c[0], c[1])
		f.expect(c[2])
	}
}

func TestOnlyWithheldValuesAreMaskedElsewhere(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{".env": "A_KEY=k7Tq92LmZx41vB\nB_KEY=change-this-9\n# C_KEY=p0Wq77HhRt3cc\n", ".env.example": "B_KEY=change-this-9"})
	f.MaskNear(f.dir, filepath.Join(f.dir, "logs", "app.log"))
	if got := f.masker.Mask("k7Tq92LmZx41vB p0Wq77HhRt3cc change-this-9"); len(redact.Placeholders(got)) != 2 || !strings.HasSuffix(got, " change-this-9") {
		t.Errorf("got %q", got)
	}
}
