package proof

import (
	"context"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Baseline is how the checks, and what decides them, stood when a goal began. One that version 0.1.0 took has only Sums.
type Baseline struct {
	// Sums has the files that their names mark as tests, build scripts or settings, and Packages the installed packages.
	Sums     map[string]string `json:"sums"`
	Packages map[string]string `json:"packages,omitempty"`
	// Position is the journal's after the checks had run.
	Position change.Position `json:"position,omitempty"`
	Checks   []CheckResult   `json:"checks,omitempty"`
	// Details has an entry for each of Checks.
	Details []TestDetails `json:"details,omitempty"`
	// Scripts and Loaded are the files that the checks were seen to start and to load.
	Scripts []string `json:"scripts,omitempty"`
	Loaded  []string `json:"loaded,omitempty"`
}

// Baseline runs the checks once, and notes how they ended. It also returns the files as they are afterwards.
func (c Checker) Baseline(ctx context.Context, in tool.Invocation) (base Baseline, files Inventory, err error) {
	c.tracer = newTracer(c.Scanner)
	var run Outcome
	if files, err = c.Scanner.Scan(ctx); err != nil {
		return base, files, err
	}
	if err := c.runFirst(ctx, in, files, &run); err != nil {
		return base, files, err
	}
	if files, err = c.Scanner.Scan(ctx); err != nil {
		return base, files, err
	}
	base = Baseline{Sums: c.Scanner.relevant(files), Packages: c.Scanner.packageSums(ctx, files.installed), Checks: run.Checks}
	for _, check := range run.Checks {
		base.Details = append(base.Details, check.details)
	}
	base.Scripts, base.Loaded = c.tracer.paths()
	base.Position, err = c.Journal.Position(ctx, in.Conversation)
	return base, files, err
}

// runFirst runs nothing if the checks could destroy files that undo cannot save, since the user has not been asked about those yet.
func (c Checker) runFirst(ctx context.Context, in tool.Invocation, files Inventory, run *Outcome) error {
	if len(c.Scanner.Checks) == 0 {
		return nil
	}
	if unprotected, err := c.Runner.Unprotected(ctx); err != nil || len(unprotected) > 0 {
		return err
	}
	if in.Notice != nil {
		in.Notice(msg.New("goal.checking_first", "Running the checks once before any work."))
	}
	return c.runAll(ctx, in, files, run)
}

func (s *Scanner) relevant(i Inventory) map[string]string {
	sums := map[string]string{}
	for path, f := range i.files {
		if roleOf(path) != "" {
			sums[path] = f.sum
		}
	}
	return sums
}
