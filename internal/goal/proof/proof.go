// Package proof runs a goal's checks, and writes the receipt.
//
// A receipt says that these commands ended so on exactly these files. It cannot
// say that the commands still mean what they did, so it names every change to
// what they rest on: tests, build scripts, runner settings, installed packages.
package proof

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// maxNamed bounds each list of paths on a receipt.
const maxNamed = 500

// Receipt is the outcome of running a goal's checks.
type Receipt struct {
	Passed   bool           `json:"passed" doc:"There are checks, each ended with status 0, and no file changed meanwhile."`
	Revision string         `json:"revision" doc:"SHA-256 over the names and contents of the files that were checked."`
	Files    int            `json:"files" doc:"How many files the revision covers."`
	Commit   string         `json:"commit,omitempty" doc:"Git's HEAD. The files may differ from it."`
	Sandbox  tool.Sandbox   `json:"sandbox"`
	Checks   []CheckResult  `json:"checks"`
	Altered  []string       `json:"altered" doc:"Files that changed while the checks ran, which voids them."`
	Concerns []Concern      `json:"concerns" doc:"What has changed, since the goal began, of all that the checks rest on. The gravest come first."`
	Notes    []string       `json:"notes" doc:"Sentences in English."`
	NotesMsg []*msg.Message `json:"notes_msg,omitempty"`
}

// Note adds to Notes.
func (r *Receipt) Note(note *msg.Message) {
	r.Notes, r.NotesMsg = append(r.Notes, note.Text), append(r.NotesMsg, note)
}

// CheckResult is how one check ended.
type CheckResult struct {
	Argv       []string     `json:"argv" doc:"As it was run, with any argument that switches off cached results."`
	Program    string       `json:"program,omitempty" doc:"The executable that ran. Absent if none could."`
	Exit       int          `json:"exit" doc:"The exit status; -1 if it did not start, timed out or was ended by a signal."`
	Summary    string       `json:"summary" doc:"Such as: exit 1 after 2.3 s."`
	SummaryMsg *msg.Message `json:"summary_msg,omitempty"`
	Output     string       `json:"output" doc:"The start and the end of both streams, with secrets masked, and Ambit's notes in brackets."`
	DurationMS int64        `json:"duration_ms"`
	Grants     []string     `json:"grants,omitempty" doc:"Grants that might fix a failure which the sandbox caused."`
}

// NeedsReview reports whether something that the checks rest on was deleted or changed, which may be why they passed.
func (r Receipt) NeedsReview() bool {
	return slices.ContainsFunc(r.Concerns, func(c Concern) bool { return c.Change == deleted || c.Change == changed })
}

// Failures says what keeps a receipt from passing, for the model.
func (r Receipt) Failures() string {
	var parts []string
	for _, check := range r.Checks {
		if check.Exit != 0 {
			parts = append(parts, fmt.Sprintf("$ %s\n%s", proc.Join(check.Argv), check.Output))
		}
	}
	if len(r.Altered) > 0 {
		parts = append(parts, fmt.Sprintf("These files changed while the checks ran, twice in a row, so the result does not count: %s. "+
			"If they are output of the checks, delete them first, or have Git ignore them.", strings.Join(r.Altered[:min(len(r.Altered), 20)], ", ")))
	}
	return strings.Join(parts, "\n\n")
}

// Checker runs checks in one workspace.
type Checker struct {
	Scanner *Scanner
	// Runner has a sandbox of its own, so it shares no temporary folder or port with the model's commands.
	Runner *command.Runner
	// IsolatedDir is a folder that Runner's commands can write to, and the model's cannot.
	IsolatedDir string
}

// Outcome is a Receipt, with what running the checks did to the files.
type Outcome struct {
	Receipt
	// RevisionAfter is the revision afterwards.
	RevisionAfter string
	Changes       []tool.FileChange
	tool.Unlisted
	// Objection, if set, keeps the goal from completing. It tells the model what to mend.
	Objection string
	// Review, if set, stops the goal for the user's review instead, and tells them why. It overrides Objection.
	Review *msg.Message
	// created are the files that appeared meanwhile.
	created []string
}

