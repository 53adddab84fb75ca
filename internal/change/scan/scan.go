package scan

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/workspace/dirfd"
)

const (
	// MaxEntries bounds a Snapshot. Further folders are TooManyEntries.
	MaxEntries = 500_000
	// MaxIgnoredEntries bounds the part of it that lies in ignored folders, so that those leave room for the rest.
	MaxIgnoredEntries = 50_000
	// packageEntries is how many untracked entries are watched in each folder of ignored packages.
	packageEntries = 256
	maxRules       = 1 << 20
)

// Options says how to scan.
type Options struct {
	GitState
	Root *os.Root
	// Skip is a path that is left out whole.
	Skip string
	// KeepIgnoreRules keeps the previous scan's ignore rules, so that what a command is
	// answerable for does not depend on what it writes into them.
	KeepIgnoreRules bool
	// Lost, if set, says that a file's copy or clone is gone, which makes it Pending again.
	Lost func(*Node) bool
}

type scanner struct {
	Options
	ctx      context.Context
	previous *Snapshot
	start    int64
	// copyAll copies every folder, so that the caller may alter any Node.
	copyAll bool
	// datedFolders says that an unchanged folder has unchanged names.
	datedFolders bool
	workers      chan struct{}
	// all counts every entry, and ignored those that MaxIgnoredEntries bounds.
	all, ignored tally
	stale        atomic.Bool
}

// tally counts the entries that a scan has found, and how many more they are than in the previous scan.
type tally struct{ found, added atomic.Int64 }

// inherited is what a folder inherits from those above it.
type inherited struct {
	path           string
	rules          *ruleChain
	recheckIgnored bool
	// flags holds Ignored and Generated.
	flags Flags
	// budget is how many entries may be watched in ignored packages.
	budget int
}

func (at inherited) ignored() bool  { return at.flags&Ignored != 0 }
func (at inherited) packages() bool { return at.flags == Ignored|Generated }

// Scan takes a Snapshot. previous may be nil. If o.Index differs from that of
// previous, the two share nothing.
func Scan(ctx context.Context, previous *Snapshot, o Options) (*Snapshot, error) {
	if previous == nil {
		previous, o.KeepIgnoreRules = &Snapshot{}, false
	}
	s := &scanner{
		Options: o, ctx: ctx, previous: previous, start: time.Now().UnixNano(),
		copyAll: o.Index != previous.Index, workers: make(chan struct{}, 4*runtime.GOMAXPROCS(0)),
	}
	rejudge := s.copyAll || !o.sameRules(previous.GitState)
	if o.KeepIgnoreRules {
		s.stale.Store(rejudge)
		s.Prefix, s.Outer = previous.Prefix, previous.Outer
	}
	top, err := dirfd.Open(o.Root)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	s.datedFolders = top.HasReliableTimes()
	stat, err := top.Stat(".")
	if err != nil {
		return nil, err
	}
	root := Node{Stat: stat, Flags: s.raciness(stat)}
	root.Dir, err = s.list(top, &previous.Root, stat, inherited{rules: outerChain(s.GitState), recheckIgnored: rejudge}, MaxEntries)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	return &Snapshot{GitState: s.GitState, Root: root, Stale: s.stale.Load(), entries: s.all.found.Load(), ignoredEntries: s.ignored.found.Load()}, nil
}

func (s *scanner) raciness(stat Stat) Flags {
	if stat.Racy(s.start) {
		return Racy
	}
	return 0
}

func (s *scanner) tracked(path string) bool {
	return s.Tracked.Has(path) || s.KeepIgnoreRules && s.previous.Tracked.Has(path)
}

func isRepository(name string) bool { return strings.EqualFold(name, ".git") }

// leaf scans anything but a folder that may be entered.
func (s *scanner) leaf(old *Node, stat Stat, at inherited) Node {
	n := Node{Name: old.Name, Stat: stat, Flags: at.flags}
	switch {
	case isRepository(n.Name):
		n.Stat, n.Source = Stat{Mode: stat.Mode.Type()}, Repository
	case at.packages() && !s.tracked(Join(at.path, n.Name)):
		n.Source = Unwatched
	case !stat.Mode.IsRegular() && stat.Mode&fs.ModeSymlink == 0:
		n.Source = Special
	case s.Lost != nil && s.Lost(old):
		n.Flags |= Pending | s.raciness(stat)
	case stat == old.Stat && s.settled(old):
		n.Source, n.Sum = old.Source, old.Sum
	default:
		n.Flags |= Pending | s.raciness(stat)
		if old.Source.HasSum() && !blob.Sum(old.Sum).IsStamp() && old.Size == stat.Size {
			n.Source, n.Sum = old.Source, old.Sum
		}
	}
	return n
}

// settled says that an unchanged file needs no second look. One without a copy gets another try before each command.
func (s *scanner) settled(n *Node) bool {
	if n.Source.Unsaved() {
		return s.KeepIgnoreRules
	}
	return (n.Source.HasSum() || n.Source == Cloned) && !n.Is(Pending|Racy)
}

// folder scans a folder inside the one that is open.
func (s *scanner) folder(parent dirfd.Handle, old *Node, stat Stat, at inherited) Node {
	at = s.enter(parent, old, at)
	n := Node{Name: old.Name, Stat: stat, Flags: at.flags | s.raciness(stat)}
	limit, past := s.limit(old, at)
	if limit < 0 || old.Source == past && old.Stat == stat && !at.recheckIgnored {
		n.Source = past
		return n
	}
	f, err := parent.OpenDir(n.Name)
	if err == nil {
		defer f.Close()
		n.Dir, err = s.list(f, old, stat, at, limit)
	}
	if errors.Is(err, dirfd.ErrTooManyEntries) {
		n.Source = past
	} else if err != nil {
		n.Source = Unreadable
	}
	return n
}

// limit returns how many entries a folder may have, and its Source if it has more.
func (s *scanner) limit(old *Node, at inherited) (int, Source) {
	if at.packages() && !s.tracked(at.path) {
		return at.budget, Unwatched
	}
	if old.Dir != nil && s.KeepIgnoreRules {
		return MaxEntries, TooManyEntries // a command that fills a folder must not hide what it did to the files there
	}
	room := MaxEntries - s.previous.entries - s.all.added.Load()
	if at.flags == Ignored && !s.tracked(at.path) {
		room = min(room, MaxIgnoredEntries-s.previous.ignoredEntries-s.ignored.added.Load())
	}
	return int(max(room, 0)) + len(old.children()), TooManyEntries
}

// count adds a folder's entries to the tallies.
func (s *scanner) count(at inherited, now, before int) {
	s.all.found.Add(int64(now))
	s.all.added.Add(int64(now - before))
	if at.flags == Ignored {
		s.ignored.found.Add(int64(now))
		s.ignored.added.Add(int64(now - before))
	}
}

// enter decides whether a folder is Ignored, and whether it is Generated.
func (s *scanner) enter(parent dirfd.Handle, old *Node, at inherited) inherited {
	at.path = Join(at.path, old.Name)
	if at.packages() {
		return at
	}
	at.budget = packageEntries
	if old.IsDir() && s.KeepIgnoreRules {
		at.flags |= old.Flags & (Ignored | Generated)
		return at
	}
	if old.IsDir() && !at.recheckIgnored {
		at.flags |= old.Flags & Ignored
	} else if !at.ignored() && at.rules.ignores(at.path) {
		at.flags |= Ignored
	}
	if at.flags&Generated == 0 && s.isGenerated(parent, old, at.path) {
		at.flags |= Generated
	}
	return at
}
