package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/workspace"
)

// Session is a conversation in a task's folder.
type Session interface {
	// MissingPrograms says why these programs cannot run there in a sandbox, or nothing if they can.
	MissingPrograms(ctx context.Context, programs []string) string
	// Ask makes one run.
	Ask(ctx context.Context, prompt string, limits Limits) (*event.RunFinished, error)
	// Shell runs a script in the sandbox, and reports whether it succeeded.
	Shell(ctx context.Context, script string, network bool) (passed bool, output string, err error)
	// Close ends all that was started there.
	Close() error
}

// Folders is where a Session works.
type Folders struct {
	Workspace string
	// Data is the folder for all the conversation's data.
	Data string
	// Hidden lists the paths that commands must not see.
	Hidden []string
}

// Opener opens a conversation in a place.
type Opener func(context.Context, Folders) (Session, error)

// Status is how a task ended.
type Status string

// The values of Status. An Invalid task says nothing of the model: it is solved from the start, or its setup fails.
const (
	Solved  Status = "solved"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Invalid Status = "invalid"
)

// Result is what came of one task.
type Result struct {
	Task   string `json:"task"`
	Status Status `json:"status"`
	// Reason explains any Status but Solved.
	Reason string `json:"reason,omitempty"`
	// Output is that of the check or setup that Reason is about.
	Output     string    `json:"output,omitempty"`
	Steps      int       `json:"steps"`
	Usage      llm.Usage `json:"usage"`
	Tokens     int       `json:"tokens"`
	DurationMS int64     `json:"duration_ms"`
	Answer     string    `json:"answer,omitempty"`
}

// Run does a task in a scratch folder, which it then removes. Its error says
// that the model could not be judged, as when its server is down.
//
// The task is first judged as it starts. That takes a copy of its own, since a
// check leaves traces of the hidden files, in caches too.
func (t Task) Run(ctx context.Context, open Opener) (Result, error) {
	start, err := t.try(ctx, open, func(Session) (*event.RunFinished, error) {
		return &event.RunFinished{Outcome: event.Finished}, nil
	})
	if err != nil || start.Status == Skipped || start.Status == Invalid {
		return start, err
	}
	if start.Status == Solved {
		start.Status, start.Reason = Invalid, "it passes before the run"
		return start, nil
	}
	return t.try(ctx, open, func(session Session) (*event.RunFinished, error) { return session.Ask(ctx, t.Prompt, t.limits()) })
}

// try has work done on a fresh copy, and judges it.
func (t Task) try(ctx context.Context, open Opener, work func(Session) (*event.RunFinished, error)) (result Result, err error) {
	scratch, err := os.MkdirTemp("", "ambit-eval")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, workspace.RemoveTree(scratch)) }()
	resolved, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return Result{}, err
	}
	a := attempt{Task: t, open: open, result: Result{Task: t.Name}}
	a.folders = Folders{Workspace: filepath.Join(resolved, "project"), Data: filepath.Join(resolved, "data"), Hidden: t.secrets()}
	if t.Repository != "" {
		a.folders.Hidden = append(a.folders.Hidden, t.Repository)
	}
	names, err := t.createFolder(ctx, a.folders.Workspace)
	if err := errors.Join(err, os.Mkdir(a.folders.Data, 0o700)); err != nil {
		return Result{}, err
	}
	if a.root, err = os.OpenRoot(a.folders.Workspace); err != nil {
		return Result{}, err
	}
	defer a.root.Close()
	err = a.run(ctx, names, work)
	return a.result, errors.Join(err, ctx.Err())
}

// attempt is a task on one copy of its folder.
type attempt struct {
	Task
	open    Opener
	folders Folders
	root    *os.Root
	// fixed holds a digest of each file that must stay as it is.
	fixed  map[string]string
	result Result
}

// withSession opens a conversation for one step, so that no process of the model's is left when the hidden files arrive.
func (a *attempt) withSession(ctx context.Context, step func(Session) error) error {
	session, err := a.open(ctx, a.folders)
	if err != nil {
		return err
	}
	return errors.Join(step(session), session.Close())
}

func (a *attempt) run(ctx context.Context, names []string, work func(Session) (*event.RunFinished, error)) error {
	if a.Check != "" || a.Setup != "" || len(a.Needs) > 0 {
		if err := a.withSession(ctx, func(session Session) error { return a.prepare(ctx, session) }); err != nil || a.result.Status != "" {
			return err
		}
	}
	a.noteFixed(names)
	var end *event.RunFinished
	err := a.withSession(ctx, func(session Session) (err error) {
		end, err = work(session)
		return err
	})
	switch {
	case err != nil || ctx.Err() != nil:
		return err
	// After a first reply, a failure may be the model's doing, such as a call that its server cannot parse.
	case end.Outcome == event.Failed && end.Steps == 0:
		return errors.New(end.Reason)
	}
	r := &a.result
	*r = Result{Task: a.Name, Status: Solved, Steps: end.Steps, Usage: end.Usage, Tokens: end.Charge.Tokens, DurationMS: end.DurationMS, Answer: end.Answer}
	if end.Outcome == event.Finished {
		r.Reason, err = a.judge(ctx, end.Answer)
	} else {
		// Work that is right but never ends would still need the user to stop it.
		r.Reason = fmt.Sprintf("it did not finish: %s", end.Reason)
	}
	if r.Reason != "" {
		r.Status = Failed
	}
	return err
}

// prepare gives the result a status if the task cannot be tried.
func (a *attempt) prepare(ctx context.Context, session Session) error {
	if lack := session.MissingPrograms(ctx, slices.Compact(append([]string{"sh"}, a.Needs...))); lack != "" {
		a.result.Status, a.result.Reason = Skipped, lack
		return nil
	}
	if a.Setup == "" {
		return nil
	}
	passed, output, err := session.Shell(ctx, a.Setup, true)
	if !passed {
		a.result.Status, a.result.Reason, a.result.Output = Invalid, "its setup fails", output
	}
	return err
}
