package change

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/gitindex"
	"ambit/internal/change/scan"
	"ambit/internal/msg"
	"ambit/internal/workspace/git"
)

// baselineFile holds the workspace as it was last seen. While any command is
// running, whatever differs from it has changed under that command.
const baselineFile = "baseline"

// nextBaselineFile is written before the step that leads to it, and replaces the baseline after that.
const nextBaselineFile = "baseline.new"

var errNoBaseline = msg.New("undo.no_baseline", "the record of the workspace before it is missing or damaged")

// cachedScan is what a Journal remembers of the workspace between writes.
type cachedScan struct {
	// generation is the number at the start of the baseline's file, the Seq at which it was taken; 0 if there is none.
	generation uint64
	baseline   *scan.Snapshot
	// preview, if set, follows baseline but has Pending files.
	preview *scan.Snapshot
	// stated is what the user has been told is not covered.
	stated []string
	// unforeseen is what the last command found unprotected for a reason that a scan may not show.
	unforeseen []scan.Gap
}

// cachedScan reads the baseline again only if another Journal has replaced it.
func (j *Journal) cachedScan() (cachedScan, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if generation := j.data.generation(baselineFile); generation != j.cached.generation {
		baseline, generation, err := j.data.readBaseline()
		if err != nil {
			return cachedScan{}, err
		}
		j.cached = cachedScan{generation: generation, baseline: baseline, stated: j.cached.stated}
	}
	return j.cached, nil
}

func (d dataDir) generation(file string) (generation uint64) {
	if f, err := os.Open(d.path(file)); err == nil {
		defer f.Close()
		_ = binary.Read(f, binary.BigEndian, &generation)
	}
	return generation
}

