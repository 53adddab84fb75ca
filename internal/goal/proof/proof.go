// Package proof runs a goal's checks, and writes the receipt.
//
// A receipt says that these commands ended so on exactly these files, and that they
// still mean what they did. If the goal has changed anything that decides what they
// test, they are run again while the journal has put that back as it was.
// What decides is told by names (roles.go), by what the checks start, load and open (started.go, recipes.go, opened.go),
// by content (manifests.go, inline.go, insource.go, predeclared.go, constraints.go, mentions.go, data.go, helpers.go, borrowed.go,
// shadows.go, stubs.go, packages.go, harmless.go)
// and by trial runs (scripts.go, examples.go, inspected.go).
// Nor may fewer tests run than at the start (shortfall.go, skips.go, unbuilt.go, uncompiled.go).
package proof

import (
	"bytes"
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

const goVerbose = "-test.v"

// Receipt is the outcome of running a goal's checks.
type Receipt struct {
	Passed         bool           `json:"passed" doc:"There are checks, each ended with status 0, also as the user gave it, and no file changed meanwhile."`
	Revision       string         `json:"revision" doc:"SHA-256 over the names and contents of the files that were checked."`
	Files          int            `json:"files" doc:"How many files the revision covers."`
	Commit         string         `json:"commit,omitempty" doc:"Git's HEAD. The files may differ from it."`
	Sandbox        tool.Sandbox   `json:"sandbox"`
	Checks         []CheckResult  `json:"checks"`
	Before         []CheckResult  `json:"before,omitempty" doc:"The checks at the goal's start."`
	AsGiven        []CheckResult  `json:"as_given,omitempty" doc:"The checks on the new code, with the concerns as they were at the start. Absent if there was nothing to put back."`
	PassedAllAlong bool           `json:"passed_all_along,omitempty" doc:"They passed at the start too, so they do not show that the objective is met."`
	Doubt          string         `json:"doubt,omitempty" doc:"Why checks that ended with status 0 do not count, in English."`
	DoubtMsg       *msg.Message   `json:"doubt_msg,omitempty"`
	Altered        []string       `json:"altered" doc:"Files that changed while the checks ran, which voids them."`
	Concerns       []Concern      `json:"concerns" doc:"What the goal has changed of all that decides what the checks test. The gravest come first."`
	Notes          []string       `json:"notes" doc:"Sentences in English."`
	NotesMsg       []*msg.Message `json:"notes_msg,omitempty"`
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
	Tests      *TestCount   `json:"tests,omitempty" doc:"Absent if no test runner reported a count."`
	Grants     []string     `json:"grants,omitempty" doc:"Grants that might fix a failure which the sandbox caused."`

	details TestDetails
}

func passed(checks []CheckResult) bool {
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(check CheckResult) bool { return check.Exit != 0 })
}

func failures(checks []CheckResult) string {
	var parts []string
	for _, check := range checks {
		if check.Exit != 0 {
			parts = append(parts, fmt.Sprintf("$ %s\n%s", proc.Join(check.Argv), check.Output))
		}
	}
	return strings.Join(parts, "\n\n")
}

