package change

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/gitstate"
	"ambit/internal/change/scan"
	"ambit/internal/msg"
	"ambit/internal/workspace/git"
)

const (
	// mostWatched bounds the repositories inside the workspace that are watched for one command.
	mostWatched        = 64
	repositoriesFolder = "git"
)

// gitEntry is what a step did to one repository.
type gitEntry struct {
	// Worktree is the absolute path of the top of its working tree.
	Worktree string
	Changes  []gitstate.Change
	// BringsFiles says that the index's changes came with another branch, or with an operation such as a merge.
	BringsFiles bool
	// Pack, if set, is a saved pack of the objects that only the way back needs.
	Pack     blob.Sum
	PackSize int64
}

// gitSnapshot is stored under the stamp that the repository had, so that Git is asked again only when that changes.
type gitSnapshot struct {
	Worktree string
	State    *gitstate.State
}

// gitWatch is a repository that a running command may change.
type gitWatch struct {
	worktree, stamp string
	// dir is the command's folder for it. It holds a link to the snapshot, and those to the packs.
	dir string
}

func (w gitWatch) snapshotPath() string { return filepath.Join(w.dir, "snapshot") }

func (w gitWatch) commonDir() string {
	folders, _ := gitstate.Locate(w.worktree)
	return realPath(folders.CommonDir())
}

// watchesPath holds a folder for each repository that a command may change.
func (d dataDir) watchesPath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("git.", marker.seq))
}

// repositoryPath holds a repository's latest snapshot, and the links to its loose objects.
func (d dataDir) repositoryPath(worktree string) string {
	key := sha256.Sum256([]byte(worktree))
	return filepath.Join(d.path(repositoriesFolder), fmt.Sprintf("%x", key[:8]))
}

func (d dataDir) links(watch gitWatch) gitstate.Links {
	return gitstate.Links{Loose: filepath.Join(d.repositoryPath(watch.worktree), "objects"), Packs: watch.dir}
}

// ChangeGit records, as steps of the command, what apply does to the repositories whose working trees are at some
// absolute paths. It comes before Finish. apply runs under the write lock, and not at all if one of them
// cannot be read first. Where there is no repository yet, nothing is recorded.
func (c *Checkpoint) ChangeGit(ctx context.Context, worktrees []string, apply func() error) error {
	worktrees = slices.DeleteFunc(slices.Clone(worktrees), func(worktree string) bool { return c.isWatching(realPath(worktree)) })
	if len(worktrees) == 0 {
		return apply()
	}
	waiting, stop := withGrace(ctx)
	defer stop()
	ctx = context.WithoutCancel(ctx)
	return c.locked(waiting, func(w *writeLock) error {
		var watches []gitWatch
		for _, worktree := range worktrees {
			watch, err := w.watchGit(ctx, c.marker, realPath(worktree))
			if err == nil {
				watches = append(watches, watch)
			} else if !errors.Is(err, git.ErrNoRepo) {
				return err
			}
		}
		failed := apply()
		return errors.Join(failed, c.recordGit(ctx, w, watches))
	})
}

// NoteUncovered records, as a step of the command, changes that undo will name and leave alone. It comes before Finish.
func (all *Checkpoints) NoteUncovered(ctx context.Context, names []*msg.Message) error {
	if len(names) == 0 {
		return nil
	}
	waiting, stop := withGrace(ctx)
	defer stop()
	c := all.each[0]
	return c.locked(waiting, func(w *writeLock) error {
		st := *c.marker
		st.Seq, st.How = w.nextSeq(), DuringCommand
		st.setGaps(names)
		c.gitSteps = append(c.gitSteps, &st)
		return w.record(durable.NewSyncGroup(), &st)
	})
}

func (c *Checkpoint) isWatching(worktree string) bool {
	return slices.ContainsFunc(c.watches, func(watch gitWatch) bool { return watch.worktree == worktree })
}

// locked runs work under the write lock, which the Checkpoint may hold already.
func (c *Checkpoint) locked(ctx context.Context, work func(*writeLock) error) error {
	if c.lock != nil {
		return work(c.lock)
	}
	w, err := c.journal.acquireLock(ctx, c.marker.Origin.Run, nil)
	if err != nil {
		return err
	}
	defer w.release()
	return work(w)
}

