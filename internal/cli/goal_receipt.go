package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal"
)

// failureLines is how much of a failed check's output is shown.
const failureLines = 20

// showDoubtedChanges shows the changes without which the checks do not pass.
func (cl *commandLine) showDoubtedChanges(r proof.Receipt) {
	heading := msg.New("receipt.changes", "\nChanges to what decides the checks:")
	for _, concern := range r.Concerns {
		if concern.Diff == nil {
			continue
		}
		if heading != nil {
			cl.out.Say(heading)
			heading = nil
		}
		cl.out.File(*concern.Diff, terminal.Whole)
	}
}

func (cl *commandLine) showReceipt(r proof.Receipt, at time.Time) {
	cl.out.Say(msg.New("receipt.heading", "\nReceipt of {time}, for revision {revision:.12s} ({files}), sandbox {sandbox}:",
		at.Local().Format(time.DateTime), r.Revision, terminal.Files(r.Files), terminal.SandboxLevel(r.Sandbox)))
	if len(r.Before) > 0 {
		cl.out.Say(msg.New("receipt.at_start", "  At the start:"))
		for _, check := range r.Before {
			cl.showCheck(check)
		}
		cl.out.Say(msg.New("receipt.now", "  Now:"))
	}
	cl.showChecks(r.Checks)
	if len(r.AsGiven) > 0 {
		cl.out.Say(msg.New("receipt.as_given", "  Now, as you gave them:"))
		cl.showChecks(r.AsGiven)
	}
	if len(r.Altered) > 0 {
		cl.out.Say(msg.New("receipt.altered", "  Not valid, because these files changed during the checks: {files}", terminal.NameList(r.Altered)))
	}
	for _, concern := range r.Concerns {
		cl.out.Line("  ! " + terminal.Name(cl.out.Text(concern.Message())))
	}
	if len(r.Concerns) == 0 {
		cl.out.Say(msg.New("receipt.no_concerns", "  Ambit found no change to a test, a build script or a runner setting."))
	}
	if r.Doubt != "" {
		cl.out.Line("  " + terminal.Name(cl.out.Text(msg.Beside(r.Doubt, r.DoubtMsg))))
	}
	if slices.ContainsFunc(r.Concerns, func(c proof.Concern) bool { return c.Diff != nil }) {
		cl.out.Say(msg.New("receipt.may_change", "  If changing these is the objective, start the goal with --may-change PATTERN."))
	}
	for _, note := range msg.BesideEach(r.Notes, r.NotesMsg) {
		cl.out.Line("  " + terminal.Name(cl.out.Text(note)))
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
	outcome, summary := msg.New("summary.passed", "passed"), cl.out.Text(msg.Beside(check.Summary, check.SummaryMsg))
	if check.Exit != 0 {
		outcome = msg.New("receipt.failed", "FAILED")
	}
	if check.Tests != nil {
		ran := check.Tests.Ran
		summary += ", " + cl.out.Text(msg.Plural(ran, msg.New("receipt.one_test", "1 test"), msg.New("receipt.tests", "{count} tests", humanize.Comma(int64(ran)))))
	}
	cl.out.Line(fmt.Sprintf("    %s  %s (%s)", cl.out.Text(outcome), proc.Join(check.Argv), summary))
}
