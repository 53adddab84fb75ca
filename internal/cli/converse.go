package cli

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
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
	// running is the id of the conversation whose run is under way, which is a goal's during /goal. started sets it.
	running *string
	started chan string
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
	c := &chat{job: j, flags: flags, attachments: attachments, typed: map[string]queuedInput{}, started: make(chan string)}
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
	c.giveBackHeld()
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
	ui := c.cli.ui
	if ui == nil {
		working, stop := interruptible(ctx)
		defer stop()
		return work(working)
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	defer func() { c.running = nil }()
	ui.SetWorking(true)
	defer ui.SetWorking(false)
	c.cli.stopWork.Store(&stop)
	done := make(chan error, 1)
	go func() { done <- work(working) }()
	var overdue <-chan time.Time
	for inputs := ui.Inputs(); ; {
		select {
		case err := <-done:
			if c.leaving = c.leaving || inputs == nil; working.Err() != nil {
				c.giveBackHeld()
			}
			return err
		case id := <-c.started:
			held := c.waiting
			c.running, c.waiting = &id, nil
			c.listHeld()
			for _, in := range held {
				c.report(c.meanwhile(ctx, in))
			}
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
		return c.withdraw(ctx, *c.running, 1)
	case command != nil && command.anyTime && *c.running == c.ID():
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
	for first := true; ; first = false {
		request := c.request(message)
		request.ReviseTerms = func(_ context.Context, terms *app.Terms) error {
			c.terms.Lock()
			defer c.terms.Unlock()
			terms.Mode, terms.Approval = c.plan.mode, c.plan.approval
			return nil
		}
		var end *event.RunFinished
		err := c.while(ctx, func(ctx context.Context) error {
			run, err := c.Start(ctx, request)
			if err == nil {
				c.takesMessages(c.ID())
				end = run.Finish(ctx)
			}
			return err
		})
		if err != nil {
			c.giveBackHeld()
		}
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

func (c *chat) runScript(ctx context.Context, script string) error {
	output, err := c.RunScript(ctx, script, c.request(nil).Terms)
	if err == nil {
		c.attachments = append(c.attachments, output)
		c.cli.err.Hint(msg.New("chat.output_attached", "The model gets this output with your next message."))
	}
	return err
}
