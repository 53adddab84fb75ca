package durable

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"ambit/internal/msg"
)

// ErrDamaged says that a sealed file is cut short or altered.
var ErrDamaged = msg.New("undo.file_damaged", "the file is damaged")

const bufferSize = 32 << 10

// Write creates or replaces a sealed, owner-only file with what fill writes.
// It is on the disk once the SyncGroup is over; its name needs Folder as well.
func (g *SyncGroup) Write(path string, fill func(*bufio.Writer) error) error {
	f, err := create(path, fill)
	if err == nil {
		g.File(f)
	}
	return err
}

// WriteUnsynced is Write for a file that has to outlive a kill, but not a power loss.
func WriteUnsynced(path string, fill func(*bufio.Writer) error) error {
	f, err := create(path, fill)
	if err != nil {
		return err
	}
	return f.Close()
}

func create(path string, fill func(*bufio.Writer) error) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	w := bufio.NewWriterSize(io.MultiWriter(f, sum), bufferSize)
	if err = errors.Join(fill(w), w.Flush()); err == nil {
		_, err = f.Write(sum.Sum(nil))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close(), os.Remove(path))
	}
	return f, nil
}

// Read checks a sealed file and only then hands its content to parse.
func Read(path string, parse func(*bufio.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	size, sum := info.Size()-crc32.Size, crc32.NewIEEE()
	if _, err := io.CopyN(sum, f, size); err != nil {
		return err
	}
	var seal uint32
	if binary.Read(f, binary.BigEndian, &seal) != nil || seal != sum.Sum32() ||
		parse(bufio.NewReader(io.NewSectionReader(f, 0, size))) != nil {
		return msg.New("error.about", "{name}: {cause}", path, ErrDamaged)
	}
	return nil
}
