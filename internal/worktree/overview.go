package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// listedSingly is how many differences in a generated folder are still shown one by one. So few are more likely edits than an install.
const listedSingly = 20

// Line is a Difference, or a folder of installed packages or build output with all the differences in it.
type Line struct {
	Difference
	members []Difference
}

// Overview lists the differences by path, with one Line for each generated folder.
func (r *Result) Overview(ctx context.Context) []Line {
	folders := r.generatedFolders(ctx)
	members := map[string][]Difference{}
	for _, d := range r.Differences {
		if d.local != nil && !workspace.Sensitive(d.Path) && !workspace.IsControlFile(d.Path) {
			folders[d.Path] = d.local.Folder
		}
		members[folders[d.Path]] = append(members[folders[d.Path]], d)
	}
	var lines []Line
	for folder, differences := range members {
		if folder != "" && len(differences) > listedSingly {
			lines = append(lines, Line{Difference{Path: folder}, differences})
			continue
		}
		for _, d := range differences {
			lines = append(lines, Line{Difference: d})
		}
	}
	slices.SortFunc(lines, func(a, b Line) int { return strings.Compare(a.name(), b.name()) })
	return lines
}

func (l Line) name() string {
	if l.members != nil {
		return l.Path + "/"
	}
	return l.Path
}

// generatedFolders lets a file mark only a folder that the work has made, so that it cannot hide changes to source code.
func (r *Result) generatedFolders(ctx context.Context) map[string]string {
	var paths []string
	created := map[string]bool{}
	for _, d := range r.Differences {
		paths = append(paths, d.Path)
		created[d.Path] = d.before.mode == modeAbsent
	}
	return change.GeneratedFolders(paths, func(folder, tag string) bool {
		return created[folder+"/"+tag] && !r.holds(ctx, r.worktree.Prepared, folder)
	})
}

// holds says whether a tree has a folder. It is also true if Git cannot tell.
func (r *Result) holds(ctx context.Context, tree, folder string) bool {
	listed, err := r.git.Output(ctx, "ls-tree", "--full-tree", tree, "--", ":(literal)"+r.worktree.Prefix+folder)
	return err != nil || len(listed) > 0
}

// Page describes up to limit lines of the Overview from an offset, and counts them all. A sensitive file has no diff.
func (r *Result) Page(ctx context.Context, offset, limit int, mask func(string) string) (files []tool.FileChange, total int, _ error) {
	lines := r.Overview(ctx)
	if r.Order != nil {
		slices.SortStableFunc(lines, func(a, b Line) int { return r.Order(a.Path, b.Path) })
	}
	wanted := lines[min(offset, len(lines)):]
	for _, line := range wanted[:min(limit, len(wanted))] {
		file, err := r.Describe(ctx, line, mask)
		if err != nil {
			return files, len(lines), err
		}
		if file.Sensitive {
			file.Diff = ""
		}
		files = append(files, file)
	}
	return files, len(lines), nil
}

// Describe shows a Line, with text passed through mask.
func (r *Result) Describe(ctx context.Context, line Line, mask func(string) string) (tool.FileChange, error) {
	if line.members == nil {
		return r.describe(ctx, line.Difference, mask)
	}
	op := tool.Modify
	switch {
	case line.members[0].local != nil:
		if !slices.ContainsFunc(line.members, func(d Difference) bool { return d.before.mode != modeAbsent }) {
			op = tool.Create
		}
	case !r.holds(ctx, r.worktree.Prepared, line.Path):
		op = tool.Create
	case !r.holds(ctx, r.tree(), line.Path):
		op = tool.Delete
	}
	return change.DescribeGenerated(op, line.Path, len(line.members)), nil
}

// shorten puts the name of its Line in place of each path, and sorts them.
func (r *Result) shorten(ctx context.Context, paths []string) []string {
	names := map[string]string{}
	for _, line := range r.Overview(ctx) {
		for _, d := range line.members {
			names[d.Path] = line.name()
		}
	}
	for i, path := range paths {
		paths[i] = cmp.Or(names[path], path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
