package redact

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dummy makes up secrets. They exist only in memory, so that no scanner takes them for live keys.
type dummy struct{ *rand.Rand }

const (
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func (d dummy) of(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func (d dummy) word() string {
	all := strings.Fields("harbor lantern walnut falcon meadow copper thunder violet pepper glacier")
	return all[d.IntN(len(all))]
}

func (d dummy) key() string {
	hex := func(length int) string { return d.of("0123456789abcdef", length) }
	switch d.IntN(6) {
	case 0:
		return hex(32 + 8*d.IntN(5))
	case 1:
		return strings.Join([]string{hex(8), hex(4), hex(4), hex(4), hex(12)}, "-")
	case 2:
		return d.of(alphanumeric+"+/", 43) + "="
	case 3:
		return d.of(alphanumeric+"-_", 24+d.IntN(30))
	}
	return d.of(alphanumeric, 20+d.IntN(30))
}

// password is generated in half of the cases, and otherwise of a kind that people think up.
func (d dummy) password() string {
	word := d.word()
	switch d.IntN(8) {
	case 0:
		return fmt.Sprint(word, 10+d.IntN(9990))
	case 1:
		return fmt.Sprint(strings.ToUpper(word[:1]), word[1:], 1990+d.IntN(40), d.of("!*", 1))
	case 2:
		return strings.NewReplacer("a", "4", "e", "3", "o", "0").Replace(word+"_"+d.word()) + d.of("XYZ", 1)
	case 3:
		return strings.Join([]string{word, d.word(), d.word(), d.word()}, "-")
	case 4:
		return d.of(alphanumeric, 1) + d.of(alphanumeric+"!%*^_-+", 11+d.IntN(12))
	}
	return d.of(alphanumeric, 10+d.IntN(23))
}

// fill returns a form of testdata with a secret in its slot.
func (d dummy) fill(form string) (text, secret string) {
	before, rest, _ := strings.Cut(strings.ReplaceAll(form, "⏎", "\n"), "‹")
	kind, after, _ := strings.Cut(rest, "›")
	switch kind {
	case "key":
		secret = d.key()
	case "password":
		secret = d.password()
	case "hex":
		secret = d.of("0123456789abcdef", 40)
	case "token":
		secret = d.of(alphanumeric, 36)
	case "base64":
		secret = base64.StdEncoding.EncodeToString([]byte(d.password()))
	case "login":
		secret = base64.StdEncoding.EncodeToString([]byte("deploy:" + d.password()))
	}
	return before + secret + after + "\n", secret
}

// recall returns the share of a file's dummy secrets that are masked whole.
func recall(t *testing.T, file string, seed uint64) float64 {
	t.Helper()
	forms, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	const perForm = 40
	d, masker, masked, total := dummy{rand.New(rand.NewPCG(seed, 0))}, newMasker(), 0, 0
	for form := range strings.Lines(string(forms)) {
		if !strings.Contains(form, "‹") {
			continue
		}
		var missed []string
		for range perForm {
			text, secret := d.fill(strings.TrimSuffix(form, "\n"))
			start, whole := strings.Index(text, secret), false
			for _, span := range masker.Find(text) {
				whole = whole || span.Start <= start && span.End >= start+len(secret)
			}
			if !whole {
				missed = append(missed, secret)
			}
		}
		if len(missed) > 0 {
			t.Logf("%d missed, such as %s, in %s", len(missed), missed[0], strings.TrimSpace(form))
		}
		masked, total = masked+perForm-len(missed), total+perForm
	}
	t.Logf("%s: %d of %d masked (%.1f%%) in %d forms", file, masked, total, 100*float64(masked)/float64(total), total/perForm)
	return float64(masked) / float64(total)
}

func TestRecallOnTheFormsThatTheRulesWereTunedTo(t *testing.T) {
	t.Parallel()
	if got := recall(t, "tuning.txt", 1); got < 0.95 {
		t.Errorf("only %.3f are masked", got)
	}
}

func TestRecallOnHeldOutForms(t *testing.T) {
	t.Parallel()
	if got := recall(t, "held_out.txt", 2); got < 0.9 {
		t.Errorf("only %.3f are masked", got)
	}
}

// BenchmarkCorpus masks the text files in the folders that AMBIT_BENCH_CORPUS lists, and prints each
// line that has a hit, other than those of private keys.
func BenchmarkCorpus(b *testing.B) {
	masker, lines, size := newMasker(), 0, 0
	for _, top := range filepath.SplitList(os.Getenv("AMBIT_BENCH_CORPUS")) {
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			if text := string(content); len(text) <= 1<<20 && !strings.Contains(text, "\x00") {
				lines, size = lines+strings.Count(text, "\n"), size+len(text)
				printHits(masker, path, text)
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	if size == 0 {
		b.Skip("set AMBIT_BENCH_CORPUS")
	}
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(size)/1e6, "MB")
}

func printHits(masker *Masker, path, text string) {
	keys := map[int]bool{}
	for _, span := range new(keyState).scan(text) {
		keys[span.End] = true
	}
	for _, span := range masker.Find(text) {
		if !keys[span.End] {
			line := max(strings.LastIndexByte(text[:span.Start], '\n')+1, span.Start-40)
			fmt.Printf("hit\t%q\t%q\t%s\n", text[line:span.Start], text[span.Start:span.End], path)
		}
	}
}
