package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/change/blob"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// Git's modes.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// side is one end of a Difference.
type side struct{ mode, object string }

// Difference is a file that the work has changed.
type Difference struct {
	// Path is relative to the worktree's Folder.
	Path          string
	before, after side
}

// Result is the work done in a worktree.
type Result struct {
	// Tree holds its files.
	Tree        string
	Differences []Difference
	// Omitted names, each with the reason, what is in the worktree and not in the result.
	Omitted []*msg.Message

	worktree *Worktree
	git      *git.Client
}

// index is a Git index of the caller's own.
type index struct {
	git *git.Client
	dir string
}

func newIndex(client *git.Client) (index, error) {
	dir, err := os.MkdirTemp("", "ambit-index-")
	return index{client, dir}, err
}

func (i index) path() string { return filepath.Join(i.dir, "index") }

func (i index) run(ctx context.Context, input string, args ...string) (string, error) {
	var output strings.Builder
	err := i.git.RunWith(ctx, []string{"GIT_INDEX_FILE=" + i.path()}, strings.NewReader(input), &output, append([]string{"-c", "core.splitIndex=false"}, args...)...)
	return strings.TrimSuffix(output.String(), "\n"), err
}

// copyFrom keeps the time, by which Git knows the entries that it must not take on trust.
func (i index) copyFrom(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	return errors.Join(err, os.WriteFile(i.path(), content, 0o600), os.Chtimes(i.path(), info.ModTime(), info.ModTime()))
}

func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// Prepare returns the worktree with its present files as those that the work starts from.
func (m Manager) Prepare(ctx context.Context, w Worktree) (_ *Worktree, err error) {
	if w.Prepared, _, err = m.snapshot(ctx, &w); err != nil {
		return nil, err
	}
	origin := m.git(w.Origin)
	committed, err := line(origin.Output(ctx, "rev-parse", w.Base+"^{tree}"))
	if err == nil && committed != w.Prepared {
		_, err = origin.Output(ctx, "update-ref", w.anchor(), w.Prepared)
	}
	if err == nil {
		w.Ignored, err = m.ignored(ctx, &w)
	}
	return &w, err
}

