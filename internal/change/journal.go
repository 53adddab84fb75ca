// Package change makes what a run does to a workspace undoable.
//
// File tools stage their changes in a Proposal, which Apply carries out all or
// nothing. A command is bracketed by Begin and Finish, which find out what it
// changed. Either way the result is a step: an immutable record of paths, each
// with its state before and after, whose bytes are in the blob store. Undo and
// Redo fold a run's steps into one net change for each path, and are steps themselves.
// What a confined command planted for Git or a later run to obey is quarantined
// here too, since only the journal knows whose work it is, also after a crash.
//
// Each added folder that can be changed has a journal of its own. Folders brackets a
// command or an edit in all of them, and the workspace's history includes its runs' steps there.
//
// Whoever writes holds the workspace's write lock, an OS file lock, and on taking it
// first finishes what a killed process left. Reading history takes no lock.
// docs/internals/undo-journal.md gives the crash invariants from which the order of writes follows.
package change

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/change/durable"
	"ambit/internal/change/gitindex"
	"ambit/internal/change/names"
	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

const (
	// DefaultQuota bounds the undo data of all workspaces together.
	DefaultQuota = 2 << 30
	// format is the version of everything under Config.Dir.
	format = 1
)

// Config says where a Journal works.
type Config struct {
	// Dir is AMBIT_HOME/changes, shared by all workspaces. If its parent lies
	// inside the workspace, that is neither scanned nor written to.
	Dir       string
	Workspace *workspace.Workspace
	// Git, if set, avoids copying the files that the repository holds.
	Git *git.Client
	// Quota is in bytes; 0 means DefaultQuota.
	Quota int64
}

// Origin says on whose behalf a change is made.
type Origin struct {
	Conversation, Run, Title, Call string
	// Workspace is set by the journal of an added folder, to the workspace in which the run was made.
	Workspace string
}

// Journal is the history of one folder. It is safe for concurrent use, and
// any number of processes may have one for the same folder.
type Journal struct {
	dir       string
	workspace string
	root      *os.Root
	git       *git.Client
	quota     int64
	data      dataDir
	// owner is the workspace's journal if this one is for an added folder, and else this one.
	owner *Journal
	// folders has the journals that the workspace's runs write to now.
	folders Folders
	// linked says that the owner's data names this folder.
	linked atomic.Bool
	// home is Ambit's data folder as a path in the workspace, if it lies there.
	home string
	// fault is called before each step that writes. Tests fail or crash in it.
	fault func(step string) error
	// freeSpace is durable.FreeSpace, which tests replace.
	freeSpace func(dir string) (uint64, bool)
	cloner    cloner

	// names, tracked and matchers are what tree keeps between calls.
	names     *names.Index
	pathRules func() workspace.PathRules
	tracked   gitindex.Tracked
	matchers  matchers

	mu sync.Mutex
	// notices are from recoveries that nobody has been told of yet.
	notices  []*msg.Message
	cached   cachedScan
	lastSeq  int64
	lastHead struct{ run, commit string }
	// folderMode is what the umask leaves of 0777, once known.
	folderMode fs.FileMode
	// copiesChecked is when lostCopies last found every copy whole.
	copiesChecked time.Time
}

// Open writes nothing. It refuses the data of a newer Ambit.
func Open(c Config) (*Journal, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	j := newJournal(dir, c.Workspace.Dir(), c.Workspace.Root())
	j.git, j.quota, j.pathRules = c.Git, cmp.Or(c.Quota, DefaultQuota), c.Workspace.Rules
	for _, root := range c.Workspace.WritableRoots() {
		if root == j.root {
			j.folders = append(j.folders, j)
		} else {
			j.folders = append(j.folders, j.forAdded(root.Name(), root))
		}
	}
	if _, err := j.checkFormat(); err != nil {
		return nil, err
	}
	return j, nil
}

func newJournal(dir, folder string, root *os.Root) *Journal {
	key := sha256.Sum256([]byte(folder))
	j := &Journal{
		dir: dir, workspace: folder, root: root,
		data:  openDataDir(filepath.Join(dir, fmt.Sprintf("%x", key[:12]))),
		home:  cmp.Or(inside(folder, filepath.Dir(dir)), inside(folder, dir)),
		fault: func(string) error { return nil }, cloner: systemCloner(), freeSpace: durable.FreeSpace,
	}
	j.owner, j.names = j, names.New(root, j.home)
	return j
}

// inside returns the path of dir in a workspace, if it lies strictly within.
func inside(workspace, dir string) string { return nameIn(workspace, realPath(dir)) }

// nameIn is inside without following links.
func nameIn(workspace, path string) string {
	rel, err := filepath.Rel(workspace, path)
	if err != nil || rel == "." || !filepath.IsLocal(rel) {
		return ""
	}
	return filepath.ToSlash(rel)
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func (j *Journal) checkFormat() (stated bool, err error) {
	text, err := os.ReadFile(filepath.Join(j.dir, "format"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return false, nil
	}
	if err != nil {
		return false, msg.New("undo.unreadable", "cannot read the undo data: {cause}", err)
	}
	if version, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || version > format {
		return true, msg.New("undo.newer", "the undo data in {folder} is from a newer Ambit and was left untouched; update Ambit, or set AMBIT_HOME to another folder", j.dir)
	}
	return true, nil
}

// prepare makes the folders that a writer needs.
func (j *Journal) prepare() error {
	stated, err := j.checkFormat()
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(j.data.dir, 0o700), j.link()); err != nil || stated {
		return err
	}
	return os.WriteFile(filepath.Join(j.dir, "format"), fmt.Appendln(nil, format), 0o600)
}

func (j *Journal) notify(notices ...*msg.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notices = append(j.notices, notices...)
}

func (j *Journal) takeNotices() []*msg.Message {
	j.mu.Lock()
	defer j.mu.Unlock()
	notices := slices.Concat(j.notices, j.data.takeNotices())
	j.notices = nil
	return notices
}
