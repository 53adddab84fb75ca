package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// asFolder resolves a name that leads to a folder which a file tool may change. A link to a folder is none.
func (d *draft) asFolder(name string) (workspace.Path, bool) {
	path, err := d.target(strings.TrimRight(name, "/"), d.Workspace.ResolveEntry)
	if err != nil {
		return path, false
	}
	info, err := path.Root.Lstat(path.Rel)
	return path, err == nil && info.IsDir()
}

// filesIn resolves the files beneath a folder, each by the rules for a file that a call names.
func (d *draft) filesIn(folder workspace.Path) (paths []workspace.Path, _ error) {
	names, err := d.proposal.FilesIn(folder.Rel)
	for _, name := range names {
		path, err := d.member(folder, strings.TrimPrefix(name, folder.Rel))
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, err
}

// member resolves a path beneath a folder, which starts with a slash, by way of the name that the folder was given.
func (d *draft) member(folder workspace.Path, rest string) (workspace.Path, error) {
	path, err := d.target("./"+cmp.Or(folder.Via, folder.Rel)+rest, d.Workspace.ResolveEntry)
	if err == nil && path.Rel != folder.Rel+rest {
		err = fmt.Errorf("%s cannot be told from %s. Use a command", display(folder.Rel+rest), display(path.Rel))
	}
	return path, err
}

func (d *draft) deleteFolder(ctx context.Context, folder workspace.Path) (tool.Result, error) {
	paths, err := d.filesIn(folder)
	if err != nil {
		return tool.Result{}, err
	}
	for _, path := range paths {
		if d.isStale(path) {
			return tool.Result{}, d.explain(ctx, path, errStale)
		}
	}
	if err := d.proposal.DeleteFolder(folder.Rel); err != nil {
		return tool.Result{}, err
	}
	for _, path := range paths {
		d.staged("", seenUpdate{Path: path.Rel, Gone: true}, path)
	}
	text := fmt.Sprintf("Deleted the folder %s (%s).", display(folder.Rel), plural(len(paths), "file"))
	return tool.Result{Text: d.Masker.Mask(realName(folder) + text)}, nil
}

func (d *draft) moveFolder(from workspace.Path, toName string) (tool.Result, error) {
	to, err := d.target(strings.TrimRight(toName, "/"), d.Workspace.ResolveEntry)
	if err != nil {
		return tool.Result{}, err
	}
	sources, err := d.filesIn(from)
	if err != nil {
		return tool.Result{}, err
	}
	targets := make([]workspace.Path, len(sources))
	for i, source := range sources {
		if targets[i], err = d.member(to, strings.TrimPrefix(source.Rel, from.Rel)); err != nil {
			return tool.Result{}, err
		}
	}
	if err := d.proposal.MoveFolder(from.Rel, to.Rel); err != nil {
		return tool.Result{}, err
	}
	for i, source := range sources {
		d.getsSensitive[targets[i].Rel] = source.Is(workspace.Sensitive)
		d.staged("", seenUpdate{Path: source.Rel, Gone: true, To: targets[i].Rel}, source, targets[i])
	}
	text := fmt.Sprintf("Moved the folder %s to %s (%s).", display(from.Rel), display(to.Rel), plural(len(sources), "file"))
	return tool.Result{Text: d.Masker.Mask(realName(from) + realName(to) + text)}, nil
}
