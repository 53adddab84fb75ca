package change

import (
	"io"
	"slices"
	"strings"
	"time"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// A process that was just stopped, or a child that is being started, keeps files open for a moment.
const (
	writerChecks = 10
	writerPause  = 30 * time.Millisecond
)

const sqliteHeader = "SQLite format 3\x00"

// leaveFilesInUse makes conflicts of the files that a process has open for writing, since its later
// writes would be lost, and of each SQLite database that cannot be restored with all its files.
func (r *restoration) leaveFilesInUse() {
	databases, changing := map[string][]string{}, map[string]bool{}
	var candidates []string
	for _, m := range r.wanted {
		if m.To.SameContent(m.From.State) || m.From.Kind != swap.File && m.To.Kind != swap.File {
			continue
		}
		if changing[m.Path] = true; r.history.paths[m.Path].Generated == "" {
			databases[m.Path] = r.databaseFiles(m.Path)
		}
		candidates = append(append(candidates, m.Path), databases[m.Path]...)
	}
	open := r.withWriters(candidates)
	stays := func(path string) bool { return !changing[path] && r.holdsBack(path) }
	r.wanted = slices.DeleteFunc(r.wanted, func(m swap.Move) bool {
		var reason *msg.Message
		files := databases[m.Path]
		if slices.ContainsFunc(files, func(path string) bool { return open[path] }) {
			reason = msg.New("conflict.database_open", "a program has the database {path} open; close it and try again", files[0])
		} else if open[m.Path] {
			reason = msg.New("conflict.open", "a program has it open for writing; close it and try again")
		} else if i := slices.IndexFunc(files, stays); i >= 0 {
			reason = msg.New("conflict.database_part", "it is part of one database with {path}, which stays as it is", files[i])
		}
		if reason != nil {
			r.conflict(r.history.paths[m.Path].entry, reason)
		}
		return reason != nil
	})
}

// withWriters returns those of the paths that are files and stay open for writing.
func (r *restoration) withWriters(paths []string) map[string]bool {
	for i := 0; i < writerChecks && len(paths) > 0; i++ {
		if i > 0 {
			time.Sleep(writerPause)
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return r.fileSize(path) < 0 || !r.view.HasWriter(path) })
	}
	open := map[string]bool{}
	for _, path := range paths {
		open[path] = true
	}
	return open
}

// databaseFiles names the SQLite database that a path belongs to, and then its side files. For other paths it returns nil.
func (r *restoration) databaseFiles(path string) []string {
	suffixes, main := []string{"-wal", "-shm", "-journal"}, path
	for _, suffix := range suffixes {
		if stem, ok := strings.CutSuffix(path, suffix); ok {
			main = stem
		}
	}
	files := []string{main}
	for _, suffix := range suffixes {
		files = append(files, main+suffix)
	}
	// A database that is gone has no header to read, so there the names in the run decide.
	inRun := func(name string) bool { return r.history.paths[name] != nil }
	if r.hasSQLiteHeader(main) || inRun(main) && slices.ContainsFunc(files[1:], inRun) && r.fileSize(main) < 0 {
		return files
	}
	return nil
}

func (r *restoration) hasSQLiteHeader(path string) bool {
	if r.fileSize(path) <= 0 {
		return false
	}
	content, err := swap.Open(r.lock.root, path, swap.File)
	if err != nil {
		return false
	}
	defer content.Close()
	header := make([]byte, len(sqliteHeader))
	_, err = io.ReadFull(content, header)
	return err == nil && string(header) == sqliteHeader
}

// holdsBack says that a database's file, which is not being restored, would not fit the others if they were.
func (r *restoration) holdsBack(path string) bool {
	if strings.HasSuffix(path, "-shm") {
		return false // SQLite makes it anew
	}
	if l := r.history.paths[path]; l != nil {
		_, target := l.ends(r.direction)
		found, err := r.view.Lookup(path, target)
		return err != nil || !found.SameContent(target)
	}
	// SQLite would apply a log from after the run to the restored database.
	return (strings.HasSuffix(path, "-wal") || strings.HasSuffix(path, "-journal")) && r.fileSize(path) > 0
}

// fileSize is -1 for anything but a regular file.
func (r *restoration) fileSize(path string) int64 {
	info, err := r.lock.root.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}
