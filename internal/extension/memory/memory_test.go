package memory

import (
	"errors"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/extension/extensiontest"
	"ambit/internal/redact"
	"ambit/internal/testenv"
)

func holding(t *testing.T, content string) Memory {
	m := Memory{Library: extensiontest.Library(t, nil), Masker: redact.New(nil)}
	m.Masker.Add("dummy-secret-0123456789")
	m.byHand(t, content)
	return m
}

func (m Memory) byHand(t *testing.T, content string) {
	testenv.Write(t, m.Library.Data, map[string]string{fileName: content})
}

func TestAppendingKeepsTheFileAsItWasSaved(t *testing.T) {
	const before = "\ufeff# Me\r\nkey dummy-secret-0123456789"
	m := holding(t, before)
	c, err := m.Propose("", "tea")
	if err = errors.Join(err, m.Apply(t.Context(), c, "", "")); err != nil || c.Whole || strings.Contains(c.File.Diff, "dummy-secret") {
		t.Fatalf("%+v, %v", c.MemoryChange, err)
	}
	if got := testenv.Read(t, m.Library.Data, fileName); got != before+"\r\ntea\r\n" {
		t.Errorf("it holds %q", got)
	}
}

func TestKeepingOnlyHeadingsIsReplacingWhole(t *testing.T) {
	m := holding(t, "# Me\n\n- tea\n- tabs\n")
	for old, whole := range map[string]bool{"- tea": false, "- tea\n- tabs": true} {
		if c, err := m.Propose(old, "- other"); err != nil || c.Whole != whole {
			t.Errorf("replacing %q: whole is %t, %v", old, c.Whole, err)
		}
	}
}

func TestSecretsAndTooMuchTextAreRefused(t *testing.T) {
	m := holding(t, "")
	for text, want := range map[string]string{"dummy-secret-0123456789": "secret", strings.Repeat("x ", MaxSize): "32 KB", " ": "no text"} {
		if _, err := m.Propose("", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestAnEditByHandIsNeverOverwritten(t *testing.T) {
	m := holding(t, "one\n")
	first, _ := m.Propose("", "two")
	if err := m.Apply(t.Context(), first, "", ""); err != nil {
		t.Fatal(err)
	}
	second, _ := m.Propose("", "three")
	m.byHand(t, "mine\n")
	applied := m.Apply(t.Context(), second, "", "")
	_, undone := m.Restore(t.Context(), false)
	if got, _ := m.PromptText(); got != "mine" || !errors.Is(applied, change.ErrStale) || !errors.Is(undone, change.ErrStale) {
		t.Errorf("it holds %q after %v and %v", got, applied, undone)
	}
}
