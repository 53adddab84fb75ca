package swap

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/msg"
)

// ErrChanged says that a path no longer holds what was found there.
var ErrChanged = msg.New("undo.changed_meanwhile", "changed in the meantime")

// Writer makes the Moves of one transaction.
type Writer struct {
	Root  *os.Root
	Blobs *blob.Store
	// ID names the transaction. Temporary files' names follow from it, so Temp
	// can find them after a crash.
	ID string
	// BeforeStep is called before each step; an error stops the Writer there.
	BeforeStep func(step string) error
}

// Write makes Moves as Plan returned them. No path changes until all new
// content, and whatever else the Round holds, is on the disk. After an error,
// any number of the Moves may have been made.
func (w Writer) Write(round *durable.SyncGroup, moves []Move) error {
	defer func() { _ = round.Wait() }() // nothing stays open after an error
	view, temps, sources := NewView(w.Root), map[string]string{}, renameSources(moves)
	stage := func(m Move) error {
		folder := path.Dir(m.Path)
		for !view.isFolder(folder) {
			folder = path.Dir(folder)
		}
		temps[m.Path] = w.temp(folder, m.Path)
		if source, ok := sources[m.Path]; ok {
			return w.stageRename(round, m, source, temps[m.Path])
		}
		if m.TakesCopy && m.To.Sum.IsStamp() && linkCopy(w.Root, temps[m.Path], w.Blobs.Path(m.To.Sum), m.To) {
			return nil
		}
		return w.stage(round, m, temps[m.Path], m.date(), func(f *os.File) error { return w.Blobs.Copy(f, m.To.Sum) })
	}
	if err := w.each("unlock", slices.All(moves), Move.locksOut, w.unlock); err != nil {
		return err
	}
	if err := w.each("stage", slices.All(moves), Move.Replaces, stage); err != nil {
		return err
	}
	if err := round.Wait(); err != nil {
		return err
	}
	if err := w.each("remove", slices.Backward(moves), Move.removes, w.remove); err != nil {
		return err
	}
	place := func(m Move) error { return w.place(m, temps[m.Path]) }
	if err := w.each("place", slices.All(moves), Move.places, place); err != nil {
		return err
	}
	if err := w.each("chmod", slices.Backward(moves), Move.setsMode, w.chmod); err != nil {
		return err
	}
	w.syncFolders(round, moves)
	return round.Wait()
}

func (m Move) locksOut() bool { return m.From.Kind == Folder && m.From.Mode&0o700 != 0o700 }
func (m Move) places() bool   { return m.Replaces() || m.To.Kind == Folder && m.From.Kind != Folder }
func (m Move) setsMode() bool { return m.To.Kind == Folder || m.To.Kind == File && !m.Replaces() }

// removes says that the path must be cleared, since rename cannot do the Move.
func (m Move) removes() bool {
	return m.From.Kind != Absent && (m.To.Kind == Absent || (m.From.Kind == Folder) != (m.To.Kind == Folder))
}

// Replaces says that the Move writes content from the blob store.
func (m Move) Replaces() bool { return m.To.HasContent() && !m.To.SameContent(m.From.State) }

// BreaksHardLink says that the Move parts a file from its other hard links.
func (m Move) BreaksHardLink() bool { return m.From.Linked && m.Replaces() }

func (w Writer) each(step string, moves func(func(int, Move) bool), needs func(Move) bool, do func(Move) error) error {
	for _, m := range moves {
		if !needs(m) {
			continue
		}
		err := w.BeforeStep(step)
		if err == nil {
			err = do(m)
		}
		if err != nil {
			return msg.New("error.about", "{name}: {cause}", m.Path, err)
		}
	}
	return nil
}

func (w Writer) unlock(m Move) error { return w.Root.Chmod(m.Path, m.From.Mode|0o700) }
func (w Writer) chmod(m Move) error  { return w.Root.Chmod(m.Path, m.To.Mode) }

// date is the zero Time for a file that gets the current one.
func (m Move) date() time.Time {
	if m.To.Sum.IsStamp() {
		return m.To.Sum.Date()
	}
	if m.KeepsDate && m.To.Stamp.IsStamp() {
		return m.To.Stamp.Date()
	}
	return time.Time{}
}

func (w Writer) stage(round *durable.SyncGroup, m Move, temp string, date time.Time, fill func(*os.File) error) error {
	if m.To.Kind == Link {
		target, err := w.Blobs.Read(m.To.Sum)
		if err != nil {
			return err
		}
		return w.Root.Symlink(string(target), temp)
	}
	f, err := w.Root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = m.setAttributes(f)
	}
	if err == nil && !date.IsZero() {
		err = w.Root.Chtimes(temp, time.Time{}, date)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	round.File(f)
	return nil
}

func (m Move) setAttributes(f *os.File) error {
	if m.From.Owner != nil {
		if err := m.From.Owner.apply(f); err != nil {
			return err
		}
	} else if m.To.Owner != nil {
		_ = m.To.Owner.apply(f) // a file that is gone is better back under another group than not at all
	}
	return f.Chmod(m.To.Mode)
}

func (w Writer) remove(m Move) error {
	if err := w.expect(m.Path, m.From.info); err != nil {
		return err
	}
	return w.Root.Remove(m.Path)
}

func (w Writer) place(m Move, temp string) error {
	seen := m.From.info
	if m.removes() {
		seen = nil
	}
	if err := w.expect(m.Path, seen); err != nil {
		return err
	}
	if m.To.Kind == Folder {
		return w.Root.Mkdir(m.Path, 0o700)
	}
	return w.Root.Rename(temp, m.Path)
}

// expect narrows the time in which someone else's save could be overwritten
// from the length of the syncs to that between two system calls.
func (w Writer) expect(name string, seen fs.FileInfo) error {
	now, err := w.Root.Lstat(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case now == nil && seen == nil:
		return nil
	case now == nil || seen == nil || !os.SameFile(now, seen):
		return ErrChanged
	case !now.IsDir() && (now.Size() != seen.Size() || !now.ModTime().Equal(seen.ModTime())):
		return ErrChanged
	}
	return nil
}

func (w Writer) syncFolders(round *durable.SyncGroup, moves []Move) {
	done := map[string]bool{}
	for _, m := range moves {
		if folder := path.Dir(m.Path); !done[folder] {
			done[folder] = true
			round.Folder(w.Root.Open, folder)
		}
		done[m.Path] = m.To.Kind != Folder // no longer a folder, so nothing to sync
	}
}

func (w Writer) temp(folder, target string) string {
	sum := sha256.Sum256([]byte(w.ID + "/" + target))
	return path.Join(folder, fmt.Sprintf(".ambit-%x.tmp", sum[:10]))
}

// Temp returns the temporary file that a Write left for a path, or "".
func (w Writer) Temp(view *View, target string) string {
	for folder := target; folder != "."; {
		folder = path.Dir(folder)
		if temp := w.temp(folder, target); view.isFolder(folder) {
			if _, err := w.Root.Lstat(temp); err == nil {
				return temp
			}
		}
	}
	return ""
}

// IsTemp says that a file's name is one that a Writer uses for a moment.
func IsTemp(name string) bool {
	return strings.HasPrefix(name, ".ambit-") && strings.HasSuffix(name, ".tmp")
}
