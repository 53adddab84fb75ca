package gitstate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// operationFiles lists the files and folders in which Git keeps an operation in progress.
func operationFiles() []string {
	return []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
		"rebase-merge", "rebase-apply", "sequencer",
		"BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES", "BISECT_EXPECTED_REV", "BISECT_ANCESTORS_OK", "BISECT_HEAD", "BISECT_FIRST_PARENT",
	}
}

// walkOperation visits the regular files of the operation in progress, in a fixed order.
func walkOperation(gitDir fs.FS, visit func(name string, entry fs.DirEntry) error) error {
	for _, top := range operationFiles() {
		err := fs.WalkDir(gitDir, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			return visit(name, entry)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// readOperation returns a line for each file: its name and its content, both quoted.
func readOperation(gitDir string) (string, error) {
	root, err := os.OpenRoot(gitDir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	var value strings.Builder
	err = walkOperation(root.FS(), func(name string, _ fs.DirEntry) error {
		content, err := root.ReadFile(name)
		fmt.Fprintf(&value, "%q\t%q\n", name, content)
		return err
	})
	return value.String(), err
}

// parseOperation returns the files' contents by name.
func parseOperation(value string) map[string]string {
	files := map[string]string{}
	for line := range strings.Lines(value) {
		name, content, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		name, _ = strconv.Unquote(name) // readOperation quoted both
		files[name], _ = strconv.Unquote(content)
	}
	return files
}

// writeOperation replaces the operation in progress.
func writeOperation(gitDir, value string) error {
	root, err := os.OpenRoot(gitDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, top := range operationFiles() {
		err = errors.Join(err, root.RemoveAll(top))
	}
	for name, content := range parseOperation(value) {
		err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o777), root.WriteFile(name, []byte(content), 0o666))
	}
	return err
}

// operationName is the Git command that began the operation. It is empty for none, and for mere leftovers such as a prepared message.
func operationName(value string) string {
	signs := [][2]string{
		{"rebase-apply/applying", "am"},
		{"rebase-", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"REVERT_HEAD", "revert"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"sequencer/", "cherry-pick"},
		{"BISECT_START", "bisect"},
	}
	at := slices.IndexFunc(signs, func(sign [2]string) bool { return strings.Contains("\n"+value, "\n\""+sign[0]) })
	if at < 0 {
		return ""
	}
	return signs[at][1]
}

// rebasedBranch is the branch that a rebase in progress will move, if there is one.
func rebasedBranch(value string) string {
	files := parseOperation(value)
	return strings.TrimSpace(files["rebase-merge/head-name"] + files["rebase-apply/head-name"])
}
