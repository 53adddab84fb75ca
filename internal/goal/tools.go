package goal

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// maxNote is how many characters of a note or a summary are kept, and maxFailures of what failed.
	maxNote     = 4000
	maxFailures = 8000
	// maxFailedClaims in a row block a goal, and so do maxSameClaims on the same files.
	maxFailedClaims = 10
	maxSameClaims   = 3
	// maxOmitted is how many of the files that a result leaves out a receipt names. The diff names all.
	maxOmitted = 20
)

type (
	checkpointInput struct {
		Note string `json:"note" jsonschema:"What is done, what you learnt, what is next. It replaces the last note"`
	}
	finishInput struct {
		Summary string `json:"summary"`
	}
	blockInput struct {
		Reason string `json:"reason" jsonschema:"What you need from the user"`
	}
)

// tools returns checkpoint, finish_goal and block_goal. They need no consent: the checks are the user's own commands.
func (w *worker) tools() []*tool.Tool {
	spec := func(name, description string) tool.Spec {
		return tool.Spec{Name: name, Description: description, Consent: tool.PreApproved}
	}
	return []*tool.Tool{
		tool.New(spec("checkpoint", "Save your progress and mark the files."),
			func(_ context.Context, in checkpointInput) (*tool.Action, error) {
				return w.action("Checkpoint", in.Note, w.checkpoint), nil
			}),
		tool.New(spec("finish_goal", "Ask Ambit to run the goal's checks, and to complete it if they pass."),
			w.prepareFinish),
		tool.New(spec("block_goal", "Stop the goal until the user helps."),
			func(_ context.Context, in blockInput) (*tool.Action, error) {
				return w.action("Stop for your help", in.Reason, w.block), nil
			}),
	}
}

// prepareFinish declares what undo cannot save, since the checks run code that the model wrote.
func (w *worker) prepareFinish(ctx context.Context, in finishInput) (action *tool.Action, err error) {
	action = w.action("Check the goal", in.Summary, w.finish)
	if len(w.goal().Checks) > 0 {
		action.Effects.Unprotected, err = w.env.Commands.Unprotected(ctx)
	}
	return action, err
}

func (w *worker) action(title, text string, do func(context.Context, tool.Invocation, string) (tool.Result, error)) *tool.Action {
	return &tool.Action{Title: title, Run: func(ctx context.Context, in tool.Invocation) (tool.Result, error) {
		w.scanning.Lock()
		defer w.scanning.Unlock()
		return do(ctx, in, truncate.End(w.env.Masker.Mask(strings.TrimSpace(text)), maxNote))
	}}
}

func (w *worker) checkpoint(ctx context.Context, _ tool.Invocation, note string) (tool.Result, error) {
	if note == "" {
		return tool.Result{}, errors.New("The note is empty. Say what is done and what is next.")
	}
	mark, err := w.env.Journal.Position(ctx, w.id)
	if err != nil {
		return tool.Result{}, err
	}
	err = w.save(ctx, func(d *draft) {
		d.Progress.Note = note
		d.checkpoint(Checkpoint{Note: note, Position: mark})
	})
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: "The checkpoint is saved."}.WithSummary(msg.New("summary.checkpoint", "number {number}", w.goal().Progress.Checkpoints-1)), nil
}

func (w *worker) block(ctx context.Context, _ tool.Invocation, reason string) (tool.Result, error) {
	if reason == "" {
		return tool.Result{}, errors.New("The reason is empty. Say what you need from the user.")
	}
	if err := w.save(ctx, func(d *draft) {
		d.Progress.Stuck = halt(ReasonModel, msg.New("goal.model_says", "The model says: {reason}", reason))
	}); err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: "The goal stops here, and the user is told why.", EndsRun: true}, nil
}

