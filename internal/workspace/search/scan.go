package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/workspace"
)

// hitWidth is how many bytes of a matching line are shown.
const hitWidth = 300

var errLongLine = errors.New("only the first 32 MB of a line were searched")

// scanned is what one file gave.
type scanned struct {
	name string
	hits []Hit
	err  error
}

// scanner searches one file after another, reusing its buffers.
type scanner struct {
	dir     workspace.Path
	masker  *redact.Masker
	pattern *Pattern

	// folder is the last file's folder, kept open because resolving it costs more than reading a small file.
	folder     *os.Root
	folderName string
	head       [edit.HeadSize]byte
	blocks     edit.Blocks
	lowered    []byte
}

func (s *scanner) scan(ctx context.Context, file candidate, limit int) scanned {
	found := scanned{name: path.Join(s.dir.Name(), file.Rel)}
	opened, err := s.open(path.Join(s.dir.Rel, file.Rel))
	if found.err = err; err != nil {
		return found
	}
	defer opened.Close()
	text, err := edit.NewReader(opened, "", s.head[:])
	if found.err = err; err == nil {
		s.blocks.Reset(text, edit.MaxSize)
		found.err = s.search(ctx, &found, file.onlyMasked, limit)
	}
	return found
}

func (s *scanner) open(rel string) (*os.File, error) {
	if name := path.Dir(rel); s.folder == nil || name != s.folderName {
		s.leaveFolder()
		folder, err := s.dir.Root.OpenRoot(name)
		if err != nil {
			return nil, err
		}
		s.folder, s.folderName = folder, name
	}
	file, _, err := workspace.Path{Root: s.folder, Rel: path.Base(rel)}.Open()
	return file, err
}

func (s *scanner) leaveFolder() {
	if s.folder != nil {
		s.folder.Close()
		s.folder = nil
	}
}

func (s *scanner) search(ctx context.Context, found *scanned, onlyMasked bool, limit int) (incomplete error) {
	stream := s.masker.Stream()
	for number := 1; len(found.hits) < limit && ctx.Err() == nil; {
		block, cut, err := s.blocks.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if s.mayMatch(block) {
			raw := string(block)
			if shown := edit.Show(stream, raw); !onlyMasked || shown != raw {
				s.matchLines(found, shown, number, limit)
			}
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
		if buffer = append(buffer[:0], edit.TrimLineEnd(line)...); s.mayMatch(buffer) {
			if at := s.pattern.regexp.FindIndex(buffer); at != nil {
				text := strings.Clone(edit.Cut(line[:len(buffer)], at[0], hitWidth))
				if found.hits = append(found.hits, Hit{found.name, number, text}); len(found.hits) == limit {
					return
				}
			}
		}
		number++
	}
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
