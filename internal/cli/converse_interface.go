package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/terminal"
	"ambit/internal/terminal/tui"
	"ambit/internal/workspace/fuzzy"
)

const (
	recalledMessages = 200
	// replayedEvents is how much of a resumed conversation is shown.
	replayedEvents = 200
	offeredFiles   = 40
	// fewestThreads leaves one for keys while a reply is parsed, rendered and garbage-collected. Without
	// it a key waits, on a machine with few cores, until Go preempts one of those, which takes up to 10 ms.
	fewestThreads = 4
)

func (cl *commandLine) startComposer(conversation tui.Conversation) *tui.UI {
	return tui.Start(tui.Config{In: os.Stdin, Out: os.Stderr, Environ: cl.environ, Language: cl.err.Language(), Conversation: conversation})
}

// openInterface gives the terminal to the full interface, if it can show that. What is printed or asked then goes through it.
func (cl *commandLine) openInterface() {
	if !cl.out.Coloured() || !cl.err.Coloured() {
		return
	}
	cl.err.Line("") // tmux takes an erase from the first row for a clear, and keeps a copy of the screen
	cl.flush()
	if runtime.GOMAXPROCS(0) < fewestThreads {
		runtime.GOMAXPROCS(fewestThreads)
	}
	log.SetOutput(logWriter{cl.err})
	cl.ui = cl.startComposer(tui.Conversation{})
	cl.out.Redirect(cl.ui)
	cl.err.Redirect(cl.ui)
	cl.console.Prompter = cl.ui
}

func (cl *commandLine) closeInterface() error {
	if cl.ui == nil {
		return nil
	}
	err := cl.ui.Close()
	log.SetOutput(os.Stderr)
	cl.out.Redirect(nil)
	cl.err.Redirect(nil)
	for _, in := range cl.ui.Unsent() {
		cl.err.Say(msg.New("chat.unsent", "Not sent: {text}", in.Text))
	}
	cl.ui, cl.console.Prompter = nil, cl.console.LinePrompter()
	return err
}

// logWriter keeps a warning of the log's from garbling the screen.
type logWriter struct{ screen *terminal.Screen }