// finish runs the checks. The goal is complete only if the files are the same when the run has ended.
func (w *worker) finish(ctx context.Context, in tool.Invocation, summary string) (tool.Result, error) {
	out, err := w.runChecks(ctx, in)
	result := tool.Result{Changes: out.Changes, Unlisted: out.Unlisted}
	if err != nil {
		return result, err
	}
	if err := w.review(ctx, in, &out); err != nil {
		return result, err
	}
	checked, err := w.checkedTree(ctx, &out.Receipt)
	if err != nil {
		return result, err
	}
	err = w.save(ctx, func(d *draft) {
		if d.claim(out, summary); d.Worktree != nil {
			d.Worktree.Checked = checked
		}
	})
	if err != nil {
		return result, err
	}
	for _, check := range out.Checks {
		result.Grants = append(result.Grants, check.Grants...)
	}
	switch g := w.goal(); {
	case len(g.Checks) == 0:
		result.Text, result.EndsRun = "The goal has no checks, so the user will review your work.", true
		result = result.WithSummary(msg.New("summary.no_checks", "no checks"))
	case out.Review != nil:
		result.Text, result.EndsRun = "The goal stops here, and the user will review your work.", true
		result = result.WithSummary(msg.New("summary.for_review", "needs your review"))
	case out.Objection != "":
		result.Text = "The goal is not complete. " + out.Objection
		result.IsError, result.EndsRun = true, g.Progress.Stuck != nil
		result = result.WithSummary(msg.New("summary.sent_back", "sent back"))
	case out.Passed:
		result.Text, result.EndsRun = "The checks passed.", true
		result = result.WithSummary(msg.New("summary.passed", "passed"))
	default:
		result.Text = "The goal is not complete: the checks failed. Fix the cause, not the checks, and call finish_goal again. Your background commands were stopped.\n\n" + out.Failures()
		result.IsError, result.EndsRun = true, g.Progress.Stuck != nil
		result = result.WithSummary(msg.New("summary.failed", "failed"))
	}
	return result, nil
}

func (w *worker) runChecks(ctx context.Context, in tool.Invocation) (out proof.Outcome, err error) {
	w.env.Commands.StopAll()
	base, err := w.Latest(ctx, w.id, kindBaseline)
	if err != nil {
		return out, err
	} else if base.Baseline == nil {
		return out, errors.New("Ambit has lost its record of the files at the goal's start, so it cannot write a receipt. Call block_goal.")
	}
	checkpoints, err := w.Timeline(ctx, w.id, 0, 0, KindCheckpoint)
	if err != nil {
		return out, err
	}
	err = w.withChecker(ctx, func(checker proof.Checker) (err error) {
		out, err = checker.Check(ctx, in, *base.Baseline, positions(checkpoints))
		return err
	})
	if out.DoubtMsg != nil && out.Revision == w.goal().Progress.Doubted {
		out.Review = msg.New("goal.maintained", "{doubt} The model maintains that its change is right.", out.DoubtMsg)
	}
	return out, err
}

// withChecker gives the checks a sandbox of their own for as long as do takes.
func (w *worker) withChecker(ctx context.Context, do func(proof.Checker) error) error {
	runner, dir, done, err := w.env.IsolatedRunner(ctx)
	if err != nil {
		return err
	}
	checker := proof.Checker{Runner: runner, IsolatedDir: dir, Scanner: w.scanner, Journal: w.env.Journal, MayChange: w.goal().MayChange, Mask: w.env.Masker.Mask}
	return errors.Join(do(checker), done())
}

// checkedTree returns the worktree's result on which the checks have just passed, if they
// have. It notes on the receipt what they could see and the user will not get.
func (w *worker) checkedTree(ctx context.Context, receipt *proof.Receipt) (string, error) {
	g := w.goal()
	if g.Worktree == nil || !receipt.Passed {
		return "", nil
	}
	result, err := w.worktrees.Result(ctx, g.Worktree)
	if err != nil {
		return "", err
	}
	for _, omitted := range result.Omitted[:min(len(result.Omitted), maxOmitted)] {
		receipt.Note(msg.New("receipt.omitted", "The checks could use this, but the result leaves it out: {path}", omitted))
	}
	return result.Tree, nil
}

// claim records how a claim of success has turned out.
func (d *draft) claim(out proof.Outcome, summary string) {
	p := &d.Progress
	d.add(Entry{Kind: KindReceipt, Receipt: &out.Receipt, Text: summary})
	if p.Review, p.Doubted = out.Review, ""; out.Doubt != "" {
		p.Doubted = out.RevisionAfter
	}
	if out.Review != nil || out.Passed && out.Objection == "" || len(d.Checks) == 0 {
		d.Summary, p.PassedRevision, p.Failures, p.FailedClaims = summary, out.RevisionAfter, "", 0
		return
	}
	if p.FailedClaims == 0 || p.FailedOn != out.Revision {
		p.FailedOn, p.SameClaims = out.Revision, 0
	}
	d.Summary, p.PassedRevision, p.Failures = "", "", truncate.Start(cmp.Or(out.Objection, out.Failures()), maxFailures)
	p.FailedClaims++
	if p.SameClaims++; p.FailedClaims >= maxFailedClaims || p.SameClaims >= maxSameClaims {
		p.Stuck = halt(ReasonChecks, msg.New("goal.checks_keep_failing", "The model claimed success {count} times in a row, and the checks failed each time.", p.FailedClaims))
	}
}
