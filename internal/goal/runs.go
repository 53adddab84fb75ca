package goal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ambit/internal/agent"
	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/truncate"
)

const (
	// maxIdleRuns in a row without progress block a goal.
	maxIdleRuns = 3
	// keptRevisions is how far back a return to earlier files is seen as no progress.
	keptRevisions = 20
)

// runUntilDone makes one run after another. It returns nil once the checks have passed on the files as they are.
func (w *worker) runUntilDone(ctx context.Context) error {
	for {
		if proven, err := w.stillPasses(ctx); proven || err != nil {
			return err
		}
		g := w.goal()
		if stopped := cmp.Or(g.Progress.Stuck, g.exhausted()); stopped != nil {
			return stopped
		}
		end, err := w.run(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(w.afterRun(ctx, end), ctx.Err()); err != nil {
			return err
		}
	}
}

// stillPasses reports whether the files are still those that the checks have passed on. It brings the record up to date.
func (w *worker) stillPasses(ctx context.Context) (bool, error) {
	if revision := w.goal().Progress.PassedRevision; revision != "" {
		files, err := w.scanner.Scan(ctx)
		if err != nil || files.Revision() == revision {
			return err == nil, err
		}
	}
	return false, w.save(ctx, func(d *draft) {
		if p := &d.Progress; p.PassedRevision != "" {
			p.PassedRevision, p.Failures = "", "Files changed after you called finish_goal, so it does not count. Call it again, last of all."
		}
	})
}

func (w *worker) run(ctx context.Context) (*event.RunFinished, error) {
	err := w.requireSandbox(ctx)
	if err == nil {
		err = w.prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	g := w.goal()
	request := app.Request{
		Model: g.Model, Terms: g.runTerms(), ReviseTerms: w.updatePermissions, Limits: agent.Unattended(g.budget().Left()), Pinned: []event.ContextUpdate{g.contextUpdate()},
		Fresh: g.Progress.Rewound || !wasInterrupted(w.last), SameTask: true, ParkedAnswer: w.Answer,
	}
	request.Limits.Account = w
	if request.Fresh || g.Progress.NeedsMessage {
		if request.Message, err = w.startMessage(ctx); err != nil {
			return nil, err
		}
	}
	if request.Fresh && w.last != nil {
		w.handle.Notify(msg.New("goal.next_run", "The goal is not complete. The next run starts from the objective, the plan and the last checkpoint."))
	}
	run, err := w.handle.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	w.Answer = nil
	err = w.save(ctx, func(d *draft) { d.Progress.Rewound, d.Progress.NeedsMessage = false, false })
	return run.Finish(ctx), err
}

// wasInterrupted says that a run was stopped from outside. The next one then keeps its
// context, which tells the model of any call that may have happened without a result.
func wasInterrupted(end *event.RunFinished) bool {
	return end != nil && slices.Contains([]string{"stopped", "crashed", "parked", "max_tokens", "max_cost", "unauthorized", "untrusted", "error"}, end.Code)
}

func (g Goal) runTerms() app.Terms {
	return app.Terms{Mode: g.Permissions.Mode, Approval: g.Permissions.Approval, Allow: g.rules(), OnlyAllow: g.Permissions.OnlyAllow}
}

func (w *worker) updatePermissions(ctx context.Context, permissions *app.Terms) error {
	if w.UpdatePermissions == nil {
		return nil
	}
	g := w.goal()
	err := w.UpdatePermissions(ctx, &g.Permissions)
	*permissions = g.runTerms()
	return err
}

// rules makes one that names a program in the user's folder hold for that program in the worktree.
func (g Goal) rules() []policy.Rule {
	rules := slices.Clone(g.Permissions.Allow)
	for i, rule := range rules {
		if rel, err := filepath.Rel(g.Workspace, rule.Program.Executable); err == nil && filepath.IsLocal(rel) {
			rules[i].Program.Executable = filepath.Join(g.Folder(), rel)
		}
	}
	return rules
}

// afterRun ends a run's background commands, makes a checkpoint, and judges whether another run is worth making.
func (w *worker) afterRun(ctx context.Context, end *event.RunFinished) error {
	ctx = context.WithoutCancel(ctx)
	w.env.Commands.StopAll()
	mark, err := w.env.Journal.Position(ctx, w.id)
	previous, readErr := w.Latest(ctx, w.id, KindCheckpoint)
	plan, planErr := w.Latest(ctx, w.id, KindPlan)
	files, filesErr := w.scanner.Scan(ctx)
	if err := cmp.Or(err, readErr, planErr, filesErr); err != nil {
		return err
	}
	return w.save(ctx, func(d *draft) {
		p := &d.Progress
		if p.LastAnswer = truncate.End(strings.TrimSpace(end.Answer), maxNote); previous.Checkpoint == nil || previous.Checkpoint.Position != mark {
			note := cmp.Or(p.LastAnswer, p.Note)
			if p.PassedRevision != "" {
				note = d.Summary
			}
			d.checkpoint(Checkpoint{Note: note, Auto: true, Position: mark})
		}
		if p.advance(files.Revision(), plan.Plan.done()) {
			p.IdleRuns = 0
		} else if !wasInterrupted(end) || end.Outcome == event.Failed {
			p.IdleRuns++
		}
		p.Stuck = cmp.Or(p.Stuck, d.reasonToStop(end))
	})
}

func (p *Plan) done() (count int) {
	if p == nil {
		return 0
	}
	for _, step := range p.Steps {
		if step.Status == "done" {
			count++
		}
	}
	return count
}

// advance reports progress: files that have not been so before, or more steps done than ever.
func (p *Progress) advance(revision string, done int) bool {
	further, novel := done > p.StepsDone, !slices.Contains(p.Revisions, revision)
	if p.StepsDone = max(p.StepsDone, done); novel {
		p.Revisions = append(p.Revisions[max(len(p.Revisions)+1-keptRevisions, 0):], revision)
	}
	return further || novel
}

// reasonToStop returns why no run should follow this one, if none should. The budget is judged apart.
func (g Goal) reasonToStop(end *event.RunFinished) *Halt {
	idle := g.Progress.IdleRuns
	switch {
	case end.Outcome == event.Parked:
		return halt(ReasonApproval, msg.New("goal.waits_for_approval", "An action waits for your approval."))
	case end.Code == "unauthorized":
		return halt(ReasonUnauthorized, sentence(end.Why()))
	case end.Outcome == event.Failed && (end.Steps == 0 || end.Code == "refusal" || idle >= maxIdleRuns):
		// After some steps, it may be a connection that dropped or a context that a fresh run empties.
		return halt(ReasonFailed, sentence(end.Why()))
	case end.Outcome == event.Interrupted || g.exhausted() != nil:
		return nil //nolint:nilerr // the budget's halt comes before the next run
	case idle > 0 && len(end.Denied) > 0:
		denial := end.Denied[0]
		if denial.Flags == "" {
			return halt(ReasonDenied, msg.New("goal.needs_person", "Nobody was there to allow this, and only a person can: {subject}.", denial.Subject))
		}
		return halt(ReasonDenied, msg.New("goal.needs_flags", "Nobody was there to allow this: {subject}. Resume with {flags}.", denial.Subject, resumeFlags(end.Denied)))
	case idle >= maxIdleRuns:
		return halt(ReasonNoProgress, msg.New("goal.no_progress", "{count} runs in a row changed no file and finished no step of the plan.", idle))
	}
	return nil
}

// resumeFlags would allow all that was denied, and can be typed as they are.
func resumeFlags(denied []event.Denial) string {
	var all []string
	for _, denial := range denied {
		if flags := cmp.Or(denial.Args, denial.Flags); flags != "" && !slices.Contains(all, flags) {
			all = append(all, flags)
		}
	}
	// The last --approve counts, and auto allows all that edits does.
	slices.SortStableFunc(all, func(a, b string) int {
		return strings.Count(a, "--approve auto") - strings.Count(b, "--approve auto")
	})
	return strings.Join(all, " ")
}

// ResumeFlags returns the flags without which a blocked goal would only block again.
func (g Goal) ResumeFlags() string {
	switch detail := cmp.Or(g.DetailMsg, &msg.Message{}); {
	case g.Reason == ReasonUntrusted:
		return "--trust"
	case detail.Code == "goal.needs_flags":
		return fmt.Sprint(detail.Params["flags"])
	case detail.Code == "goal.weak_sandbox":
		return fmt.Sprint("--sandbox ", detail.Params["level"])
	}
	return ""
}

// sentence starts an error's text with a capital and ends it with a full stop.
func sentence(err error) *msg.Message {
	m := *msg.Of(err)
	text := strings.TrimSuffix(m.Text, ".")
	first, size := utf8.DecodeRuneInString(text)
	m.Text = string(unicode.ToUpper(first)) + text[size:] + "."
	return &m
}