// watchRepositories watches the workspace's repository and those in it. One that Git cannot read does not stop the command, which may be its repair.
func (c *Checkpoint) watchRepositories(ctx context.Context, w *writeLock, watched []string) {
	worktrees := []string{w.ownWorktree()}
	for _, e := range c.tree.Git {
		if e.Path != ".git" && !InPackageFolder(e.Path) && len(worktrees) <= mostWatched {
			worktrees = append(worktrees, filepath.Join(w.workspace, path.Dir(e.Path)))
		}
	}
	for _, worktree := range without(worktrees, watched) {
		if watch, err := w.watchGit(ctx, c.marker, worktree); err == nil {
			folders, _ := gitstate.Locate(worktree)
			folders.Link(w.data.links(watch))
			c.watches = append(c.watches, watch)
		}
	}
}

// ownWorktree is the nearest folder with a .git, from the workspace up, or else the workspace.
func (j *Journal) ownWorktree() string {
	for dir := j.workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, found := gitstate.Locate(dir); found {
			return dir
		}
	}
	return j.workspace
}

func (j *Journal) openRepository(ctx context.Context, worktree string) (*gitstate.Repository, error) {
	if j.git == nil {
		return nil, git.ErrNoRepo
	}
	return gitstate.Open(ctx, j.git.In(worktree))
}

// watchGit puts a repository's present state among a command's files, where recovery finds it too.
func (w *writeLock) watchGit(ctx context.Context, marker *step, worktree string) (gitWatch, error) {
	folders, found := gitstate.Locate(worktree)
	if !found {
		return gitWatch{}, git.ErrNoRepo
	}
	kept := w.data.repositoryPath(worktree)
	watch := gitWatch{worktree, folders.Stamp(), filepath.Join(w.data.watchesPath(marker.name()), filepath.Base(kept))}
	snapshot := filepath.Join(kept, "snapshots", watch.stamp)
	if _, err := os.Stat(snapshot); err != nil {
		if _, _, err := w.takeSnapshot(ctx, worktree, watch.stamp); err != nil {
			return gitWatch{}, err
		}
	}
	if err := os.MkdirAll(watch.dir, 0o700); err != nil {
		return gitWatch{}, err
	}
	return watch, os.Link(snapshot, watch.snapshotPath())
}

// takeSnapshot reads a repository, and keeps that in place of its earlier snapshot. The stamp must be from before.
func (w *writeLock) takeSnapshot(ctx context.Context, worktree, stamp string) (*gitstate.Repository, *gitstate.State, error) {
	repository, err := w.openRepository(ctx, worktree)
	if err != nil {
		return nil, nil, err
	}
	state, err := repository.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(w.data.repositoryPath(worktree), "snapshots")
	temp := filepath.Join(dir, "new")
	err = errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
	if err == nil {
		err = durable.WriteUnsynced(temp, func(out *bufio.Writer) error { return gob.NewEncoder(out).Encode(gitSnapshot{worktree, state}) })
	}
	if err == nil {
		err = os.Rename(temp, filepath.Join(dir, stamp))
	}
	return repository, state, err
}

func readSnapshot(watch gitWatch) (snapshot gitSnapshot, err error) {
	err = durable.Read(watch.snapshotPath(), func(r *bufio.Reader) error { return gob.NewDecoder(r).Decode(&snapshot) })
	return snapshot, err
}

// finishWatches records what a command did to the repositories that it could write. ctx only bounds the wait for the lock.
func (c *Checkpoint) finishWatches(ctx context.Context) error {
	changed := slices.DeleteFunc(slices.Clone(c.watches), func(watch gitWatch) bool {
		folders, found := gitstate.Locate(watch.worktree)
		return !found || folders.Stamp() == watch.stamp // the loss of a .git is among the files' changes
	})
	if len(changed) == 0 {
		return nil
	}
	return c.locked(ctx, func(w *writeLock) error { return c.recordGit(context.WithoutCancel(ctx), w, changed) })
}

// recordGit records each change once, although the working trees of one repository all see its refs and its stash.
// A branch goes with the tree that has it checked out, and the rest with the first.
func (c *Checkpoint) recordGit(ctx context.Context, w *writeLock, watches []gitWatch) error {
	var firsts, others []gitWatch
	taken := map[string][]gitstate.Key{}
	for _, watch := range watches {
		if slices.ContainsFunc(firsts, func(first gitWatch) bool { return first.commonDir() == watch.commonDir() }) {
			others = append(others, watch)
		} else {
			firsts = append(firsts, watch)
		}
	}
	for _, watch := range slices.Concat(others, firsts) {
		common := watch.commonDir()
		st, err := w.recordGit(ctx, c.marker, DuringCommand, watch, func(changes []gitstate.Change) []gitstate.Change {
			if slices.Contains(firsts, watch) {
				return slices.DeleteFunc(changes, func(c gitstate.Change) bool { return slices.Contains(taken[common], c.Key) })
			}
			changes, branches := gitstate.OfCheckout(changes)
			taken[common] = append(taken[common], branches...)
			return changes
		})
		if err != nil {
			return err
		}
		c.gitSteps = append(c.gitSteps, st)
	}
	return nil
}

