package msg

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func encoded(t *testing.T, m *Message) string {
	t.Helper()
	text, err := json.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestArgumentsFillThePlaceholdersInOrder(t *testing.T) {
	for want, m := range map[string]*Message{
		`{"code":"a","text":"write {\"on\": true}"}`:                                 New("a", `write {"on": true}`),
		`{"code":"a","params":{"n":3,"name":"\"{n}\""},"text":"{} \"{n}\" has 3%"}`:  New("a", "{} {name:q} has {n}%", "{n}", 3),
		`{"code":"a","params":{"names":"x, y","time":"1.5"},"text":"x, y in 1.5 s"}`: New("a", "{names} in {time:.1f} s", []string{"x", "y"}, 1.52),
		`{"code":"a","params":{"cause":{"code":"b","text":"why"}},"text":"no: why"}`: New("a", "no: {cause}", New("b", "why")),
		`{"code":"a","params":{"all":[{"text":"x"},{"text":"y"}]},"text":"x, y"}`:    New("a", "{all}", []*Message{Plain("x"), Plain("y")}),
		`{"code":"a","params":{"hint":""},"text":"no"}`:                              New("a", "no{hint}", Plain("")),
	} {
		if got := encoded(t, m); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAMessageWrapsTheErrorsAmongItsArguments(t *testing.T) {
	cause, kind := errors.New("why"), errors.New("kind")
	m := New("a", "no: {cause}", cause).Wrapping(kind).Map(strings.ToUpper)
	if !errors.Is(m, cause) || !errors.Is(m, kind) || m.Error() != "NO: WHY" {
		t.Errorf("%v does not wrap both", m)
	}
}

func TestTheCodeSurvivesWrapping(t *testing.T) {
	inner := New("a", "why")
	if got := Of(fmt.Errorf("%w", inner)); got != inner {
		t.Errorf("got %s", encoded(t, got))
	}
	got := Of(fmt.Errorf("first: %w.", inner))
	if got.Text != "first: why." || got.Params["before"] != "first: " || got.Params["cause"] != any(inner) {
		t.Errorf("got %s", encoded(t, got))
	}
}

func TestTheUsualSystemErrorsHaveCodesAndKeepTheirText(t *testing.T) {
	_, err := os.Open(filepath.Join(t.TempDir(), "missing"))
	m := New("a", "{cause}", err)
	if m.Text != err.Error() || !errors.Is(m, fs.ErrNotExist) || !strings.Contains(encoded(t, m), `"system.not_found"`) {
		t.Errorf("got %s", encoded(t, m))
	}
}

func TestAStoredMessageStillHoldsItsCause(t *testing.T) {
	cause := New("a", "why")
	m, stored := New("c", "{cause}", Join("; ", Plain("x"), nil, cause)), new(Message)
	if err := json.Unmarshal([]byte(encoded(t, m)), stored); err != nil {
		t.Fatal(err)
	}
	if !m.Holds(cause) || !stored.Holds(cause) || stored.Holds(New("d", "why")) || Plain("").Holds(cause) {
		t.Errorf("got %s", encoded(t, stored))
	}
}

type masked struct{ error }

func (masked) Error() string   { return "the key *** is wrong" }
func (m masked) Unwrap() error { return m.error }

func TestWhatIsMaskedInTheTextIsInNoParameter(t *testing.T) {
	inner := New("a", "the key {key} is wrong", "s3cret")
	mask := strings.NewReplacer("s3cret", "***").Replace
	for _, m := range []*Message{Of(masked{inner}), New("b", "{cause}", inner).Map(mask)} {
		if got := encoded(t, m); strings.Contains(got, "s3cret") || !strings.Contains(got, "***") {
			t.Errorf("got %s", got)
		}
	}
}
