package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
)

type editInput struct {
	Path     string       `json:"path" alias:"file_path file filename target_file absolute_path"`
	Edits    []textChange `json:"edits"`
	Encoding string       `json:"encoding,omitempty"`
	Cell     string       `json:"cell,omitempty"`
}

type textChange struct {
	Old string `json:"old" alias:"old_string old_str old_text search find" jsonschema:"Exact, and unique unless all"`
	New string `json:"new" alias:"new_string new_str new_text replace replacement"`
	All bool   `json:"all,omitempty" alias:"replace_all"`
}

func (in editInput) newTexts() (texts []string) {
	for _, one := range in.Edits {
		texts = append(texts, one.New)
	}
	return texts
}

// editStep is one change to a file's text. focus is what an error about a long line shows of it.
type editStep struct {
	apply func(*edit.Text) (*edit.Text, edit.Outcome, error)
	focus string
}

func stageEdit(ctx context.Context, d *draft, in editInput) (tool.Result, error) {
	if len(in.Edits) == 0 {
		return tool.Result{}, errors.New("edits is empty. Give at least one {old, new}")
	}
	if in.Cell != "" {
		return stageCellEdit(ctx, d, in)
	}
	steps := make([]editStep, len(in.Edits))
	for i, one := range in.Edits {
		steps[i] = editStep{focus: one.Old, apply: func(text *edit.Text) (*edit.Text, edit.Outcome, error) {
			return text.Apply(d.Masker, edit.Edit(one))
		}}
	}
	return d.edit(ctx, in, steps)
}

func (d *draft) edit(ctx context.Context, in editInput, steps []editStep) (tool.Result, error) {
	path, err := d.target(in.Path, d.Workspace.Resolve)
	if err != nil {
		return tool.Result{}, err
	}
	content, err := d.load(path)
	if err != nil {
		return tool.Result{}, d.explain(ctx, path, err)
	}
	e := editing{draft: d, path: path, content: content, revision: revisionOf(content), before: d.seenFileAt(path.Name())}
	edited := "Edited " + display(path.Name())
	seen, err := e.apply(ctx, in.Encoding, steps)
	if err == nil {
		d.noteWritten(path, disclosure.Edit{Before: content, Supplied: in.newTexts()})
	}
	if path.Is(workspace.Sensitive) && !e.read() {
		if err != nil {
			d.deferredError = fmt.Errorf("the edit does not fit %s, so no file was changed. Read it with read_file, which asks the user, and try again", display(path.Name()))
			seen = seenUpdate{Path: path.Name(), Extends: true, seenFile: *cmp.Or(e.before, &seenFile{Revision: e.revision})}
		}
		return d.staged(edited+".", seen, path), nil
	}
	if err != nil {
		d.noteShown(path, err)
		return tool.Result{}, d.explain(ctx, path, err)
	}
	return d.staged(edited+e.remarks(), seen, path), nil
}

// noteShown counts the lines that an error shows as seen.
func (d *draft) noteShown(path workspace.Path, err error) {
	if listing, shows := errors.AsType[*edit.LinesError](err); shows && !path.Is(workspace.Sensitive) {
		d.seen.noteShownLines(path.Name(), listing.Shown())
	}
}

// editing is the edit of one file at work.
type editing struct {
	*draft
	path     workspace.Path
	content  []byte
	revision string
	// before is nil for a file that the model has not seen, where its old text proves enough.
	before *seenFile

	places    int
	tolerated []string
	// unseen has the touched lines that a command had changed.
	unseen []edit.Line
}

func (e *editing) changed() bool { return e.before != nil && e.before.Revision != e.revision }
func (e *editing) read() bool    { return e.before != nil && e.before.Read && !e.changed() }

func (e *editing) apply(ctx context.Context, encoding string, steps []editStep) (seenUpdate, error) {
	known := *cmp.Or(e.before, &seenFile{})
	encoding = cmp.Or(encoding, known.Encoding)
	text, err := e.decode(e.path, e.content, encoding, e.read())
	if err != nil {
		return seenUpdate{}, err
	}
	original := text.Shown(e.Masker)
	for i, one := range steps {
		if text, err = e.applyOne(text, one, original); err != nil && len(steps) > 1 {
			return seenUpdate{}, fmt.Errorf("edit %d of %d: %w", i+1, len(steps), err)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return seenUpdate{}, err
		}
	}
	content, now := text.Bytes(), text.Shown(e.Masker)
	if err := checkStillNotebook(e.path, e.content, content); err != nil {
		return seenUpdate{}, err
	}
	seen := seenUpdate{Path: e.path.Name(), Extends: true, Drop: known.Lines.absentFrom(now)}
	seen.seenFile = seenFile{Read: known.Read, Encoding: encoding, Lines: linesOf(edit.Changed(original, now)).absentFrom(original).capped()}
	if !e.changed() {
		seen.Revision = revisionOf(content)
	} else if known.explains(e.revision) {
		seen.Own = revisionOf(content)
	}
	return seen, e.proposal.Write(e.path.Name(), content)
}

// applyOne is told the file as it was shown before this call; any line not in that is the model's own.
func (e *editing) applyOne(text *edit.Text, one editStep, original string) (*edit.Text, error) {
	after, outcome, err := one.apply(text)
	if err != nil && e.changed() && !e.before.explains(e.revision) {
		return nil, fmt.Errorf("it has changed since you last read it, and %w", err)
	} else if err != nil {
		return nil, err
	}
	if e.changed() {
		if err := e.checkFresh(outcome, one, original); err != nil {
			return nil, err
		}
	}
	if e.places += outcome.Places; outcome.Tolerated != "" && !slices.Contains(e.tolerated, outcome.Tolerated) {
		e.tolerated = append(e.tolerated, outcome.Tolerated)
	}
	return after, nil
}

// checkFresh refuses an edit to lines that someone else has changed unseen. A match
// that begins or ends inside a word of a changed line is refused whoever changed
// it: "limit = 10" was not meant for "limit = 100".
func (e *editing) checkFresh(outcome edit.Outcome, one editStep, original string) error {
	theirs := linesOf(original)
	var stale []edit.Line
	for _, line := range outcome.Unquoted {
		switch hash := hashLine([]byte(line.Text)); {
		case e.before.Lines.has(hash) || !theirs.has(hash):
		case outcome.SplitsWord:
			stale = append(stale, line)
		case e.before.shownLines.has(hash):
		case e.before.explains(e.revision):
			e.unseen = append(e.unseen, line)
		default:
			stale = append(stale, line)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	cause := "it has changed since you last read it"
	if e.before.explains(e.revision) {
		cause = "it has changed during your commands"
	}
	return &edit.LinesError{Lines: stale, Focus: one.focus, Message: cause + ", so this edit is stale. " +
		"Give whole lines as old. The lines that the edit touches are now:"}
}

func (e *editing) remarks() (text string) {
	if e.places > 1 {
		text = " in " + plural(e.places, "place")
	}
	if len(e.tolerated) > 0 {
		text += ", adjusting for the file's " + strings.Join(e.tolerated, " and ")
	}
	switch {
	case len(e.unseen) > 0:
		return text + ". Your commands had changed these lines, shown as before this edit:" + edit.List(e.unseen, "")
	case e.changed() && !e.before.explains(e.revision):
		return text + ". It has also changed elsewhere since you last read it."
	}
	return text + "."
}
