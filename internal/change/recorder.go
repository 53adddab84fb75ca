package change

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// recorder follows one intercepted command. It notes what each path holds when the command first goes for it,
// and saves that content just before a call would destroy it. A flush then turns such paths into a step.
// Between flushes it writes only to the command's own folder, so it needs no write lock.
type recorder struct {
	journal *Journal
	marker  *step
	dir     string
	// confirm is Command.ConfirmLoss, until it has been asked. asking guards it, and is held until the answer.
	confirm     func(*msg.Message) bool
	asking      sync.Mutex
	lossAllowed atomic.Bool
	// mayHaveCreated says that the command has made a call which could add a name, wherever it seemed to lead.
	mayHaveCreated atomic.Bool

	mutex sync.Mutex
	files *statReader
	log   *commandLog
	// pending holds the paths that are in no step yet.
	pending map[string]*pendingPath
	// exposed holds, by inode, the pending originals that a write to that file would destroy.
	exposed map[uint64][]*pendingPath
	// written holds what the command's earlier steps left at a path, if that needs no copy because the command wrote it.
	written map[string]ownWrite
	// movedIn lists old files outside the workspace that the command has tried to move into it.
	movedIn  []string
	packages packageFolders
	// links is filled when first needed.
	links    hardLinks
	lastCall time.Time
	// call is the one that is being noted, and calls holds each thread's latest.
	call  *intercept.Progress
	calls map[uint32]*intercept.Progress
	// room is nil until something is saved.
	room *room
	// unknown says that a call whose target could not be found out has gone ahead.
	unknown bool
	refused []*msg.Message

	flusher flusher
}

// original is what a path held when the command first went for it. It is stored in the command's log.
type original struct {
	// Number counts the originals in the log, and names the copy.
	Number int
	Path   string
	// Noted is as in entry.
	Noted int64
	// Stat is zero if nothing was there.
	Stat scan.Stat
	// Racy says that a write might leave Stat as it is.
	Racy bool
	// Target is a symbolic link's.
	Target string
	// Generated is as in entry.
	Generated string
	// Own, if set, is the state that an earlier step of the same command left there.
	Own *swap.State
	// SavedByRun says that another command or edit of the run has since saved the content, and changed it.
	SavedByRun bool
}

func (o *original) stamp() blob.Sum { return stampOf(o.Stat) }

func stampOf(stat scan.Stat) blob.Sum { return blob.Stamp(stat.Inode, stat.Size, stat.Mtime) }

func isAbsent(stat scan.Stat) bool { return stat == scan.Stat{} }

func isFile(stat scan.Stat) bool { return !isAbsent(stat) && stat.Mode.IsRegular() }

type pendingPath struct {
	original
	// called is when the last call went for the path, and calls holds those that may not be over.
	called time.Time
	calls  []*intercept.Progress
	// moved says that a file without a copy came or went, so that both ends belong in one step.
	moved bool
	// saved says that a copy was made, and linked that it is a hard link to the original.
	saved, linked bool
	// madeLink says that this command made that link. An earlier one may have, for another name of the file.
	madeLink bool
	// failure says why there is no copy, after an append.
	failure error
	// updated says that the file was opened for writing and not emptied.
	updated bool
	// now is what was there when the path was taken for a step, unless it was unreadable.
	now        scan.Stat
	unreadable bool
}

// isExposed says that a write to the file would destroy the original.
func (p *pendingPath) isExposed() bool {
	return p.Own == nil && !p.SavedByRun && (p.linked || !p.saved)
}

type ownWrite struct {
	stat  scan.Stat
	state swap.State
}

// effect is what a call does to the content that is at a path.
type effect int

const (
	// leaves: the content stays as it is, perhaps under another name.
	leaves effect = iota
	appends
	// unlinks: the content loses this name.
	unlinks
	overwrites
)

func (j *Journal) newRecorder(ctx context.Context, marker *step) *recorder {
	ctx, files := context.WithoutCancel(ctx), &statReader{root: j.root}
	return &recorder{
		journal: j, marker: marker, dir: j.data.commandPath(marker.name()), files: files,
		pending: map[string]*pendingPath{}, exposed: map[uint64][]*pendingPath{}, written: map[string]ownWrite{},
		calls:    map[uint32]*intercept.Progress{},
		packages: packageFolders{files, func(folder string) bool { return j.tracks(ctx, folder) }, map[string]packageFolder{}},
	}
}

