package change

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

const (
	// maxHashed is the size above which an intercepted command's files are stamped.
	maxHashed = maxDiffed
	// Copies that are not needed to undo a command, but only to show it or to restore more after a conflict, are limited to these.
	optionalFiles = 1000
	optionalBytes = 32 << 20
)

// room is how many more bytes a command may save. Older runs make way afterwards.
type room struct {
	// Generated files have their own share, so that they never keep the user's files from being saved.
	own, generated int64
	optional       allowance
}

// allowance counts optional copies.
type allowance struct{ files, bytes int64 }

func (a *allowance) take(size int64) bool {
	if size > maxHashed || a.files >= optionalFiles || a.bytes+size > optionalBytes {
		return false
	}
	a.files++
	a.bytes += size
	return true
}

// roomFor returns the share from which a file is saved.
func (r *recorder) roomFor(p *pendingPath) *int64 {
	if r.room == nil {
		dirs, _ := r.journal.dataDirs() // then saving fails too
		// What the run has already taken beyond the quota counts against it.
		r.room = &room{own: r.journal.quota + min(r.journal.free(dirs), 0), generated: r.journal.quota / 2}
	}
	if p.Generated != "" {
		return &r.room.generated
	}
	return &r.room.own
}

// copyPath is where an original is saved. A generated file goes straight to the store, which
// spares the flush a call for each; the quota may drop it from there meanwhile.
func (r *recorder) copyPath(o *original) string {
	if o.Generated != "" {
		return r.journal.data.blobs.Path(o.stamp())
	}
	return filepath.Join(r.dir, strconv.Itoa(o.Number))
}

func (r *recorder) hasCopy(o *original) bool {
	kept, err := os.Lstat(r.copyPath(o))
	return err == nil && o.stamp().Fits(kept)
}

// saveExposed saves the originals whose content is the file that is now at rel.
func (r *recorder) saveExposed(rel string, stat scan.Stat, effect effect) error {
	var still []*pendingPath
	for _, p := range r.exposed[stat.Inode] {
		err := cmp.Or(p.failure, r.save(p, rel, stat, effect))
		if effect == appends {
			p.failure = err
		}
		lost := err != nil && effect >= unlinks
		if lost && p.Generated == "" {
			if err := r.allowLoss(whyNot(rel, err)); err != nil {
				return err
			}
		}
		if lost {
			p.failure = err
		} else if p.isExposed() {
			still = append(still, p)
		}
	}
	if r.exposed[stat.Inode] = still; still == nil {
		delete(r.exposed, stat.Inode)
	}
	return nil
}

func (r *recorder) save(p *pendingPath, rel string, stat scan.Stat, effect effect) error {
	room, cost := r.roomFor(p), blob.Cost(stat.Size)
	switch {
	case p.saved && (!p.linked || effect == leaves || effect == unlinks):
		return nil
	case p.saved:
		cost = 0
	case cost > *room && effect >= unlinks && r.adoptOwn(p):
		return nil
	case cost > *room:
		return r.journal.reason(scan.OverQuota)
	case effect == leaves && (p.Generated != "" || !r.room.optional.take(stat.Size)):
		return nil
	}
	if stampOf(stat) != p.stamp() {
		if p.failure != nil {
			return p.failure // the command has appended to it
		}
		if rel != p.Path && !p.moved {
			return nil // another file has been given its inode
		}
		if r.savedByRun(p) {
			p.SavedByRun = true
			r.log.write(logRecord{Original: &p.original})
			return nil
		}
		// Someone else has written to it, so what the command would destroy is theirs.
		p.Stat.Size, p.Stat.Mtime = stat.Size, stat.Mtime
		r.log.write(logRecord{Original: &p.original})
	}
	// A file that is still open could be written to after it has lost its name.
	mayLink := effect == unlinks && (p.Generated != "" || !swap.NewView(r.journal.root).HasWriter(rel))
	linked := mayLink && r.link(p, rel)
	if !linked && (p.saved || !r.reuseCopy(p)) {
		if err := r.copy(p, rel); err != nil {
			return err
		}
	}
	p.saved, p.linked = true, linked
	*room -= cost
	return nil
}

// adoptOwn reports whether a file is one that an earlier command of the run made, so that undoing the run does not need it.
func (r *recorder) adoptOwn(p *pendingPath) bool {
	h, err := r.journal.data.find(r.marker.Origin.Run)
	if err != nil || p.Generated != "" {
		return false
	}
	l := h.paths[p.Path]
	if l == nil || l.undone || l.broken() || l.Before.Kind != swap.Absent || l.After.Sum != p.stamp() || l.how != DuringCommand {
		return false
	}
	// It may be all that is left of another file.
	for _, st := range h.steps {
		if !st.Intercepted || len(st.Destroyed) > 0 || slices.ContainsFunc(st.Entries, func(e entry) bool { return e.Before.Sum == p.stamp() }) {
			return false
		}
	}
	p.Own = &l.After
	r.log.write(logRecord{Original: &p.original})
	return true
}

// spareName is where the store holds the copy of a large file that a command opened for writing and left as it
// was, as on reading a database. No step names it, so the quota drops it first. Any write changes the name.
func spareName(stat scan.Stat) blob.Sum {
	return blob.Stamp(stat.Inode^uint64(stat.Ctime), stat.Size, stat.Mtime)
}

func (r *recorder) reuseCopy(p *pendingPath) bool {
	spare := r.journal.data.blobs.Path(spareName(p.Stat))
	return p.Stat.Size > maxHashed && p.Generated == "" && r.journal.data.blobs.HasSize(spareName(p.Stat), p.Stat.Size) && os.Rename(spare, r.copyPath(&p.original)) == nil
}

// link checks what it has linked, since the command can turn a folder on the way into a link to somewhere else.
func (r *recorder) link(p *pendingPath, rel string) bool {
	to := r.copyPath(&p.original)
	err := os.Link(filepath.Join(r.journal.workspace, rel), to)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false
	}
	kept, failed := os.Lstat(to)
	if failed == nil && p.stamp().Fits(kept) && (err != nil || swap.Inode(kept) == p.Stat.Inode) {
		p.madeLink = err == nil
		return true
	}
	_ = os.Remove(to) // a copy takes its place
	return false
}

// copy takes the place of a link in one step.
func (r *recorder) copy(p *pendingPath, rel string) error {
	content, err := swap.Open(r.journal.root, rel, swap.File)
	if err != nil {
		return err
	}
	defer content.Close()
	temp := filepath.Join(r.dir, "copying")
	file, err := blob.CopyStamped(content.(*os.File), p.stamp(), temp)
	if err != nil {
		return err
	}
	if err = file.Close(); err == nil {
		err = os.Rename(temp, r.copyPath(&p.original))
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

func (p *pendingPath) whyNotSaved() scan.Source {
	if p.failure == nil || msg.Of(p.failure).Code == "gap.over_quota" {
		return scan.OverQuota
	}
	return scan.CopyFailed
}
