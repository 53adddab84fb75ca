package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"ambit/internal/edit"
	"ambit/internal/tool"
)

const (
	// maxRemembered is how many line hashes are kept for all files together. A
	// file whose hashes were dropped must be read again once it has changed.
	maxRemembered = 500_000
	// maxNoted is how many line hashes one call adds.
	maxNoted = 4000
)

// sight is what the model knows of one file. It is immutable.
type sight struct {
	// Revision is the content that it last saw or made; empty if it has missed a change.
	Revision string `json:"rev,omitempty"`
	// Read says that it read or wrote the file, rather than only edited it.
	Read     bool   `json:"read,omitempty"`
	Encoding string `json:"enc,omitempty"`
	// Lines holds the lines that it saw, masked, so their hashes give no secret away.
	Lines lineSet `json:"lines,omitempty"`
	// Own is the revision that the conversation's own commands have since made of Revision.
	Own string `json:"own,omitempty"`
	// glimpsed holds the lines that a search or an error has shown since the last read.
	glimpsed lineSet
}

// accounts reports whether nobody but the model and its commands has led to a revision.
func (s *sight) accounts(revision string) bool { return revision == s.Revision || revision == s.Own }

// memo is one call's change to the sight of a file, and the form in which that is stored.
type memo struct {
	Path string `json:"path"`
	sight
	// Extends adds Lines to those already seen, less Drop. A read of the same revision does so too.
	Extends bool    `json:"extends,omitempty"`
	Drop    lineSet `json:"drop,omitempty"`
	// Gone forgets the file. With To, its sight moves there.
	Gone bool   `json:"gone,omitempty"`
	To   string `json:"to,omitempty"`
}

func (m memo) encode() json.RawMessage {
	encoded, _ := json.Marshal(m) // it holds only strings and booleans
	return encoded
}

// applyTo changes sights, where nil stands for a file that the model knows nothing of.
func (m memo) applyTo(get func(name string) *sight, set func(name string, s *sight)) {
	before, after := get(m.Path), m.sight
	if m.Gone {
		if set(m.Path, nil); m.To != "" {
			set(m.To, before)
		}
		return
	}
	if before != nil && (m.Extends || before.Revision == m.Revision) {
		after.Lines = newLineSet(slices.Concat(before.Lines.without(m.Drop), m.Lines))
		after.glimpsed = before.glimpsed
	}
	set(m.Path, &after)
}

// memory holds the sights of a conversation. It is safe for concurrent use.
type memory struct {
	mu     sync.Mutex
	files  map[string]remembered
	clock  int
	hashes int
}

type remembered struct {
	*sight
	at int
}

func newMemory() *memory { return &memory{files: map[string]remembered{}} }

func (m *memory) lookUp(name string) *sight {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.files[name].sight
}

func (m *memory) note(memos ...memo) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, memo := range memos {
		memo.applyTo(func(name string) *sight { return m.files[name].sight }, m.set)
	}
	if m.hashes > maxRemembered {
		m.dropOldestLines()
	}
}

func (m *memory) recall(result tool.Result) {
	var stored memo
	if json.Unmarshal(result.ResumeState, &stored) == nil {
		m.note(stored)
	}
}

// glimpse notes lines that were shown of a file which the model knows.
func (m *memory) glimpse(name string, lines []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.files[name].sight; known != nil {
		after := *known
		after.glimpsed = newLineSet(slices.Concat(known.glimpsed, linesOf(strings.Join(lines, "\n")+"\n"))).capped()
		m.set(name, &after)
	}
}

// changed follows the changes of the conversation's commands, unless someone else's came first.
func (m *memory) changed(changes []tool.FileChange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, change := range changes {
		known := m.files[change.Path].sight
		before, now := revisionOfSum(change.Before), revisionOfSum(change.After)
		// What a command has created holds nobody else's work.
		if known != nil && (change.Op == tool.Create || before != "" && known.accounts(before)) {
			after := *known
			after.Own = now
			m.set(change.Path, &after)
		}
	}
}

func (m *memory) set(name string, s *sight) {
	if old, ok := m.files[name]; ok {
		m.hashes -= len(old.Lines)
		delete(m.files, name)
	}
	if s != nil {
		m.clock++
		m.files[name], m.hashes = remembered{s, m.clock}, m.hashes+len(s.Lines)
	}
}

func (m *memory) dropOldestLines() {
	for _, name := range slices.SortedFunc(maps.Keys(m.files), func(a, b string) int { return cmp.Compare(m.files[a].at, m.files[b].at) }) {
		if m.hashes <= maxRemembered/2 {
			return
		}
		bare := *m.files[name].sight
		m.hashes, bare.Lines, bare.glimpsed = m.hashes-len(bare.Lines), nil, nil
		m.files[name] = remembered{&bare, m.files[name].at}
	}
}

func revisionOf(content []byte) string {
	sum := sha256.Sum256(content)
	return revisionFrom(sum[:])
}

func revisionFrom(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:15]) }

// revisionOfSum takes a SHA-256 sum in hex, and returns nothing for anything else.
func revisionOfSum(text string) string {
	sum, err := hex.DecodeString(text)
	if err != nil || len(sum) != sha256.Size {
		return ""
	}
	return revisionFrom(sum)
}

// lineSet is a sorted set of hashes of lines, without their line ends.
type lineSet []uint32

func hashLine(line []byte) uint32 { return crc32.ChecksumIEEE(line) }

// newLineSet reorders hashes, and returns a set that takes no more room than it needs.
func newLineSet(hashes []uint32) lineSet {
	slices.Sort(hashes)
	return slices.Clone(slices.Compact(hashes))
}

func lineHashes(text string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var buffer []byte
		for line := range strings.Lines(text) {
			if buffer = append(buffer[:0], edit.TrimLineEnd(line)...); !yield(hashLine(buffer)) {
				return
			}
		}
	}
}

func linesOf(text string) lineSet { return newLineSet(slices.Collect(lineHashes(text))) }

// absentFrom returns the lines of s that text lacks, without gathering all of text's.
func (s lineSet) absentFrom(text string) (absent lineSet) {
	if len(s) == 0 {
		return nil
	}
	present := make([]bool, len(s))
	for hash := range lineHashes(text) {
		if i, found := slices.BinarySearch(s, hash); found {
			present[i] = true
		}
	}
	for i, hash := range s {
		if !present[i] {
			absent = append(absent, hash)
		}
	}
	return absent
}

func (s lineSet) has(hash uint32) bool {
	_, found := slices.BinarySearch(s, hash)
	return found
}

func (s lineSet) without(other lineSet) lineSet { return slices.DeleteFunc(slices.Clone(s), other.has) }

// capped keeps a memo small. Lines that it leaves out count as not seen, which is the safe side.
func (s lineSet) capped() lineSet { return slices.Clone(s[:min(len(s), maxNoted)]) }

func (s lineSet) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.BigEndian, []uint32(s))
	return base64.RawURLEncoding.AppendEncode(nil, packed), err
}

func (s *lineSet) UnmarshalText(text []byte) error {
	packed, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*s = make(lineSet, len(packed)/4)
	_, err = binary.Decode(packed, binary.BigEndian, []uint32(*s))
	return err
}
