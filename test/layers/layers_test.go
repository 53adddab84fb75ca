// Package layers holds the rule that keeps Ambit's packages apart.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// order lists the packages under internal/ from the lowest row up. A package
// may import those before it, and those under its own name.
func order() []string {
	return strings.Fields(`
		truncate msg redact llm budget imaging tool event edit proc document egress
		kept store vault oauth workspace provider catalog endpoint
		policy change worktree history extension prompt agent
		tools connect ondevice small
		session
		transfer app
		goal automation eval
		terminal server acp relay
		cli`)
}

// imports maps each folder under internal/ to what its files, less tests, import.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	tree, found := os.DirFS("../../internal"), map[string][]string{}
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || forTests(path.Dir(name)) {
			return err
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			found[path.Dir(name)] = append(found[path.Dir(name)], imported)
		}
		return err
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("%d packages: %v", len(found), err)
	}
	return found
}

func forTests(dir string) bool { return strings.HasSuffix(dir, "test") || dir == "testenv" }

func rank(dir string) int {
	top, _, _ := strings.Cut(dir, "/")
	return slices.Index(order(), top)
}

func TestPackagesImportOnlyFromBelow(t *testing.T) {
	for dir, all := range imports(t) {
		if rank(dir) < 0 {
			t.Errorf("%s has no place in the order; give it one here and in docs/architecture.md", dir)
		}
		for _, imported := range all {
			switch other, ours := strings.CutPrefix(imported, "ambit/internal/"); {
			case ours && forTests(other):
				t.Errorf("%s imports %s, which would put a fake into the product", dir, other)
			case ours && rank(other) > rank(dir):
				t.Errorf("%s imports %s, which is above it; move the shared logic down, or let app supply it", dir, other)
			}
		}
	}
}

func TestTheLoopKnowsOnlyAModelAndTools(t *testing.T) {
	for _, imported := range imports(t)["agent"] {
		if other, ours := strings.CutPrefix(imported, "ambit/internal/"); ours && !slices.Contains([]string{"msg", "llm", "budget", "tool"}, other) || imported == "net/http" {
			t.Errorf("agent imports %s; storage, policy and HTTP reach it through its Host", imported)
		}
	}
}

func TestThereIsOneProcessRunner(t *testing.T) {
	for dir, all := range imports(t) {
		if slices.Contains(all, "os/exec") && rank(dir) != rank("proc") {
			t.Errorf("%s imports os/exec; through proc, a process gets a cleaned environment and cannot outlive Ambit", dir)
		}
	}
}
