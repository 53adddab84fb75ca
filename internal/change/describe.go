package change

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// maxDiffed is the largest saved file that is read back for a diff.
const maxDiffed = 4 << 20

// netChange is what happened to a path, or for a move to two.
type netChange struct {
	entry
	from string
	// members is set for a generated folder, and holds the changes in it.
	members []*pathHistory
}

// summary is the FileChange without a diff.
func (c netChange) summary() tool.FileChange {
	named := func(is func(string) bool) bool { return is(c.Path) || c.from != "" && is(c.from) }
	change := tool.FileChange{
		Op: tool.Modify, Path: c.Path, From: c.from, Before: c.Before.Sum.String(), After: c.After.Sum.String(),
		Sensitive: named(workspace.Sensitive), ControlFile: named(workspace.IsControlFile),
	}
	change.Files = countFiles(c.members)
	change.AddNote(c.note())
	switch {
	case c.from != "":
		change.Op = tool.Move
	case c.Before.Kind == swap.Absent:
		change.Op = tool.Create
	case c.After.Kind == swap.Absent:
		change.Op = tool.Delete
	}
	return change
}

func (c netChange) hasDiff(summary tool.FileChange) bool {
	return !summary.Sensitive && c.Before.Sum != c.After.Sum && !c.After.Unknown()
}

func (c netChange) note() *msg.Message {
	before, after := c.Before.Kind, c.After.Kind
	switch {
	case c.members != nil:
		return generatedNote(countFiles(c.members))
	case c.After.Unknown():
		return msg.New("note.not_saved", "its new content was not saved")
	case before != after && before != swap.Absent && after != swap.Absent:
		return msg.New("note.kind_changed", "{before} to {after}", kindText(before), kindText(after))
	case before == after && c.Before.Mode != c.After.Mode:
		return msg.New("note.mode", "mode {before} to {after}", modeText(c.Before.Mode), modeText(c.After.Mode))
	case cmp.Or(before, after) != swap.File:
		return kindText(cmp.Or(before, after))
	}
	return nil
}

func generatedNote(count int) *msg.Message {
	return msg.Plural(count, msg.New("note.one_generated", "1 installed or generated file"), msg.New("note.generated", "{count} installed or generated files", count))
}

func kindText(kind swap.Kind) *msg.Message {
	switch kind {
	case swap.Link:
		return msg.New("note.link", "symbolic link")
	case swap.Folder:
		return msg.New("note.folder", "folder")
	}
	return msg.New("note.file", "file")
}

func modeText(mode fs.FileMode) string {
	special := 0
	for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&bit != 0 {
			special |= 1 << i
		}
	}
	return fmt.Sprintf("%d%03o", special, mode.Perm())
}

// addDiff masks whole texts, since a hunk may hold too little of a secret to recognise it.
func addDiff(change *tool.FileChange, before, after []byte, mask func(string) string) {
	before, after = decode(before), decode(after)
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		change.AddNote(msg.New("note.binary", "binary"))
		return
	}
	old, current := string(before), string(after)
	// A file that had unusual line ends is shown in lines, unless they are all that changed.
	if oldLines, lines := edit.Lines(old), edit.Lines(current); oldLines != old && oldLines != lines {
		old, current = oldLines, lines
	}
	diff := edit.Unified(mask(old), mask(current))
	if diff.Hunks == "" && bytes.Equal(before, after) && len(before) > 0 {
		change.AddNote(msg.New("note.encoding", "encoding changed"))
	}
	change.Diff, change.Added, change.Removed = strings.ToValidUTF8(diff.Hunks, "\uFFFD"), diff.Added, diff.Removed
}

// decode obeys a byte-order mark and leaves other content as it is.
func decode(content []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return content
	}
	return text
}

// describer shows recorded changes, with diffs until its budget of bytes is spent.
type describer struct {
	journal *Journal
	mask    func(string) string
	budget  int64
}

