package scan

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"io"
	"io/fs"
)

// storedInverted makes a Snapshot from before this flag read as one whose ignored folders were not looked into.
const storedInverted = Generated

// Encode writes a settled Snapshot. The tree has a plain binary form of its
// own, since gob would hold all of it in memory a second time.
func (s *Snapshot) Encode(w *bufio.Writer) error {
	if err := gob.NewEncoder(w).Encode(s.GitState); err != nil {
		return err
	}
	encodeNode(w, &s.Root)
	return w.Flush()
}

// encodeNode leaves errors to Flush.
func encodeNode(w *bufio.Writer, n *Node) {
	b := appendText(w.AvailableBuffer(), n.Name)
	for _, number := range [...]uint64{
		uint64(n.Size), uint64(n.Mtime), uint64(n.Ctime - n.Mtime), n.Inode, uint64(n.Mode),
		uint64(n.UID), uint64(n.GID), uint64(n.Flags&(Racy|Ignored|Generated) ^ storedInverted), uint64(n.Source),
	} {
		b = binary.AppendUvarint(b, number)
	}
	if n.Source.HasSum() {
		b = append(b, n.Sum[:]...)
	} else if n.Source == None {
		b = binary.AppendUvarint(appendText(b, n.Dir.Rules), uint64(len(n.Dir.Children)))
	}
	_, _ = w.Write(b)
	children := n.children()
	for i := range children {
		encodeNode(w, &children[i])
	}
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// Decode reads what Encode wrote, from a file that is known to be whole.
func Decode(r *bufio.Reader) (*Snapshot, error) {
	d := decoder{r: r}
	s := &Snapshot{}
	if err := gob.NewDecoder(r).Decode(&s.GitState); err != nil {
		return nil, err
	}
	d.node(&s.Root)
	s.entries, s.ignoredEntries = d.entries, d.ignoredEntries
	return s, d.err
}

// decoder keeps its first error, and yields zeros from then on.
type decoder struct {
	r                       *bufio.Reader
	entries, ignoredEntries int64
	err                     error
}

func (d *decoder) number() (n uint64) {
	if d.err == nil {
		n, d.err = binary.ReadUvarint(d.r)
	}
	return n
}

func (d *decoder) fill(b []byte) {
	if d.err == nil {
		_, d.err = io.ReadFull(d.r, b)
	}
}

func (d *decoder) text() string {
	b := make([]byte, d.number())
	d.fill(b)
	return string(b)
}

func (d *decoder) node(n *Node) {
	n.Name, n.Size, n.Mtime = d.text(), int64(d.number()), int64(d.number())
	n.Ctime, n.Inode, n.Mode = n.Mtime+int64(d.number()), d.number(), fs.FileMode(d.number())
	n.UID, n.GID, n.Flags, n.Source = uint32(d.number()), uint32(d.number()), Flags(d.number())^storedInverted, Source(d.number())
	if n.Source.HasSum() {
		d.fill(n.Sum[:])
	} else if n.Source == None {
		n.Dir = &Dir{Rules: d.text(), Children: make([]Node, d.number())}
		d.entries += int64(len(n.Dir.Children))
		if n.Is(Ignored) && !n.Is(Generated) {
			d.ignoredEntries += int64(len(n.Dir.Children))
		}
		for i := range n.Dir.Children {
			d.node(&n.Dir.Children[i])
		}
	}
}
