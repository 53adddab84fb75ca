package gocache

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// Lender serves entries of the user's cache.
//
// Each line that a Program sends is the ID of an action. The answer is a line with the
// entry's record, a tab and the path of its content, or an empty line.
type Lender struct {
	// User is the user's GOCACHE.
	User string
	// Lent is a folder that commands can only read. What they ask for is put there.
	Lent string
}

// Serve answers Programs until the listener is closed.
func (l Lender) Serve(listener net.Listener) {
	folder(l.Lent).trim()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go l.answer(conn)
	}
}

func (l Lender) answer(conn net.Conn) {
	defer conn.Close()
	for actions := bufio.NewScanner(conn); actions.Scan(); {
		var answer string
		if e, ok := l.lend(actions.Text()); ok {
			answer = strings.TrimSpace(e.record(actions.Text())) + "\t" + e.path
		}
		if _, err := io.WriteString(conn, answer+"\n"); err != nil {
			return
		}
	}
}

// lend puts the content of an action's entry in Lent.
func (l Lender) lend(action string) (entry, bool) {
	if !isID(action) {
		return entry{}, false
	}
	e, used, ok := folder(l.User).get(action)
	if !ok {
		return entry{}, false
	}
	// One subfolder for all saves making 256 of them on a first build.
	lent := filepath.Join(l.Lent, "00", strings.TrimPrefix(e.path, filepath.Dir(folder(l.User).file(e.output, "d"))))
	if info, err := os.Stat(lent); err == nil && info.Size() == e.size {
		used = info.ModTime()
	} else if linkWithParents(e.path, lent) != nil && copyFile(e, lent) != nil {
		return entry{}, false
	}
	refresh(used, lent)
	e.path = lent
	return e, true
}

func linkWithParents(source, target string) error {
	if err := os.Link(source, target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.Link(source, target))
}

// copyFile is for a cache on another file system than Ambit's data.
func copyFile(e entry, target string) error {
	source, err := os.Open(e.path)
	if err != nil {
		return err
	}
	defer source.Close()
	return write(target, source, e.size, 0o755)
}
