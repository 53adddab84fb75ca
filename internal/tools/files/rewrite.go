package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

// Rewrite is a new content for a file, which a program has worked out from Before.
type Rewrite struct {
	Name          string
	Before, After []byte
}

// asEdit returns the call of edit_file that replaces each changed line, or else the whole text.
func (r Rewrite) asEdit() llm.Call {
	before, after := strings.Split(string(r.Before), "\n"), strings.Split(string(r.After), "\n")
	if len(before) != len(after) {
		before, after = []string{string(r.Before)}, []string{string(r.After)}
	}
	in := editInput{Path: r.Name}
	for i := range before {
		if before[i] != after[i] {
			in.Edits = append(in.Edits, textChange{Old: before[i], New: after[i]})
		}
	}
	encoded, _ := json.Marshal(in) // it holds only strings
	return llm.Call{Name: "edit_file", Arguments: string(encoded)}
}

// NewRewriter builds a tool whose changes join those of tools, which New made. work reads the
// files from the disk and must leave sensitive ones alone. It also returns the text of the result.
func NewRewriter[In any](spec tool.Spec, tools []*tool.Tool, work func(context.Context, In) ([]Rewrite, string, error)) *tool.Tool {
	t := tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Drafter != nil })].Drafter.(*toolset)
	rewriter := tool.NewDrafted(spec, t, func(ctx context.Context, d *draft, in In) (tool.Result, error) {
		rewrites, text, err := work(ctx, in)
		result := tool.Result{Text: d.Masker.Mask(text)}
		for _, rewrite := range rewrites {
			if err == nil {
				err = d.rewrite(rewrite)
			}
			result.EquivalentCalls = append(result.EquivalentCalls, rewrite.asEdit())
		}
		return result, err
	})
	rewriter.OnResume = func(result tool.Result) { t.seen.changed(result.Changes) }
	return rewriter
}

func (d *draft) rewrite(rewrite Rewrite) error {
	path, err := d.target(rewrite.Name, d.Workspace.Resolve)
	if err != nil {
		return err
	}
	if content, err := d.load(path); err != nil || !bytes.Equal(content, rewrite.Before) {
		return fmt.Errorf("%s has just changed, or an earlier call of this reply changes it. Send this call in a reply of its own", display(path.Name()))
	}
	d.named = append(d.named, path)
	d.rewritten = append(d.rewritten, path.Name())
	return d.proposal.Write(path.Name(), rewrite.After)
}
