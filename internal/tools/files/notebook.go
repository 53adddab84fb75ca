package files

import (
	"context"
	"encoding/json"
	"errors"

	"ambit/internal/document"
	"ambit/internal/document/cell"
	"ambit/internal/edit"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// checkStillNotebook refuses an edit that would break a sound notebook.
func checkStillNotebook(path workspace.Path, before, after []byte) error {
	if document.IsNotebook(path.Rel, before) && json.Valid(before) && !json.Valid(after) {
		return errors.New("this edit would leave the notebook as invalid JSON. To change a cell's source, use edit_file with cell: " + cell.Usage)
	}
	return nil
}

// stageCellEdit makes each change to a notebook's cell an ordinary edit of its JSON, as the model would be shown that.
func stageCellEdit(ctx context.Context, d *draft, in editInput) (tool.Result, error) {
	target, err := cell.ParseTarget(in.Cell)
	if err != nil {
		return tool.Result{}, err
	}
	if target.Op != cell.Edit && len(in.Edits) > 1 {
		return tool.Result{}, errors.New("to insert or delete a cell, give exactly one edit")
	}
	steps := make([]editStep, len(in.Edits))
	for i, one := range in.Edits {
		steps[i].apply = func(text *edit.Text) (*edit.Text, edit.Outcome, error) {
			change, err := target.Change(text.Shown(d.Masker), edit.Edit(one))
			if err != nil {
				return nil, edit.Outcome{}, err
			}
			return text.Apply(d.Masker, change)
		}
	}
	return d.edit(ctx, in, steps)
}
