// Package search lists and searches the files under a workspace path.
//
// Both follow ignore rules: Git's own answer inside the workspace's repository,
// and .gitignore files anywhere else. The path that is named is never ignored.
// Symbolic links are not followed, .git is not entered, and sensitive files are
// never opened. Results come in the order of their paths, on every run.
//
// A pattern is matched against each line as a model is shown it, with secrets
// masked, and always by Go's regexp. Prefilters only rule out text that cannot
// match: the literals that every match must hold, and signatures of the files
// that earlier searches have read. So results are the same without them, and
// whether a line is found never depends on what a placeholder hides.
package search

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
	"ambit/internal/workspace/git"
)

// batchSize is how many files a worker takes at a time.
const batchSize = 32

// Finder lists and searches. It is safe for concurrent use.
type Finder struct {
	// Git runs in the workspace's folder. It may be nil.
	Git    *git.Client
	Masker *redact.Masker
	// SensitiveDir, if set, is the real path, with slashes, of one more folder to treat as sensitive.
	SensitiveDir string
	// Rules, if set, returns the rules whose unreadable paths are left out altogether.
	Rules func() workspace.PathRules
	// MaxEntries, if set, is how many entries a listing may hold before it goes no deeper.
	MaxEntries int

	index       index
	ignoreCache atomic.Pointer[ignoreCache]
	// folders holds the contents of the workspace's folders at its last walk.
	folders atomic.Pointer[map[string]*contents]
}

func (f *Finder) unreadable() workspace.PathRules {
	if f.Rules == nil {
		return nil
	}
	return f.Rules().Unreadable()
}

// InSensitiveDir reports whether an absolute path is in the SensitiveDir folder.
func (f *Finder) InSensitiveDir(abs string) bool {
	return f.SensitiveDir != "" && workspace.Under(filepath.ToSlash(abs), f.SensitiveDir)
}

// Hit is a line that matched.
type Hit struct {
	// Name is the file as workspace.Path shows it.
	Name string
	Line int
	// Text is masked, and cut around the match if the line is long.
	Text string
	// Before and After are the lines of context, likewise. No line belongs to two hits.
	Before, After []string
}

// Lines returns the line that matched within its context.
func (h Hit) Lines() []string { return slices.Concat(h.Before, []string{h.Text}, h.After) }

// Options say what a search returns.
type Options struct {
	// Limit is the most hits, and Context how many lines come with each on either side.
	Limit, Context int
	// FirstOfFile leaves out all of a file's hits but the first.
	FirstOfFile bool
}

// Result is the outcome of a search.
type Result struct {
	Hits []Hit
	// More says that there are matches beyond the limit.
	More bool
	// Files counts the files that there were to search; Sensitive and Ignored, the entries left out.
	Files, Sensitive, Ignored int
	// Problems names what could not be searched, each with its reason.
	Problems []string
}

// Search returns the first lines that match, in the file or folder start.
func (f *Finder) Search(ctx context.Context, start workspace.Path, glob Glob, pattern *Pattern, options Options) (Result, error) {
	limit := options.Limit
	q := query{start: start, glob: glob, withoutFolders: true}
	if pattern.indexable() {
		q.sift = func(entries []Entry) ([]Entry, []uint64) { return f.index.sift(entries, pattern) }
	}
	listing, err := f.list(ctx, q)
	if err != nil {
		return Result{}, err
	}
	result := Result{Problems: listing.Problems}
	files := make([]candidate, 0, len(listing.Entries))
	for i := range listing.Entries {
		entry := &listing.Entries[i]
		switch {
		case entry.Ignored:
			result.Ignored++
		case entry.Sensitive:
			result.Sensitive++
		case entry.Mode.IsRegular():
			files = append(files, candidate{entry, q.sift != nil && f.index.lacks(entry.stamp)})
		}
	}
	result.Files = len(files)
	for _, stamps := range listing.ruledOut {
		result.Files += len(stamps)
	}
	if start.Rel == "." && glob == (Glob{}) && f.index.outgrows(result.Files) {
		f.index.keepOnly(listing)
	}
	root, err := dirfd.Open(start.Root)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	for _, found := range scanAll(ctx, scanner{root: root, dir: listing.Dir, masker: f.Masker, pattern: pattern, options: options, index: &f.index}, files, limit) {
		result.Hits = append(result.Hits, found.hits...)
		if result.More = len(result.Hits) > limit; result.More {
			result.Hits = result.Hits[:limit]
			break
		}
		if found.err != nil && (!errors.Is(found.err, edit.ErrBinary) || !listing.Folder) {
			result.Problems = append(result.Problems, problem(found.name, found.err))
		}
	}
	return result, ctx.Err()
}

// SearchText is Search for one text that stands for a file.
func (f *Finder) SearchText(ctx context.Context, name, text string, pattern *Pattern, options Options) Result {
	s := scanner{masker: f.Masker, pattern: pattern, options: options}
	s.blocks.Reset(strings.NewReader(text), edit.MaxSize)
	found, result := scanned{name: name}, Result{Files: 1}
	if err := s.search(ctx, &found, options.Limit+1); err != nil {
		result.Problems = []string{problem(name, err)}
	}
	result.Hits, result.More = found.hits[:min(len(found.hits), options.Limit)], len(found.hits) > options.Limit
	return result
}

// candidate is a file to scan.
type candidate struct {
	*Entry
	// unsigned says that the index would take its signature.
	unsigned bool
}

// scanAll scans files in order until more than limit lines have matched. Since
// every batch that was begun is finished, the first limit are always the same.
func scanAll(ctx context.Context, blank scanner, files []candidate, limit int) []scanned {
	batches := slices.Collect(slices.Chunk(files, batchSize))
	results := make([][]scanned, len(batches))
	var next, hits atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			worker := blank
			defer worker.leaveFolder()
			for hits.Load() <= int64(limit) && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(batches) {
					return
				}
				room := limit + 1
				for _, file := range batches[i] {
					if found := worker.scan(ctx, file, room); len(found.hits) > 0 || found.err != nil {
						results[i] = append(results[i], found)
						if room -= len(found.hits); room == 0 {
							break
						}
					}
				}
				hits.Add(int64(limit + 1 - room))
			}
		})
	}
	workers.Wait()
	return slices.Concat(results...)
}
