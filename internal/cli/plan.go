package cli

import (
	"cmp"
	"context"
	"errors"

	"ambit/internal/app"
	"ambit/internal/catalog"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/tools/recall"
)

// plan is what a run's flags come to, before anything is asked or started.
type plan struct {
	runOptions
	record   store.Conversation
	provider store.Provider
	rules    []policy.Rule
	// settings are a resumed conversation's. lastMode is that of its latest run, and unfinished says that this stopped short.
	settings   app.Settings
	lastMode   policy.Mode
	unfinished bool
	// worktree says that the conversation is yet to get one, whose branch is named for title.
	worktree bool
	title    string
	// lastWritable are the further folders of that run.
	lastWritable []string
}

func (cl *commandLine) plan(ctx context.Context, o runOptions) (*plan, error) {
	if o.limits.MaxSteps < 1 || o.limits.MaxTokens < 0 || !(o.limits.MaxCost >= 0) || o.choice.ContextWindow < 0 {
		return nil, usageError("--max-steps must be at least 1, and --max-tokens, --max-cost and --context-window cannot be negative")
	}
	p := &plan{runOptions: o}
	var err error
	if o.resume != "" {
		err = cl.resumed(ctx, p)
	} else if o.noWorkspace {
		p.record = store.NewConversation("")
	} else if p.workspace, err = realFolder(o.workspace); err == nil {
		p.record = store.NewConversation(p.workspace)
	}
	if err != nil {
		return nil, err
	}
	if p.writable, err = cl.writableFolders(o.writable); err != nil {
		return nil, err
	}
	if p.rules, err = cl.parseRules(p.workspace, o.allow); err != nil {
		return nil, err
	}
	if p.provider, err = cl.Providers.Choose(ctx, &p.choice, p.settings.ModelChoice); err != nil && cl.console != nil {
		p.provider, err = cl.askForModel(ctx, &p.choice, err)
		o.choice = p.choice
	}
	if err != nil {
		return p, err
	}
	if o.choice.Model == "" && p.provider.Model == "" && p.settings.Model == "" && p.choice.Model == catalog.Default(p.provider.BaseURL) {
		cl.err.Say(msg.New("cli.using_model", "Using {model} of {provider}. --model NAME chooses another.", p.choice.Model, p.choice.Provider))
	}
	return p, cl.useAccessFlags(p.provider)
}

func (cl *commandLine) resumed(ctx context.Context, p *plan) error {
	var err error
	if p.record, err = cl.findConversation(ctx, p.resume, p.workspace); err != nil {
		return err
	}
	if err := cl.RefuseGoal(ctx, p.record.ID); errors.Is(err, app.ErrGoalsOwn) {
		return exitError{exitUsage, msg.New("cli.resume_goal", "{cause}. To continue it: ambit goal resume {id}", err, p.record.ID)}
	}
	if p.workspace != "" {
		if dir, err := realFolder(p.workspace); err != nil {
			return err
		} else if dir != p.record.Workspace {
			return exitError{exitUsage, msg.New("cli.other_workspace", "conversation {id} belongs to {folder}; resume it without --workspace", p.record.ID, p.record.Workspace)}
		}
	}
	p.workspace = p.record.Workspace
	if p.settings, err = cl.Settings(ctx, p.record); err != nil {
		return err
	}
	last, unfinished, err := cl.LastRun(ctx, p.record.ID)
	p.lastMode, p.unfinished, p.lastWritable = policy.Mode(last.Mode), unfinished, last.Writable
	return err
}

// findConversation takes an id, the start of one, or "last" for the latest in the workspace dir.
func (cl *commandLine) findConversation(ctx context.Context, id, dir string) (store.Conversation, error) {
	if linked, _, isLink := recall.ParseLink(id); isLink {
		id = linked
	}
	if id != "last" {
		found, err := cl.Store.Conversation(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			err = exitError{exitUsage, msg.New("cli.no_conversation", "there is no conversation {id:q}; `ambit history` lists them", id)}
		}
		return found, err
	}
	dir, err := cl.enclosingWorkspace(ctx, dir)
	if err != nil {
		return store.Conversation{}, err
	}
	found, err := cl.Store.Conversations(ctx, dir, 1)
	if len(found) == 0 {
		none := msg.New("cli.no_conversation_here", "there is no conversation in {folder}; `ambit history` lists the conversations in all folders", dir)
		return store.Conversation{}, cmp.Or[error](err, exitError{exitUsage, none})
	}
	return found[0], nil
}
