package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/terminal"
	"ambit/internal/tool"
)

const carryOn = "Carry on from where you stopped."

// runOptions are the flags of run. An empty one falls back on what is saved.
type runOptions struct {
	noWorkspace                  bool
	workspace, resume            string
	trust, json                  bool
	approval                     policy.Approval
	mode                         policy.Mode
	sandbox                      tool.Sandbox
	choice                       event.ModelChoice
	limits                       agent.Limits
	added, writable              []string
	allow, attach, trustedHashes []string
}

func (cl *commandLine) runCommand() *cobra.Command {
	var (
		o        runOptions
		worktree bool
	)
	command := cl.commandWithOwnInterrupt("run [flags] [PROMPT]", "Do a task in the current folder, or start a conversation", cobra.ArbitraryArgs,
		func(ctx context.Context, args []string) error {
			return cl.run(ctx, o, worktree, strings.Join(args, " "))
		})
	command.Long = `Do a task in the current folder. Without a prompt, start an interactive conversation.

Piped text is attached to the prompt. The answer goes to standard output, and everything else
to standard error.

Exit status:
  0    finished
  1    failed
  2    wrong usage, or no model is set up
  3    stopped at a limit
  4    finished, but an action needed approval and nobody was there to give it
  130  interrupted`
	command.Example = `  ambit run "make the tests pass"
  ambit run --resume last "now add a test for it"
  git diff | ambit run --mode answer "review this"`
	o.addFlags(command)
	cl.access.addFlags(command)
	command.Flags().StringVar(&o.resume, "resume", "", "continue the conversation with this `ID`; \"last\" is the latest one in this folder")
	command.Flags().BoolVar(&worktree, "worktree", false, "work in a separate Git worktree, which starts from your files as they are; see ambit worktree")
	command.Flags().BoolVar(&o.noWorkspace, "no-workspace", false, "chat without a folder; the model gets a private scratch folder")
	for _, other := range []string{"workspace", "worktree", "resume", "add-dir", "write-dir"} {
		command.MarkFlagsMutuallyExclusive("no-workspace", other)
	}
	command.Flags().StringArrayVar(&o.attach, "attach", nil, "attach a text `file` or an image (repeatable)")
	return command
}

// addFlags adds those that run and goal run share.
func (o *runOptions) addFlags(command *cobra.Command) {
	workspaceFlag(command, &o.workspace)
	consentFlags(command, &o.approval, &o.sandbox)
	modelFlags(command, &o.choice)
	flags := command.Flags()
	flags.BoolVar(&o.trust, "trust", false, "trust the folder without asking, and remember that")
	flags.Var(oneOf[policy.Mode]{&o.mode, policy.Modes()}, "mode", "answer and plan are read-only (default: act)")
	flags.IntVar(&o.limits.MaxSteps, "max-steps", agent.DefaultMaxSteps, "stop after this many `requests` to the model")
	flags.IntVar(&o.limits.MaxTokens, "max-tokens", 0, "stop after this many `tokens`, counting input and output")
	flags.Float64Var(&o.limits.MaxCost, "max-cost", 0, "stop after spending this many US `dollars`; see ambit price")
	flags.StringArrayVar(&o.added, "add-dir", nil, "let the model read another `folder` (repeatable)")
	flags.StringArrayVar(&o.writable, "write-dir", nil, "let the model read and change another `folder`, with undo (repeatable)")
	flags.Func("allow", "allow actions that match this `rule`, in this run; see ambit rules --help (repeatable)", func(rule string) error {
		o.allow = append(o.allow, rule)
		return nil
	})
	flags.Func("deny", "deny actions that match this `rule`, in this run, whatever allows them; see ambit rules deny --help (repeatable)", func(rule string) error {
		o.allow = append(o.allow, denyRule(rule))
		return nil
	})
	flags.StringArrayVar(&o.trustedHashes, "trust-extension", nil, "trust the hook or MCP server with this `hash`, and remember that (repeatable)")
	flags.BoolVar(&o.json, "json", false, "print one JSON event per line")
}

