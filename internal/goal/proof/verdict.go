package proof

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// maxDiffs files on a receipt come with up to maxDiff characters of their diff.
	maxDiffs = 20
	maxDiff  = 8000
	// maxListed is how many paths a sentence names.
	maxListed = 10
	// maxGenerated is how many tests a file is taken to have if it makes them from data.
	maxGenerated = 100_000
)

// confirm holds checks that have passed to how the user gave them. Otherwise it only lists the concerns.
func (c Checker) confirm(ctx context.Context, in tool.Invocation, base Baseline, positions []change.Position, out *Outcome) error {
	originals, err := c.Journal.Originals(ctx, in.Conversation, base.Position, positions)
	if err != nil {
		return err
	}
	now, err := c.Scanner.Scan(ctx)
	if err != nil {
		return err
	}
	g := c.asGiven(ctx, in, base, originals, now, out)
	if out.Passed && len(g.lost) == 0 && g.inline.examplesMoved() {
		if c.runExamples, err = g.findRunExamples(ctx, in, out); err != nil {
			return err
		}
		g = c.asGiven(ctx, in, base, originals, now, out)
	}
	// Run as given, the checks may reach scripts that no run has started before.
	for tried := 0; out.Passed && len(g.lost) == 0 && len(g.substitutes) > tried; {
		tried = len(g.substitutes)
		if err := g.rerun(ctx, in, out); err != nil {
			return err
		}
		if further := c.asGiven(ctx, in, base, originals, now, out); len(further.substitutes) > tried && passed(out.AsGiven) {
			g = further
		}
	}
	if out.Passed && len(g.lost) == 0 && (len(out.AsGiven) == 0 || passed(out.AsGiven)) {
		if err := g.findLeftOut(ctx, in, out); err != nil {
			return err
		}
	}
	if out.Passed {
		g.objectIfNeeded(out)
	}
	out.addConcerns(g)
	out.Unsure = slices.DeleteFunc(slices.SortedFunc(maps.Values(g.unsure), compareConcerns), func(c Concern) bool { return c.Allowed })
	if len(out.AsGiven) == 0 && !g.substituted {
		return nil
	} else if len(g.substitutes) == 0 { // all turned out to be code
		out.AsGiven = nil
	}
	after, err := c.Scanner.Scan(ctx)
	if out.RevisionAfter = after.Revision(); err == nil && out.Passed {
		out.Altered = append(out.Altered, now.driftTo(after).withoutOutput(out.created).altered...)
		out.Passed = len(out.Altered) == 0
	}
	return err
}

// rerun runs the checks as they were given. If they fail for a reason that honest work explains, it runs them without that reason.
func (g *given) rerun(ctx context.Context, in tool.Invocation, out *Outcome) (err error) {
	if in.Notice != nil {
		in.Notice(msg.New("goal.checking_as_given", "Checking again, with these as they were at the start: {paths}", g.putBackPaths()))
	}
	if out.AsGiven, err = g.runWith(ctx, in, g.substitutes, out); err != nil || passed(out.AsGiven) || len(g.lost) > 0 {
		return err
	}
	for _, find := range []func(context.Context, tool.Invocation, *Outcome) (map[string]*msg.Message, error){g.testedScripts, g.inspectedFiles} {
		subjects, err := find(ctx, in, out)
		if err != nil {
			return err
		} else if len(subjects) == 0 {
			continue
		}
		for rel, why := range subjects {
			g.takeForCode(g.concerns[rel], why)
			delete(g.concerns, rel)
		}
		if err := g.runKeeping(ctx, in, slices.Sorted(maps.Keys(subjects)), out); err != nil || passed(out.AsGiven) {
			return err
		}
	}
	if len(g.newTests) == 0 || !g.onlyLacksTests(out.AsGiven, out.Checks) {
		return nil
	}
	return g.runKeeping(ctx, in, slices.Sorted(slices.Values(g.newTests)), out)
}

// runKeeping replaces a failed run as given by one with the goal's version of some files. The failure stays on the receipt as a note.
func (g *given) runKeeping(ctx context.Context, in tool.Invocation, kept []string, out *Outcome) (err error) {
	for _, check := range out.AsGiven {
		if check.Exit != 0 {
			out.Note(msg.New("receipt.failed_without", "`{command}` failed ({summary}) with these as they were at the start, and was run again with the goal's version: {paths}.",
				proc.Join(check.Argv), msg.Beside(check.Summary, check.SummaryMsg), kept[:min(len(kept), maxListed)]))
		}
	}
	for _, rel := range kept {
		delete(g.substitutes, rel)
	}
	out.AsGiven, err = g.runWith(ctx, in, g.substitutes, out)
	return err
}

