package gittools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Status is the state of the workspace's part of a repository.
type Status struct {
	// Branch is empty when detached.
	Branch, Upstream string
	Ahead, Behind    int
	// Operation is what the repository is in the middle of, if anything.
	Operation string
	Files     []StatusFile
}

// StatusFile is a changed file. A nested repository is one, and ends in a slash.
type StatusFile struct {
	Path, From          string
	Staged, Unstaged    tool.Op
	Untracked, Conflict bool
	Sensitive           bool
}

// ReadStatus is git_status for a person. It needs no Commands.
func ReadStatus(ctx context.Context, config Config) (Status, error) {
	t := tools{config}
	repo, err := t.Git.Repo(ctx)
	if err != nil {
		return Status{}, err
	}
	branch, records, err := t.porcelain(ctx, repo.Prefix, "all")
	status := parseBranch(branch)
	status.Operation = unfinished(repo)
	ops := map[byte]tool.Op{'M': tool.Modify, 'T': tool.Modify, 'A': tool.Create, 'C': tool.Create, 'D': tool.Delete, 'R': tool.Move}
	for _, r := range records {
		file := StatusFile{Path: r.path, From: r.from, Untracked: r.untracked(), Conflict: r.conflict(), Sensitive: r.sensitive()}
		if !file.Conflict {
			file.Staged, file.Unstaged = ops[r.code[0]], ops[r.code[1]]
		}
		status.Files = append(status.Files, file)
	}
	return status, err
}

// parseBranch reads a line such as "main...origin/main [ahead 1, behind 2]".
func parseBranch(line string) (status Status) {
	if line == "HEAD (no branch)" {
		return status
	}
	names, distance, _ := strings.Cut(strings.TrimPrefix(line, "No commits yet on "), " [")
	status.Branch, status.Upstream, _ = strings.Cut(names, "...")
	for part := range strings.SplitSeq(distance, ", ") {
		// Each part is at most one of these.
		_, _ = fmt.Sscanf(part, "ahead %d", &status.Ahead)
		_, _ = fmt.Sscanf(part, "behind %d", &status.Behind)
	}
	return status
}

// record is one file of a porcelain status.
type record struct {
	code, path, from string
	inSubmodule      bool
}

func (r record) untracked() bool { return r.code == "??" }

func (r record) conflict() bool {
	return r.code == "AA" || r.code == "DD" || strings.Contains(r.code, "U")
}

func (r record) sensitive() bool { return workspace.Sensitive(strings.TrimSuffix(r.path, "/")) }

// porcelain returns Git's line on the branch, and the changed files. Untracked is a value of --untracked-files.
func (t tools) porcelain(ctx context.Context, prefix, untracked string) (branch string, records []record, _ error) {
	fields, err := t.fields(ctx, "status", "--porcelain=v1", "-z", "--branch", "--renames", "--untracked-files="+untracked, "--", ".")
	if err != nil || len(fields) == 0 {
		return "", nil, err
	}
	for branch, fields = strings.TrimPrefix(fields[0], "## "), fields[1:]; len(fields) > 0; fields = fields[1:] {
		r := record{code: fields[0][:2], path: cmp.Or(strings.TrimPrefix(fields[0][3:], prefix), "./")}
		if strings.ContainsAny(r.code, "RC") && len(fields) > 1 {
			fields = fields[1:]
			r.from = strings.TrimPrefix(fields[0], prefix)
		}
		records = append(records, r)
	}
	inner, err := t.submoduleRecords(ctx, untracked)
	return branch, append(records, inner...), err
}

// DiffQuery says which changes to show.
type DiffQuery struct {
	// Path, if set, is one file or folder.
	Path string
	// Unstaged includes untracked files.
	Staged, Unstaged bool
	Offset, Limit    int
}

// ReadDiff is git_diff for a person, a page of files at a time. It needs no
// Commands. Next is the offset of the next page, or zero.
func ReadDiff(ctx context.Context, config Config, query DiffQuery) (changes []tool.FileChange, next int, _ error) {
	t := tools{config}
	within, err := t.scope(query.Path)
	if err != nil {
		return nil, 0, err
	}
	in := diffInput{Staged: !query.Unstaged}
	if query.Staged && query.Unstaged {
		in.Base = "HEAD"
	}
	entries, err := t.compare(ctx, in, within)
	if err == nil && query.Unstaged {
		entries, err = t.withUntracked(ctx, entries, within)
	}
	if err != nil {
		return nil, 0, err
	}
	start := min(query.Offset, len(entries))
	end := min(start+query.Limit, len(entries))
	if end < len(entries) {
		next = end
	}
	changes, err = t.describe(ctx, entries[start:end], maxHeldBytes)
	return changes, next, err
}

func (t tools) withUntracked(ctx context.Context, entries []entry, within scope) ([]entry, error) {
	names, err := t.untrackedEverywhere(ctx, within)
	for _, name := range names {
		if !strings.HasSuffix(name, "/") { // a nested repository has no diff
			entries = append(entries, entry{path: name, before: side{mode: modeAbsent}, after: side{mode: modeFile}, untracked: true})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return entries, err
}