// ignored lists the files and folders that Git ignores, but for tools' caches and reports.
func (m Manager) ignored(ctx context.Context, w *Worktree) ([]string, error) {
	// Unlike ls-files, status does not list a folder for having only ignored files in it.
	status, err := m.git(w.Top).Output(ctx, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")
	var paths []string
	for _, entry := range fields(string(status)) {
		if rel, is := strings.CutPrefix(entry, "!! "+w.Prefix); is && !m.Generated(rel) && !m.Report(rel) {
			paths = append(paths, rel)
		}
	}
	return paths, err
}

// current is snapshot, and also names the ignored files that the work has added, which its checks may rest on.
func (m Manager) current(ctx context.Context, w *Worktree) (tree string, omitted []*msg.Message, err error) {
	if tree, omitted, err = m.snapshot(ctx, w); err != nil {
		return "", nil, err
	}
	ignored, err := m.ignored(ctx, w)
	for _, path := range ignored {
		if !slices.Contains(w.Ignored, path) {
			omitted = append(omitted, msg.New("omitted.ignored", "{path} (ignored by Git)", path))
		}
	}
	return tree, omitted, err
}

// snapshot stores the worktree's files as a tree, and names what it leaves out. It changes no index and no ref.
func (m Manager) snapshot(ctx context.Context, w *Worktree) (tree string, omitted []*msg.Message, _ error) {
	client := m.git(w.Top)
	repo, err := client.Repo(ctx)
	if err != nil || repo.Top != w.Top {
		return "", nil, msg.New("worktree.gone", "the worktree {folder} is gone or damaged: {cause}", w.Top, cmp.Or[error](err, git.ErrNoRepo))
	}
	own, err := newIndex(client)
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(own.dir)
	if err := own.copyFrom(filepath.Join(repo.GitDir, "index")); err != nil {
		return "", nil, err
	}
	modified, err := own.run(ctx, "", "ls-files", "-z", "--modified")
	untracked, alsoErr := own.run(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err = errors.Join(err, alsoErr); err != nil {
		return "", nil, err
	}
	var wanted strings.Builder
	for _, path := range fields(untracked) {
		switch rel := strings.TrimPrefix(path, w.Prefix); {
		case m.Generated(rel):
		case strings.HasSuffix(rel, "/"):
			omitted = append(omitted, msg.New("omitted.repository", "{path} (a repository of its own)", rel))
		case workspace.Sensitive(rel):
			omitted = append(omitted, msg.New("omitted.sensitive", "{path} (sensitive and untracked)", rel))
		default:
			wanted.WriteString(path + "\x00")
		}
	}
	if _, err := own.run(ctx, modified+wanted.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", nil, err
	}
	tree, err = own.run(ctx, "", "write-tree")
	return tree, omitted, err
}

// Result compares the worktree's files with how they were prepared: as they are now, or were when it was removed.
func (m Manager) Result(ctx context.Context, w *Worktree) (*Result, error) {
	r := &Result{Tree: w.Final, worktree: w, git: m.git(w.Origin)}
	if w.Prepared == "" {
		return r, nil
	}
	var err error
	if r.Tree == "" {
		if r.Tree, r.Omitted, err = m.current(ctx, w); err != nil {
			return nil, err
		}
	}
	raw, err := r.git.Output(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative", w.Prepared, r.Tree)
	if err != nil {
		return nil, msg.New("worktree.result_gone", "cannot read the result, which Git drops some weeks after its worktree is removed: {cause}", err)
	}
	for rest := fields(string(raw)); len(rest) >= 2; rest = rest[2:] {
		d := Difference{Path: rest[1]}
		if _, err := fmt.Sscanf(rest[0], ":%s %s %s %s", &d.before.mode, &d.after.mode, &d.before.object, &d.after.object); err != nil {
			return nil, msg.New("worktree.changes_unreadable", "cannot read Git's list of changes: {cause}", err)
		}
		if d.before.mode == modeSubmodule || d.after.mode == modeSubmodule {
			r.Omitted = append(r.Omitted, msg.New("omitted.submodule", "{path} (a submodule)", d.Path))
		} else {
			r.Differences = append(r.Differences, d)
		}
	}
	return r, nil
}

func (r *Result) describe(ctx context.Context, d Difference, mask func(string) string) (tool.FileChange, error) {
	before, after, err := r.versions(ctx, d)
	if !errors.Is(err, errTooLarge) {
		return change.Describe(d.Path, before, after, mask), err
	}
	described := change.Describe(d.Path, change.Version{Exists: before.Exists}, change.Version{Exists: after.Exists}, mask)
	described.Before, described.After, described.Note = "", "", "too much to show"
	return described, nil
}

var errTooLarge = msg.New("worktree.too_large", "it is too large for undo to save")

func (r *Result) versions(ctx context.Context, d Difference) (before, after change.Version, _ error) {
	before, err := r.version(ctx, d.Path, d.before)
	after, alsoErr := r.version(ctx, d.Path, d.after)
	return before, after, cmp.Or(err, alsoErr)
}

// version gives a file's bytes as the user's checkout would hold them, with its line ends.
func (r *Result) version(ctx context.Context, path string, s side) (change.Version, error) {
	v := change.Version{Exists: s.mode != modeAbsent, Link: s.mode == modeLink, Executable: s.mode == modeExecutable}
	if !v.Exists {
		return v, nil
	}
	args := []string{"cat-file", "--filters", "--path=" + r.worktree.Prefix + path, s.object}
	if v.Link {
		args = []string{"cat-file", "blob", s.object}
	}
	var content boundedBuffer
	err := r.git.Run(ctx, nil, &content, args...)
	if v.Content = content.kept.Bytes(); content.overflowed {
		err = errTooLarge
	}
	return v, err
}

// boundedBuffer refuses more than the journal could save.
type boundedBuffer struct {
	kept       bytes.Buffer
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || b.kept.Len()+len(p) > blob.MaxSize; b.overflowed {
		return 0, io.ErrShortWrite
	}
	return b.kept.Write(p)
}

// Commit puts the result on the worktree's branch, as one commit, without what the Recipe brought.
func (r *Result) Commit(ctx context.Context, message string) error {
	w := r.worktree
	own, err := newIndex(r.git)
	if err != nil {
		return err
	}
	defer os.RemoveAll(own.dir)
	var entries strings.Builder
	for _, d := range r.Differences {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", d.after.mode, d.after.object, w.Prefix+d.Path)
	}
	ref := "refs/heads/" + w.Branch
	if _, err := own.run(ctx, "", "read-tree", ref); err != nil {
		return err
	}
	if _, err := own.run(ctx, entries.String(), "update-index", "--replace", "-z", "--index-info"); err != nil {
		return err
	}
	tree, err := own.run(ctx, "", "write-tree")
	if present, _ := own.run(ctx, "", "rev-parse", ref+"^{tree}"); err != nil || present == tree {
		return err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-p", ref, tree}
	if _, err := own.run(ctx, "", "var", "GIT_COMMITTER_IDENT"); err != nil {
		args = append([]string{"-c", "user.name=Ambit", "-c", "user.email=ambit@localhost"}, args...)
	}
	commit, err := own.run(ctx, message, args...)
	if err == nil {
		_, err = own.run(ctx, "", "update-ref", ref, commit)
	}
	return err
}
