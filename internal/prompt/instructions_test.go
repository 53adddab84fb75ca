package prompt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/workspace"
)

func instructionsIn(t *testing.T, dir string) (string, error) {
	t.Helper()
	w, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	return Instructions(w)
}

func TestInstructionsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	for _, saved := range []string{"a\né", "\ufeffa\r\né\r\n\r\n", "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "\xfe\xff\x00a\x00\n\x00\xe9"} {
		if got, err := instructionsIn(t, testenv.Dir(t, map[string]string{"AGENTS.md": saved})); got != "a\né" || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	if got, err := instructionsIn(t, testenv.Dir(t, nil)); got != "" || err != nil {
		t.Errorf("without the file: %q, %v", got, err)
	}
}

func TestInstructionsThatCannotBeUsedAreNamedWithTheCause(t *testing.T) {
	linkedTo := func(target string) string {
		dir := testenv.Dir(t, map[string]string{".env": "A=secret"})
		if err := os.Symlink(target, filepath.Join(dir, "AGENTS.md")); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	for cause, dir := range map[string]string{
		"64 KB":     testenv.Dir(t, map[string]string{"AGENTS.md": strings.Repeat("x", maxInstructions+1)}),
		"not text":  testenv.Dir(t, map[string]string{"AGENTS.md": "a\x00b\x00"}),
		"folder":    testenv.Dir(t, map[string]string{"AGENTS.md/x": ""}),
		"sensitive": linkedTo(".env"),
		"outside":   linkedTo(filepath.Join(testenv.Dir(t, map[string]string{"x": "private"}), "x")),
	} {
		if got, err := instructionsIn(t, dir); got != "" || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %q, %v", cause, got, err)
		}
	}
}