func consentFlags(command *cobra.Command, approval *policy.Approval, level *tool.Sandbox) {
	command.Flags().Var(oneOf[policy.Approval]{approval, policy.Approvals()}, "approve", "ask: ask before changes and commands; edits: allow file changes; auto: also allow sandboxed commands")
	command.Flags().Var(oneOf[tool.Sandbox]{level, []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced, tool.SandboxOff}}, "sandbox", "the sandbox level for commands (default: the strongest that works)")
}

func endpointFlags(command *cobra.Command, choice *event.ModelChoice) {
	command.Flags().StringVar(&choice.Provider, "provider", "", "the `name` of a saved provider, a preset or a protocol, or \"local\" for a model on this device")
	command.Flags().StringVar(&choice.BaseURL, "base-url", "", "the provider's `URL`, including the version, such as https://llm.example.com/v1")
}

func (cl *commandLine) run(ctx context.Context, o runOptions, worktree bool, text string) error {
	if worktree && (o.resume != "" || len(o.writable) > 0) {
		return usageError("--worktree is for a new conversation, which then changes nothing outside the worktree; leave out --resume and --write-dir")
	}
	text = strings.TrimSpace(text)
	conversing := text == "" && !o.json && cl.console != nil && terminal.IsTerminal(os.Stdin)
	first, stop := interruptible(ctx)
	defer stop()
	if conversing {
		cl.openInterface()
		defer cl.closeInterface() //nolint:errcheck // converse reports that, unless something failed before
	}
	plan, err := cl.plan(first, o)
	if err != nil {
		return err
	}
	text, attachments, err := cl.input(first, plan.record, text, o.attach, plan.rules...)
	if err != nil {
		return err
	}
	carriesOn := text == "" && (plan.unfinished || o.resume != "" && !conversing)
	if carriesOn && (o.mode != "" || len(attachments) > 0) {
		// Only a new message can bring attachments, or a bolder mode than the last run had.
		text, plan.mode = carryOn, cmp.Or(o.mode, plan.lastMode)
	}
	if text == "" && !carriesOn && !conversing {
		return usageError(`there is no prompt. Try: ambit run "explain this project"`)
	}
	plan.worktree, plan.title = worktree, text
	job, err := cl.start(first, plan)
	if err != nil {
		return err
	}
	if conversing {
		stop()
		return job.converse(ctx, o, carriesOn, text, attachments)
	}
	return errors.Join(job.once(first, text, attachments), job.Close())
}

// once makes one run, and returns its exit status as an error.
func (j *job) once(ctx context.Context, text string, attachments []event.Attachment) error {
	end, err := j.send(ctx, text, attachments)
	if err != nil {
		return err
	}
	if !j.plan.json {
		for _, command := range j.cli.Background(j.ID()) {
			if command.Running {
				j.cli.err.Say(msg.New("cli.stopping_background", "Stopping this background command, because Ambit is exiting: {command}", terminal.Name(command.Command)))
			}
		}
		if end.Outcome != event.Finished && end.Steps > 0 || end.Outcome == event.Interrupted {
			j.cli.err.Say(msg.New("cli.to_continue", "To continue: ambit run --resume {id}", j.ID()))
		}
		if !j.mentionWorktree(ctx) && len(end.Files) > 0 && j.plan.workspace != "" {
			j.cli.err.Say(msg.New("cli.to_undo", "To undo the changes: ambit undo"))
		}
	}
	switch {
	case end.Outcome == event.Failed:
		return exitError{status: exitFailed}
	case end.Outcome == event.Limited:
		return exitError{status: exitLimit}
	case end.Outcome == event.Interrupted:
		return exitError{status: exitInterrupted}
	case len(end.Denied) > 0:
		return exitError{status: exitDenied}
	}
	return nil
}