func (w logWriter) Write(line []byte) (int, error) {
	w.screen.Line(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// exitAtOnce leaves work that does not stop as a crash would, which the next start makes good.
func (cl *commandLine) exitAtOnce() {
	_ = cl.ui.Close() // the status says enough
	os.Exit(exitInterrupted)
}

// echo keeps a command in the transcript, as a terminal keeps a line that was typed.
func (cl *commandLine) echo(typed string) {
	if cl.ui != nil {
		cl.ui.Show(event.Event{Data: &event.UserMessage{Text: typed}})
	}
}

// interfaceApprover stops the run if the user cancels its question, as Ctrl-C does at a line prompt.
type interfaceApprover struct{ *commandLine }

func (a interfaceApprover) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	a.ui.AwaitAnswer(ctx)
	answer, err := a.console.Approve(ctx, question)
	if stop := a.stopWork.Load(); errors.Is(err, context.Canceled) && ctx.Err() == nil && stop != nil {
		(*stop)()
		<-ctx.Done()
	}
	return answer, err
}

// readPlainly reads an input where the output is plain. The composer has the terminal only meanwhile.
func (c *chat) readPlainly(ctx context.Context) (terminal.Input, error) {
	cl := c.cli
	cl.flush()
	if !cl.err.MovesCursor() {
		reading, stop := interruptible(ctx)
		defer stop()
		in, err := cl.console.ReadMessage(reading)
		if ctx.Err() == nil && errors.Is(err, context.Canceled) {
			return terminal.Input{Kind: terminal.Exit}, nil
		}
		return in, err
	}
	ui := cl.startComposer(c.forComposer(ctx))
	in, err := receive(ctx, ui)
	if err = errors.Join(err, ui.Close()); in.Typed != "" {
		cl.err.Line("> " + in.Typed)
	}
	return in, err
}

func (c *chat) forComposer(ctx context.Context) tui.Conversation {
	cl, dir := c.cli, c.plan.workspace
	history, _ := cl.Store.RecentMessages(ctx, dir, recalledMessages) // the first run reports a store that cannot be read
	slices.Reverse(history)
	var files fuzzy.Cache
	conversation := tui.Conversation{Dir: dir, History: history, MoreCommands: func() []tui.Command { return cl.usersCommands(ctx, dir) }}
	conversation.Files = func(query string) (paths []string) {
		index, err := files.Index(ctx, dir, func(ctx context.Context) ([]string, error) { return cl.FindableFiles(ctx, dir) })
		if err != nil {
			return nil // a path can still be typed
		}
		for _, match := range index.Find(query, offeredFiles) {
			paths = append(paths, match.Path)
		}
		return paths
	}
	for _, command := range slashCommands() {
		conversation.Commands = append(conversation.Commands, tui.Command{Name: command.name, Hint: command.hint, Description: cl.err.Text(command.does)})
	}
	return conversation
}

// usersCommands lists the slash commands that make a message, less those whose names Ambit keeps for itself.
func (cl *commandLine) usersCommands(ctx context.Context, dir string) (all []tui.Command) {
	own := slashCommands()
	_ = cl.InLibrary(ctx, dir, func(l *extension.Library) error { // running one reports the failure
		commands, _ := cl.SlashCommands(ctx, l)
		for _, command := range commands {
			kept := slices.ContainsFunc(own, func(s slashCommand) bool { return s.name == command.Name && s.reserved })
			if command.Kind != extension.KindAction && !kept {
				all = append(all, tui.Command{Name: command.Name, Hint: command.ArgumentHint, Description: command.Description})
			}
		}
		return nil
	})
	return all
}

// scratchName stands for the folder of a conversation without a workspace.
var scratchName = msg.New("chat.scratch", "a scratch folder")

// introduce shows where the user is: in which folder, and for a conversation that has begun, how it ended.
func (c *chat) introduce(ctx context.Context) error {
	cl, p := c.cli, c.plan
	folder := cmp.Or(p.workspace, cl.err.Text(scratchName))
	if cl.ui == nil {
		modes, err := c.Modes(ctx, c.request(nil).Terms)
		cl.err.Say(msg.New("chat.greeting", "{model} in {folder} · mode {mode} · approve {approval} · /help", p.choice.Model, terminal.Name(folder), modes.Mode, modes.Approval))
		return err
	}
	if rest, found := strings.CutPrefix(folder, cl.UserHome()+string(os.PathSeparator)); found {
		folder = "~/" + rest
	}
	cl.ui.SetConversation(c.forComposer(ctx))
	cl.err.Title("Ambit", cmp.Or(p.record.Title, strings.Split(version(), "+")[0])+" · "+folder)
	events, more, err := cl.Latest(ctx, c.ID(), replayedEvents)
	if more {
		if at := slices.IndexFunc(events, func(e event.Event) bool { return e.Data.Type() == new(event.RunStarted).Type() }); at >= 0 {
			events = events[at:]
		}
		cl.err.Hint(msg.New("chat.earlier", "Earlier messages are not shown. `ambit history show {id}` has them all.", c.ID()))
	}
	cl.ui.Replay(events)
	cl.ui.Unqueued("")
	queue, readErr := cl.Store.Queue(ctx, c.ID())
	for _, waiting := range queue {
		cl.ui.Queued(event.Queued{ID: waiting.ID, Text: cmp.Or(waiting.Command, waiting.Text)})
	}
	return errors.Join(err, readErr)
}

// showStatus leaves out what cannot be read, which a run then reports.
func (c *chat) showStatus(ctx context.Context) {
	cl, p := c.cli, c.plan
	if cl.ui == nil {
		return
	}
	modes, _ := c.Modes(ctx, c.request(nil).Terms)
	contents, _ := c.Contents()
	spending, _ := cl.Spending(ctx, c.ID())
	status := tui.Status{Model: p.choice.Model, Mode: string(modes.Mode), Approval: string(modes.Approval), Cost: spending.Cost, Used: contents.Total, Window: contents.Window}
	if p.choice.Effort != "" {
		status.Model = fmt.Sprintf("%s (%s)", status.Model, p.choice.Effort)
	}
	status.Sandbox, status.Folder, status.Untrusted = c.sandboxLevel(ctx), filepath.Base(p.workspace), cl.RequireTrust(ctx, p.workspace) != nil
	if p.workspace == "" {
		status.Folder, status.Untrusted = cl.err.Text(scratchName), false
	}
	cl.ui.SetStatus(status)
}

// sandboxLevel is empty where no command can run.
func (c *chat) sandboxLevel(ctx context.Context) string {
	env, err := c.Environment()
	if err != nil {
		return ""
	}
	level, _ := env.Commands.Level(ctx) // then it is empty
	return string(level)
}
