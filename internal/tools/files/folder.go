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

// filesIn lists the files beneath a folder, relative to it.
func (d *draft) filesIn(folder workspace.Path) ([]string, error) {
	names, err := d.proposal.FilesIn(folder.Name())
	for i, name := range names {
		if d.getsSensitive[name] {
			return nil, movedFromSensitive(name)
		}
		names[i] = name[len(folder.Name())+1:]
	}
	if err != nil {
		return nil, err
	}
	return names, d.checkMembers(folder, names)
}

// member is a file beneath a folder, by way of the name that the folder was given.
func member(folder workspace.Path, name string) workspace.Path {
	path := folder.Join(name)
	if folder.Via != "" {
		path.Via = folder.Via + "/" + name
	}
	return path
}

// stagedMember is staged for a file that goes with its folder. Most of those need no record.
func (d *draft) stagedMember(seen seenUpdate, paths ...workspace.Path) {
	if d.seenFileAt(seen.Path) != nil || d.getsSensitive[seen.To] || cmp.Or(paths[0].Via, paths[len(paths)-1].Via) != "" {
		d.staged("", seen, paths...)
	}
}

func (d *draft) deleteFolder(ctx context.Context, folder workspace.Path) (tool.Result, error) {
	names, err := d.filesIn(folder)
	if err != nil {
		return tool.Result{}, err
	}
	for _, name := range names {
		if path := member(folder, name); d.isStale(path) {
			return tool.Result{}, d.explain(ctx, path, errStale)
		}
	}
	if err := d.proposal.DeleteFolder(folder.Name()); err != nil {
		return tool.Result{}, err
	}
	for _, name := range names {
		path := member(folder, name)
		d.stagedMember(seenUpdate{Path: path.Name(), Gone: true}, path)
	}
	d.folders = append(d.folders, tool.FileChange{Op: tool.Delete, Path: folder.Name(), Via: folder.Via})
	text := fmt.Sprintf("Deleted the folder %s (%s).", display(folder.Name()), plural(len(names), "file"))
	return tool.Result{Text: d.Masker.Mask(realName(folder) + text)}, nil
}

func (d *draft) moveFolder(from workspace.Path, toName string) (tool.Result, error) {
	to, err := d.target(strings.TrimRight(toName, "/"), d.Workspace.ResolveEntry)
	if err != nil {
		return tool.Result{}, err
	}
	names, err := d.filesIn(from)
	if err == nil {
		err = d.checkMembers(to, names)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if err := d.proposal.MoveFolder(from.Name(), to.Name()); err != nil {
		return tool.Result{}, err
	}
	for _, name := range names {
		source, target := member(from, name), member(to, name)
		if source.Is(workspace.Sensitive) {
			d.getsSensitive[target.Name()] = true
		}
		d.stagedMember(seenUpdate{Path: source.Name(), Gone: true, To: target.Name()}, source, target)
	}
	d.folders = append(d.folders, tool.FileChange{Op: tool.Move, Path: to.Name(), From: from.Name(), Via: cmp.Or(to.Via, from.Via)})
	text := fmt.Sprintf("Moved the folder %s to %s (%s).", display(from.Name()), display(to.Name()), plural(len(names), "file"))
	return tool.Result{Text: d.Masker.Mask(realName(from) + realName(to) + text)}, nil
}
