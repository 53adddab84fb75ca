package gittools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	maxDiffFiles = 200
	maxLineBytes = 2000
	// maxHeldBytes bounds the diffs from which a result is cut.
	maxHeldBytes = 8 << 20
)

type diffInput struct {
	Path   string `json:"path,omitempty"`
	Staged bool   `json:"staged,omitempty"`
	Base   string `json:"base,omitempty" jsonschema:"a commit (HEAD for all changes) or range"`
}

func (t tools) prepareDiff(_ context.Context, in diffInput) (*tool.Action, error) {
	within, err := t.scope(in.Path)
	if err != nil {
		return nil, err
	}
	in.Base = strings.TrimSpace(in.Base)
	// REV:path could give a sensitive file another name.
	if strings.HasPrefix(in.Base, "-") || strings.ContainsAny(in.Base, ":\x00\n") {
		return nil, errors.New("base must name a commit, such as HEAD~1 or main, or a range. Give a file in path")
	}
	if in.Staged && strings.Contains(in.Base, "..") {
		return nil, errors.New("a range compares two commits, so leave staged out")
	}
	title := msg.New("title.git_diff", "Git diff")
	if in.Staged {
		title = msg.New("title.git_staged", "Git diff of staged changes")
	}
	if in.Base != "" {
		title = msg.New("title.git_against", "{diff} against {base}", title, shown(in.Base))
	}
	if within != "." {
		title = msg.New("title.git_in", "{diff} in {path}", title, shown(string(within)))
	}
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		return t.diff(ctx, in, within)
	}}, nil
}

func (t tools) diff(ctx context.Context, in diffInput, within scope) (tool.Result, error) {
	if _, err := t.repo(ctx); err != nil {
		return tool.Result{}, err
	}
	entries, err := t.compare(ctx, in, within)
	if err != nil {
		return tool.Result{}, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.is(t.unreadable) })
	changes, err := t.describe(ctx, entries[:min(len(entries), maxDiffFiles)], maxHeldBytes)
	if err != nil {
		return tool.Result{}, err
	}
	unlisted := max(len(entries)-maxDiffFiles, 0)
	notes, err := t.diffNotes(ctx, in, within, len(changes)+unlisted == 0)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{
		Text: t.render(changes, unlisted) + t.Masker.Mask(strings.Join(notes, "\n")),
	}.WithSummary(tool.Files(len(changes) + unlisted)), nil
}

// unreadable reports whether a rule keeps a path from the model.
func (t tools) unreadable(path string) bool {
	return t.Workspace.Rules().Unreadable().Find(path) != nil
}

// compare lists the files in a scope that differ in the way asked for.
func (t tools) compare(ctx context.Context, in diffInput, within scope) ([]entry, error) {
	command, operands := "diff-files", []string(nil)
	var err error
	switch {
	case strings.Contains(in.Base, ".."):
		command = "diff-tree"
		operands, err = t.ends(ctx, in.Base)
		operands = slices.Insert(operands, 0, "-r")
	case in.Staged || in.Base != "":
		var tree string
		if tree, err = t.revision(ctx, in.Base); err == nil {
			tree, err = t.treeOf(ctx, tree)
		}
		command, operands = "diff-index", []string{tree}
		if in.Staged {
			operands = []string{"--cached", tree}
		}
	}
	if err != nil {
		return nil, err
	}
	entries, err := t.entries(ctx, command, operands...)
	if err == nil && command != "diff-tree" {
		var inner []entry
		inner, err = t.submoduleEntries(ctx, in)
		entries = append(entries, inner...)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.within(within) }), err
}

// revision returns a commit's id. It is empty only for HEAD before the first commit.
func (t tools) revision(ctx context.Context, name string) (string, error) {
	name = cmp.Or(name, "HEAD")
	id, err := t.commitID(ctx, name)
	if err == nil && id == "" && name != "HEAD" {
		err = fmt.Errorf("there is no commit %s. Give a branch, a tag or a commit's id as base, or leave it out", shown(name))
	}
	return id, err
}

// ends returns the two commits that A..B or A...B compares.
func (t tools) ends(ctx context.Context, span string) ([]string, error) {
	first, second, _ := strings.Cut(span, "..")
	second, sinceFork := strings.CutPrefix(second, ".")
	from, errFrom := t.revision(ctx, first)
	to, err := t.revision(ctx, second)
	if err = cmp.Or(errFrom, err); err == nil && sinceFork && from != "" && to != "" {
		from, err = t.line(ctx, "merge-base", from, to)
	}
	if err == nil && (from == "" || to == "") {
		err = fmt.Errorf("the ends of %s have no commit in common. Give one commit as base, or leave it out", shown(span))
	}
	return []string{from, to}, err
}

// diffNotes tells of what a diff leaves out by its nature.
func (t tools) diffNotes(ctx context.Context, in diffInput, within scope, empty bool) ([]string, error) {
	var notes []string
	if empty {
		notes = append(notes, "No differences.")
		if _, err := t.Workspace.Root().Lstat(string(within)); errors.Is(err, fs.ErrNotExist) {
			notes = append(notes, "There is no "+shown(string(within))+": path is one file or folder, not a pattern.")
		}
	}
	if in.Staged || strings.Contains(in.Base, "..") {
		return notes, nil
	}
	if in.Base == "" {
		staged, err := t.compare(ctx, diffInput{Staged: true}, within)
		if err != nil {
			return nil, err
		}
		if len(staged) > 0 {
			notes = append(notes, "Staged changes to "+count(len(staged), "file")+" are not shown: set staged, or base HEAD for both.")
		}
	}
	untracked, err := t.untrackedEverywhere(ctx, within)
	if untracked = slices.DeleteFunc(untracked, t.unreadable); len(untracked) > 0 {
		notes = append(notes, "Untracked, so not shown: "+some(untracked))
	}
	return notes, err
}

// render writes each change's heading, and the diffs up to the result's size.
func (t tools) render(changes []tool.FileChange, unlisted int) string {
	var text strings.Builder
	room, incomplete := maxResultBytes, unlisted > 0
	later := 0
	for _, change := range changes {
		later += len(change.Diff)
	}
	for _, change := range changes {
		// One huge diff, such as a lock file's, leaves room for those after it.
		later -= len(change.Diff)
		reserved := max(min(later, room/2), 0)
		text.WriteString("=== " + t.Masker.Mask(heading(change)) + "\n")
		incomplete = incomplete || withheld(change)
		left := strings.Count(change.Diff, "\n")
		for line := range strings.Lines(change.Diff) {
			line = edit.Cut(strings.TrimSuffix(line, "\n"), 0, maxLineBytes) + "\n"
			if room-len(line) < reserved {
				fmt.Fprintf(&text, "[%s not shown]\n", count(left, "more line"))
				incomplete = true
				break
			}
			text.WriteString(line)
			room, left = room-len(line), left-1
		}
	}
	if unlisted > 0 {
		fmt.Fprintf(&text, "[%s not listed]\n", count(unlisted, "more file"))
	}
	if incomplete {
		fmt.Fprintf(&text, "A diff shows up to %d KB and %d files. Narrow it with path, or use read_file.\n", maxResultBytes>>10, maxDiffFiles)
	}
	return text.String()
}
