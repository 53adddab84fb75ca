package cli

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/catalog"
	"ambit/internal/change"
	"ambit/internal/endpoint"
	"ambit/internal/goal"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// How many of the latest records are offered for an empty word, and searched for the start of an ID.
const (
	recordsOffered  = 30
	recordsSearched = 1000
)

// latest lists the records of the enclosing workspace. If that has none, or an ID has been begun, it lists those of all folders.
func (cl *commandLine) latest(ctx context.Context, t typed, list func(workspace string, limit int) []candidate) []candidate {
	if cl.App == nil {
		return nil
	}
	var own []candidate
	if dir, err := cl.enclosingWorkspace(ctx, t.flag("workspace")); err == nil {
		own = withLast(list(dir, recordsOffered))
	}
	switch {
	case t.prefix != "":
		return append(own, list("", recordsSearched)...)
	case len(own) == 0:
		return list("", recordsOffered)
	}
	return own
}

// withLast adds the word for the first of some candidates.
func withLast(candidates []candidate) []candidate {
	if len(candidates) == 0 {
		return nil
	}
	return slices.Insert(candidates, 0, candidate{"last", candidates[0].description})
}

func (cl *commandLine) completeConversations(ctx context.Context, t typed) []candidate {
	return cl.latest(ctx, t, func(workspace string, limit int) (found []candidate) {
		conversations, _ := cl.Store.Conversations(ctx, workspace, limit)
		for _, c := range conversations {
			found = append(found, candidate{c.ID, c.Title})
		}
		return found
	})
}

// completeResumable leaves out the conversations of goals, which go on only as part of those.
func (cl *commandLine) completeResumable(ctx context.Context, t typed) []candidate {
	return slices.DeleteFunc(cl.completeConversations(ctx, t), func(c candidate) bool {
		id := c.word
		if id == "last" {
			last, _ := cl.findConversation(ctx, id, t.flag("workspace"))
			id = last.ID
		}
		_, err := cl.Store.Goal(ctx, id)
		return err == nil
	})
}

func (cl *commandLine) completeGoals(ctx context.Context, t typed) []candidate {
	return cl.latest(ctx, t, func(workspace string, limit int) (found []candidate) {
		goals, _ := goal.New(cl.App).List(ctx, store.GoalFilter{Workspace: workspace, Limit: limit})
		for _, listed := range goals {
			for _, g := range append([]goal.Goal{listed}, listed.Attempts...) {
				found = append(found, candidate{g.ID, string(g.State) + ": " + g.Objective})
			}
		}
		return found
	})
}

func (cl *commandLine) completeWorktrees(ctx context.Context, _ typed) (found []candidate) {
	if cl.App == nil {
		return nil
	}
	worktrees, _ := cl.conversationWorktrees(ctx)
	for _, w := range worktrees {
		conversation, _ := cl.Store.ConversationByID(ctx, w.Conversation)
		found = append(found, candidate{w.Conversation, conversation.Title})
	}
	return found
}

// completeRuns leaves out the runs of which there is nothing to undo, or to redo.
func (cl *commandLine) completeRuns(ctx context.Context, t typed) (found []candidate) {
	if cl.App == nil {
		return nil
	}
	dir, err := cl.enclosingWorkspace(ctx, t.flag("workspace"))
	if err != nil {
		return nil
	}
	runs, _ := cl.LatestRuns(ctx, dir, recordsOffered)
	for _, run := range runs {
		if name := t.command.Name(); name == "undo" && run.Undone == change.WhollyUndone || name == "redo" && run.Undone == change.NotUndone {
			continue
		}
		found = append(found, candidate{run.ID, run.Title})
	}
	return found
}

func (cl *commandLine) completeSavedProviders(ctx context.Context, _ typed) (found []candidate) {
	if cl.App == nil {
		return nil
	}
	saved, _ := cl.Store.Providers(ctx)
	for _, p := range saved {
		found = append(found, candidate{p.Name, cmp.Or(p.Model, p.BaseURL)})
	}
	return found
}

func (cl *commandLine) completeProviders(ctx context.Context, t typed) []candidate {
	found := cl.completeSavedProviders(ctx, t)
	for _, preset := range provider.Presets() {
		found = append(found, candidate{preset.Name, preset.BaseURL})
	}
	for _, protocol := range provider.Protocols() {
		found = append(found, candidate{word: string(protocol)})
	}
	return append(found, candidate{word: string(provider.Local)})
}

// completeModels offers those of the provider that the command line names, or else of the default one.
func (cl *commandLine) completeModels(ctx context.Context, t typed) (found []candidate) {
	name := t.flag("provider")
	if t.command.Flag("provider") == nil && len(t.args) > 0 { // as in provider add and price
		name = t.args[0]
	}
	var names []string
	if cl.App == nil {
		names = catalog.Open("").IDs(endpoint.Registry{Environ: cl.environ}.Preset(name).BaseURL)
	} else if p, err := cl.Providers.Find(ctx, name, t.flag("base-url")); err == nil {
		names = cl.Providers.KnownModels(ctx, p)
	}
	for _, model := range names {
		found = append(found, candidate{word: model})
	}
	return found
}
