package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

const (
	// hitWidth is how many bytes of a matching line are shown.
	hitWidth = 300
	// pieceSize is how far the first pass goes at a time. It is even, as the offsets of grams are.
	pieceSize = 64 << 10
)

var errLongLine = errors.New("only the first 32 MB of a line were searched")

// scanned is what one file gave.
type scanned struct {
	name string
	hits []Hit
	err  error
}

// scanner searches one file after another, reusing its buffers.
type scanner struct {
	root    dirfd.Handle
	index   *index
	dir     workspace.Path
	masker  *redact.Masker
	pattern *Pattern
	options Options

	// folder is the last file's folder, kept open because resolving it costs more than reading a small file.
	folder     dirfd.Handle
	folderName string
	head       [edit.HeadSize]byte
	blocks     edit.Blocks
	piece      []byte
	lowered    []byte
	signature  signature
	// before holds the latest lines that belong to no hit, as many as the context takes.
	before []string
}

func (s *scanner) scan(ctx context.Context, file candidate, limit int) (found scanned) {
	opened, err := s.open(join(s.dir.Rel, file.Rel))
	if err == nil {
		defer opened.Close()
		if len(s.pattern.literals) > 0 {
			if s.lacksLiterals(ctx, opened, file) {
				return found
			}
			_, err = opened.Seek(0, io.SeekStart)
		}
	}
	if found.name = path.Join(s.dir.Name(), file.Rel); err == nil {
		err = s.begin(opened)
	}
	if found.err = err; err == nil {
		found.err = s.search(ctx, &found, limit)
	}
	return found
}

func (s *scanner) begin(file io.Reader) error {
	text, err := edit.NewReader(file, "", s.head[:])
	s.blocks.Reset(text, edit.MaxSize)
	return err
}

// lacksLiterals is a first pass, which masks nothing and takes the file's signature. What goes wrong in it is left to the second.
// It takes no notice of lines, so a long one costs no memory.
func (s *scanner) lacksLiterals(ctx context.Context, opened io.Reader, file candidate) bool {
	signs := file.unsigned && s.index.hasRoom()
	text, err := edit.NewReader(opened, "", s.head[:])
	if err != nil {
		if signs && errors.Is(err, edit.ErrBinary) {
			s.index.put(file.stamp, nil)
		}
		return false
	}
	if signs {
		s.signature = s.signature.reset(file.Size)
	}
	if s.piece == nil {
		s.piece = make([]byte, pieceSize+s.pattern.overlap())
	}
	holds, exotic := false, false
	for kept := 0; (signs || !holds) && ctx.Err() == nil; kept = copy(s.piece, s.piece[pieceSize:]) {
		n, err := io.ReadFull(text, s.piece[kept:])
		piece := s.piece[:kept+n]
		exotic = signs && s.signature.add(piece) || exotic
		// Asking the signature costs far less than going through the piece again.
		if !holds && (!signs || exotic || s.signature.mayHoldAny(s.pattern)) {
			holds = s.mayMatch(piece)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			if signs {
				s.index.put(file.stamp, s.signature.compact(exotic))
			}
			return !holds
		} else if err != nil {
			break
		}
	}
	return false
}

func (s *scanner) open(rel string) (io.ReadSeekCloser, error) {
	if name := path.Dir(rel); name != s.folderName {
		s.leaveFolder()
		folder, err := s.root.OpenDir(name)
		if err != nil {
			return nil, err
		}
		s.folder, s.folderName = folder, name
	}
	return s.folder.File(path.Base(rel))
}

func (s *scanner) leaveFolder() {
	if s.folderName != "" {
		s.folder.Close()
		s.folderName = ""
	}
}

func (s *scanner) search(ctx context.Context, found *scanned, limit int) (incomplete error) {
	stream := s.masker.Stream()
	s.before = nil
	if s.options.FirstOfFile {
		limit = 1
	}
	for number := 1; len(found.hits) < limit && ctx.Err() == nil; {
		block, cut, err := s.blocks.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if s.options.Context > 0 || s.mayMatch(block) {
			s.matchLines(found, edit.Show(stream, string(block)), number, limit)
		} else if !s.blocks.Last() {
			stream.Skip(string(block))
		}
		if number += bytes.Count(block, []byte{'\n'}); cut {
			number, incomplete = number+1, errLongLine
		}
	}
	return incomplete
}

func (s *scanner) matchLines(found *scanned, shown string, number, limit int) {
	var buffer []byte
	for line := range strings.Lines(shown) {
		line = edit.TrimLineEnd(line)
		buffer = append(buffer[:0], line...)
		var at []int
		if s.mayMatch(buffer) {
			at = s.pattern.regexp.FindIndex(buffer)
		}
		if at != nil {
			text := strings.Clone(edit.Cut(line, at[0], hitWidth))
			found.hits = append(found.hits, Hit{Name: found.name, Line: number, Text: text, Before: s.before})
			s.before = nil
			if len(found.hits) == limit {
				return
			}
		} else if s.options.Context > 0 {
			s.addContext(found, strings.Clone(edit.Cut(line, 0, hitWidth)))
		}
		number++
	}
}

// addContext gives a line that does not match to the hit before it, or holds it for the next.
func (s *scanner) addContext(found *scanned, line string) {
	if last := len(found.hits) - 1; last >= 0 && len(found.hits[last].After) < s.options.Context {
		found.hits[last].After = append(found.hits[last].After, line)
		return
	}
	s.before = append(s.before, line)
	s.before = s.before[max(len(s.before)-s.options.Context, 0):]
}

// mayMatch reports whether text has one of the pattern's literals, if it needs any.
func (s *scanner) mayMatch(text []byte) bool {
	if s.pattern.folded {
		s.lowered = append(s.lowered[:0], text...)
		text = s.lowered
		for i, c := range text {
			if c-'A' <= 'Z'-'A' {
				text[i] = c | 0x20
			}
		}
	}
	for _, literal := range s.pattern.literals {
		if bytes.Contains(text, literal) {
			return true
		}
	}
	return len(s.pattern.literals) == 0
}
