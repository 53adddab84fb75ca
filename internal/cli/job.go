package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/terminal"
)

// job is a conversation open in this terminal.
type job struct {
	*bench
	plan  *plan
	reach provider.Endpoint
}

// start asks what a plan leaves to the user, and opens its conversation.
func (a *app) start(ctx context.Context, p *plan) (*job, error) {
	reach, err := a.providers.InWorkspace(p.workspace).Unlock(ctx, p.provider)
	if err != nil {
		return nil, err
	}
	if _, err := a.settleTrust(ctx, p); err != nil {
		return nil, err
	}
	if err := a.settleExtensions(ctx, p.workspace, p.trustedHashes); err != nil {
		return nil, err
	}
	b := &bench{app: a, added: p.added, secrets: append(a.providers.Secrets(), reach.Secrets()...)}
	var remembered policy.Approval
	if b.outfit, remembered, err = a.outfitFor(ctx, p.workspace); err != nil {
		return nil, err
	}
	b.level, p.approval, p.mode = cmp.Or(p.sandbox, b.level), cmp.Or(p.approval, remembered, policy.ApproveAsk), cmp.Or(p.mode, policy.ModeAct)
	if b.trusted {
		a.warnOfWeakSandbox(p.sandbox)
	}
	config := session.Config{Store: a.store, Record: p.record, Publish: a.publisher(p.json), Resumed: p.resume != ""}
	if a.console != nil {
		config.Approver = a.console
	}
	return &job{b, p, reach}, b.open(ctx, config)
}

// runSetup prepares a run as the flags say.
func (j *job) runSetup(ctx context.Context) (session.Setup, error) {
	setup, err := j.setup(ctx, j.reach, j.plan.choice)
	if err != nil {
		return setup, err
	}
	if j.plan.limits.MaxCost > 0 && setup.Price == nil {
		return setup, usageError("--max-cost needs the model's price. Set it with: ambit price set %s %s --input DOLLARS --output DOLLARS", j.plan.choice.Provider, j.plan.choice.Model)
	}
	setup.Facts.Mode, setup.Approval, setup.Allow, setup.Limits = j.plan.mode, j.plan.approval, j.plan.rules, j.plan.limits
	setup.NeedsTrust = !j.trusted && j.app.console == nil && (j.plan.approval != policy.ApproveAsk || slices.ContainsFunc(j.plan.rules, policy.Rule.NeedsWorkspace))
	return setup, nil
}

// send makes one run.
func (j *job) send(ctx context.Context, message event.UserMessage) (*event.RunFinished, error) {
	setup, err := j.runSetup(ctx)
	if _, compacts := prompt.CompactCommand(message.Text); err == nil && !compacts {
		message, err = j.app.Expand(ctx, j.workspace, message)
	}
	if err != nil {
		return nil, err
	}
	return j.conversation.Start(ctx, &message, setup)(ctx), nil
}

// publisher shows events. Where standard output is read apart from standard
// error, it gets the answer alone, and the model's words stream to standard error.
func (a *app) publisher(asJSON bool) func(event.Event) {
	switch {
	case asJSON:
		lines := json.NewEncoder(os.Stdout)
		lines.SetEscapeHTML(false)
		return func(e event.Event) { _ = lines.Encode(e) } // a closed pipe must not stop the work
	case terminal.IsTerminal(os.Stdout) || sameFile(os.Stdout, os.Stderr):
		return a.liveDisplay(a.out).Show
	}
	display := terminal.NewDisplay(a.err, a.err)
	return func(e event.Event) {
		display.Show(e)
		if end, ok := e.Data.(*event.RunFinished); ok && end.Answer != "" {
			fmt.Println(strings.TrimSuffix(end.Answer, "\n"))
		}
	}
}

// liveDisplay returns a display that streams the model's words to text, unless they would
// land in standard output's file or pipe, from which a dropped attempt cannot be erased.
func (a *app) liveDisplay(text *terminal.Screen) *terminal.Display {
	display := terminal.NewDisplay(text, a.err)
	if !terminal.IsTerminal(os.Stdout) && sameFile(os.Stdout, os.Stderr) {
		display.HoldText()
	}
	return display
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	second, _ := b.Stat()
	return err == nil && os.SameFile(first, second)
}
