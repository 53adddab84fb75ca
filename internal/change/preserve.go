package change

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// preserver saves what the scan does not cover, just before a confined command changes it. It needs no
// write lock, since it writes only to the command's own folder. Its log is read when the command has ended.
type preserver struct {
	journal  *Journal
	baseline *scan.Snapshot
	dir      string
	// confirm is Command.ConfirmLoss, until it has been asked.
	confirm func(*msg.Message) bool

	mutex sync.Mutex
	file  *os.File
	log   *gob.Encoder
	// seen holds the paths whose state is logged, and unsaved those that are logged as Unsaved.
	seen, unsaved map[string]bool
	// unsavedAt holds the places to which something unsaved has been moved.
	unsavedAt []string
	packages  packageFolders
	// room is how many more bytes may be saved. It is valid once log is set.
	room        int64
	lossAllowed bool
	refused     []*msg.Message
}

// preserved is a record in a preserver's log: what a path held when the command first went for it.
type preserved struct {
	Path string
	// Before lacks its Sum. Its content is in the file Copy, beside the log.
	Before swap.State
	Copy   string
	// Stat, if set, is the same afterwards only if the file is.
	Stat scan.Stat
	// Unsaved says that the path, or all beneath it, may have changed without a copy.
	Unsaved bool
	// Lost says that the user allowed it to be destroyed all the same.
	Lost bool
}

const preservedLog = "log"

func (d dataDir) preservedPath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("preserved.", marker.seq))
}

// BeforeChange is the command's intercept.Handler. It refuses a call that would destroy what cannot be saved, unless the user agrees.
func (c *Checkpoint) BeforeChange(call intercept.Call) error {
	p := c.preserver
	from, to := p.journal.watchedName(call.Path), p.journal.watchedName(call.To)
	if from == "" && to == "" {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var err error
	switch call.Op {
	case intercept.Rename:
		err = p.beforeRename(from, to)
	case intercept.Append:
		p.saveIfPossible(from)
	case intercept.Create:
		if _, absent := p.journal.root.Lstat(from); absent != nil {
			p.saveIfPossible(from)
		}
	default:
		err = p.save(from)
	}
	if err != nil && len(p.refused) < namedGaps {
		p.refused = append(p.refused, except([]*msg.Message{msg.Of(err)}, msg.Texts(p.refused))...)
	}
	return err
}

// watchedName returns the name in the workspace of an absolute path, or "" if undo has nothing to do with it.
func (j *Journal) watchedName(abs string) string {
	rel := nameIn(j.workspace, abs)
	if workspace.InGit(rel) || j.home != "" && workspace.Under(rel, j.home) {
		return ""
	}
	return rel
}

// beforeRename takes "" for a side that is outside the workspace.
func (p *preserver) beforeRename(from, to string) error {
	if to != "" {
		if err := p.save(to); err != nil {
			return err
		}
	}
	if from == "" {
		return nil
	}
	moved, size := p.uncoveredBeneath(from)
	if len(moved) == 0 {
		return p.expectBeneath(from, to, nil)
	}
	if err := p.open(); err != nil {
		return err
	}
	if to != "" && size > p.room && p.packages.around(to) == "" {
		// A move destroys nothing, so it goes ahead. Whatever would destroy it afterwards is held again.
		p.unsavedAt = append(p.unsavedAt, to)
		p.giveUp(from)
		p.giveUp(to)
		return nil
	}
	for _, rel := range moved {
		if err := p.save(rel); err != nil {
			return err
		}
	}
	return p.expectBeneath(from, to, moved)
}

// uncoveredBeneath lists what a move takes along that the scan does not cover, and the size of what is not saved yet.
func (p *preserver) uncoveredBeneath(top string) (paths []string, size int64) {
	p.walk(top, func(rel string, info fs.FileInfo) {
		if p.covered(rel) {
			return
		}
		if paths = append(paths, rel); !p.seen[rel] {
			size += blob.Cost(info.Size())
		}
	})
	return paths, size
}

// expectBeneath logs the new paths that a move makes, where the scan would miss them or leave them in place.
func (p *preserver) expectBeneath(from, to string, uncovered []string) (err error) {
	if to == "" || p.packages.around(to) != "" {
		return nil
	}
	sources := uncovered
	if !p.covered(to) {
		sources = nil
		p.walk(from, func(rel string, _ fs.FileInfo) { sources = append(sources, rel) })
	}
	for _, rel := range sources {
		target := to + rel[len(from):]
		if _, absent := p.journal.root.Lstat(target); absent != nil && !p.seen[target] && p.baseline.Find(target) == nil {
			err = errors.Join(err, p.record(preserved{Path: target}))
		}
	}
	return err
}

// walk visits a path and all beneath it, except Git's data and installed packages.
func (p *preserver) walk(rel string, visit func(string, fs.FileInfo)) {
	info, err := p.journal.root.Lstat(rel)
	if err != nil || workspace.InGit(rel) || p.packages.around(rel) != "" {
		return
	}
	if visit(rel, info); !info.IsDir() {
		return
	}
	// Not through an fs.FS, which refuses names that are not UTF-8.
	if folder, err := p.journal.root.Open(rel); err == nil {
		names, _ := folder.Readdirnames(-1)
		folder.Close()
		for _, name := range names {
			p.walk(rel+"/"+name, visit)
		}
	}
}

func (p *preserver) covered(rel string) bool {
	return p.baseline.Covers(rel) && !named(p.unsavedAt, rel)
}

// save is for a call that destroys what a path holds.
func (p *preserver) save(rel string) error {
	err := p.trySave(rel)
	if err == nil {
		return nil
	}
	why := msg.New("path.why", "{path} ({why})", rel, workspace.Cause(err))
	if p.confirm != nil {
		p.lossAllowed, p.confirm = p.confirm(why), nil
	}
	if !p.lossAllowed {
		return why
	}
	_ = p.record(preserved{Path: rel, Unsaved: true, Lost: true}) // on a full disk, the scan reports what it can
	return nil
}

// saveIfPossible is for a call that destroys nothing.
func (p *preserver) saveIfPossible(rel string) {
	if p.trySave(rel) != nil {
		p.giveUp(rel)
	}
}

func (p *preserver) giveUp(rel string) {
	_ = p.record(preserved{Path: rel, Unsaved: true}) // without a record, too, the scan reports the path
}

// trySave logs a path with a copy of its content, unless the scan covers it or it is logged already.
func (p *preserver) trySave(rel string) error {
	if p.seen[rel] || p.covered(rel) {
		return nil
	}
	if folder := p.packages.around(rel); folder != "" {
		p.giveUp(folder)
		return nil
	}
	stat, err := p.journal.stat(rel)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return p.record(preserved{Path: rel})
	} else if err != nil {
		return err
	}
	record := preserved{Path: rel, Before: swap.Describe(stat.Mode, stat.Size)}
	if !record.Before.HasContent() {
		return p.record(record)
	}
	if err := p.open(); err != nil {
		return err
	}
	if blob.Cost(stat.Size) > p.room {
		return p.journal.reason(scan.OverQuota)
	}
	if !stat.Racy(time.Now().UnixNano()) {
		record.Stat = stat
	}
	record.Copy, record.Before.Owner = strconv.Itoa(len(p.seen)), &swap.Owner{UID: int(stat.UID), GID: int(stat.GID)}
	if record.Before.Size, err = p.copy(record); err != nil {
		return err
	}
	p.room -= blob.Cost(record.Before.Size)
	return p.record(record)
}

