package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/agent"
	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// Runner opens the conversations of an evaluation. Of the user's own Ambit they have only the model.
type Runner struct {
	App   *app.App
	Model event.ModelChoice
	// Sandbox and MaxSteps, if set, replace the defaults.
	Sandbox  tool.Sandbox
	MaxSteps int
	Publish  func(event.Event)
	// Small says that the latest run was in small-model mode.
	Small bool
}

// Open is an Opener.
func (e *Runner) Open(ctx context.Context, folders Folders) (Session, error) {
	isolated, err := e.App.Isolated(ctx, folders.Data, folders.Hidden)
	if err != nil {
		return nil, err
	}
	s := &conversation{runner: e, app: isolated}
	err = errors.Join(isolated.SetTrust(ctx, folders.Workspace, app.Trust{Approval: policy.ApproveAuto, Sandbox: e.Sandbox}), isolated.Store.SetWeb(ctx, false))
	if err == nil {
		s.handle, err = isolated.Conversation(ctx, store.NewConversation(folders.Workspace), app.Client{Publish: e.Publish})
	}
	if err == nil {
		s.environment, err = s.handle.Environment()
	}
	if err != nil {
		return nil, errors.Join(err, isolated.Close())
	}
	return s, nil
}

// conversation is a Session in an App of its own.
type conversation struct {
	runner      *Runner
	app         *app.App
	handle      *app.Handle
	environment app.Environment
}

// MissingPrograms implements Session.
func (s *conversation) MissingPrograms(ctx context.Context, programs []string) string {
	switch level, err := s.environment.Commands.Level(ctx); {
	case err != nil:
		return err.Error()
	case level == tool.SandboxOff:
		return "no sandbox works here; see `ambit doctor`"
	case level != tool.SandboxFull && level != s.environment.Sandbox:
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

// Ask implements Session.
func (s *conversation) Ask(ctx context.Context, prompt string, limits Limits) (*event.RunFinished, error) {
	e := s.runner
	request := app.Request{Message: &event.UserMessage{Text: prompt}, Model: e.Model, Limits: agent.Limits{MaxSteps: cmp.Or(e.MaxSteps, limits.Steps)}}
	request.Model.MaxOutput = cmp.Or(e.Model.MaxOutput, limits.Output)
	run, err := s.handle.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	e.Small = run.Small
	return run.Finish(ctx), nil
}

// Shell implements Session.
func (s *conversation) Shell(ctx context.Context, script string, network bool) (bool, string, error) {
	if strings.Contains(strings.TrimSpace(script), "\n") {
		script = "set -e; " + script // or only the last line would count
	}
	verdict, err := s.verify(ctx, command.UserCommand{Argv: []string{"sh", "-c", script}, Network: network})
	return !verdict.IsError, verdict.Text, err
}

func (s *conversation) verify(ctx context.Context, given command.UserCommand) (command.Verdict, error) {
	return s.environment.Commands.Verify(ctx, tool.Invocation{Conversation: s.handle.ID(), Run: store.NewID(), Call: "check"}, given)
}

// Close implements Session.
func (s *conversation) Close() error { return s.app.Close() }
