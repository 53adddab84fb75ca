package change

import "testing"

func TestUndoAndRedoListAGeneratedFolderAsOneLine(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"src/main.py": "main"})
	f.command("r", install)
	want := []string{".venv/", "app/node_modules/", "src/__pycache__/", "src/a.py", "target/"}
	pending, _, err := f.Pending(Selection{Run: "r"})
	must(t, err)
	equal(t, "pending", pending, []string{".venv/", "app/", "app/node_modules/", "src/__pycache__/", "src/a.py", "target/"})
	equal(t, "undone", f.undo(Selection{}).Restored, want)
	equal(t, "redone", f.redo(Selection{}).Restored, want)
	equal(t, "a part", f.undo(Selection{Paths: []string{"target/debug/app"}}).Restored, []string{"target/debug/app"})
}

func TestManyConflictsInAGeneratedFolderAreOneLine(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	f.command("r", "mkdir node_modules; for name in a b c d e f g h i j k l m n o p q r s t u; do echo $name > node_modules/$name; done")
	for name := 'a'; name <= 'u'; name++ {
		f.write("node_modules/"+string(name), "newer")
	}
	conflicts := f.undo(Selection{}).Conflicts
	equal(t, "conflicts", len(conflicts), 1)
	equal(t, "conflict", conflicts[0].Path+" "+conflicts[0].Reason.Text, "node_modules/ 21 paths in it, such as node_modules/a: it has changed since")
}
