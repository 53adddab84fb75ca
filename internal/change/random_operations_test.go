//go:build linux || darwin

package change

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// usersPrefix begins the names that only the user writes to.
	usersPrefix = "mine"
	// serversFolder is where a background command works while others run.
	serversFolder = "served"
	// edge is how much of each end of a file the operations write to.
	edge = 512
)

// fixedFolders are never moved or removed, so that the user can work in them beside a command.
var fixedFolders = []string{".", "ignored", "node_modules"}

// operator changes files at random, as a command might. Many of its operations fail, as theirs do.
type operator struct {
	dice
	work string
	// tops are the folders beneath which it works.
	tops []string
	// nestsPackages lets it make a package folder anywhere, also among the ignored files.
	nestsPackages bool
	log           io.Writer
	open          []*os.File
}

func (f *fixture) newOperator(d dice, log io.Writer, tops ...string) *operator {
	return &operator{dice: d, work: f.work, tops: tops, nestsPackages: f.intercepts, log: log}
}

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 2))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) text() []byte { return fmt.Appendf(nil, "%04d\n", d.IntN(10000)) }

func (p *operator) name() string {
	switch {
	case p.nestsPackages && p.oneIn(20):
		return "node_modules"
	case p.oneIn(8):
		return p.pick("with space", "line\nbreak", "한글")
	}
	return p.pick("a", "b", "c", "d")
}

func isReserved(rel string) bool {
	name := path.Base(rel)
	return slices.Contains(fixedFolders, rel) || name == serversFolder || strings.HasPrefix(name, usersPrefix) || strings.HasPrefix(name, ".")
}

func (p *operator) abs(rel string) string { return filepath.Join(p.work, rel) }

// existing returns a path at which something is, if there is one.
func (p *operator) existing() string {
	for rel := p.pick(p.tops...); ; {
		entries, _ := os.ReadDir(p.abs(rel))
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isReserved(path.Join(rel, e.Name())) })
		if len(entries) == 0 {
			return path.Join(rel, "a")
		}
		e := entries[p.IntN(len(entries))]
		if rel = path.Join(rel, e.Name()); !e.IsDir() || p.oneIn(3) {
			return rel
		}
	}
}

// target returns a path that may be free, taken, or beneath a file or a link.
func (p *operator) target() string {
	rel := p.existing()
	switch p.IntN(5) {
	case 0:
		return rel
	case 1:
		return path.Join(rel, p.name())
	}
	if sibling := path.Join(path.Dir(rel), p.name()); !isReserved(sibling) {
		return sibling
	}
	return rel
}

// operate makes one random change.
func (p *operator) operate() {
	from, to := p.existing(), p.target()
	a, b, text := p.abs(from), p.abs(to), p.text()
	operations := []struct {
		name string
		do   func() error
	}{
		{"write A", func() error { return os.WriteFile(a, text, 0o644) }},
		{"write B", func() error { return os.WriteFile(b, text, 0o644) }},
		{"append to A", func() error { return p.update(a, os.O_APPEND, text) }},
		{"patch A", func() error { return p.update(a, 0, text) }},
		{"truncate A", func() error { return os.Truncate(a, p.Int64N(4)) }},
		{"extend A", func() error { return os.Truncate(a, stampedSize+p.Int64N(4)) }},
		{"touch A", func() error { return os.Chtimes(a, time.Time{}, time.Now()) }},
		{"rm -r A", func() error { return os.RemoveAll(a) }},
		{"mv A B", func() error { return syscall.Rename(a, b) }},
		{"mv A B", func() error { return syscall.Rename(a, b) }},
		{"replace A", func() error { return cmp.Or(os.WriteFile(a+"~", text, 0o644), syscall.Rename(a+"~", a)) }},
		{"mkdir B with a file", func() error { return cmp.Or(os.Mkdir(b, 0o755), os.WriteFile(b+"/a", text, 0o644)) }},
		{"chmod A", func() error { return os.Chmod(a, []fs.FileMode{0o700, 0o750, 0o775}[p.IntN(3)]) }},
		{"ln -s B", func() error { return os.Symlink(p.pick("a", "b", "c/a"), b) }},
		{"ln A B", func() error { return os.Link(a, b) }},
		{"hold A open", func() error { return p.hold(a) }},
		{"write to what is held", func() error { return p.writeHeld(text) }},
	}
	operation := operations[p.IntN(len(operations))]
	fmt.Fprint(p.log, "  ", strings.NewReplacer("A", fmt.Sprintf("%q", from), "B", fmt.Sprintf("%q", to)).Replace(operation.name), "\n")
	if err := operation.do(); err != nil {
		fmt.Fprintln(p.log, "    failed:", cmp.Or(errors.Unwrap(err), err))
	}
}

func (p *operator) update(name string, flag int, text []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|flag, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}

func (p *operator) hold(name string) error {
	f, err := os.OpenFile(name, []int{os.O_RDWR, os.O_WRONLY | os.O_APPEND}[p.IntN(2)], 0)
	if err == nil {
		p.open = append(p.open, f)
	}
	return err
}

func (p *operator) writeHeld(text []byte) (err error) {
	for _, f := range p.open {
		_, failed := f.Write(text)
		err = errors.Join(err, failed)
	}
	return err
}

func (p *operator) exit() {
	for _, f := range p.open {
		f.Close()
	}
	p.open = nil
}

// ends describes a file by its size and both its ends, which is all that an operator writes to.
func ends(name string, size int64) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	head, tail := make([]byte, min(size, edge)), make([]byte, max(0, min(size-edge, edge)))
	_, err = f.ReadAt(head, 0)
	_, failed := f.ReadAt(tail, size-int64(len(tail)))
	return fmt.Sprint(size, " ", strings.TrimRight(string(head), "\x00"), "…", strings.TrimLeft(string(tail), "\x00")), errors.Join(err, failed)
}
