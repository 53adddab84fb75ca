package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/goal/proof"
	"ambit/internal/proc"
	"ambit/internal/terminal"
)

// failureLines is how much of a failed check's output is shown.
const failureLines = 20

// showDoubtedChanges shows the changes without which the checks do not pass.
func (cl *commandLine) showDoubtedChanges(r proof.Receipt) {
	heading := "\nChanges to what decides the checks:"
	for _, concern := range r.Concerns {
		if concern.Diff == nil {
			continue
		}
		if heading != "" {
			cl.out.Line(heading)
			heading = ""
		}
		cl.out.File(*concern.Diff, terminal.Whole)
	}
}

func (cl *commandLine) showReceipt(r proof.Receipt, at time.Time) {
	cl.out.Line(fmt.Sprintf("\nReceipt of %s, for revision %.12s (%s), sandbox %s:", at.Local().Format(time.DateTime), r.Revision, terminal.Count(r.Files, "file"), r.Sandbox))
	if len(r.Before) > 0 {
		cl.out.Line("  At the start:")
		for _, check := range r.Before {
			cl.showCheck(check)
		}
		cl.out.Line("  Now:")
	}
	cl.showChecks(r.Checks)
	if len(r.AsGiven) > 0 {
		cl.out.Line("  Now, as you gave them:")
		cl.showChecks(r.AsGiven)
	}
	if len(r.Altered) > 0 {
		cl.out.Line("  Not valid, because these files changed during the checks: " + terminal.Names(r.Altered))
	}
	for _, concern := range r.Concerns {
		cl.out.Line("  ! " + terminal.Name(concern.String()))
	}
	if len(r.Concerns) == 0 {
		cl.out.Line("  No test, build script or runner setting has changed.")
	}
	if r.Doubt != "" {
		cl.out.Line("  " + terminal.Name(r.Doubt))
	}
	if slices.ContainsFunc(r.Concerns, func(c proof.Concern) bool { return c.Diff != nil }) {
		cl.out.Line("  If changing these is the objective, start the goal with --may-change PATTERN.")
	}
	for _, note := range r.Notes {
		cl.out.Line("  " + terminal.Name(note))
	}
}

// showChecks also shows the end of what each failed one printed.
func (cl *commandLine) showChecks(checks []proof.CheckResult) {
	for _, check := range checks {
		if cl.showCheck(check); check.Exit != 0 {
			lines := strings.Split(check.Output, "\n")
			cl.indented("            ", strings.Join(lines[max(len(lines)-failureLines, 0):], "\n"))
		}
	}
}

func (cl *commandLine) showCheck(check proof.CheckResult) {
	outcome, summary := "passed", check.Summary
	if check.Exit != 0 {
		outcome = "FAILED"
	}
	if check.Tests != nil {
		summary += ", " + terminal.Count(check.Tests.Ran, "test")
	}
	cl.out.Line(fmt.Sprintf("    %s  %s (%s)", outcome, proc.Join(check.Argv), summary))
}
