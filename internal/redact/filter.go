package redact

// filter is a set of 16-bit keys, small enough to ask about at every byte of a text.
type filter [1 << 10]uint64

func (f *filter) add(key uint16)      { f[key>>6] |= 1 << (key & 63) }
func (f *filter) has(key uint16) bool { return f[key>>6]&(1<<(key&63)) != 0 }

// pairKey is the first two bytes of text.
func pairKey(text string) uint16 { return uint16(text[1])<<8 | uint16(text[0]) }

// quadKey is a hash of the first four bytes of text.
func quadKey(text string) uint16 {
	quad := uint32(text[3])<<24 | uint32(text[2])<<16 | uint32(text[1])<<8 | uint32(text[0])
	return uint16(quad * 2654435761 >> 16)
}

// tripleKey is a hash of the first three bytes of text.
func tripleKey(text string) uint16 { return pairKey(text) + uint16(text[2])*40503 }
