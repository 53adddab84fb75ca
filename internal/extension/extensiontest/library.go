// Package extensiontest gives tests a Library over real folders.
package extensiontest

import (
	"context"
	"path/filepath"
	"testing"

	"ambit/internal/change"
	"ambit/internal/extension"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// Library returns one with these files in its workspace, and with .cursor as another agent's folder.
func Library(t *testing.T, files map[string]string) *extension.Library {
	t.Helper()
	data := testenv.Dir(t, nil)
	records, err := store.Open(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { records.Close() })
	w, err := workspace.Open(testenv.Dir(t, files))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	journal := func(_ context.Context, w *workspace.Workspace, _ *git.Client) (*change.Journal, error) {
		return change.Open(change.Config{Dir: filepath.Join(data, "changes"), Workspace: w})
	}
	return &extension.Library{
		Config: extension.Config{Store: records, Home: testenv.Dir(t, nil), Data: data, Workspace: w, Journal: journal},
		Roots:  extension.Roots{Hooks: []string{".cursor/hooks.json"}, Tools: map[string]string{"Shell": "run_command"}, Variables: []string{"OTHER_DIR"}},
	}
}
