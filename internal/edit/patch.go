package edit

import (
	"errors"
	"fmt"
	"strings"
)

// The first and last lines of a patch.
const (
	PatchStart = "*** Begin Patch"
	PatchEnd   = "*** End Patch"
)

// PatchOp is what a patch does to a file.
type PatchOp string

// The values of PatchOp, as a patch spells them.
const (
	AddFile    PatchOp = "Add File"
	UpdateFile PatchOp = "Update File"
	DeleteFile PatchOp = "Delete File"
)

// FilePatch is one file's part of a patch in the format that OpenAI's models are trained on.
type FilePatch struct {
	Op   PatchOp
	Path string
	// Content is for AddFile; MoveTo and Hunks are for UpdateFile.
	Content string
	MoveTo  string
	Hunks   []Hunk
}

// Hunk is a change to neighbouring lines.
type Hunk struct {
	// Anchors are lines above it, such as a class and then its method.
	Anchors []string
	// Lines each start with a space, - or +.
	Lines []string
	// AtEnd says that it reaches the end of the file.
	AtEnd bool
}

// Old returns the lines that the hunk expects.
func (h Hunk) Old() []string { return h.without('+') }

// New returns the lines that the hunk leaves in their place.
func (h Hunk) New() []string { return h.without('-') }

func (h Hunk) without(mark byte) (lines []string) {
	for _, line := range h.Lines {
		if line[0] != mark {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

// ParsePatch reads a patch. It skips a fence or a shell's here-document
// around it. Its errors tell a model how to fix the patch.
func ParsePatch(text string) ([]FilePatch, error) {
	var p patchParser
	inside := false
	for i, line := range strings.Split(toLF(text), "\n") {
		bare := strings.TrimRight(line, blanks)
		switch {
		case bare == PatchStart || !inside && strings.TrimSpace(line) == PatchStart:
			inside = true
		case bare == PatchEnd:
			inside = false
		case inside:
			if err := p.read(line); err != nil {
				return nil, fmt.Errorf("line %d of the patch, %q: %w", i+1, Cut(line, 0, 80), err)
			}
		case strings.HasPrefix(line, "*** ") || strings.HasPrefix(line, "@@"):
			return nil, fmt.Errorf("line %d is outside the patch. Put all changes between the lines %s and %s", i+1, PatchStart, PatchEnd)
		}
	}
	if inside || len(p.files) == 0 {
		return nil, fmt.Errorf("a patch starts with the line %s, names at least one file, and ends with the line %s", PatchStart, PatchEnd)
	}
	for _, file := range p.files {
		if file.Op == UpdateFile && file.MoveTo == "" && len(file.Hunks) == 0 {
			return nil, fmt.Errorf("the patch updates %s, but has no lines for it", file.Path)
		}
		for _, hunk := range file.Hunks {
			if len(hunk.Lines) == 0 {
				return nil, fmt.Errorf("an @@ for %s has no lines after it", file.Path)
			}
		}
	}
	return p.files, nil
}

type patchParser struct {
	files []FilePatch
	// content is that of the file being added.
	content strings.Builder
	// empty counts the empty lines just read. Between others they are blank lines of the file; at an end, spacing.
	empty int
}

var errNoFile = errors.New("start a file with *** Add File: PATH, *** Update File: PATH or *** Delete File: PATH")

func (p *patchParser) read(line string) error {
	if line == "" {
		p.empty++
		return nil
	}
	empty := p.empty
	p.empty = 0
	for _, op := range []PatchOp{AddFile, UpdateFile, DeleteFile} {
		if path, ok := strings.CutPrefix(line, "*** "+string(op)+":"); ok {
			p.files = append(p.files, FilePatch{Op: op, Path: strings.TrimSpace(path)})
			p.content.Reset()
			return nil
		}
	}
	if len(p.files) == 0 {
		return errNoFile
	}
	file := &p.files[len(p.files)-1]
	switch {
	case line == `\ No newline at end of file`:
		file.Content = strings.TrimSuffix(file.Content, "\n")
	case file.Op == UpdateFile:
		return file.readUpdate(line, empty)
	case file.Op == DeleteFile:
		return errNoFile
	case line[0] == '+':
		p.content.WriteString(strings.Repeat("\n", empty) + line[1:] + "\n")
		file.Content = p.content.String()
	case strings.TrimSpace(line) != endOfFile:
		return errors.New("each line of an added file starts with +")
	}
	return nil
}

const endOfFile = "*** End of File"

func (f *FilePatch) readUpdate(line string, empty int) error {
	if to, ok := strings.CutPrefix(line, "*** Move to:"); ok {
		if f.MoveTo = strings.TrimSpace(to); f.MoveTo == "" {
			return errors.New("give the new path")
		}
		return nil
	}
	anchor, starts := strings.CutPrefix(line, "@@")
	if last := len(f.Hunks) - 1; last < 0 || f.Hunks[last].AtEnd || starts && len(f.Hunks[last].Lines) > 0 {
		f.Hunks = append(f.Hunks, Hunk{})
	}
	hunk := &f.Hunks[len(f.Hunks)-1]
	switch {
	case starts:
		// A unified diff's line numbers say nothing that can be relied on.
		if _, rest, numbered := strings.Cut(anchor, " @@"); numbered && strings.HasPrefix(anchor, " -") {
			anchor = rest
		}
		if anchor = strings.TrimPrefix(anchor, " "); strings.TrimSpace(anchor) != "" {
			hunk.Anchors = append(hunk.Anchors, anchor)
		}
	case strings.TrimSpace(line) == endOfFile:
		hunk.AtEnd = true
	case strings.ContainsRune(" -+", rune(line[0])):
		for ; empty > 0 && len(hunk.Lines) > 0; empty-- {
			hunk.Lines = append(hunk.Lines, " ")
		}
		hunk.Lines = append(hunk.Lines, line)
	default:
		return errors.New("each line of a change starts with a space (kept), - (removed) or + (added)")
	}
	return nil
}