func (r *recorder) beforeChange(call intercept.Call) error {
	if call.MayCreate {
		r.mayHaveCreated.Store(true)
	}
	from, to := r.journal.watchedName(call.Path), r.journal.watchedName(call.To)
	if from == "" && to == "" && call.Op != intercept.Unknown {
		return nil
	}
	err := r.noteLocked(call, from, to)
	// The question may take long, and flushes and other calls go on meanwhile.
	if err != nil && r.askAbout(msg.Of(err)) {
		err = r.noteLocked(call, from, to)
	}
	if err != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if len(r.refused) < namedGaps {
			r.refused = append(r.refused, except([]*msg.Message{msg.Of(err)}, msg.Texts(r.refused))...)
		}
	}
	return err
}

// noteLocked returns what the call would destroy without a copy, unless the user has allowed that.
func (r *recorder) noteLocked(call intercept.Call, from, to string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lastCall, r.call = time.Now(), r.calls[call.Caller.Thread]
	if r.call == nil || r.call.Caller != call.Caller {
		if r.call != nil {
			r.call.End()
		}
		r.call = call.Caller.Follow()
		r.calls[call.Caller.Thread] = r.call
	}
	err := r.note(call, from, to)
	if r.log != nil {
		_ = r.log.flush() // note has reported a failure, if the call destroys anything of the user's
		r.flusher.wake(r)
	}
	return err
}

// askAbout asks the user once, and reports whether they have agreed to a loss.
func (r *recorder) askAbout(first *msg.Message) bool {
	r.asking.Lock()
	defer r.asking.Unlock()
	if r.confirm != nil {
		r.lossAllowed.Store(r.confirm(first))
		r.confirm = nil
	}
	return r.lossAllowed.Load()
}

// watchedName returns the name in the workspace of an absolute path, or "" if undo has nothing to do with it.
// A .git is watched, but nothing inside one.
func (j *Journal) watchedName(abs string) string {
	rel, within := strings.CutPrefix(abs, strings.TrimSuffix(j.workspace, "/")+"/")
	if !within || workspace.InGit(path.Dir(rel)) || j.home != "" && workspace.Under(rel, j.home) {
		return ""
	}
	return rel
}

func (r *recorder) note(call intercept.Call, rel, to string) error {
	if call.Op == intercept.Unknown {
		err := r.allowLoss(msg.New("undo.unknown_target", "a file that Ambit could not identify"))
		r.unknown = r.unknown || err == nil
		return err
	}
	if call.Op == intercept.Rename {
		return r.beforeRename(call, rel, to)
	}
	if call.Op == intercept.Link {
		r.links.add(r.files, rel, to)
		return nil
	}
	stat, err := r.files.stat(rel)
	if err != nil {
		return r.allowLoss(whyNot(rel, err))
	}
	switch call.Op {
	case intercept.Create:
		if !isAbsent(stat) {
			return nil
		}
	case intercept.Remove:
		if isAbsent(stat) {
			return nil
		}
		return r.before(rel, stat, unlinks)
	case intercept.Chmod:
		for _, other := range r.otherNames(rel, stat) {
			r.touch(other, stat)
		}
	case intercept.Append:
		return r.beforeWrite(rel, stat, appends, true)
	case intercept.Write:
		return r.beforeWrite(rel, stat, overwrites, !call.Truncates)
	}
	return r.before(rel, stat, leaves)
}

// beforeWrite also covers the file's other names.
func (r *recorder) beforeWrite(rel string, stat scan.Stat, effect effect, updates bool) error {
	if isAbsent(stat) {
		return r.before(rel, stat, leaves)
	}
	p := r.touch(rel, stat)
	p.updated = p.updated || updates
	r.detachCopy(rel, stat)
	for _, other := range r.otherNames(rel, stat) {
		r.touch(other, stat).updated = true
	}
	return r.before(rel, stat, effect)
}

