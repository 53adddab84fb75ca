package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/terminal/tui"
)

// slashCommand is one that a chat carries out itself.
type slashCommand struct {
	name, hint string
	does       *msg.Message
	// run is nil for one that app takes as a message.
	run func(c *chat, ctx context.Context, argument string) error
	// reserved says that no command of the user's can have its name, anyTime that it
	// works during a run, and ownWork that it calls chat.while itself.
	reserved, anyTime, ownWork bool
}

func slashCommands() []slashCommand {
	return []slashCommand{
		{name: "model", hint: "[NAME]", does: msg.New("slash.model", "choose the model"), run: (*chat).switchModel, reserved: true, anyTime: true},
		{name: "mode", hint: "[act|plan|answer]", does: msg.New("slash.mode", "let it change things, or only read"), run: (*chat).switchMode, reserved: true, anyTime: true},
		{name: "approve", hint: "[ask|edits|auto]", does: msg.New("slash.approve", "choose what it may do without asking"), run: (*chat).switchApproval, reserved: true, anyTime: true},
		{name: "effort", hint: "[LEVEL]", does: msg.New("slash.effort", "choose how hard the model reasons"), run: (*chat).switchEffort, anyTime: true},
		{name: "diff", hint: "[RUN]", does: msg.New("slash.diff", "show what the last run changed"), run: (*chat).showDiff, anyTime: true},
		{name: "undo", hint: "[RUN]", does: msg.New("slash.undo", "take back the last run's changes"), run: (*chat).undo, reserved: true},
		{name: "redo", hint: "[RUN]", does: msg.New("slash.redo", "make the undone changes again"), run: (*chat).redo, reserved: true},
		{name: "rewind", does: msg.New("slash.rewind", "go back to before one of your messages"), run: (*chat).rewind},
		{name: "resume", hint: "[ID]", does: msg.New("slash.resume", "switch to an earlier conversation"), run: (*chat).resume},
		{name: "new", does: msg.New("slash.new", "start a new conversation"), run: (*chat).startNew, reserved: true},
		{name: "retry", does: msg.New("slash.retry", "carry on from where the last run stopped"), run: (*chat).retry, ownWork: true},
		{name: "compact", hint: "[WHAT]", does: msg.New("slash.compact", "summarise the older messages, keeping WHAT above all"), reserved: true},
		{name: "status", does: msg.New("slash.status", "show the conversation's settings"), run: (*chat).describe, anyTime: true},
		{name: "cost", does: msg.New("slash.cost", "show the tokens and money spent"), run: (*chat).showCost, anyTime: true},
		{name: "context", does: msg.New("slash.context", "show what fills the model's window"), run: (*chat).showContext, anyTime: true},
		{name: "add-dir", hint: "[--write] DIR", does: msg.New("slash.add_dir", "let the model read, or change, another folder"), run: (*chat).addFolder},
		{name: "goal", hint: "[OBJECTIVE]", does: msg.New("slash.goal", "go on as a goal, until checks pass"), run: (*chat).becomeGoal, ownWork: true},
		{name: "mcp", does: msg.New("slash.mcp", "list the MCP servers"), run: (*chat).listServers, anyTime: true},
		{name: "jobs", does: msg.New("slash.jobs", "list the background commands"), run: (*chat).listJobs, reserved: true, anyTime: true},
		{name: "stop", hint: "ID", does: msg.New("slash.stop", "stop a background command"), run: (*chat).stopJob, reserved: true, anyTime: true},
		{name: "forward", hint: "PORT", does: msg.New("slash.forward", "make a port in the sandbox available to your browser"), run: (*chat).forward, reserved: true, anyTime: true},
		{name: "export", hint: "[FILE]", does: msg.New("slash.export", "save the conversation as Markdown"), run: (*chat).export, anyTime: true},
		{name: "open", does: msg.New("slash.open", "carry on in the workbench"), run: (*chat).openWorkbench},
		{name: "help", does: msg.New("slash.help", "list the commands and keys"), run: (*chat).help, reserved: true, anyTime: true},
		{name: "exit", does: msg.New("slash.exit", "leave (or press ctrl+d)"), run: (*chat).exit, reserved: true},
	}
}

// findCommand returns nil for an input that is not one of slashCommands with a run.
func (cl *commandLine) findCommand(ctx context.Context, dir string, in terminal.Input) (_ *slashCommand, argument string) {
	name, argument, isCommand := extension.ParseSlashCommand(in.Text)
	if in.Kind != terminal.Message || !isCommand || !strings.HasPrefix(in.Typed, "/") {
		return nil, ""
	} else if name == "quit" {
		name = "exit"
	}
	all := slashCommands()
	at := slices.IndexFunc(all, func(command slashCommand) bool { return command.name == name && command.run != nil })
	if at < 0 || !all[at].reserved && slices.ContainsFunc(cl.usersCommands(ctx, dir), func(own tui.Command) bool { return own.Name == name }) {
		return nil, ""
	}
	return &all[at], argument
}

func (c *chat) runCommand(ctx context.Context, command *slashCommand, in terminal.Input, argument string) error {
	if command.name != "exit" {
		c.cli.echo(in.Typed)
	}
	if command.ownWork {
		return command.run(c, ctx, argument)
	}
	return c.while(ctx, func(ctx context.Context) error { return command.run(c, ctx, argument) })
}

func (c *chat) exit(context.Context, string) error {
	c.leaving = true
	return nil
}

func (c *chat) help(ctx context.Context, _ string) error {
	cl := c.cli
	var rows [][2]string
	more := cl.usersCommands(ctx, c.plan.workspace)
	for _, command := range slashCommands() {
		if !slices.ContainsFunc(more, func(own tui.Command) bool { return own.Name == command.name }) {
			rows = append(rows, [2]string{strings.TrimSpace(fmt.Sprint("/", command.name, " ", command.hint)), cl.out.Text(command.does)})
		}
	}
	for _, command := range more {
		rows = append(rows, [2]string{strings.TrimSpace(fmt.Sprint("/", command.Name, " ", command.Hint)), brief(command.Description)})
	}
	key := func(keys string, does *msg.Message) { rows = append(rows, [2]string{keys, cl.out.Text(does)}) }
	key("", nil)
	key("@FILE", msg.New("keys.attach", "attach a file or an image; @FILE:10-20 attaches those lines"))
	key("!COMMAND", msg.New("keys.script", "run a command in the sandbox, and show the model its output"))
	key(`\ enter`, msg.New("keys.continue", "continue on the next line"))
	if cl.err.MovesCursor() {
		key("shift+enter, ctrl+j", msg.New("keys.new_line", "new line"))
		key("up, ctrl+r", msg.New("keys.history", "recall or search your earlier messages"))
		key("ctrl+g", msg.New("keys.editor", "write in your editor"))
		key("ctrl+v", msg.New("keys.image", "paste an image"))
	}
	if cl.ui != nil {
		key("enter, tab", msg.New("keys.steer", "during a run: steer its next step, or queue for after it"))
		key("ctrl+o", msg.New("keys.output", "show all of the latest output"))
		key("esc", msg.New("keys.stop", "stop the run"))
	}
	key("ctrl+c", msg.New("keys.interrupt", "clear the message, or else stop the run, or else leave"))
	cl.out.Pairs(rows)
	return nil
}
