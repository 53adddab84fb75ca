package cli

import (
	"cmp"
	"context"

	"ambit/internal/event"
	"ambit/internal/session"
)

// hub returns the workbench's conversations.
func (a *app) hub() *session.Hub { return session.NewHub(a.store, a.openBench) }

// openBench is a session.Opener.
func (a *app) openBench(ctx context.Context, config session.Config) (session.Bench, error) {
	b, err := a.newBench(ctx, config.Record.Workspace)
	if err != nil {
		return nil, err
	}
	return b, b.open(ctx, config)
}

// Conversation implements session.Bench.
func (b *bench) Conversation() *session.Conversation { return b.conversation }

// Setup implements session.Bench.
func (b *bench) Setup(ctx context.Context, choice event.ModelChoice) (session.Setup, error) {
	found, err := b.app.providers.Choose(ctx, &choice, event.ModelChoice{})
	if err != nil {
		return session.Setup{}, err
	}
	reach, err := b.app.providers.InWorkspace(b.workspace).Unlock(ctx, found)
	if err != nil {
		return session.Setup{}, err
	}
	_, approval, err := b.app.outfitFor(ctx, b.workspace)
	if err != nil {
		return session.Setup{}, err
	}
	setup, err := b.setup(ctx, reach, choice)
	setup.Approval = cmp.Or(approval, setup.Approval)
	return setup, err
}

// Stale implements session.Bench.
func (b *bench) Stale(ctx context.Context) bool {
	now, _, err := b.app.outfitFor(ctx, b.workspace)
	return err != nil || now != b.outfit
}

// Background implements session.Bench.
func (b *bench) Background() []event.Background {
	if b.commands == nil {
		return nil
	}
	var all []event.Background
	for _, status := range b.commands.Background() {
		all = append(all, event.Background(status))
	}
	return all
}

// BackgroundOutput implements session.Bench.
func (b *bench) BackgroundOutput(command int) (string, error) {
	if b.commands == nil {
		return "", session.ErrNoCommands
	}
	return b.commands.Output(command)
}

// StopBackground implements session.Bench.
func (b *bench) StopBackground(command int) error {
	if b.commands == nil {
		return session.ErrNoCommands
	}
	return b.commands.Stop(command)
}

// Forward implements session.Bench.
func (b *bench) Forward(ctx context.Context, port int) (string, error) {
	if b.sandbox == nil {
		return "", session.ErrNoCommands
	}
	return b.sandbox.Forward(ctx, port)
}
