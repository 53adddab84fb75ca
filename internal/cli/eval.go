package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"ambit/internal/eval"
	"ambit/internal/event"
	"ambit/internal/session"
	"ambit/internal/terminal"
	"ambit/internal/tool"
)

type evalOptions struct {
	choice              event.ModelChoice
	sandbox             tool.Sandbox
	maxSteps            int
	tasks               string
	json, list, verbose bool
}

func (cl *commandLine) evalCommand() *cobra.Command {
	var o evalOptions
	command := cl.command("eval [flags] [TASK|KIND|LANGUAGE]...", "Test whether a model is good enough, on built-in tasks or your own", cobra.ArbitraryArgs,
		func(ctx context.Context, words []string) error { return cl.evaluate(ctx, o, words) })
	command.Long = `Test whether a model is good enough, on twenty small built-in tasks or on your own.
To run only some, name a task, a kind (find, explain, edit, fix, several) or a language (en, ko).

For your own tasks, give --tasks a folder of YAML files like this one:

  repository: ~/src/shop        # copied; the original is never changed
  commit: 4f2a9c1^              # optional
  prompt: Totals are a cent off for three items. Find the cause and fix it.
  check: go test ./cart         # must fail before the run, and pass after it
  hidden: {commit: 4f2a9c1, paths: [cart/total_test.go]}

Tasks run in scratch folders, with commands in the sandbox. They have no web access, and none of
your connections, MCP servers, hooks, instructions or memory. They do not appear in your history.

Exit status: 0 whatever the score, 1 the model could not be reached, 2 wrong usage, 130 interrupted.`
	command.Example = "  ambit eval --provider ollama --model qwen3:4b\n  ambit eval --verbose fix-operator\n  ambit eval --tasks evals"
	modelFlags(command, &o.choice)
	cl.access.addFlags(command)
	flags := command.Flags()
	flags.Var(oneOf[tool.Sandbox]{&o.sandbox, []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced}}, "sandbox", "the sandbox level for commands (default: full)")
	flags.StringVar(&o.tasks, "tasks", "", "run your own tasks, from this `folder` or file")
	flags.IntVar(&o.maxSteps, "max-steps", 0, "give up on a task after this many `requests` to the model (default: 12, or 100 for a task with a repository)")
	flags.Lookup("max-output").Usage = "limit each reply to this many `tokens` (default: 4096, or the model's limit for a task with a repository)"
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	flags.BoolVar(&o.list, "list", false, "list the tasks without running them")
	flags.BoolVar(&o.verbose, "verbose", false, "show the model's steps as it works")
	return command
}

func (cl *commandLine) evaluate(ctx context.Context, o evalOptions, words []string) error {
	tasks, err := cl.evalTasks(ctx, o.tasks, words)
	switch {
	case err != nil:
		return exitError{exitUsage, err}
	case o.maxSteps < 0 || o.choice.ContextWindow < 0:
		return usageError("--max-steps must be at least 1, and --context-window cannot be negative")
	case o.list:
		return cl.listTasks(tasks, o.json)
	}
	runner, err := cl.newEvalRunner(ctx, o)
	if err != nil {
		return err
	}
	report, progress := eval.Report{Provider: runner.Model.Provider, Model: runner.Model.Model}, cl.out
	if o.json {
		progress = cl.err
	}
	for _, task := range tasks {
		result, err := task.Run(ctx, runner.Open)
		if err != nil {
			return fmt.Errorf("the evaluation stopped at %s: %w", task.Name, err)
		}
		report.Add(result)
		progress.Line(resultLine(result))
		if result.Output != "" && (result.Status == eval.Invalid || o.verbose && result.Status == eval.Failed) {
			cl.err.Line(result.Output)
		}
		cl.flush()
	}
	if o.tasks != "" {
		report.Verdict = ""
	}
	if report.SmallModel = runner.Small; o.json {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	cl.out.Line("\n" + strings.TrimSpace(reportLine(report)+"\n"+report.Verdict))
	return nil
}

func (cl *commandLine) newEvalRunner(ctx context.Context, o evalOptions) (*eval.Runner, error) {
	found, err := cl.Providers.Choose(ctx, &o.choice, event.ModelChoice{})
	if err == nil {
		err = cl.useAccessFlags(found)
	}
	if err == nil {
		_, err = cl.Providers.Unlock(ctx, found)
	}
	publish := func(happened event.Event) {
		if notice, ok := happened.Data.(*event.Notice); ok && !notice.TextMsg.Holds(session.SmallNotice) {
			cl.err.Line(notice.Text)
		}
	}
	if o.verbose {
		publish = terminal.NewDisplay(cl.err, cl.err).Show
	}
	return &eval.Runner{App: cl.App, Model: o.choice, Sandbox: o.sandbox, MaxSteps: o.maxSteps, Publish: publish}, err
}

func (cl *commandLine) evalTasks(ctx context.Context, place string, words []string) (all []eval.Task, err error) {
	if place == "" {
		all, err = eval.BuiltIn()
	} else {
		all, err = eval.Load(ctx, place, cl.Environ)
	}
	if err != nil {
		return nil, err
	}
	return eval.Pick(all, words...)
}

func (cl *commandLine) listTasks(tasks []eval.Task, asJSON bool) error {
	var (
		rows    [][]string
		entries []map[string]string
	)
	for _, task := range tasks {
		rows = append(rows, []string{task.Name, task.Prompt})
		entries = append(entries, map[string]string{"task": task.Name, "kind": task.Kind(), "language": task.Language(), "prompt": task.Prompt})
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(entries)
	}
	cl.table("", []string{"TASK", "REQUEST"}, rows)
	return nil
}

func resultLine(r eval.Result) string {
	line := fmt.Sprintf("%-7s %-19s", r.Status, terminal.Name(r.Task))
	if r.Status == eval.Solved || r.Status == eval.Failed {
		line += " " + effort(r.Steps, r.Tokens, r.DurationMS)
	}
	if r.Reason != "" {
		line += " (" + terminal.Name(r.Reason) + ")"
	}
	return line
}

func reportLine(r eval.Report) string {
	mode := event.SmallOff
	if r.SmallModel {
		mode = event.SmallOn
	}
	line := fmt.Sprintf("%s solved %d of %s with small-model mode %s: %s.",
		terminal.Name(r.Model), r.Solved, terminal.Count(r.Tried, "task"), mode, effort(r.Steps, r.Tokens, r.DurationMS))
	if r.Skipped > 0 {
		line += fmt.Sprintf(" Skipped: %d.", r.Skipped)
	}
	if r.Invalid > 0 {
		line += fmt.Sprintf(" Invalid: %d.", r.Invalid)
	}
	return line
}

func effort(steps, tokens int, milliseconds int64) string {
	took := (time.Duration(milliseconds) * time.Millisecond).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s, %s tokens, %s", terminal.Count(steps, "step"), humanize.Comma(int64(tokens)), took)
}
