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
	// ignoredEntries is how many untracked entries of an ignored folder are watched.
	ignoredEntries = 256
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
	// Retry makes OverQuota files that cost up to this much Pending again.
	Retry int64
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
	entries      atomic.Int64
	added        atomic.Int64
	stale        atomic.Bool
}

// inherited is what a folder inherits from those above it.
type inherited struct {
	path           string
	rules          *ruleChain
	recheckIgnored bool
	ignored        bool
	budget         int
}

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
	return &Snapshot{GitState: s.GitState, Root: root, Stale: s.stale.Load(), entries: s.entries.Load()}, nil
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
	n := Node{Name: old.Name, Stat: stat}
	switch {
	case isRepository(n.Name):
		n.Stat, n.Source = Stat{Mode: stat.Mode.Type()}, Repository
	case at.ignored && !s.tracked(Join(at.path, n.Name)):
		n.Source = Unwatched
	case !stat.Mode.IsRegular() && stat.Mode&fs.ModeSymlink == 0:
		n.Source = Special
	case stat.Size > blob.MaxSize:
		n.Source = TooLarge
	case stat == old.Stat && s.settled(old):
		return *old
	default:
		n.Flags |= Pending | s.raciness(stat)
		if old.Source.HasContent() && old.Size == stat.Size {
			n.Source, n.Sum = old.Source, old.Sum
		}
	}
	return n
}

func (s *scanner) settled(n *Node) bool {
	if n.Source == OverQuota {
		return blob.Cost(n.Size) > s.Retry
	}
	return n.Source.HasContent() && !n.Is(Pending|Racy)
}

// folder scans a folder inside the one that is open.
func (s *scanner) folder(parent dirfd.Handle, old *Node, stat Stat, at inherited) Node {
	n := Node{Name: old.Name, Stat: stat}
	n.Flags |= s.raciness(stat)
	at = s.enter(old, at)
	limit, past := int(MaxEntries-s.previous.entries-s.added.Load())+len(old.children()), TooManyEntries
	if at.ignored {
		n.Flags |= Ignored
		if !s.tracked(at.path) {
			limit, past = at.budget, Unwatched
		}
	}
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

// enter decides whether a folder is ignored.
func (s *scanner) enter(old *Node, at inherited) inherited {
	at.path = Join(at.path, old.Name)
	if at.ignored {
		return at
	}
	at.budget = ignoredEntries
	if old.IsDir() && (s.KeepIgnoreRules || !at.recheckIgnored) {
		at.ignored = old.Is(Ignored)
	} else {
		at.ignored = at.rules.ignores(at.path)
	}
	return at
}
