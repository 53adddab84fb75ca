package change

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change/durable"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// addedFolders is where a workspace's data names the other folders that its runs have written to.
const addedFolders = "added"

// forAdded returns the journal in which the workspace's runs record their changes to another folder.
// root is nil if that cannot be opened, and then only its steps can be read.
func (j *Journal) forAdded(folder string, root *os.Root) *Journal {
	added := newJournal(j.dir, folder, root)
	added.owner, added.quota = j, j.quota
	added.pathRules = func() workspace.PathRules { return j.pathRules().In(folder) }
	added.fault = func(step string) error { return j.fault(step) }
	if j.git != nil {
		added.git = j.git.In(folder)
	}
	return added
}

func (j *Journal) isAdded() bool { return j.owner != j }

// link has the workspace's data name an added folder, before anything is written there.
func (j *Journal) link() error {
	if !j.isAdded() || j.linked.Load() {
		return nil
	}
	dir := j.owner.data.path(addedFolders)
	file := filepath.Join(dir, filepath.Base(j.data.dir))
	if _, err := readLink(file); err != nil {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		written := durable.NewSyncGroup()
		err := written.Write(file, func(w *bufio.Writer) error {
			_, err := w.WriteString(j.workspace)
			return err
		})
		written.Folder(os.Open, dir)
		written.Folder(os.Open, j.owner.data.dir)
		if err := errors.Join(err, written.Wait()); err != nil {
			return err
		}
	}
	j.linked.Store(true)
	return nil
}

func readLink(file string) (folder string, err error) {
	err = durable.Read(file, func(r *bufio.Reader) error {
		text, err := io.ReadAll(r)
		folder = string(text)
		return err
	})
	return folder, err
}

// journalSet is the journals that can hold steps of a workspace's runs, sorted by path.
type journalSet struct {
	own      *Journal
	journals []*Journal
	opened   []*os.Root
}

// openJournalSet also opens the folders that were added to earlier runs only.
func (j *Journal) openJournalSet() (*journalSet, error) {
	links, err := os.ReadDir(j.data.path(addedFolders))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r := &journalSet{own: j, journals: slices.Clone(j.folders)}
	if !slices.Contains(r.journals, j) {
		r.journals = append(r.journals, j)
	}
	for _, link := range links {
		// One that is damaged never reached the disk, so no step has followed it.
		folder, err := readLink(filepath.Join(j.data.path(addedFolders), link.Name()))
		if err != nil || slices.ContainsFunc(r.journals, func(other *Journal) bool { return other.workspace == folder }) {
			continue
		}
		var root *os.Root
		if realPath(folder) == folder {
			root, _ = os.OpenRoot(folder) // a run's history says so if it is gone
		}
		if root != nil {
			r.opened = append(r.opened, root)
		}
		r.journals = append(r.journals, j.forAdded(folder, root))
	}
	slices.SortFunc(r.journals, func(a, b *Journal) int { return strings.Compare(a.workspace, b.workspace) })
	return r, nil
}

func (r *journalSet) close() {
	for _, root := range r.opened {
		root.Close()
	}
}

// present leaves out the folders that are gone.
func (r *journalSet) present() Folders {
	return slices.DeleteFunc(slices.Clone(r.journals), func(j *Journal) bool { return j.root == nil })
}

// writeLocks are those of several folders. They are taken in the order of the paths, so that two holders never wait for each other.
type writeLocks map[*Journal]*writeLock

func (f Folders) acquireCurrent(ctx context.Context, run string, progress func(*msg.Message), scope flushScope) (writeLocks, error) {
	locks := writeLocks{}
	for _, j := range f {
		w, err := j.acquireCurrent(ctx, run, progress, scope)
		if err != nil {
			locks.release()
			return nil, err
		}
		locks[j] = w
	}
	return locks, nil
}

func (locks writeLocks) release() {
	for _, w := range locks {
		w.release()
	}
}

// name returns how the workspace's runs know a path of this folder: relative if it is in the workspace, and else absolute.
// A slash at its end stays.
func (j *Journal) name(rel string) string {
	if !j.isAdded() || rel == "" {
		return rel
	}
	abs := workspace.Absolute(j.workspace, rel)
	name, inside := workspace.Within(j.owner.workspace, abs)
	if !inside {
		name = filepath.ToSlash(abs)
	}
	return shownPath(name, strings.HasSuffix(rel, "/"))
}

func (j *Journal) nameEach(rels []string) (names []string) {
	for _, rel := range rels {
		names = append(names, j.name(rel))
	}
	return names
}

func (j *Journal) nameChange(change tool.FileChange) tool.FileChange {
	change.Path, change.From = j.name(change.Path), j.name(change.From)
	return change
}

// locate is the reverse of name. It returns "." for a folder that holds this one, and the absolute path for anything else outside.
func (j *Journal) locate(name string) (rel string, inside bool) {
	abs := workspace.Absolute(j.owner.workspace, name)
	if rel, inside := workspace.Within(j.workspace, abs); inside {
		return rel, true
	}
	if _, holds := workspace.Within(abs, j.workspace); holds {
		return ".", false
	}
	return filepath.ToSlash(abs), false
}

// placed says of which folder sentences speak, unless that is the workspace.
func (j *Journal) placed(messages []*msg.Message) []*msg.Message {
	if !j.isAdded() {
		return messages
	}
	placed := make([]*msg.Message, len(messages))
	for i, m := range messages {
		placed[i] = msg.New("undo.in_folder", "[{folder}] {what}", j.workspace, m)
	}
	return placed
}
