package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/terminal/tui"
)

// stopPatience is how long leaving waits for what is under way to stop.
const stopPatience = 3 * time.Second

// chat is an interactive conversation. Its methods are called from one goroutine at a time.
type chat struct {
	*job
	// flags are as they were given, for a conversation that is resumed.
	flags runOptions
	// attachments go with the next message.
	attachments []event.Attachment
	// typed holds, by id, what the user typed for each message that waits in the store.
	typed map[string]queuedInput
	// waiting are inputs that came while something other than a run was under way.
	waiting []terminal.Input
	// running is the conversation whose run is under way, which is a goal's during /goal.
	running *store.Conversation
	// terms guards the plan's modes, which a run reads before each action.
	terms           sync.Mutex
	spoken, leaving bool
	// then is what to do once the terminal and the conversation have been given up.
	then func(context.Context) error
}

type queuedInput struct {
	terminal.Input
	attachments []event.Attachment
}

// converse holds a conversation. With carriesOn, it starts by carrying on with the last run. The attachments go with the first message.
func (j *job) converse(ctx context.Context, flags runOptions, carriesOn bool, text string, attachments []event.Attachment) error {
	c := &chat{job: j, flags: flags, attachments: attachments, typed: map[string]queuedInput{}}
	c.report(c.introduce(ctx))
	if carriesOn && text != "" {
		c.waiting = append(c.waiting, terminal.Input{Text: text})
	} else if carriesOn {
		c.report(c.run(ctx, nil))
	}
	var err error
	for err == nil && !c.leaving {
		var in terminal.Input
		if in, err = c.next(ctx); err == nil {
			c.report(c.handle(ctx, in))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	for _, in := range slices.Backward(c.waiting) {
		c.giveBack(in)
	}
	err = errors.Join(err, c.cli.closeInterface(), c.Close())
	if err == nil && c.then != nil {
		return c.then(ctx)
	}
	if c.spoken {
		c.cli.err.Say(msg.New("chat.continue_later", "To continue later: ambit run --resume {id}", c.ID()))
	}
	c.mentionWorktree(ctx)
	return err
}

func (c *chat) report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && err.Error() != "" {
		c.cli.err.Warn(msg.Of(err))
	}
}

func (c *chat) next(ctx context.Context) (in terminal.Input, _ error) {
	if len(c.waiting) > 0 {
		in, c.waiting = c.waiting[0], c.waiting[1:]
		c.listHeld()
		return in, ctx.Err()
	}
	if c.cli.ui == nil {
		return c.readPlainly(ctx)
	}
	c.showStatus(ctx)
	return receive(ctx, c.cli.ui)
}

func receive(ctx context.Context, ui *tui.UI) (terminal.Input, error) {
	select {
	case in, open := <-ui.Inputs():
		if !open {
			return in, io.EOF
		}
		return in, nil
	case <-ctx.Done():
		return terminal.Input{}, ctx.Err()
	}
}

// handle carries out an input while nothing is under way.
func (c *chat) handle(ctx context.Context, in terminal.Input) error {
	switch command, argument := c.cli.findCommand(ctx, c.plan.workspace, in); {
	case in.Kind == terminal.Exit:
		c.leaving = true
	case in.Kind == terminal.Withdraw:
		return c.withdraw(ctx, c.ID(), 1)
	case in.Kind == terminal.Stop || in.Text == "":
	case in.Kind == terminal.Script:
		return c.while(ctx, func(ctx context.Context) error { return c.runScript(ctx, in.Text) })
	case command != nil:
		return c.runCommand(ctx, command, in, argument)
	default:
		return c.send(ctx, in)
	}
	return nil
}

// while does some work, which the user can stop, and takes their inputs meanwhile.
func (c *chat) while(ctx context.Context, work func(context.Context) error) error {
	working, stop := interruptible(ctx)
	defer stop()
	ui := c.cli.ui
	if ui == nil {
		return work(working)
	}
	ui.SetWorking(true)
	defer ui.SetWorking(false)
	c.cli.stopWork.Store(&stop)
	done := make(chan error, 1)
	go func() { done <- work(working) }()
	var overdue <-chan time.Time
	for inputs := ui.Inputs(); ; {
		select {
		case err := <-done:
			c.leaving = c.leaving || inputs == nil
			return err
		case <-overdue:
			c.cli.exitAtOnce()
		case in, open := <-inputs:
			switch {
			case !open || in.Kind == terminal.Exit || in.Typed == "/exit" || in.Typed == "/quit":
				inputs, overdue = nil, time.After(stopPatience)
				stop()
			case in.Kind == terminal.Stop:
				stop()
			default:
				c.report(c.meanwhile(ctx, in))
			}
		}
	}
}

// meanwhile takes an input while something is under way.
func (c *chat) meanwhile(ctx context.Context, in terminal.Input) error {
	if c.running == nil {
		c.hold(in)
		return nil
	}
	switch command, argument := c.cli.findCommand(ctx, c.plan.workspace, in); {
	case in.Kind == terminal.Withdraw:
		return c.withdraw(ctx, c.running.ID, 1)
	case command != nil && command.anyTime && c.running.ID == c.ID():
		defer c.showStatus(ctx)
		c.cli.echo(in.Typed)
		return command.run(c, ctx, argument)
	case command != nil || in.Kind == terminal.Script:
		c.cli.ui.GiveBack(in)
		return msg.New("chat.not_during_run", "That cannot be done during a run. Wait for it to end, or stop it with esc.")
	default:
		return c.enqueue(ctx, in)
	}
}

// heldID stands for the id of an input that waits in memory.
const heldID = "held"

// hold keeps an input until the command that is under way has ended.
func (c *chat) hold(in terminal.Input) {
	if in.Kind != terminal.Withdraw {
		c.waiting = append(c.waiting, in)
		c.cli.ui.Queued(event.Queued{ID: heldID, Text: in.Typed})
	} else if last := len(c.waiting) - 1; last >= 0 {
		c.giveBack(c.waiting[last])
		c.waiting = c.waiting[:last]
		c.listHeld()
	}
}

func (c *chat) listHeld() {
	if ui := c.cli.ui; ui != nil {
		ui.Unqueued(heldID)
		for _, in := range c.waiting {
			ui.Queued(event.Queued{ID: heldID, Text: in.Typed})
		}
	}
}

// compose makes the message for an input, with the files that it names.
func (c *chat) compose(ctx context.Context, in terminal.Input) (event.UserMessage, error) {
	p := c.plan
	var sources []app.Source
	for _, mentioned := range terminal.Mentions(in.Typed) {
		source, found := c.mentionedFile(mentioned)
		if found && !slices.ContainsFunc(sources, func(other app.Source) bool {
			return other.LocalFile == source.LocalFile && other.WorkspaceFile == source.WorkspaceFile && other.StartLine == source.StartLine
		}) {
			sources = append(sources, source)
		}
	}
	for i, image := range in.Images {
		sources = append(sources, app.Source{Name: "pasted-" + strconv.Itoa(i+1) + ".png", Content: image})
	}
	attached, err := c.cli.Attach(ctx, p.record, sources, p.rules...)
	if err != nil {
		return event.UserMessage{}, err
	}
	message, err := c.cli.Compose(ctx, p.workspace, in.Text, slices.Concat(c.attachments, attached))
	message.ID = store.NewID()
	return message, err
}

// mentionedFile reports false for a word that names no file, such as a person's handle.
func (c *chat) mentionedFile(mentioned terminal.Mentioned) (app.Source, bool) {
	for _, name := range mentioned.Paths {
		source, path := app.Source{WorkspaceFile: name, StartLine: mentioned.First, EndLine: mentioned.Last}, c.cli.pathFrom(c.plan.workspace, name)
		if !filepath.IsLocal(name) || strings.HasPrefix(name, "~/") {
			source = app.Source{LocalFile: path}
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return source, true
		}
	}
	return app.Source{}, false
}

// pathFrom reads a path as a shell in dir would.
func (cl *commandLine) pathFrom(dir, name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(cl.UserHome(), rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func (c *chat) giveBack(in terminal.Input) {
	if c.cli.ui != nil {
		c.cli.ui.GiveBack(in)
	}
}

// errNotStarted marks the failure of a run that has stored nothing.
var errNotStarted = errors.New("")

func (c *chat) send(ctx context.Context, in terminal.Input) error {
	message, err := c.compose(ctx, in)
	if err != nil {
		c.giveBack(in)
		return err
	}
	attachments := c.attachments
	c.attachments = nil
	if err = c.run(ctx, &message); errors.Is(err, errNotStarted) {
		c.attachments = attachments
		c.giveBack(in)
	}
	return err
}

// run makes a run, and then one for each message that waits. If one does not finish, the rest go back to the composer.
func (c *chat) run(ctx context.Context, message *event.UserMessage) error {
	c.running = new(c.plan.record)
	defer func() { c.running = nil }()
	for first := true; ; first = false {
		request := c.request(message)
		request.ReviseTerms = func(_ context.Context, terms *app.Terms) error {
			c.terms.Lock()
			defer c.terms.Unlock()
			terms.Mode, terms.Approval = c.plan.mode, c.plan.approval
			return nil
		}
		var end *event.RunFinished
		err := c.while(ctx, func(ctx context.Context) (err error) {
			end, err = c.Run(ctx, request)
			return err
		})
		if err != nil && first {
			err = msg.Of(err).Wrapping(errNotStarted)
		}
		if c.spoken = c.spoken || err == nil; c.cli.ui == nil || c.leaving || ctx.Err() != nil {
			return err // what waits stays in the store
		}
		queue, readErr := c.cli.Store.Queue(ctx, c.ID())
		if err != nil || end.Outcome != event.Finished {
			return errors.Join(err, c.withdraw(ctx, c.ID(), len(queue)))
		} else if len(queue) == 0 {
			return readErr
		}
		message = &queue[0]
		c.showStatus(ctx)
	}
}

// enqueue stores a message for the run under way, or for after it.
func (c *chat) enqueue(ctx context.Context, in terminal.Input) error {
	message, err := c.compose(ctx, in)
	delivery := app.Steer
	if in.Later || message.Command != "" || strings.HasPrefix(message.Text, "/compact") {
		delivery = app.Queue
	}
	if err == nil {
		c.cli.ui.Queued(event.Queued{ID: message.ID, Text: in.Typed, Steers: delivery == app.Steer})
		if err = c.cli.Enqueue(ctx, c.running.ID, message, delivery); err != nil {
			c.cli.ui.Unqueued(message.ID)
		}
	}
	if err != nil {
		c.giveBack(in)
		return err
	}
	c.typed[message.ID], c.attachments = queuedInput{in, c.attachments}, nil
	return nil
}

// withdraw takes the last few messages that wait back into the composer.
func (c *chat) withdraw(ctx context.Context, conversation string, count int) error {
	queue, err := c.cli.Store.Queue(ctx, conversation)
	for _, message := range slices.Backward(queue[max(len(queue)-count, 0):]) {
		if failed := c.cli.Unqueue(ctx, conversation, message.ID); failed == nil {
			c.takeBack(message)
		} else if !errors.Is(failed, app.ErrNoMessage) { // else the run has just taken it
			return failed
		}
	}
	return err
}

// takeBack puts a message that is stored no more into the composer.
func (c *chat) takeBack(message event.UserMessage) {
	queued, known := c.typed[message.ID]
	if !known {
		queued = queuedInput{Input: terminal.Input{Text: cmp.Or(message.Command, message.Text)}}
		if message.Command == "" { // a command makes its own again, and so does a mention
			queued.attachments = slices.DeleteFunc(message.Attachments, func(a event.Attachment) bool { return strings.Contains(message.Text, terminal.Mention(a.Name)) })
		}
	}
	delete(c.typed, message.ID)
	c.attachments = append(queued.attachments, c.attachments...)
	if ui := c.cli.ui; ui != nil {
		ui.Unqueued(message.ID)
		ui.GiveBack(queued.Input)
	} else {
		c.cli.err.Line("> " + queued.Text)
	}
}

func (c *chat) runScript(ctx context.Context, script string) error {
	output, err := c.RunScript(ctx, script, c.request(nil).Terms)
	if err == nil {
		c.attachments = append(c.attachments, output)
		c.cli.err.Hint(msg.New("chat.output_attached", "The model gets this output with your next message."))
	}
	return err
}
