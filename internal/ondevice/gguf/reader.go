package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"ambit/internal/msg"
)

var (
	errShort   = msg.New("gguf.cut_short", "it is cut short. Download or copy it again")
	errDamaged = msg.New("gguf.damaged", "its header is damaged. Download or copy it again")
)

// The types of value that are not numbers.
const (
	typeString = 8
	typeArray  = 9
)

// The bounds of what is kept of a header. Longer lists are vocabularies.
const (
	maxKeys = 1 << 14
	maxKey  = 1 << 10
	maxText = 1 << 20
	maxList = 1 << 10
)

// reader reads zeros after its first failure.
type reader struct {
	source       *bufio.Reader
	offset, size int64
	err          error
}

func (r *reader) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errShort
	}
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) bytes(n int64) []byte {
	if r.err != nil {
		return nil
	}
	data := make([]byte, n)
	_, err := io.ReadFull(r.source, data)
	r.offset += n
	r.fail(err)
	return data
}

func (r *reader) skip(n int64) {
	if r.err == nil {
		_, err := r.source.Discard(int(n))
		r.offset += n
		r.fail(err)
	}
}

func (r *reader) integer(width int64) int64 {
	var value [8]byte
	data, _ := r.source.Peek(int(width)) // skip meets the same failure
	copy(value[:], data)
	if r.skip(width); r.err != nil {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(value[:]))
}

// count reads a number of things that each take a byte or more.
func (r *reader) count() int64 {
	n := r.integer(8)
	if n < 0 || n > r.size-r.offset {
		r.fail(errShort)
		return 0
	}
	return n
}

// text reads a string, and returns at most limit bytes of it.
func (r *reader) text(limit int64) string {
	n := r.count()
	kept := r.bytes(min(n, limit))
	r.skip(n - min(n, limit))
	return string(kept)
}

// metadata holds whole numbers, and the texts that tell of a model. Other numbers are kept as their bits.
type metadata struct {
	texts   map[string]string
	numbers map[string][]int64
}

func (m metadata) number(key string) int64 {
	if all := m.numbers[key]; len(all) > 0 {
		return all[0]
	}
	return 0
}

func (r *reader) metadata() metadata {
	m := metadata{map[string]string{}, map[string][]int64{}}
	keys := r.count()
	if keys > maxKeys {
		r.fail(errDamaged)
	}
	for ; keys > 0 && r.err == nil; keys-- {
		key, kind := r.text(maxKey), r.integer(4)
		switch {
		case kind == typeArray:
			m.numbers[key] = r.list()
		case kind != typeString:
			m.numbers[key] = []int64{r.integer(r.width(kind))}
		case key == "tokenizer.chat_template":
			m.texts[key] = r.text(maxText)
		case strings.HasPrefix(key, "general.") || strings.HasPrefix(key, "tokenizer.chat_template."):
			m.texts[key] = r.text(maxKey)
		default:
			r.skip(r.count())
		}
	}
	return m
}

// list reads an array, and returns it if it is a short one of numbers.
func (r *reader) list() (numbers []int64) {
	kind, n := r.integer(4), r.count()
	switch {
	case kind == typeString:
		for ; n > 0 && r.err == nil; n-- {
			r.skip(r.count())
		}
	case n > maxList:
		r.skip(n * r.width(kind))
	default:
		for range n {
			numbers = append(numbers, r.integer(r.width(kind)))
		}
	}
	return numbers
}

// width returns the bytes of a type of number.
func (r *reader) width(kind int64) int64 {
	widths := [...]int64{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8}
	if kind >= int64(len(widths)) || widths[kind] == 0 {
		r.fail(errDamaged)
		return 0
	}
	return widths[kind]
}
