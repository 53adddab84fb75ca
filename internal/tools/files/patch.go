package files

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

const patchDescription = `Change files with a patch. A [REDACTED-n] left in its place keeps its secret.
*** Begin Patch
*** Add File: PATH
+line
*** Update File: PATH
*** Move to: PATH (optional)
@@ enclosing line (optional)
 context
-old
+new
*** Delete File: PATH
*** End Patch`

type patchInput struct {
	Input string `json:"input" alias:"patch patch_text diff"`
}

// patchTool is a second spelling of the tools that change files: each part of a patch is staged as their call would be.
func (t *toolset) patchTool() *tool.Tool {
	spec := tool.Spec{Name: llm.PatchTool, Description: patchDescription, Connection: tool.ConnectionWorkspace, Consent: tool.AlwaysAsk}
	patch := tool.NewDrafted(spec, t, stagePatch)
	patch.EquivalentCalls, patch.Intercept = patchParts, patchInCommand
	return patch
}

// ForModel splits tools into those that a model is offered, and the other spelling
// of the file changes. That still works, since a model may copy an earlier model's calls.
func ForModel(tools []*tool.Tool, model string) (offered, unlisted []*tool.Tool) {
	other := []string{llm.PatchTool}
	if llm.WritesPatches(model) {
		other = []string{"edit_file", "write_file", "delete_file", "move_file"}
	}
	for _, t := range tools {
		if slices.Contains(other, t.Name) {
			unlisted = append(unlisted, t)
		} else {
			offered = append(offered, t)
		}
	}
	return offered, unlisted
}

func stagePatch(ctx context.Context, d *draft, in patchInput) (tool.Result, error) {
	patches, err := edit.ParsePatch(in.Input)
	if err != nil {
		return tool.Result{}, err
	}
	first := len(d.updates)
	var texts []string
	for _, patch := range patches {
		for _, part := range partsOf(patch) {
			result, err := part.stage(ctx, d)
			if err != nil {
				return tool.Result{}, fmt.Errorf("nothing of the patch was applied: %w", err)
			}
			texts = append(texts, result.Text)
		}
	}
	updates, err := json.Marshal(d.updates[first:])
	return tool.Result{Text: strings.Join(texts, "\n"), ResumeState: updates}, err
}

// recallPatch takes the memo of each part of a patch.
func (t *tracker) recallPatch(result tool.Result) {
	var stored []seenUpdate
	if json.Unmarshal(result.ResumeState, &stored) == nil {
		t.note(stored...)
	}
}

// patchPart is what one call of another file tool would do.
type patchPart struct {
	tool      string
	arguments any
	stage     func(context.Context, *draft) (tool.Result, error)
}

func part[In any](name string, in In, stage func(context.Context, *draft, In) (tool.Result, error)) patchPart {
	return patchPart{name, in, func(ctx context.Context, d *draft) (tool.Result, error) { return stage(ctx, d, in) }}
}

func partsOf(patch edit.FilePatch) (parts []patchPart) {
	switch patch.Op {
	case edit.AddFile:
		return []patchPart{part("write_file", writeInput{patch.Path, patch.Content}, stageWrite)}
	case edit.DeleteFile:
		return []patchPart{part("delete_file", deleteInput{patch.Path}, stageDelete)}
	}
	// Lines that change nothing may stand under a move, as the grammar that models know once demanded.
	changes := slices.ContainsFunc(patch.Hunks, func(hunk edit.Hunk) bool { return !slices.Equal(hunk.Old(), hunk.New()) })
	moves := patch.MoveTo != "" && path.Clean(patch.MoveTo) != path.Clean(patch.Path)
	if changes || !moves {
		in := editInput{Path: patch.Path}
		for _, hunk := range patch.Hunks {
			in.Edits = append(in.Edits, textChange{Old: strings.Join(hunk.Old(), "\n"), New: strings.Join(hunk.New(), "\n")})
		}
		parts = append(parts, part("edit_file", in, func(ctx context.Context, d *draft, in editInput) (tool.Result, error) {
			return d.edit(ctx, in, []editStep{{apply: func(text *edit.Text) (*edit.Text, edit.Outcome, error) {
				return text.ApplyHunks(d.Masker, patch.Hunks)
			}}})
		}))
	}
	if moves {
		parts = append(parts, part("move_file", moveInput{patch.Path, patch.MoveTo}, stageMove))
	}
	return parts
}

func patchParts(arguments string) (calls []llm.Call) {
	var in patchInput
	if json.Unmarshal([]byte(arguments), &in) != nil {
		return nil
	}
	patches, _ := edit.ParsePatch(in.Input) // what does not parse is never applied
	for _, patch := range patches {
		for _, part := range partsOf(patch) {
			encoded, _ := json.Marshal(part.arguments) // it holds only strings
			calls = append(calls, llm.Call{Name: part.tool, Arguments: string(encoded)})
		}
	}
	return calls
}