// readBaseline returns nil if there is none, or none that is whole.
func (d dataDir) readBaseline() (baseline *scan.Snapshot, generation uint64, err error) {
	err = durable.Read(d.path(baselineFile), func(r *bufio.Reader) (err error) {
		if err = binary.Read(r, binary.BigEndian, &generation); err == nil {
			baseline, err = scan.Decode(r)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, durable.ErrDamaged) {
		return nil, d.generation(baselineFile), nil
	}
	return baseline, generation, err
}

// saveBaseline replaces the baseline, after whatever the Round holds, and together with the step that leads
// to it, which may be empty. Its name is on the disk after the Round's next Wait.
func (w *writeLock) saveBaseline(round *durable.SyncGroup, seen cachedScan, now *scan.Snapshot, st *step) error {
	changed := !now.Equal(seen.baseline)
	if changed {
		seen.generation = uint64(st.Seq)
		if err := w.data.writeNextBaseline(round, now, seen.generation); err != nil {
			return err
		}
	}
	if err := w.record(round, st); err != nil {
		return err
	}
	if changed {
		if err := errors.Join(w.fault("baseline"), round.Wait()); err != nil {
			return err
		}
		if err := w.data.useNextBaseline(); err != nil {
			return err
		}
		round.Folder(os.Open, w.data.dir)
	}
	w.data.pruneClones(now)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cached = cachedScan{generation: seen.generation, baseline: now, stated: w.cached.stated, unforeseen: w.cached.unforeseen}
	return nil
}

func (d dataDir) writeNextBaseline(round *durable.SyncGroup, baseline *scan.Snapshot, generation uint64) error {
	return round.Write(d.path(nextBaselineFile), func(w *bufio.Writer) error {
		return errors.Join(binary.Write(w, binary.BigEndian, generation), baseline.Encode(w))
	})
}

func (d dataDir) useNextBaseline() error {
	path, next := d.path(baselineFile), d.path(nextBaselineFile)
	return errors.Join(d.blobs.Charge(fileCost(next)-fileCost(path)), os.Rename(next, path))
}

// recoverBaseline moves the baseline on if the step that leads to the next one is done, so that no change is found twice.
func (d dataDir) recoverBaseline() error {
	next := d.generation(nextBaselineFile)
	if next == 0 {
		return nil
	}
	names, err := d.list(doneSteps)
	if err != nil || !slices.ContainsFunc(names, func(name stepName) bool { return uint64(name.seq) == next }) {
		return err
	}
	return d.useNextBaseline()
}

// scanWorkspace scans the workspace and writes nothing. Git runs only if its index has changed.
func (j *Journal) scanWorkspace(ctx context.Context, previous *scan.Snapshot, options scan.Options) (*scan.Snapshot, error) {
	options.Root, options.Skip = j.root, j.home
	var known scan.GitState
	if previous != nil {
		known = previous.GitState
	}
	var index *gitindex.Index
	options.GitState, index = j.readGit(ctx, known)
	now, err := scan.Scan(ctx, previous, options)
	if err == nil && now.Index != known.Index {
		adoptIndex(now, cmp.Or(index, &gitindex.Index{}))
	}
	return now, err
}

// readGit returns an Index only if it is not the known one. If Git fails, the
// workspace counts as having no repository, and everything is copied.
func (j *Journal) readGit(ctx context.Context, known scan.GitState) (scan.GitState, *gitindex.Index) {
	if j.git == nil {
		return scan.GitState{}, nil
	}
	repo, err := j.git.Repo(ctx)
	if err != nil {
		return scan.GitState{}, nil
	}
	var index *gitindex.Index
	if stamp := gitindex.StampOf(repo); stamp.ID != known.Index {
		if index, err = gitindex.Load(ctx, j.git, stamp); err != nil {
			return scan.GitState{}, nil
		}
		known = scan.GitState{Index: stamp.ID, Tracked: scan.NewPathSet(index.Paths), Excludes: index.Excludes}
	}
	known.Prefix, known.Outer = repo.Prefix, outerRules(repo, known.Excludes)
	return known, index
}

func outerRules(repo git.Repo, excludes string) (rules []scan.Rules) {
	add := func(folder, file string) {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= 1<<20 {
			text, _ := os.ReadFile(file)
			rules = append(rules, scan.Rules{Folder: folder, Text: string(text)})
		}
	}
	add("", excludes)
	add("", filepath.Join(repo.CommonDir, "info", "exclude"))
	folder := ""
	for name := range strings.SplitSeq(repo.Prefix, "/") {
		if name != "" {
			add(folder, filepath.Join(repo.Top, folder, ".gitignore"))
			folder = scan.Join(folder, name)
		}
	}
	return rules
}

// adoptIndex points files at the objects of a newly read index. A file whose object
// has left the index is copied now, since Git may drop that object.
func adoptIndex(s *scan.Snapshot, index *gitindex.Index) {
	s.Walk(func(folder string, n *scan.Node) bool {
		pending := n.Is(scan.Pending)
		if !pending && !n.Source.InGit() || n.Size > blob.MaxSize { // an object is read into memory
			return true
		}
		switch e := index.Find(scan.Join(folder, n.Name)); {
		case e == nil && n.Source.InGit():
			n.Source, n.Sum, n.Flags = scan.None, blob.Sum{}, n.Flags|scan.Pending
		case e == nil || !pending && e.Object == objectOf(n):
		case e.MatchesStat(n.Stat):
			n.Source, n.Sum, n.Flags = e.Source, e.Sum, n.Flags&^scan.Pending
		default:
			n.Source, n.Sum, n.Flags = e.Source, e.Sum, n.Flags|scan.Pending
		}
		return true
	})
}

func objectOf(n *scan.Node) gitindex.Object { return gitindex.Object{Source: n.Source, Sum: n.Sum} }

// matchesGuess says whether a Pending file holds what its Node guesses.
func matchesGuess(n *scan.Node, content io.Reader) (bool, error) {
	if n.Source.InGit() {
		return objectOf(n).MatchesContent(content, n.Size)
	}
	sum, _, err := blob.Hash(content)
	return sum == n.Sum, err
}