func (j *Journal) newDescriber(mask func(string) string, budget int64) *describer {
	return &describer{j, mask, budget}
}

func (d *describer) describe(c netChange) tool.FileChange {
	change := c.summary()
	if !c.hasDiff(change) {
		return change
	}
	if max(c.Before.Size, c.After.Size) > maxDiffed || d.budget <= 0 {
		change.AddNote(msg.New("note.too_much", "too much to show"))
		return change
	}
	d.budget -= c.Before.Size + c.After.Size
	before, err := d.content(c.Path, c.Before)
	if err != nil && !c.Before.Sum.IsStamp() {
		change.AddNote(msg.Of(err))
		return change
	}
	// What a command leaves is saved only up to a limit.
	after, alsoErr := d.content(c.Path, c.After)
	if err != nil || alsoErr != nil {
		change.AddNote(msg.New("note.too_much", "too much to show"))
		return change
	}
	addDiff(&change, before, after, d.mask)
	return change
}

// content reads a State's saved copy, or else the path if that still holds it.
func (d *describer) content(path string, s swap.State) ([]byte, error) {
	if !s.HasContent() {
		return nil, nil
	}
	content, err := d.journal.data.blobs.Read(s.Sum)
	if !errors.Is(err, blob.ErrLost) {
		return content, err
	}
	if found, _ := swap.NewView(d.journal.root).Lookup(path, s); !found.SameContent(s) {
		return nil, err
	}
	file, err := swap.Open(d.journal.root, path, s.Kind)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, s.Size))
}

// condense puts entries as a person would: a deletion and a creation of the
// same bytes are a move, and a folder that came or went with files in it goes
// without saying.
func condense(entries []entry) []netChange {
	deleted, implied := map[blob.Sum][]entry{}, map[string]bool{}
	for _, e := range entries {
		if e.After.Kind == swap.Absent && e.Before.Kind == swap.File && identity(e.Before) != (blob.Sum{}) {
			deleted[identity(e.Before)] = append(deleted[identity(e.Before)], e)
		}
		if cut := strings.LastIndexByte(e.Path, '/'); cut >= 0 {
			implied[e.Path[:cut]] = true
		}
	}
	sources, moved := map[string]entry{}, map[string]bool{}
	for _, e := range entries {
		if same := deleted[identity(e.After)]; e.Before.Kind == swap.Absent && e.After.Kind == swap.File && len(same) > 0 {
			sources[e.Path], moved[same[0].Path], deleted[identity(e.After)] = same[0], true, same[1:]
		}
	}
	var changes []netChange
	for _, e := range entries {
		if source, ok := sources[e.Path]; ok {
			changes = append(changes, netChange{entry: entry{Path: e.Path, Before: source.Before, After: e.After}, from: source.Path})
		} else if !moved[e.Path] && (!implied[e.Path] || !e.folderOnly()) {
			changes = append(changes, netChange{entry: e})
		}
	}
	return changes
}

// identity is what a moved file keeps. All empty files have one hash, so only a stamp tells those.
func identity(s swap.State) blob.Sum {
	if s.Size > 0 || s.Sum.IsStamp() {
		return s.Sum
	}
	return s.Stamp
}

// folderOnly says that the entry is a folder coming or going, and no more.
func (e entry) folderOnly() bool {
	return e.Before.Kind == swap.Absent && e.After.Kind == swap.Folder || e.Before.Kind == swap.Folder && e.After.Kind == swap.Absent
}

// enumerate names the first few of some paths.
func enumerate(paths []string) string { return strings.Join(abridge(paths, 5), ", ") }

func abridge(items []string, most int) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

func sizeText(size int64) string {
	value, unit := float64(size)/(1<<10), "KB"
	if size >= 1<<30 {
		value, unit = float64(size)/(1<<30), "GB"
	} else if size >= 1<<20 {
		value, unit = float64(size)/(1<<20), "MB"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + unit
}
