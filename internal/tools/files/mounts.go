package files

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ambit/internal/kept"
	"ambit/internal/workspace"
)

// resolveMounted resolves a name among the kept texts or in the commands'
// temporary folder, and reports whether it is one. The workspace and the added
// folders come first, since they may lie in /tmp, where commands see them too.
func (t *toolset) resolveMounted(name string) (path workspace.Path, mounted bool, err error) {
	if t.Workspace.Contains(name) {
		return path, false, nil
	}
	if rel, found := cutFolder(name, kept.Dir); found && t.Kept != nil {
		root, err := t.Kept.Root()
		if err != nil {
			return path, true, notKept(display(name))
		}
		path, err = workspace.Mount{Root: root, At: kept.Dir}.Resolve(rel)
		return path, true, err
	}
	var temp workspace.Mount
	if t.Temp != nil {
		temp.Root, temp.At = t.Temp()
	}
	spellings := []string{"$TMPDIR", "${TMPDIR}", "%TEMP%", "%TMP%", "$env:TEMP"}
	if temp.Root != nil {
		spellings = append(spellings, temp.At, filepath.ToSlash(temp.Root.Name()))
	}
	rel, found := cutFolder(name, spellings...)
	if !found {
		return path, false, nil
	}
	if _, err := t.Workspace.Resolve(name); err == nil && filepath.IsAbs(name) {
		return path, false, nil // a link that leads into the workspace
	}
	if temp.Root == nil {
		return path, true, errors.New("$TMPDIR is empty: no command has run since Ambit last started, and its files last only that long")
	}
	path, err = temp.Resolve(rel)
	return path, true, err
}

// cutFolder returns what follows the last of the folders that name begins with.
func cutFolder(name string, folders ...string) (rel string, found bool) {
	name = filepath.ToSlash(name)
	for _, folder := range folders {
		if rest, under := strings.CutPrefix(name+"/", folder+"/"); under {
			rel, found = strings.TrimSuffix(rest, "/"), true
		}
	}
	return rel, found
}

func notKept(name string) error {
	return fmt.Errorf("%s is not kept, or no longer. Check the number, or make the call that gave it again", name)
}