// gitShare picks those of a repository's changes that are recorded for one of its working trees.
type gitShare func([]gitstate.Change) []gitstate.Change

// recordGit ends a watch, with a step if the repository has changed.
func (w *writeLock) recordGit(ctx context.Context, marker *step, how How, watch gitWatch, share gitShare) (*step, error) {
	st := *marker
	st.Seq, st.How = w.nextSeq(), how
	round := durable.NewSyncGroup()
	batch := w.data.blobs.Batch(round)
	defer batch.Discard()
	switch e, err := w.gitChanges(ctx, batch, watch, share); {
	case err != nil:
		st.setGaps(w.nameGaps([]scan.Gap{{Path: w.gitPath(watch.worktree), Folder: true, Why: scan.Repository}}))
	case len(e.Changes) > 0:
		st.Git = []gitEntry{e}
	}
	if err := batch.Commit(); err != nil {
		return nil, err
	}
	if err := w.record(round, &st); err != nil {
		return nil, err
	}
	if st.Git != nil {
		_, _ = w.makeRoom(0) // the step stands, and the next change tries again
	}
	return &st, os.RemoveAll(watch.dir)
}

func (w *writeLock) gitChanges(ctx context.Context, batch *blob.Batch, watch gitWatch, share gitShare) (gitEntry, error) {
	before, err := readSnapshot(watch)
	folders, _ := gitstate.Locate(watch.worktree)
	repository, now, alsoErr := w.takeSnapshot(ctx, watch.worktree, folders.Stamp())
	if err = errors.Join(err, alsoErr); err != nil {
		return gitEntry{}, err
	}
	e := gitEntry{Worktree: watch.worktree, Changes: share(gitstate.Diff(before.State, now))}
	if len(e.Changes) > 0 {
		repository.Use(w.data.links(watch))
		e.BringsFiles = repository.BringsFiles(ctx, before.State, e.Changes)
		w.saveAbandoned(ctx, batch, repository, now, &e)
	}
	return e, nil
}

// saveAbandoned saves the objects that an entry's changes leave for Git to prune, if they fit in a tenth of the
// quota. Without them the changes can still be taken back for as long as Git keeps the objects.
func (w *writeLock) saveAbandoned(ctx context.Context, batch *blob.Batch, repository *gitstate.Repository, now *gitstate.State, e *gitEntry) {
	objects, err := repository.Abandoned(ctx, now, e.Changes)
	if err != nil || len(objects) == 0 {
		return
	}
	pack, out := io.Pipe()
	defer pack.Close()
	go func() { out.CloseWithError(repository.Pack(ctx, objects, &boundedWriter{out, w.quota / 10})) }()
	if sum, size, err := batch.Stream(pack); err == nil {
		e.Pack, e.PackSize = sum, size
	}
}

// boundedWriter fails once it has been given more than room bytes.
type boundedWriter struct {
	io.Writer
	room int64
}

func (b *boundedWriter) Write(p []byte) (int, error) {
	b.room -= int64(len(p))
	if b.room < 0 {
		return 0, io.ErrShortWrite
	}
	return b.Writer.Write(p)
}

// recoverGit records what has changed in the repositories of a command whose process is gone, and returns their paths.
func (w *writeLock) recoverGit(ctx context.Context, marker *step) (found []string, _ error) {
	dirs, _ := os.ReadDir(w.data.watchesPath(marker.name())) // most commands have none
	for _, dir := range dirs {
		watch := gitWatch{dir: filepath.Join(w.data.watchesPath(marker.name()), dir.Name())}
		snapshot, err := readSnapshot(watch)
		if err != nil {
			continue // the command had not begun, or the power failed
		}
		watch.worktree = snapshot.Worktree
		st, err := w.recordGit(ctx, marker, FoundAfterCrash, watch, slices.Clone)
		if err != nil {
			return nil, err
		}
		if st.Git != nil {
			found = append(found, w.gitPath(watch.worktree))
		}
	}
	return found, nil
}

// prunedObjects leads Git to the objects that the workspace's repository had when the running commands began.
func (j *Journal) prunedObjects() []string {
	kept := j.data.repositoryPath(j.ownWorktree())
	folders := []string{filepath.Join(kept, "objects")}
	markers, _ := j.data.list(runningSteps) // taking the lock reports that
	for _, marker := range markers {
		folders = append(folders, filepath.Join(j.data.watchesPath(marker), filepath.Base(kept)))
	}
	return gitstate.Alternates(folders...)
}
