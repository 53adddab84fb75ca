package command

import (
	"fmt"
	"testing"

	"ambit/internal/tool"
)

func TestCompiledFilesAreCountedAndOthersNamed(t *testing.T) {
	t.Parallel()
	changes := []tool.FileChange{{Op: tool.Create, Path: "a.pyc"}, {Op: tool.Modify, Path: "a.py"}, {Op: tool.Modify, Path: "b.o"}, {Op: tool.Delete, Path: "c.o"}}
	if got := describeChanges(changes); got != "2 compiled files, a.py, c.o (deleted)" {
		t.Errorf("got %s", got)
	}
}

func TestAFolderWithManyChangesDoesNotCrowdOutTheRest(t *testing.T) {
	t.Parallel()
	changes := []tool.FileChange{{Op: tool.Delete, Path: "dist/old.js"}}
	for i := range 3000 {
		changes = append(changes, tool.FileChange{Op: tool.Create, Path: fmt.Sprintf("dist/%d/page.html", i)})
	}
	changes = append(changes, tool.FileChange{Op: tool.Create, Path: "node_modules", Files: 900}, tool.FileChange{Op: tool.Modify, Path: "src/a.js"})
	if got := describeChanges(changes); got != "dist/ (3001 files, 1 of them deleted), node_modules/ (new, 900 files), src/a.js" {
		t.Errorf("got %s", got)
	}
}
