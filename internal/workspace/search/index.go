package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

const (
	// maxIndexBytes bounds a Finder's signatures. Files beyond it are read by every search.
	maxIndexBytes = 48 << 20
	entryBytes    = 48
	// gramLength bytes are hashed at every other offset, so a literal needs one more to be sure of holding a gram.
	gramLength = 4
	maxWords   = 1 << 12
)

// signature is a set of the hashes of a text's grams, whatever their case. It can show that a literal is absent.
// Its length is a power of two. The first bit says that the text has a character that is foldedIntoASCII.
type signature []uint64

func hashGram(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | 0x20202020) * 0x9E3779B1 >> 14
}

// reset makes an empty signature for a text of this size.
func (s signature) reset(size int64) signature {
	words := min(1<<bits.Len64(uint64(size/64)), maxWords)
	s = slices.Grow(s[:0], words)[:words]
	clear(s)
	return s
}

// add takes a text in pieces that start at even offsets and overlap by a gram.
func (s signature) add(text []byte) (exotic bool) {
	exotic = slices.ContainsFunc(foldedIntoASCII(), func(character string) bool { return bytes.Contains(text, []byte(character)) })
	last := uint(len(s) - 1)
	_ = s[last] // spares the loop its bounds checks
	set := func(gram []byte) {
		h := uint(hashGram(gram))
		s[h>>6&last] |= 1 << (h & 63)
	}
	// Four at a time, since this loop is much of a first search.
	for ; len(text) >= 6+gramLength; text = text[8:] {
		set(text[0:4])
		set(text[2:6])
		set(text[4:8])
		set(text[6:10])
	}
	for ; len(text) >= gramLength; text = text[2:] {
		set(text)
	}
	return exotic
}

// compact returns a copy, folded in half for as long as most of its bits stay clear.
func (s signature) compact(exotic bool) signature {
	for ; len(s) > 1; s = s[:len(s)/2] {
		low, high, set := s[:len(s)/2], s[len(s)/2:], 0
		for i := range low {
			set += bits.OnesCount64(low[i] | high[i])
		}
		if set > len(low)*32 {
			break
		}
		for i := range low {
			low[i] |= high[i]
		}
	}
	if s[0] &^= 1; exotic {
		s[0] |= 1
	}
	return slices.Clone(s)
}

func (s signature) mayHold(literal []byte) bool {
	last := uint32(len(s) - 1)
	from := func(text []byte) bool {
		for ; len(text) >= gramLength; text = text[2:] {
			h := hashGram(text)
			if word, bit := h>>6&last, h&63; word+bit > 0 && s[word]>>bit&1 == 0 {
				return false
			}
		}
		return true
	}
	return from(literal) || from(literal[1:])
}

func (s signature) mayHoldAny(p *Pattern) bool {
	return slices.ContainsFunc(p.ownLiterals(), s.mayHold)
}

// rulesOut says that no line of the text can match. An empty signature stands for a binary file.
func (s signature) rulesOut(p *Pattern) bool {
	return len(s) == 0 || (!p.folded || s[0]&1 == 0) && !s.mayHoldAny(p)
}

// index holds the signatures of the files that have been searched, by their stamps.
// A file that changes has another stamp, so nothing has to be watched or invalidated.
type index struct {
	mutex      sync.RWMutex
	signatures map[uint64]signature
	bytes      int
}

func (x *index) put(stamp uint64, s signature) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.signatures == nil {
		x.signatures = map[uint64]signature{}
	}
	x.signatures[stamp] = s
	x.bytes += entryBytes + 8*len(s)
}

func (x *index) hasRoom() bool {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.bytes < maxIndexBytes
}

// sift drops the entries that cannot match, and returns their stamps too. It takes a
// folder's at once, since the processor can then wait for several signatures together.
func (x *index) sift(entries []Entry, p *Pattern) (kept []Entry, ruledOut []uint64) {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	if len(x.signatures) == 0 {
		return entries, nil
	}
	ruledOut = make([]uint64, 0, len(entries))
	kept = slices.DeleteFunc(entries, func(entry Entry) bool {
		s, known := x.signatures[entry.stamp]
		if !known || entry.Ignored || entry.Sensitive || !s.rulesOut(p) {
			return false
		}
		ruledOut = append(ruledOut, entry.stamp)
		return true
	})
	return kept, ruledOut
}

// lacks says that it would take a file's signature.
func (x *index) lacks(stamp uint64) bool {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	_, known := x.signatures[stamp]
	return !known && stamp != 0
}

// outgrows says that files which are gone make a good part of what it holds, if there are this many now.
func (x *index) outgrows(files int) bool {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	return len(x.signatures) > files+files/4
}

// keepOnly forgets the files that are not in a listing.
func (x *index) keepOnly(listing Listing) {
	stamps := slices.Concat(listing.ruledOut...)
	for _, entry := range listing.Entries {
		stamps = append(stamps, entry.stamp)
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	old := x.signatures
	x.signatures, x.bytes = map[uint64]signature{}, 0
	for _, stamp := range stamps {
		if s, known := old[stamp]; known {
			x.signatures[stamp] = s
			x.bytes += entryBytes + 8*len(s)
		}
	}
}