// Check runs the checks. own lists what the goal has changed. It fails only if it cannot tell how they ended.
func (c Checker) Check(ctx context.Context, in tool.Invocation, base Baseline, own []change.File) (Outcome, error) {
	out, err := c.attempt(ctx, in, base, own, nil)
	unseen := out.Altered
	if out.Passed {
		unseen = out.created
	}
	if err != nil || len(unseen) == 0 {
		return out, err
	}
	// A formatter or a generator among the checks, or a save by the user, explains one change.
	again, err := c.attempt(ctx, in, base, own, &out)
	again.Changes = append(out.Changes, again.Changes...)
	again.AddUnlisted(out.Unlisted)
	again.Note(msg.New("receipt.ran_twice", "The checks ran twice, because files changed during the first run: {paths}.", unseen[:min(len(unseen), 10)]))
	return again, err
}

// attempt runs the checks once. first is nil unless they have run before.
func (c Checker) attempt(ctx context.Context, in tool.Invocation, base Baseline, own []change.File, first *Outcome) (out Outcome, err error) {
	s := c.Scanner
	before, err := s.Scan(ctx)
	if err != nil {
		return out, err
	}
	out.Receipt = Receipt{Revision: before.Revision(), Files: len(before.files), Checks: []CheckResult{}, Notes: []string{}, Concerns: s.concerns(ctx, base, before, own)}
	head, _ := s.Git.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // there may be no repository, or no commit
	out.Commit = strings.TrimSpace(string(head))
	if out.Sandbox, err = c.Runner.Level(ctx); err != nil {
		return out, err
	}
	if err := c.runAll(ctx, in, before, &out); err != nil {
		return out, err
	}
	after, err := s.Scan(ctx)
	if err != nil {
		return out, err
	}
	d := before.driftTo(after)
	if first != nil {
		d = d.withoutOutput(first.created)
	}
	out.RevisionAfter, out.created = after.Revision(), d.created
	out.judge(d, s.Checks)
	return out, nil
}

func (r *Receipt) judge(d drift, checks [][]string) {
	concerns := append([]Concern{}, r.Concerns...)
	for _, path := range d.rewritten {
		concerns = append(concerns, Concern{Path: path, Role: RoleOther, Change: rewritten})
	}
	for _, path := range d.created {
		if role := roleOf(path, checks); role != "" {
			concerns = append(concerns, Concern{Path: path, Role: role, Change: created})
		}
	}
	if more := len(concerns) - maxNamed; more > 0 {
		r.Note(msg.New("receipt.more_concerns", "{count} further concerns are not listed.", more))
	}
	r.Concerns, r.Altered = concerns[:min(len(concerns), maxNamed)], append([]string{}, d.altered[:min(len(d.altered), maxNamed)]...)
	r.Passed = len(r.Checks) > 0 && len(r.Altered) == 0 && !slices.ContainsFunc(r.Checks, func(check CheckResult) bool { return check.Exit != 0 })
}

func (c Checker) runAll(ctx context.Context, in tool.Invocation, files Inventory, out *Outcome) (err error) {
	if len(c.Scanner.Checks) == 0 {
		return nil
	}
	scratch, err := os.MkdirTemp(c.IsolatedDir, "scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	env := uncachedEnv(c.IsolatedDir, scratch)
	if files.holdsGo() {
		quiet := in
		quiet.Output = nil
		// Without a working go, no check can use its cache either.
		_, _ = c.Runner.Verify(ctx, quiet, command.UserCommand{Argv: []string{"go", "clean", "-testcache"}, Env: append(slices.Clip(env), "GOTOOLCHAIN=local", "GOFLAGS=")})
	}
	for _, check := range c.Scanner.Checks {
		given := uncached(check, env)
		if in.Notice != nil {
			in.Notice(msg.New("goal.checking", "Checking: {command}", proc.Join(given.Argv)))
		}
		verdict, err := c.Runner.Verify(ctx, in, given)
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
		result := CheckResult{
			Argv: given.Argv, Program: verdict.Program, Exit: verdict.Exit.Code, Summary: verdict.Summary, SummaryMsg: verdict.SummaryMsg,
			Output:     verdict.Text,
			DurationMS: verdict.Took.Milliseconds(), Grants: verdict.Grants,
		}
		if err != nil {
			summary := msg.New("summary.not_started", "did not start")
			result.Exit, result.Summary, result.SummaryMsg, result.Output = -1, summary.Text, summary, err.Error()
		} else if verdict.Exit.TimedOut {
			result.Exit = -1
		}
		out.Checks, out.Changes = append(out.Checks, result), append(out.Changes, verdict.Changes...)
		out.AddUnlisted(verdict.Unlisted)
	}
	return nil
}

func (i Inventory) holdsGo() bool {
	for path := range i.files {
		if filepath.Ext(path) == ".go" {
			return true
		}
	}
	return false
}
