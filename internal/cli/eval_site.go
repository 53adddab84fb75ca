package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/eval"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// examiner opens the conversations of an evaluation. Of the user's own Ambit they have only the model.
type examiner struct {
	evalOptions
	host  *bench
	reach provider.Endpoint
	// small says that the runs were in small-model mode.
	small bool
}

func (a *app) newExaminer(ctx context.Context, o evalOptions) (*examiner, error) {
	found, err := a.providers.Choose(ctx, &o.choice, event.ModelChoice{})
	if err != nil {
		return nil, err
	}
	if err := a.useAccessFlags(found); err != nil {
		return nil, err
	}
	reach, err := a.providers.Unlock(ctx, found)
	if err != nil {
		return nil, err
	}
	// What leaves the machine belongs in the audit trail, whatever it is for.
	http := a.client(func(request *event.Request) { _ = a.store.AppendAudit(context.Background(), request) })
	return &examiner{evalOptions: o, host: &bench{app: a, http: http}, reach: reach}, nil
}

// open is an eval.Opener.
func (e *examiner) open(ctx context.Context, place eval.Place) (eval.Site, error) {
	own := e.host.app
	scratch := &app{environ: own.environ, out: own.out, err: own.err, home: place.Data, userHome: place.Data}
	if err := scratch.open(ctx); err != nil {
		return nil, err
	}
	b := &bench{app: scratch, host: e.host, hidden: place.Hidden, outfit: outfit{trusted: true, level: e.sandbox, webOff: true}, secrets: own.providers.Secrets()}
	b.secrets = append(b.secrets, e.reach.Secrets()...)
	scratch.providers.Tokens = own.providers.Tokens
	publish := func(happened event.Event) {
		if notice, ok := happened.Data.(*event.Notice); ok && notice.Text != session.SmallNotice {
			own.err.Line(notice.Text)
		}
	}
	if e.verbose {
		publish = terminal.NewDisplay(own.err, own.err).Show
	}
	if err := b.open(ctx, session.Config{Store: scratch.store, Record: store.NewConversation(place.Workspace), Publish: publish}); err != nil {
		return nil, errors.Join(err, scratch.close())
	}
	return evalSite{b, e}, nil
}

type evalSite struct {
	*bench
	examiner *examiner
}

// Lacks implements eval.Site.
func (s evalSite) Lacks(ctx context.Context, programs []string) string {
	switch level, err := s.commands.Level(ctx); {
	case err != nil:
		return err.Error()
	case level == tool.SandboxOff:
		return "no sandbox works here; see `ambit doctor`"
	case level != tool.SandboxFull && level != s.level:
		return "the full sandbox does not work here; see `ambit doctor`, or pass --sandbox reduced"
	}
	for _, program := range programs {
		// A version manager's stand-in is on PATH even where its program is not installed. It then exits as a shell would.
		verdict, err := s.verify(ctx, command.UserCommand{Argv: []string{program, "--version"}})
		if err != nil || verdict.Exit.Code == 126 || verdict.Exit.Code == 127 {
			return fmt.Sprintf("%s is missing", program)
		}
	}
	return ""
}

// Ask implements eval.Site.
func (s evalSite) Ask(ctx context.Context, prompt string, limits eval.Limits) (*event.RunFinished, error) {
	e := s.examiner
	choice := e.choice
	choice.MaxOutput = cmp.Or(choice.MaxOutput, limits.Output)
	setup, err := s.setup(ctx, e.reach, choice)
	if err != nil {
		return nil, err
	}
	setup.Approval, setup.Limits.MaxSteps, e.small = policy.ApproveAuto, cmp.Or(e.maxSteps, limits.Steps), setup.Small
	return s.conversation.Start(ctx, &event.UserMessage{Text: prompt}, setup)(ctx), nil
}

// Shell implements eval.Site.
func (s evalSite) Shell(ctx context.Context, script string, network bool) (bool, string, error) {
	if strings.Contains(strings.TrimSpace(script), "\n") {
		script = "set -e; " + script // or only the last line would count
	}
	verdict, err := s.verify(ctx, command.UserCommand{Argv: []string{"sh", "-c", script}, Network: network})
	return !verdict.IsError, verdict.Text, err
}

func (s evalSite) verify(ctx context.Context, given command.UserCommand) (command.Verdict, error) {
	return s.commands.Verify(ctx, tool.Invocation{Conversation: s.conversation.ID(), Run: store.NewID(), Call: "check"}, given)
}

// Close implements eval.Site.
func (s evalSite) Close() error { return errors.Join(s.bench.Close(), s.app.close()) }
