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
	// maxTracked is how many line hashes are kept for all files together. A
	// file whose hashes were dropped must be read again once it has changed.
	maxTracked = 500_000
	// maxNoted is how many line hashes one call adds.
	maxNoted = 4000
)

// seenFile is what the model knows of one file. It is immutable.
type seenFile struct {
	// Revision is the content that it last saw or made; empty if it has missed a change.
	Revision string `json:"rev,omitempty"`
	// Read says that it read or wrote the file, rather than only edited it.
	Read     bool   `json:"read,omitempty"`
	Encoding string `json:"enc,omitempty"`
	// Lines holds the lines that it saw, masked, so their hashes give no secret away.
	Lines lineSet `json:"lines,omitempty"`
	// Own is the revision that the conversation's own commands have since made of Revision.
	Own string `json:"own,omitempty"`
	// shownLines holds the lines that a search or an error has shown since the last read.
	shownLines lineSet
}

// explains reports whether nobody but the model and its commands has led to a revision.
func (s *seenFile) explains(revision string) bool { return revision == s.Revision || revision == s.Own }

// seenUpdate is one call's change to a seenFile, and the form in which that is stored.
type seenUpdate struct {
	Path string `json:"path"`
	seenFile
	// Extends adds Lines to those already seen, less Drop. A read of the same revision does so too.
	Extends bool    `json:"extends,omitempty"`
	Drop    lineSet `json:"drop,omitempty"`
	// Gone forgets the file. With To, what was seen of it moves there.
	Gone bool   `json:"gone,omitempty"`
	To   string `json:"to,omitempty"`
}

func (u seenUpdate) encode() json.RawMessage {
	encoded, _ := json.Marshal(u) // it holds only strings and booleans
	return encoded
}

// applyTo changes the seen files, where nil stands for a file that the model knows nothing of.
func (u seenUpdate) applyTo(get func(name string) *seenFile, set func(name string, s *seenFile)) {
	before, after := get(u.Path), u.seenFile
	if u.Gone {
		if set(u.Path, nil); u.To != "" {
			set(u.To, before)
		}
		return
	}
	if before != nil && (u.Extends || before.Revision == u.Revision) {
		after.Lines = newLineSet(slices.Concat(before.Lines.without(u.Drop), u.Lines))
		after.shownLines = before.shownLines
	}
	set(u.Path, &after)
}

// tracker holds what the model has seen of each file in a conversation. It is safe for concurrent use.
type tracker struct {
	mu     sync.Mutex
	files  map[string]trackedFile
	clock  int
	hashes int
}

type trackedFile struct {
	*seenFile
	at int
}

func newTracker() *tracker { return &tracker{files: map[string]trackedFile{}} }

func (t *tracker) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files, t.hashes = map[string]trackedFile{}, 0
}

func (t *tracker) lookUp(name string) *seenFile {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.files[name].seenFile
}

func (t *tracker) note(updates ...seenUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, update := range updates {
		update.applyTo(func(name string) *seenFile { return t.files[name].seenFile }, t.set)
	}
	if t.hashes > maxTracked {
		t.dropOldestLines()
	}
}

func (t *tracker) restore(result tool.Result) {
	var stored seenUpdate
	if json.Unmarshal(result.ResumeState, &stored) == nil {
		t.note(stored)
	}
}

// noteShownLines notes lines that were shown of a file which the model knows.
func (t *tracker) noteShownLines(name string, lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.files[name].seenFile; known != nil {
		after := *known
		after.shownLines = newLineSet(slices.Concat(known.shownLines, linesOf(strings.Join(lines, "\n")+"\n"))).capped()
		t.set(name, &after)
	}
}

// changed follows the changes of the conversation's commands, unless someone else's came first.
func (t *tracker) changed(changes []tool.FileChange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, change := range changes {
		known := t.files[change.Path].seenFile
		before, now := revisionOfSum(change.Before), revisionOfSum(change.After)
		// What a command has created holds nobody else's work.
		if known != nil && (change.Op == tool.Create || before != "" && known.explains(before)) {
			after := *known
			after.Own = now
			t.set(change.Path, &after)
		}
	}
}

func (t *tracker) set(name string, s *seenFile) {
	if old, ok := t.files[name]; ok {
		t.hashes -= len(old.Lines)
		delete(t.files, name)
	}
	if s != nil {
		t.clock++
		t.files[name], t.hashes = trackedFile{s, t.clock}, t.hashes+len(s.Lines)
	}
}

func (t *tracker) dropOldestLines() {
	for _, name := range slices.SortedFunc(maps.Keys(t.files), func(a, b string) int { return cmp.Compare(t.files[a].at, t.files[b].at) }) {
		if t.hashes <= maxTracked/2 {
			return
		}
		bare := *t.files[name].seenFile
		t.hashes, bare.Lines, bare.shownLines = t.hashes-len(bare.Lines), nil, nil
		t.files[name] = trackedFile{&bare, t.files[name].at}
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
