package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"ambit/internal/document"
	"ambit/internal/edit"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
)

type writeInput struct {
	Path    string `json:"path" alias:"file_path file filename target_file absolute_path"`
	Content string `json:"content" alias:"contents text file_text"`
}

func stageWrite(ctx context.Context, d *draft, in writeInput) (tool.Result, error) {
	if len(in.Content) > edit.MaxSize {
		return tool.Result{}, fmt.Errorf("the content is %w. Split it, or generate the file with a command", edit.ErrTooLarge)
	}
	path, err := d.target(in.Path, d.Workspace.Resolve)
	if err != nil {
		return tool.Result{}, err
	}
	verb, content, seen := "Replaced", []byte(in.Content), seenUpdate{Path: path.Name(), seenFile: seenFile{Read: true}}
	old, err := d.load(path)
	created := errors.Is(err, fs.ErrNotExist)
	if created {
		verb, err = "Created", edit.CheckNewFile(in.Content)
	} else if err == nil {
		content, seen.Encoding, err = d.replacement(path, old, in.Content)
	}
	if err == nil {
		err = d.proposal.Write(path.Name(), content)
	}
	if err != nil {
		d.noteShown(path, err)
		return tool.Result{}, d.explain(ctx, path, err)
	}
	d.noteWritten(path, disclosure.Edit{Created: created, Before: old, Supplied: []string{in.Content}})
	shown := d.Masker.Mask(in.Content)
	seen.Revision, seen.Lines = revisionOf(content), linesOf(shown).capped()
	lines := strings.Count(shown, "\n")
	if shown != "" && !strings.HasSuffix(shown, "\n") {
		lines++
	}
	return d.staged(fmt.Sprintf("%s %s (%s).", verb, display(path.Name()), plural(lines, "line")), seen, path), nil
}

// replacement returns the bytes that stand for content in an existing file, and the encoding that it was read in.
func (d *draft) replacement(path workspace.Path, old []byte, content string) ([]byte, string, error) {
	known, revision := d.seenFileAt(path.Name()), revisionOf(old)
	switch {
	case known == nil || !known.Read:
		return nil, "", errors.New("it exists, and you have not read it. Read it before replacing it, or edit a part of it")
	case !known.explains(revision), known.Revision != revision && len(known.Lines) == 0:
		return nil, "", errStale
	case document.IsPDFOrOffice(path.Rel, old) && !document.IsPDFOrOffice(path.Rel, []byte(content)):
		return nil, "", errors.New("it is a PDF or an Office file, which plain text would destroy. Write the text to another file, or change this one with a command")
	}
	text, err := d.decode(path, old, known.Encoding, true)
	if errors.Is(err, edit.ErrBinary) {
		return []byte(content), "", edit.CheckNewFile(content)
	}
	if err == nil && known.Revision == revision {
		err = checkSeenWhole(known, text.Shown(d.Masker), content)
	} else if err == nil {
		err = checkSeenChanges(known, text.Shown(d.Masker), content)
	}
	if err == nil {
		text, err = text.Rewrite(d.Masker, content)
	}
	if err != nil {
		return nil, "", err
	}
	return text.Bytes(), known.Encoding, nil
}

// checkSeenWhole refuses content that drops lines which the model has not been
// shown, as after reading one page of several. A seenFile without lines cannot tell.
func checkSeenWhole(known *seenFile, shown, content string) error {
	if len(known.Lines) == 0 || len(linesOf(shown).without(known.Lines).absentFrom(content)) == 0 {
		return nil
	}
	return errors.New("you have read only part of it, and this would drop the rest. " +
		"Edit a part of it, or read the rest; to discard it all, delete the file first")
}

// checkSeenChanges refuses content that drops lines which a command has written and the model has not seen.
func checkSeenChanges(known *seenFile, shown, content string) error {
	dropped := linesOf(shown).without(known.Lines).without(known.shownLines).absentFrom(content)
	if len(dropped) == 0 {
		return nil
	}
	failure := &edit.LinesError{Message: "it has changed during your commands, so this call is stale. It would drop these lines, which you have not seen:"}
	for i, line := range slices.Collect(strings.Lines(shown)) {
		if line = edit.TrimLineEnd(line); dropped.has(hashLine([]byte(line))) {
			failure.Lines = append(failure.Lines, edit.Line{Number: i + 1, Text: line})
		}
	}
	if len(failure.Shown()) < len(failure.Lines) {
		return errStale
	}
	return failure
}

var errStale = errors.New("it has changed since you last read it, so this call is stale. Read it again, and keep what has changed")

// anySize is the limit for a file that is moved or deleted.
const anySize = math.MaxInt64

type deleteInput struct {
	Path string `json:"path" alias:"file_path file filename target_file absolute_path"`
}

func stageDelete(ctx context.Context, d *draft, in deleteInput) (tool.Result, error) {
	if folder, ok := d.asFolder(in.Path); ok {
		return d.deleteFolder(ctx, folder)
	}
	path, err := d.target(in.Path, d.Workspace.ResolveEntry)
	if err != nil {
		return tool.Result{}, err
	}
	if d.isStale(path) {
		return tool.Result{}, d.explain(ctx, path, errStale)
	}
	if err = d.checkKind(path, anySize); err == nil {
		err = d.proposal.Delete(path.Name())
	}
	if err != nil {
		return tool.Result{}, d.explain(ctx, path, err)
	}
	return d.staged("Deleted "+display(path.Name())+".", seenUpdate{Path: path.Name(), Gone: true}, path), nil
}

// isStale says that a file has changed since the model saw it.
func (d *draft) isStale(path workspace.Path) bool {
	known := d.seenFileAt(path.Name())
	if known == nil {
		return false
	}
	content, err := d.load(path)
	return err == nil && !known.explains(revisionOf(content))
}

type moveInput struct {
	From string `json:"from" alias:"source src old_path path"`
	To   string `json:"to" alias:"destination dest dst new_path"`
}

func stageMove(ctx context.Context, d *draft, in moveInput) (tool.Result, error) {
	if folder, ok := d.asFolder(in.From); ok {
		return d.moveFolder(folder, in.To)
	}
	from, err := d.target(in.From, d.Workspace.ResolveEntry)
	if err != nil {
		return tool.Result{}, err
	}
	to, err := d.target(in.To, d.Workspace.ResolveEntry)
	if err != nil {
		return tool.Result{}, err
	}
	if err := d.checkKind(from, anySize); err != nil {
		return tool.Result{}, d.explain(ctx, from, err)
	}
	if err := d.checkNoStandIn(from, to); err != nil {
		return tool.Result{}, err
	}
	if err := d.proposal.Move(from.Name(), to.Name()); errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, d.explain(ctx, from, err)
	} else if err != nil {
		return tool.Result{}, err
	}
	d.getsSensitive[to.Name()] = from.Is(workspace.Sensitive)
	text := "Moved " + display(from.Name()) + " to " + display(to.Name()) + "."
	return d.staged(text, seenUpdate{Path: from.Name(), Gone: true, To: to.Name()}, from, to), nil
}