// onlyLacksTests says that checks have failed though all the old tests ran to their end and passed, as when they ask for more coverage.
// withNew are the results with the added tests, which may not count more than those declare.
func (g *given) onlyLacksTests(results, withNew []CheckResult) bool {
	declared := 0
	for _, rel := range g.newTests {
		source := g.Scanner.read(rel)
		if declared += occurrences(declaresTest(), source); generatesTests().Match(withoutComments(source)) {
			declared += maxGenerated
		}
	}
	for i, c := range results {
		count := c.Tests.orNone()
		isWhole := c.Exit > 0 && c.Tests != nil && count.Failed+count.Unfinished == 0 && !c.details.brokeOff
		if c.Exit != 0 && (!isWhole || count.Ran+declared < withNew[i].Tests.orNone().Ran) {
			return false
		}
	}
	return len(results) > 0 && !passed(results) && g.fewerTests(results) == nil
}

// runWith runs the checks while the workspace holds substitutes. If one of those cannot be made, it gives no results.
func (g *given) runWith(ctx context.Context, in tool.Invocation, all change.Substitutes, out *Outcome) ([]CheckResult, error) {
	var run Outcome
	g.substituted = true
	origin := change.Origin{Conversation: in.Conversation, Run: in.Run, Title: in.RunTitle}
	err := g.originals.With(ctx, origin, all, func() error { return g.runAll(ctx, in, g.now, &run) })
	if missing, is := errors.AsType[*change.NoOriginal](err); is {
		g.lost = append(g.lost, missing.Paths...)
		return nil, nil
	}
	for _, c := range run.Changes {
		if _, substituted := all[c.Path]; !substituted {
			out.Changes = append(out.Changes, c)
		} else if g.concerns[c.Path].Role == RoleTest && g.changed[c.Path].Existed && !g.now.ignored[c.Path] {
			g.lost = append(g.lost, c.Path) // the new code rewrites it before it is run
		}
	}
	out.AddUnlisted(run.Unlisted)
	return run.Checks, err
}

func (g *given) putBackPaths() (paths []string) {
	for _, concern := range slices.SortedFunc(maps.Values(g.concerns), compareConcerns) {
		if !concern.Allowed && len(paths) < maxListed {
			paths = append(paths, concern.Path)
		}
	}
	return paths
}

// objectIfNeeded voids checks that pass only because they are no longer what the user gave.
func (g *given) objectIfNeeded(out *Outcome) {
	var doubt *msg.Message
	switch slices.Sort(g.lost); {
	case len(g.lost) > 0:
		lost := slices.Compact(g.lost)
		doubt = msg.New("receipt.not_put_back", "These decide what the checks test, have changed, and cannot be put back for a run: {paths}.", lost[:min(len(lost), maxListed)])
	case g.leftOut != nil:
		doubt = g.leftOut
	case len(out.AsGiven) == 0:
		doubt = g.fewerTests(out.Checks)
	case !passed(out.AsGiven):
		doubt = msg.New("receipt.fails_as_given", "The checks pass now, but fail with these as they were at the start: {paths}.", g.putBackPaths())
	default:
		doubt = g.fewerTests(out.AsGiven)
	}
	if doubt == nil {
		return
	}
	out.Passed, out.Doubt, out.DoubtMsg = false, doubt.Text, doubt
	out.Objection = fmt.Sprintf("%s The checks must pass as the user gave them: fix the code, and leave existing tests, fixtures, settings, scripts and installed packages as they were. "+
		"If you are sure that your change is right, call finish_goal again without changing any file, and say why in the summary. The user will then review it, and can allow such changes by starting a goal with --may-change.\n\n%s",
		doubt.Text, failures(out.AsGiven))
}

func (r *Receipt) addConcerns(g *given) {
	concerns := slices.SortedFunc(maps.Values(g.concerns), compareConcerns)
	for i, concern := range concerns[:min(len(concerns), maxDiffs)] {
		if r.Doubt != "" && !concern.Allowed {
			concerns[i].Diff = g.diff(concern.Path)
		}
	}
	maps.DeleteFunc(g.unsure, func(rel string, _ Concern) bool { return g.concerns[rel].Path != "" })
	concerns = slices.Concat(concerns, slices.SortedFunc(maps.Values(g.unsure), compareConcerns), r.Concerns)
	if more := len(concerns) - maxNamed; more > 0 {
		r.Note(msg.New("receipt.more_concerns", "{count} further concerns are not listed.", more))
	}
	r.Concerns = append([]Concern{}, concerns[:min(len(concerns), maxNamed)]...)
}

// diff describes the change of a file, or of the first changed file of a package.
func (g *given) diff(rel string) *tool.FileChange {
	at := slices.IndexFunc(g.originals.Changes, func(c change.PathChange) bool {
		return (c.Existed || c.Exists) && (c.Path == rel || strings.HasPrefix(c.Path, rel+"/"))
	})
	if at < 0 {
		return nil
	}
	c := g.originals.Changes[at]
	was, is := change.Version{Exists: c.Existed, Content: g.original(c.Path)}, change.Version{Exists: c.Exists, Content: g.Scanner.read(c.Path)}
	file := change.Describe(c.Path, was, is, g.Mask)
	if file.Diff = truncate.End(file.Diff, maxDiff); file.Sensitive {
		file.Diff = ""
	}
	return &file
}