// beforeRename takes "" for a side that is not watched.
func (r *recorder) beforeRename(call intercept.Call, from, to string) (err error) {
	if to != "" {
		replaced, err := r.files.stat(to)
		switch {
		case err != nil:
			return r.allowLoss(whyNot(to, err))
		case isAbsent(replaced):
		case call.NoReplace:
			return nil
		case !call.Exchange:
			if err := r.before(to, replaced, unlinks); err != nil {
				return err
			}
		}
	}
	defer r.packages.beforeMovingTo(to)
	if from == "" {
		r.beforeArrival(call.Path, to)
		return nil
	}
	r.files.walk(from, func(rel string, stat scan.Stat) bool {
		if to == "" {
			err = cmp.Or(err, r.before(rel, stat, overwrites)) // outside, a write to it would not be seen
			return err == nil
		}
		_ = r.before(rel, stat, leaves) // that refuses nothing
		source, target := r.pending[rel], r.expect(to+rel[len(from):])
		if isFile(stat) && len(r.exposed[stat.Inode]) > 0 {
			source.moved, target.moved = true, true
		}
		if r.links[stat.Inode] != nil {
			r.links[stat.Inode] = append(r.links[stat.Inode], target.Path)
		}
		return true
	})
	return err
}

// beforeArrival notes the paths that a move from elsewhere fills. If that is another file system, the move fails and a copy follows.
func (r *recorder) beforeArrival(source, to string) {
	info, err := os.Lstat(source)
	isOld := err == nil && info.ModTime().UnixNano() < r.marker.started()-int64(dirfd.CoarseClock)
	// What leaves another of the run's folders is saved there.
	holder, _, _ := r.journal.owner.folders.holding(source)
	if isOld && (holder == nil || holder == r.journal) && !workspace.InGit(source) && !workspace.Under(source, filepath.Dir(r.journal.dir)) && len(r.movedIn) < namedGaps {
		r.movedIn = append(r.movedIn, source)
		r.openLog().write(logRecord{MovedIn: source})
	}
	r.expect(to)
	_ = filepath.WalkDir(source, func(name string, _ fs.DirEntry, _ error) error {
		if rel := to + name[len(source):]; !workspace.InGit(path.Dir(rel)) {
			r.expect(rel)
		}
		return nil
	})
}

// expect notes a path that a move is about to fill.
func (r *recorder) expect(rel string) *pendingPath {
	stat, _ := r.files.stat(rel) // the move fails too
	return r.touch(rel, stat)
}

// before notes a path, and saves what the call would destroy.
func (r *recorder) before(rel string, stat scan.Stat, effect effect) error {
	p := r.touch(rel, stat)
	if isAbsent(stat) {
		r.packages.beforeCreating(rel)
		return nil
	}
	if effect >= unlinks && p.Generated == "" {
		if err := r.log.flush(); err != nil {
			if err := r.allowLoss(whyNot(rel, err)); err != nil {
				return err
			}
		}
	}
	if !isFile(stat) {
		return nil
	}
	return r.saveExposed(rel, stat, effect)
}

func (r *recorder) touch(rel string, stat scan.Stat) *pendingPath {
	p := r.pending[rel]
	if p == nil {
		p = &pendingPath{original: original{Path: rel, Noted: r.lastCall.UnixNano(), Stat: stat, Racy: stat.Racy(r.lastCall.UnixNano()), Generated: r.packages.around(rel, stat)}}
		if own, known := r.written[rel]; known && own.stat == stat {
			p.Own = &own.state
		} else if isFile(stat) {
			r.exposed[stat.Inode] = append(r.exposed[stat.Inode], p)
		} else if stat.Mode&fs.ModeSymlink != 0 {
			p.Target, _ = r.journal.root.Readlink(rel) // a link without a target counts as lost
		}
		r.pending[rel] = p
		r.openLog().add(&p.original)
	}
	p.called = r.lastCall
	if !slices.Contains(p.calls, r.call) {
		p.calls = append(slices.DeleteFunc(p.calls, (*intercept.Progress).HasEnded), r.call)
	}
	return p
}

func whyNot(rel string, cause error) *msg.Message {
	return msg.New("path.why", "{path} ({why})", rel, workspace.Cause(cause))
}

// allowLoss returns why as an error, unless the user has agreed to losses.
func (r *recorder) allowLoss(why *msg.Message) error {
	if r.lossAllowed.Load() {
		return nil
	}
	return why
}
