package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"ambit/internal/kept"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const (
	maxSuggestions = 5
	// suggestTime bounds the look for near names, which is only a courtesy.
	suggestTime = 2 * time.Second
)

// existing resolves a name that must exist.
func (t *toolset) existing(ctx context.Context, name string) (workspace.Path, error) {
	found, err := t.resolve(name)
	if err != nil {
		return found, err
	}
	_, err = found.Root.Lstat(found.Rel)
	return found, t.explain(ctx, found, err)
}

// explain turns an error about a file, if there is one, into what the model should hear.
func (t *toolset) explain(ctx context.Context, file workspace.Path, err error) error {
	name := display(file.Name())
	notFile, isNotFile := errors.AsType[*workspace.NotFileError](err)
	_, fromSystem := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case errors.Is(err, fs.ErrNotExist) && file.MountedAt == kept.Dir:
		return notKept(name)
	case errors.Is(err, fs.ErrNotExist):
		if near := t.nearNames(ctx, file); len(near) > 0 {
			return fmt.Errorf("%s does not exist. Did you mean %s?", name, strings.Join(near, " or "))
		}
		if file.MountedAt != "" {
			return fmt.Errorf("%s does not exist in the commands' own temporary folder. If it is a file of the user's, they can add its folder with --add-dir", name)
		}
		return fmt.Errorf("%s does not exist. Use list_files to find the right name", name)
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s cannot exist, because a file stands where it needs a folder. Use list_files to find the right name", name)
	case isNotFile && notFile.Mode.IsDir():
		return fmt.Errorf("%s is a folder, and this tool takes a file. Use list_files to see what it holds, or a command to move or remove it", name)
	case isNotFile:
		return fmt.Errorf("%s is %w, and this tool takes only regular files. Use a command if you really need it", name, workspace.Kind(notFile.Mode))
	case strings.HasPrefix(err.Error(), file.Name()+" ") || strings.HasPrefix(err.Error(), file.Name()+":"):
		return err // it names the file already
	case fromSystem:
		return fmt.Errorf("%s cannot be used (%w). Try once more, or ask the user to check the file", name, workspace.Cause(err))
	}
	return fmt.Errorf("%s: %w", name, err)
}

// nearNames looks under a missing file's root for the same or a like name, nearest first.
func (t *toolset) nearNames(ctx context.Context, missing workspace.Path) []string {
	ctx, cancel := context.WithTimeout(ctx, suggestTime)
	defer cancel()
	root := missing.RootPath()
	listing, _ := t.finder().List(ctx, root, search.Glob{}) // on failure it is empty
	type near struct {
		rel           string
		name, folders int
	}
	var found []near
	want := strings.ToLower(path.Base(missing.Rel))
	for _, entry := range listing.Entries {
		if difference, like := compareNames(want, strings.ToLower(path.Base(entry.Rel))); like {
			found = append(found, near{entry.Rel, difference, distance(path.Dir(missing.Rel), path.Dir(entry.Rel))})
		}
	}
	slices.SortStableFunc(found, func(a, b near) int { return cmp.Compare(4*a.name+min(a.folders, 12), 4*b.name+min(b.folders, 12)) })
	var names []string
	for _, each := range found[:min(len(found), maxSuggestions)] {
		names = append(names, display(root.Join(each.rel).Name()))
	}
	return names
}

// compareNames finds names alike if they differ by a slip or in their extension.
func compareNames(a, b string) (difference int, like bool) {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	if a != b && stem(a) == stem(b) && stem(a) != "" {
		return 1, true
	}
	allowed := min(len(stem(a))/4+1, 2)
	if max(len(a)-len(b), len(b)-len(a)) > allowed {
		return 0, false
	}
	difference = distance(a, b)
	return difference, difference <= allowed
}

// distance is the number of bytes to insert, delete or replace to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
