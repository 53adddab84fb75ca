// Package gocache lends the user's Go build cache to commands, one entry at a time.
//
// In the sandbox, the go command runs Program as its GOCACHEPROG. That keeps new entries
// in the workspace's GOCACHE, in Go's own format, and asks the Lender outside for any that
// it lacks. A key is a hash of all that went into an entry, so a command gets only
// what it could have built itself, and cannot list or change the rest.
package gocache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Go's own intervals: an entry's time is refreshed hourly, and one unused for five days is removed.
const (
	refreshAfter = time.Hour
	trimEvery    = 24 * time.Hour
	keepFor      = 5 * 24 * time.Hour
)

// entry is what an action produced.
type entry struct {
	// output is the hash of the content, in hexadecimal.
	output string
	size   int64
	// made decides whether `go clean -testcache` has expired it.
	made time.Time
	path string
}

// folder is a cache in Go's format.
type folder string

func (f folder) file(id, kind string) string { return filepath.Join(string(f), id[:2], id+"-"+kind) }

func isID(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

func (e entry) record(action string) string {
	return fmt.Sprintf("v1 %s %s %20d %20d\n", action, e.output, e.size, e.made.UnixNano())
}

func parseRecord(action, record string) (entry, bool) {
	fields := strings.Fields(record)
	if len(fields) != 5 || fields[0] != "v1" || fields[1] != action || !isID(fields[2]) {
		return entry{}, false
	}
	size, badSize := strconv.ParseInt(fields[3], 10, 64)
	made, badTime := strconv.ParseInt(fields[4], 10, 64)
	return entry{output: fields[2], size: size, made: time.Unix(0, made)}, badSize == nil && badTime == nil
}

// get returns the entry of an action, if it is whole, and when it was last used.
func (f folder) get(action string) (_ entry, used time.Time, _ bool) {
	record, _ := os.ReadFile(f.file(action, "a")) // unreadable is a miss
	e, ok := parseRecord(action, string(record))
	if !ok {
		return e, used, false
	}
	e.path = f.file(e.output, "d")
	info, err := os.Lstat(e.path)
	if err == nil && info.IsDir() {
		// A program that `go run` or `go tool` linked lies in a folder, under its own name.
		names, _ := os.ReadDir(e.path)
		if len(names) != 1 {
			return e, used, false
		}
		e.path = filepath.Join(e.path, names[0].Name())
		info, err = os.Lstat(e.path)
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() != e.size {
		return e, used, false
	}
	return e, info.ModTime(), true
}

// refresh keeps files from being trimmed. If it fails, they are built again one day.
func refresh(used time.Time, paths ...string) {
	if now := time.Now(); now.Sub(used) > refreshAfter {
		for _, path := range paths {
			_ = os.Chtimes(path, now, now)
		}
	}
}

// write makes a file of that size appear whole.
func write(path string, content io.Reader, size int64, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "*-d") // trim takes it if this process is killed
	if err != nil {
		return err
	}
	_, err = io.CopyN(draft, content, size)
	if err = errors.Join(err, draft.Chmod(mode), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// trim removes, once a day, what is no longer used. Go does that only where it has no GOCACHEPROG.
func (f folder) trim() {
	mark := filepath.Join(string(f), "trim.txt")
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()) < trimEvery {
		return
	}
	if os.WriteFile(mark, []byte(strconv.FormatInt(time.Now().Unix(), 10)), 0o600) != nil {
		return
	}
	dirs, _ := os.ReadDir(string(f))
	for _, dir := range dirs {
		if len(dir.Name()) != 2 {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(string(f), dir.Name()))
		for _, file := range files {
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
				_ = os.RemoveAll(filepath.Join(string(f), dir.Name(), file.Name()))
			}
		}
	}
}
