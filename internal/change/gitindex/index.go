// Package gitindex tells which working files Git holds an exact copy of, and
// reads those copies. It only reads.
//
// Git's own verdict that a file is clean is never used: it can be overridden
// (assume-unchanged, skip-worktree, core.trustctime) and it looks through
// filters. An Entry matches a file only if every time stamp that the index
// recorded still holds, to the nanosecond, and no conversion applies to the
// path. For any other file the caller can compare hashes.
package gitindex

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/change/scan"
	"ambit/internal/workspace/git"
)

// Entry is a tracked path.
type Entry struct {
	Path string
	Object
	mtime, ctime int64
	inode, size  uint32
	// racy says that the time stamps prove nothing about the bytes.
	racy bool
}

// MatchesStat says that a file with this Stat holds exactly the Entry's Object.
func (e *Entry) MatchesStat(stat scan.Stat) bool {
	return !e.racy && e.mtime == stat.Mtime && int64(e.size) == stat.Size &&
		(stat.Ctime == 0 || e.ctime == stat.Ctime && e.inode == uint32(stat.Inode))
}

// Index is the part of Git's index that lies in the Client's folder.
type Index struct {
	entries []Entry
	// Excludes is the path of the user's own ignore file.
	Excludes string
}

// Find returns a path's Entry, or nil.
func (x *Index) Find(path string) *Entry {
	i, found := slices.BinarySearchFunc(x.entries, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
	if !found {
		return nil
	}
	return &x.entries[i]
}

// Paths yields the tracked paths in order.
func (x *Index) Paths(yield func(string) bool) {
	for i := range x.entries {
		if !yield(x.entries[i].Path) {
			return
		}
	}
}

// Stamp identifies the state of a repository's index without running Git.
type Stamp struct {
	ID      string
	written int64
}

// StampOf must be called before Load, so that a change in between shows next time.
func StampOf(repo git.Repo) Stamp {
	stamp := Stamp{ID: repo.GitDir}
	f, err := os.Open(filepath.Join(repo.GitDir, "index"))
	if err != nil {
		return stamp
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil {
		var checksum [20]byte
		_, _ = f.ReadAt(checksum[:], info.Size()-int64(len(checksum)))
		stamp.written = info.ModTime().UnixNano()
		stamp.ID += fmt.Sprintf(" %d %d %x", info.Size(), stamp.written, checksum)
	}
	return stamp
}

// Load reads the index.
func Load(ctx context.Context, client *git.Client, stamp Stamp) (*Index, error) {
	x := &Index{}
	var settings errgroup.Group
	var autoCRLF []byte
	settings.Go(func() (err error) {
		// A machine without a home folder has no such file.
		excludes, _ := client.Output(ctx, "config", "--type=path", "--default=~/.config/git/ignore", "--get", "core.excludesFile")
		x.Excludes = strings.TrimSpace(string(excludes))
		autoCRLF, err = client.Output(ctx, "config", "--default=false", "--get", "core.autocrlf")
		return err
	})
	err := stream(ctx, client, nil, nil, x.readEntries, "ls-files", "-z", "--stage", "--debug")
	if err == nil {
		err = x.markConverted(ctx, client)
	}
	if err = errors.Join(err, settings.Wait()); err != nil {
		return nil, err
	}
	converts := !strings.EqualFold(strings.TrimSpace(string(autoCRLF)), "false")
	for i := range x.entries {
		e := &x.entries[i]
		e.racy = e.racy || converts || max(e.mtime, e.ctime) >= stamp.written
	}
	return x, nil
}

// stream hands Git's output to read as it comes.
func stream(ctx context.Context, client *git.Client, env []string, stdin io.Reader, read func(*bufio.Reader) error, args ...string) error {
	r, w := io.Pipe()
	var running errgroup.Group
	running.Go(func() error { return w.CloseWithError(client.RunWith(ctx, env, stdin, w, args...)) })
	err := read(bufio.NewReaderSize(r, 64<<10))
	return errors.Join(err, r.Close(), running.Wait())
}

var errFormat = errors.New("git ls-files printed something unknown")

func (x *Index) readEntries(r *bufio.Reader) error {
	for {
		head, err := r.ReadSlice(0) // mode, object and stage, then a tab and the path
		if errors.Is(err, io.EOF) && len(head) == 0 {
			return nil
		}
		if err != nil {
			return err
		}
		e, err := parseHead(head[:len(head)-1])
		if err != nil {
			return err
		}
		if err := e.readStat(r); err != nil {
			return err
		}
		x.entries = append(x.entries, e)
	}
}

func parseHead(head []byte) (Entry, error) {
	fields, path, _ := bytes.Cut(head, []byte("\t"))
	mode, fields, _ := bytes.Cut(fields, []byte(" "))
	id, stage, _ := bytes.Cut(fields, []byte(" "))
	e := Entry{Path: string(path), racy: string(stage) != "0" || string(mode) == "160000"}
	switch len(id) {
	case 40:
		e.Source = scan.GitSHA1
	case 64:
		e.Source = scan.GitSHA256
	default:
		return e, errFormat
	}
	_, err := hex.Decode(e.Sum[:], id)
	return e, err
}

// readStat reads five lines of two numbers each. Git does not promise their
// form; if it changes, Load fails or nothing matches, and files are copied.
func (e *Entry) readStat(r *bufio.Reader) error {
	var numbers [5][2]int64
	for i, label := range [...]string{"  ctime: ", "  mtime: ", "  dev: ", "  uid: ", "  size: "} {
		line, err := r.ReadSlice('\n')
		if err != nil || len(line) < len(label) || string(line[:len(label)]) != label {
			return errors.Join(errFormat, err)
		}
		line = line[len(label):]
		numbers[i] = [2]int64{leadingNumber(line), leadingNumber(line[bytes.LastIndexAny(line, ": ")+1:])}
	}
	e.ctime, e.mtime = numbers[0][0]*1e9+numbers[0][1], numbers[1][0]*1e9+numbers[1][1]
	e.inode, e.size = uint32(numbers[2][1]), uint32(numbers[4][0])
	return nil
}

func leadingNumber(text []byte) (n int64) {
	for _, c := range text {
		if c < '0' || c > '9' {
			break
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// markConverted marks as racy the paths whose attributes can make a working file differ from its object.
func (x *Index) markConverted(ctx context.Context, client *git.Client) error {
	var paths bytes.Buffer
	for path := range x.Paths {
		paths.WriteString(path)
		paths.WriteByte(0)
	}
	return stream(ctx, client, nil, &paths, func(r *bufio.Reader) error {
		for {
			path, err := r.ReadString(0)
			if errors.Is(err, io.EOF) {
				return nil
			}
			name, _ := r.ReadString(0)
			value, _ := r.ReadString(0)
			if err != nil {
				return err
			}
			switch strings.TrimSuffix(name, "\x00") {
			case "text", "eol", "crlf", "filter", "ident", "working-tree-encoding":
				if e := x.Find(path[:len(path)-1]); e != nil && value != "unset\x00" {
					e.racy = true
				}
			}
		}
	}, "check-attr", "-z", "--stdin", "--all")
}