// copy makes a clone where the file system can.
func (p *preserver) copy(record preserved) (int64, error) {
	content, err := swap.Open(p.journal.root, record.Path, record.Before.Kind)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	file, err := os.OpenFile(filepath.Join(p.dir, record.Copy), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, io.LimitReader(content, record.Before.Size))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the folder goes with the command's marker
	}
	return size, err
}

// open begins the log. Most commands never need one.
func (p *preserver) open() error {
	if p.log != nil {
		return nil
	}
	dirs, err := p.journal.dataDirs()
	if err = errors.Join(err, os.MkdirAll(p.dir, 0o700)); err != nil {
		return err
	}
	if p.file, err = os.OpenFile(filepath.Join(p.dir, preservedLog), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return err
	}
	// Older runs make room afterwards. What this run has already taken beyond the quota counts against it.
	p.log, p.room = gob.NewEncoder(p.file), p.journal.quota-savedCost(p.baseline)+min(p.journal.free(dirs), 0)
	return nil
}

// record does not wait for the disk: the log outlives a kill, but perhaps not a power loss.
func (p *preserver) record(record preserved) error {
	if record.Unsaved && !record.Lost && p.unsaved[record.Path] {
		return nil
	}
	if err := p.open(); err != nil {
		return err
	}
	if err := p.log.Encode(record); err != nil {
		return err
	}
	if record.Unsaved {
		p.unsaved[record.Path] = true
	} else {
		p.seen[record.Path] = true
	}
	return nil
}

// close returns the warning about refused calls, if there were any.
func (p *preserver) close() (warnings []*msg.Message) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.file != nil {
		p.file.Close()
	}
	if len(p.refused) == 0 {
		return nil
	}
	return []*msg.Message{msg.New("undo.refused", "The command was kept from changing what undo could not save first: {files}. Only the user can allow that: tell them", p.refused)}
}

func (j *Journal) stat(rel string) (scan.Stat, error) {
	parent, err := j.root.OpenRoot(path.Dir(rel))
	if err != nil {
		return scan.Stat{}, err
	}
	defer parent.Close()
	folder, err := dirfd.Open(parent)
	if err != nil {
		return scan.Stat{}, err
	}
	defer folder.Close()
	return folder.Stat(path.Base(rel))
}
