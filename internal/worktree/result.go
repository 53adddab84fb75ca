package worktree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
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
	modeFile       = "100644"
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
	// local is set for a file that no tree holds.
	local *localChange
}

// Result is the work done in a worktree.
type Result struct {
	// Tree identifies it: the tree of its files, followed by a sum of the changes to local files if there are any.
	Tree        string
	Differences []Difference
	// Omitted names, each with the reason, what is in the worktree and not in the result.
	Omitted []*msg.Message
	// Order, if set, compares paths to say which of them Page gives first.
	Order func(a, b string) int

	worktree *Worktree
	git      *git.Client
	// leftOver lists the paths that Remove keeps beside the differences, and kept the lines of Omitted that name those.
	leftOver []string
	kept     map[*msg.Message]bool
}

func (r *Result) tree() string {
	tree, _, _ := strings.Cut(r.Tree, "+")
	return tree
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
	m = m.caching()
	entries, err := m.status(ctx, w.Top)
	if err != nil {
		return nil, err
	}
	origin := m.git(w.Origin)
	committed, err := line(m.git(w.Top).Output(ctx, "rev-parse", w.Base+"^{tree}"))
	w.Prepared = committed
	if err == nil && slices.ContainsFunc(entries, func(e entry) bool { return !e.ignored }) {
		w.Prepared, err = m.snapshot(ctx, &w)
	}
	if err == nil && committed != w.Prepared {
		_, err = origin.Output(ctx, "update-ref", w.anchor(), w.Prepared)
	}
	if err != nil {
		return nil, err
	}
	return &w, w.noteLocal(ctx, entries)
}

// snapshot stores the worktree's files as a tree, less local files, caches and dependencies. It changes no index and no ref.
func (m Manager) snapshot(ctx context.Context, w *Worktree) (tree string, _ error) {
	client := m.git(w.Top)
	repo, err := client.Repo(ctx)
	if err != nil || repo.Top != w.Top {
		return "", msg.New("worktree.gone", "the worktree {folder} is gone or damaged: {cause}", w.Top, cmp.Or[error](err, git.ErrNoRepo))
	}
	own, err := newIndex(client)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(own.dir)
	if err := own.copyFrom(filepath.Join(repo.GitDir, "index")); err != nil {
		return "", err
	}
	modified, err := own.run(ctx, "", "ls-files", "-z", "--modified")
	untracked, alsoErr := own.run(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err = errors.Join(err, alsoErr); err != nil {
		return "", err
	}
	brought, err := m.brought(ctx, w)
	if err != nil {
		return "", err
	}
	var wanted strings.Builder
	for _, path := range brought {
		if !isFolder(w.Top, path) {
			wanted.WriteString(path + "\x00")
		}
	}
	for _, path := range fields(untracked) {
		generated := workspace.InCache(path) || dependencyFinder{}.holding(entry{path: path}) != ""
		if !generated && !strings.HasSuffix(path, "/") && !workspace.Sensitive(strings.TrimPrefix(path, w.Prefix)) {
			wanted.WriteString(path + "\x00")
		}
	}
	if _, err := own.run(ctx, modified+wanted.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return own.run(ctx, "", "write-tree")
}

// brought lists the untracked files that the work started with. They stay in its tree if it has Git ignore them, or they would seem deleted.
func (m Manager) brought(ctx context.Context, w *Worktree) ([]string, error) {
	if w.Prepared == "" {
		return nil, nil
	}
	listed, err := m.git(w.Top).Output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", w.Base, w.Prepared)
	return fields(string(listed)), err
}

// Result compares the worktree's files with how they were prepared: as they are now, or were when it was removed.
func (m Manager) Result(ctx context.Context, w *Worktree) (_ *Result, err error) {
	m = m.caching()
	r := &Result{Tree: w.Final, worktree: w, git: m.git(w.Origin), kept: map[*msg.Message]bool{}}
	if w.Prepared == "" {
		return r, nil
	}
	if w.Final != "" {
		var stored []localChange
		err = errors.Join(r.readTree(ctx), w.load(changesFile, &stored))
		for _, local := range stored {
			r.addLocal(local)
		}
		return r, err
	}
	if r.Tree, err = m.snapshot(ctx, w); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.readTree(ctx), m.readLocal(ctx, r)); err != nil {
		return nil, err
	}
	if local := r.localChanges(); len(local) > 0 {
		encoded, _ := json.Marshal(local) // strings, bytes and booleans always encode
		r.Tree += fmt.Sprintf("+%.8x", sha256.Sum256(encoded))
	}
	return r, nil
}

// readTree finds the differences between the two trees.
func (r *Result) readTree(ctx context.Context) error {
	raw, err := r.git.Output(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative", r.worktree.Prepared, r.tree())
	if err != nil {
		return msg.New("worktree.result_gone", "cannot read the result, which Git drops some weeks after its worktree is removed: {cause}", err)
	}
	for rest := fields(string(raw)); len(rest) >= 2; rest = rest[2:] {
		d := Difference{Path: rest[1]}
		if _, err := fmt.Sscanf(rest[0], ":%s %s %s %s", &d.before.mode, &d.after.mode, &d.before.object, &d.after.object); err != nil {
			return msg.New("worktree.changes_unreadable", "cannot read Git's list of changes: {cause}", err)
		}
		if d.before.mode == modeSubmodule || d.after.mode == modeSubmodule {
			r.Omitted = append(r.Omitted, msg.New("omitted.submodule", "{path} (a submodule)", d.Path))
		} else {
			r.Differences = append(r.Differences, d)
		}
	}
	return nil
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
	if d.local != nil {
		return d.local.Before, d.local.After, nil
	}
	before, err := gitVersion(ctx, r.git, r.worktree.Prefix+d.Path, d.before)
	after, alsoErr := gitVersion(ctx, r.git, r.worktree.Prefix+d.Path, d.after)
	return before, after, cmp.Or(err, alsoErr)
}

// gitVersion gives a file's bytes as the user's checkout would hold them, with its line ends.
func gitVersion(ctx context.Context, client *git.Client, path string, s side) (change.Version, error) {
	v := change.Version{Exists: s.mode != modeAbsent, Link: s.mode == modeLink, Executable: s.mode == modeExecutable}
	if !v.Exists {
		return v, nil
	}
	args := []string{"cat-file", "--filters", "--path=" + path, s.object}
	if v.Link {
		args = []string{"cat-file", "blob", s.object}
	}
	var content boundedBuffer
	err := client.Run(ctx, nil, &content, args...)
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
