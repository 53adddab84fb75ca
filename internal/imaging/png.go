package imaging

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// withoutBadMetadata leaves out a PNG's optional chunks whose checksums are wrong.
// Browsers skip those, so such files are about, but Go's decoder refuses them.
func withoutBadMetadata(data []byte) []byte {
	const signature, framing, optionalBit = 8, 12, 0x20
	var kept []byte
	from := 0
	for at := signature; at+framing <= len(data); {
		length := int64(binary.BigEndian.Uint32(data[at:]))
		if length > int64(len(data)-at-framing) {
			break
		}
		end := at + framing + int(length)
		if chunk := data[at+4 : end-4]; chunk[0]&optionalBit != 0 && crc32.ChecksumIEEE(chunk) != binary.BigEndian.Uint32(data[end-4:]) {
			kept, from = append(kept, data[from:at]...), end
		}
		at = end
	}
	if from == 0 {
		return data
	}
	return slices.Concat(kept, data[from:])
}