// Failures says what keeps the checks from passing on the files as they are, for the model.
func (r Receipt) Failures() string {
	parts := []string{failures(r.Checks)}
	if len(r.Altered) > 0 {
		parts = append(parts, fmt.Sprintf("These files changed while the checks ran, twice in a row, so the result does not count: %s. "+
			"If they are output of the checks, delete them first, or have Git ignore them.", strings.Join(r.Altered[:min(len(r.Altered), 20)], ", ")))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// Checker runs checks in one workspace.
type Checker struct {
	Scanner *Scanner
	// Runner has a sandbox of its own, so it shares no temporary folder or port with the model's commands.
	Runner *command.Runner
	// IsolatedDir is a folder that Runner's commands can write to, and the model's cannot.
	IsolatedDir string
	Journal     *change.Journal
	// MayChange is what the user lets the goal change of all that decides the checks.
	MayChange Patterns
	Mask      func(string) string

	tracer *tracer
	// runExamples is as inlineTests.run.
	runExamples map[string]bool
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
	// Unsure are the changed files that may decide the checks, but were taken for what they are about. Each one's note says why.
	Unsure []Concern
	// created are the files that appeared meanwhile.
	created []string
}

// written returns the files that the checks have written.
func (o *Outcome) written() map[string]bool {
	paths := map[string]bool{}
	for _, c := range o.Changes {
		paths[c.Path] = true
	}
	for _, c := range o.Concerns {
		paths[c.Path] = paths[c.Path] || c.Change == rewritten
	}
	return paths
}

// Check runs the checks, and again as they were given if that differs. positions are those of the goal's checkpoints.
// It fails only if it cannot tell how they ended.
func (c Checker) Check(ctx context.Context, in tool.Invocation, base Baseline, positions []change.Position) (Outcome, error) {
	c.tracer = newTracer(c.Scanner)
	out, err := c.runUntilSettled(ctx, in)
	if err == nil {
		err = c.confirm(ctx, in, base, positions, &out)
	}
	if out.Before = base.Checks; out.Passed && passed(out.Before) {
		out.PassedAllAlong = true
		out.Note(msg.New("receipt.passed_all_along", "The checks passed before any work was done, so they do not show that the objective is met."))
	} else if out.Passed && len(out.Before) == 0 {
		out.Note(msg.New("receipt.not_run_at_start", "The checks were not run at the start, so there is nothing to compare with."))
	}
	return out, err
}

func (c Checker) runUntilSettled(ctx context.Context, in tool.Invocation) (Outcome, error) {
	out, err := c.attempt(ctx, in, nil)
	unseen := out.Altered
	if out.Passed {
		unseen = out.created
	}
	if err != nil || len(unseen) == 0 {
		return out, err
	}
	// A formatter or a generator among the checks, or a save by the user, explains one change.
	again, err := c.attempt(ctx, in, &out)
	again.Changes = append(out.Changes, again.Changes...)
	again.AddUnlisted(out.Unlisted)
	again.Note(msg.New("receipt.ran_twice", "The checks ran twice, because files changed during the first run: {paths}.", unseen[:min(len(unseen), 10)]))
	return again, err
}

// attempt runs the checks once. first is nil unless they have run before.
func (c Checker) attempt(ctx context.Context, in tool.Invocation, first *Outcome) (out Outcome, err error) {
	s := c.Scanner
	before, err := s.Scan(ctx)
	if err != nil {
		return out, err
	}
	out.Receipt = Receipt{Revision: before.Revision(), Files: len(before.files), Checks: []CheckResult{}, Notes: []string{}}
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
	out.judge(d)
	return out, nil
}

func (r *Receipt) judge(d drift) {
	for _, path := range d.rewritten {
		r.Concerns = append(r.Concerns, Concern{Path: path, Role: RoleOther, Change: rewritten})
	}
	for _, path := range d.created {
		if role := roleOf(path); role != "" {
			r.Concerns = append(r.Concerns, Concern{Path: path, Role: role, Change: created})
		}
	}
	r.Altered = append([]string{}, d.altered[:min(len(d.altered), maxNamed)]...)
	r.Passed = passed(r.Checks) && len(r.Altered) == 0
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
		env = c.prepareGo(ctx, in, env)
	}
	for _, check := range c.Scanner.Checks {
		var count tally
		given := uncached(check, env)
		given.Output, given.OnStart = &count, c.tracer.onStart
		if in.Notice != nil {
			in.Notice(msg.New("goal.checking", "Checking: {command}", proc.Join(given.Argv)))
		}
		stop := c.watch(ctx, files)
		verdict, err := c.Runner.Verify(ctx, in, given)
		count.details.Opened = stop()
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
		result := CheckResult{
			Argv: given.Argv, Program: verdict.Program, Exit: verdict.Exit.Code, Summary: verdict.Summary, SummaryMsg: verdict.SummaryMsg,
			Output:     verdict.Text,
			DurationMS: verdict.Took.Milliseconds(), Grants: verdict.Grants,
			Tests: count.result(programName(check[0]) == "go" && strings.HasSuffix(env[len(env)-1], goVerbose)),
		}
		result.details = count.details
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

// prepareGo expires Go's test results, and returns the environment in which go test names each test.
// No other command of go knows that flag, so they all ignore it.
func (c Checker) prepareGo(ctx context.Context, in tool.Invocation, env []string) []string {
	in.Output = nil
	local := append(slices.Clip(env), "GOTOOLCHAIN=local")
	// Without a working go, no check can use its cache either.
	_, _ = c.Runner.Verify(ctx, in, command.UserCommand{Argv: []string{"go", "clean", "-testcache"}, Env: append(slices.Clip(local), "GOFLAGS="), Auxiliary: true})
	var flags strings.Builder
	verdict, err := c.Runner.Verify(ctx, in, command.UserCommand{Argv: []string{"go", "env", "GOFLAGS"}, Env: local, Output: &flags, Auxiliary: true})
	// A makefile that passes $(GOFLAGS) on as arguments would give the flag to go build too.
	if err != nil || verdict.IsError || bytes.Contains(c.Scanner.read("Makefile"), []byte("GOFLAGS")) {
		return env
	}
	return append(env, "GOFLAGS="+strings.TrimSpace(strings.TrimSpace(flags.String())+" "+goVerbose))
}

func (i Inventory) holdsGo() bool {
	for path := range i.files {
		if filepath.Ext(path) == ".go" {
			return true
		}
	}
	return false
}
