package kept

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func keep(t *testing.T, texts *Store, text, want string) {
	t.Helper()
	if path, err := texts.Save(text); err != nil || path != want {
		t.Fatalf("got %q, %v; want %q", path, err, want)
	}
}

func TestOldestTextsMakeWayAndNoNumberComesTwice(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "texts")
	texts := New(dir)
	keep(t, texts, "first", "/kept/1")
	keep(t, texts, "second", "/kept/2")
	texts.Close()

	resumed := New(dir)
	defer resumed.Close()
	resumed.quota = 1
	keep(t, resumed, "third", "/kept/3")
	if _, err := os.Stat(filepath.Join(dir, "1")); err == nil {
		t.Error("the oldest text stayed past the quota")
	}
	if content, _ := os.ReadFile(filepath.Join(dir, "2")); string(content) != "second" {
		t.Errorf("the text before the new one is %q", content)
	}
}

func TestTextPastTheLimitSaysThatItIsCut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	texts := New(dir)
	defer texts.Close()
	keep(t, texts, strings.Repeat("x", MaxText+5000), "/kept/1")
	content, _ := os.ReadFile(filepath.Join(dir, "1"))
	if rest := strings.TrimLeft(string(content), "x"); len(content)-len(rest) != MaxText || !strings.Contains(rest, "not kept") {
		t.Errorf("%d bytes, ending in %q", len(content), rest)
	}
}
