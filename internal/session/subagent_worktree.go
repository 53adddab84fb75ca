package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
)

// Worktree is where a subagent that writes does its work.
type Worktree struct {
	// Dir is its workspace, and Added lists the further folders that it may read.
	Dir   string
	Added []string
	Tools []*tool.Tool
	// Hooks run in Dir. They may be nil.
	Hooks Hooks
	// NewErrors may be nil.
	NewErrors NewErrors
	// Refresh has the tools follow the restrictions as they are now.
	Refresh func(context.Context) error
	// Close removes it. If the work is complete, its changes first go through the gate of the call that
	// started it. Changes that are not applied are kept. The result and the error tell the model which it was.
	Close func(ctx context.Context, in tool.Invocation, complete bool) (tool.Result, error)
}

// delegateWork runs a subagent that writes. In a mode that changes nothing, it only reads like any other.
func (r *run) delegateWork(ctx context.Context, definition extension.Agent, in tool.Invocation, task string) (tool.Result, error) {
	if mode, _ := r.modes(); mode != policy.ModeAct || !definition.Writes() || r.setup.OpenWorktree == nil {
		return r.delegate(ctx, definition, in.Call, task)
	}
	w, err := r.setup.OpenWorktree(ctx, definition.Name+" "+r.conversation.masker.Mask(title(task)))
	if err != nil {
		return tool.Result{}, fmt.Errorf("The subagent writes in a worktree, which cannot be made (%w). Do the task yourself.", err)
	}
	a := &actor{run: r, agent: definition.Name, parent: in.Call, worktree: w, changed: pathSet{}}
	a.tools, a.unlisted = writingTools(r.usable(w.Tools), definition, r.setup.Model.Choice.Model)
	// Each knows the files by the path of its own workspace.
	here := r.setup.Context.Workspace
	report, stopped := a.workOn(ctx, definition, strings.ReplaceAll(task, here+"/", w.Dir+"/"))
	result, err := w.Close(ctx, in, stopped == nil)
	result.Text = strings.TrimSpace(strings.ReplaceAll(report.Text, w.Dir+"/", here+"/") + "\n\n" + r.conversation.masker.Mask(result.Text))
	return result, errors.Join(stopped, err)
}

// writingTools keeps the tools that a definition names. Patches can do all that the editing tools do, so they take all of those.
func writingTools(all []*tool.Tool, definition extension.Agent, parentModel string) (offered, unlisted []*tool.Tool) {
	names := slices.Clone(definition.Tools)
	if slices.Contains(names, "run_command") {
		names = append(names, "command_output", "stop_command")
	}
	patches := !slices.ContainsFunc(extension.EditingTools(), func(name string) bool { return !slices.Contains(names, name) })
	offered = slices.DeleteFunc(slices.Clone(all), func(t *tool.Tool) bool {
		return !slices.Contains(names, t.Name) && (!patches || t.Name != llm.PatchTool)
	})
	if !patches {
		return offered, nil
	}
	return files.ForModel(offered, cmp.Or(definition.Model, parentModel))
}

// refreshModes also keeps a worktree's tools up to date.
func (a *actor) refreshModes(ctx context.Context) error {
	if err := a.run.refreshModes(ctx); err != nil || a.worktree == nil {
		return err
	}
	return a.worktree.Refresh(ctx)
}

func (a *actor) hooks() Hooks {
	if a.worktree != nil {
		return a.worktree.Hooks
	}
	return a.setup.Hooks
}

// ownChanges tells the tools of the actor's own workspace what a command of the named tool, or a hook, has changed.
func (a *actor) ownChanges(name string, changes []tool.FileChange) {
	if a.worktree == nil {
		a.conversation.ownChanges(name, changes)
		return
	}
	a.changed.add(changes)
	tellOfChanges(a.worktree.Tools, name, changes)
}

// question also says what a subagent has to do with it, and what that has changed in the worktree where the action would run.
func (a *actor) question(action *event.ToolStarted, judgement policy.Judgement, hash string) *event.Question {
	question := a.run.question(action, judgement, hash)
	note := func(text *msg.Message) { question.Note, question.NoteMsg = text.Text, text }
	if action.Tool == delegateName && len(action.Effects.Files) > 0 {
		note(msg.New("subagent.result", "This is a subagent's whole result, to be applied to the workspace."))
	}
	if a.worktree == nil {
		return question
	}
	note(msg.New("subagent.asks", "The subagent {name} would do this in its own worktree.", a.agent))
	if reachesOut(action.Effects) {
		question.Changed = slices.Compact(slices.Sorted(slices.Values(append(question.Changed, a.changed.sorted()...))))
	}
	return question
}
