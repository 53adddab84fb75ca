package proof

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
	"ambit/internal/workspace/search"
)

// coarsestClock is how long after a write a second one may still get the same time.
const coarsestClock = 2 * time.Second

const (
	// sumBytes is how much of a file's hash is kept.
	sumBytes = 16
	// maxRead is how much of a file is read to tell what it is.
	maxRead = 16 << 20
)

// file is what is known of one path.
type file struct {
	// sum covers its content, and whether it is a link or executable.
	sum           string
	size, written int64
	// settled says that any later write will change written.
	settled bool
}

// Inventory is a workspace's files at one moment: those that Git tracks or would,
// and the ignored ones that affect checks.
type Inventory struct {
	files map[string]file
	// installed lists the untracked folders of dependencies.
	installed []string
	// ignored says of a file that Git ignores it.
	ignored map[string]bool
}

// Revision identifies the names and contents of the files.
func (i Inventory) Revision() string {
	sum := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(i.files)) {
		fmt.Fprintf(sum, "%s\x00%s\x00", path, i.files[path].sum)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Scanner takes inventories of a workspace, reading only what has changed since the last. It is not safe for concurrent use.
type Scanner struct {
	Workspace *workspace.Workspace
	Git       *git.Client
	// Home is Ambit's data folder, which is left out.
	Home   string
	Checks [][]string

	last Inventory
}

// Scan returns the files as they are now.
func (s *Scanner) Scan(ctx context.Context) (Inventory, error) {
	paths, listed, err := s.list(ctx)
	if err != nil {
		return Inventory{}, msg.New("goal.cannot_list", "cannot list the workspace: {cause}", err)
	}
	found := make([]file, len(paths))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		group.Go(func() error {
			found[i] = s.stat(path)
			return groupCtx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Inventory{}, err
	}
	s.last = Inventory{files: make(map[string]file, len(paths)), installed: listed.installed, ignored: listed.ignored}
	for i, path := range paths {
		if found[i].sum != "" {
			s.last.files[path] = found[i]
		}
	}
	return s.last, nil
}

func (s *Scanner) list(ctx context.Context) (paths []string, found Inventory, _ error) {
	found.ignored = map[string]bool{}
	top, err := s.Workspace.Resolve(".")
	if err != nil {
		return nil, found, err
	}
	listing, err := (&search.Finder{Git: s.Git, SensitiveDir: filepath.ToSlash(s.Home)}).List(ctx, top, search.Glob{})
	if err != nil {
		return nil, found, err
	}
	for _, entry := range listing.Entries {
		switch parent, _ := filepath.Split(entry.Rel); {
		case Generated(parent):
		case entry.Mode.IsDir() && holdsDependencies(entry.Rel):
			found.installed = append(found.installed, entry.Rel)
		case entry.Mode.IsDir() || Generated(entry.Rel):
		case !entry.Ignored || roleOf(entry.Rel) != "":
			paths, found.ignored[entry.Rel] = append(paths, entry.Rel), entry.Ignored
		}
	}
	tracked, err := s.Git.Output(ctx, "ls-files", "-z")
	if errors.Is(err, git.ErrNoRepo) {
		err = nil
	}
	for path := range strings.FieldsFuncSeq(string(tracked), func(r rune) bool { return r == 0 }) {
		paths, found.ignored[path] = append(paths, path), false
	}
	slices.Sort(paths)
	return slices.Compact(paths), found, err
}

// stat returns the zero file where there is none.
func (s *Scanner) stat(path string) file {
	now := time.Now()
	info, err := s.Workspace.Root().Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir() {
		return file{}
	} else if err != nil {
		return file{sum: "unreadable"}
	}
	f := file{size: info.Size(), written: written(filepath.Join(s.Workspace.Dir(), path), info)}
	if known := s.last.files[path]; known.settled && known.size == f.size && known.written == f.written {
		return known
	}
	f.settled = now.Add(-coarsestClock).UnixNano() > f.written
	f.sum = fmt.Sprintf("%o:%s", info.Mode()&(fs.ModeType|0o100), s.content(path, info, f))
	return f
}

// content stands for a file's bytes: their hash, or if they are too many or cannot be read, their size and time.
func (s *Scanner) content(path string, info fs.FileInfo, f file) string {
	if state := swap.Describe(info.Mode(), f.size); state.HasContent() && f.size <= blob.MaxSize {
		if reader, err := swap.Open(s.Workspace.Root(), path, state.Kind); err == nil {
			defer reader.Close()
			if sum, _, err := blob.Hash(reader); err == nil {
				return fmt.Sprintf("%x", sum[:sumBytes])
			}
		}
	}
	return fmt.Sprintf("%d@%d", f.size, f.written)
}

// read returns nothing for what is no readable file.
func (s *Scanner) read(path string) []byte {
	file, err := swap.Open(s.Workspace.Root(), path, swap.File)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxRead)) // the part that was read is all there is to judge
	return content
}

// drift is how files differ after the checks from before them.
type drift struct {
	// altered were changed or deleted, and rewritten have been written to but hold what they did.
	altered, rewritten, created []string
}

func (i Inventory) driftTo(after Inventory) (d drift) {
	for _, path := range slices.Sorted(maps.Keys(i.files)) {
		switch was, is := i.files[path], after.files[path]; {
		case IsReport(path):
		case was.sum != is.sum:
			d.altered = append(d.altered, path)
		case was.written != is.written:
			d.rewritten = append(d.rewritten, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after.files)) {
		if _, known := i.files[path]; !known && !IsReport(path) {
			d.created = append(d.created, path)
		}
	}
	return d
}

// withoutOutput judges the drift of a second run of the checks, given the files that the first has created.
// What they make anew each time is their output, and voids nothing. Source code is never taken for that.
func (d drift) withoutOutput(earlier []string) drift {
	d.altered = slices.DeleteFunc(d.altered, func(path string) bool { return !isSource(path) && slices.Contains(earlier, path) })
	for _, path := range d.created {
		if isSource(path) {
			d.altered = append(d.altered, path)
		}
	}
	return d
}
