package app

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// ErrRunning refuses what needs a conversation that is not in use.
var ErrRunning = msg.New("app.running", "a run is under way; stop it first")

// ErrDeleted refuses a run in a conversation that its client has not seen go.
var ErrDeleted = msg.New("app.deleted", "the conversation has been deleted").Wrapping(store.ErrNotFound)

// ErrGoalsOwn refuses to work in a goal's conversation apart from the goal, which would escape its budget and its checks.
var ErrGoalsOwn = msg.New("app.goals_own", "this is a goal's transcript, which goes on only as part of that goal")

// Client is whoever takes a conversation to make runs in it. All fields are optional.
type Client struct {
	// Publish is given every new event, in order and one at a time. It must not call the Handle.
	Publish func(event.Event)
	// Approver answers questions. Without one, a question is a denial.
	Approver session.Approver
	// Stop is called when the client should finish and close its Handle: the user has stopped
	// it from elsewhere, the folder is no longer trusted, or Ambit is shutting down.
	Stop context.CancelCauseFunc
	// Resumed says that the user has come back to the conversation, which hooks are told.
	Resumed bool
	// ShowsApproval says that the user chooses the conversation's approval mode in this client. For others it holds only if it is narrower than the folder's.
	ShowsApproval bool
	// RichAnswers says that the client draws the images, diagrams and formulas in an answer, which the model is told.
	RichAnswers bool
	// Goal says that the client works on the goal that the conversation belongs to. No other client can take such a conversation.
	Goal bool
	// Unattended says that nobody reads the notices that the client is given.
	Unattended bool

	// Sandbox replaces the level that the folder is trusted with.
	Sandbox tool.Sandbox
	// Added are further folders that may be read, and Writable those that may be changed too.
	Added, Writable []string
	// Tools changes the list of tools. A client that sets it keeps the same tools, folder and
	// sandbox until it closes its Handle. For others, each run gets those of the current settings.
	Tools func([]*tool.Tool) []*tool.Tool
}

// Handle is one client's hold on a conversation. Until it is closed, no other client
// or process can make a run there, and subscribers see the conversation as running.
type Handle struct {
	live   *liveConversation
	record store.Conversation
	client Client
	// closed is closed by Close.
	closed chan struct{}
	// chosenAtFirst holds the conversation's modes as the client found them. One that
	// the user changes after that is marked as switched, and replaces that of a Request.
	chosenAtFirst                  session.Modes
	switchedMode, switchedApproval atomic.Bool
	// finished says that the client's latest run came to its end by itself, and stopped that the client was told to stop.
	finished, stopped atomic.Bool
	// cancelRun is set while a run is under way.
	cancelRun atomic.Pointer[context.CancelCauseFunc]
	// steering lists the queued messages that join this client's next step. live.mutex guards it.
	steering []string
}

// Conversation takes a conversation for a client. record is a stored one, or one from
// store.NewConversation, which its first run saves.
func (a *App) Conversation(ctx context.Context, record store.Conversation, client Client) (h *Handle, err error) {
	err = a.change(record.ID, func(c *liveConversation) (err error) {
		h, err = c.take(ctx, record, client)
		return err
	})
	return h, err
}

// Close gives the conversation up. Its background commands go on until the App is closed.
// In the process that serves the workbench, the next queued message follows a run that finished.
func (h *Handle) Close() error {
	return h.live.app.change(h.ID(), func(*liveConversation) error { return h.handOver() })
}

// End is Close, and also ends the background commands and unloads the conversation.
func (h *Handle) End() error {
	return h.live.app.change(h.ID(), func(c *liveConversation) error {
		if c.handle.Load() != h {
			return nil
		}
		return errors.Join(c.unload(), h.handOver())
	})
}

// handOver needs live.mutex, as does giveUp.
func (h *Handle) handOver() error {
	c := h.live
	if c.handle.Load() != h {
		return nil
	}
	err := h.giveUp()
	if queue := c.queued(); err == nil && len(queue) > 0 && !h.client.Goal && h.finished.Load() && !h.stopped.Load() && c.app.workbench.Load() && c.app.life.Err() == nil {
		c.report(c.runQueued(c.app.life, h.record, queue[0].ID))
	}
	return err
}

func (h *Handle) giveUp() error {
	c := h.live
	if c.handle.Load() != h {
		return nil
	}
	var err error
	if h.client.Tools != nil {
		err = c.unload()
	}
	c.handle.Store(nil)
	c.idleSince = time.Now()
	close(h.closed)
	return err
}

// stop ends the run under way, and tells the client.
func (h *Handle) stop(cause error) {
	h.stopped.Store(true)
	if h.client.Stop != nil {
		h.client.Stop(cause)
	}
	if cancel := h.cancelRun.Load(); cancel != nil {
		(*cancel)(cause)
	}
}

// SetFolders replaces the client's Added and Writable, between its runs.
func (h *Handle) SetFolders(ctx context.Context, added, writable []string) error {
	return h.live.change(func() error {
		client := h.client
		client.Added, client.Writable = added, writable
		if err := h.live.openRuntime(ctx, h.record, client); err != nil {
			return err
		}
		h.client.Added, h.client.Writable = added, writable
		return nil
	})
}

// ID returns the conversation's id.
func (h *Handle) ID() string { return h.record.ID }

// Notify tells the user one sentence, which is not stored.
func (h *Handle) Notify(notice *msg.Message) {
	h.live.publish(event.Event{Conversation: h.ID(), Time: time.Now(), Data: event.NewNotice(notice)})
}

// Environment is what a client can work with beside the model. It lasts as long as the tools do: see Client.Tools.
type Environment struct {
	*Folder
	// Commands runs commands in the model's own sandbox.
	Commands *command.Runner
	Masker   *redact.Masker
	// Sandbox is the level that the user chose by name, if any.
	Sandbox tool.Sandbox
	// OnVerify is given to every IsolatedRunner.
	OnVerify func(argv []string) (ended func())

	runtime *toolRuntime
}

// Environment returns the conversation's folder and commands, or an UntrustedError.
func (h *Handle) Environment() (Environment, error) {
	h.live.mutex.Lock()
	defer h.live.mutex.Unlock()
	rt := h.live.runtime
	if rt == nil || !rt.trusted {
		return Environment{}, UntrustedError{h.record.Workspace}
	}
	return Environment{Folder: rt.folder, Commands: rt.commands, Masker: rt.conversation.Masker(), Sandbox: rt.level, runtime: rt}, nil
}

// Consult is session.Conversation.Consult.
func (e Environment) Consult(ctx context.Context, in tool.Invocation, definition extension.Agent, task string, own ...*tool.Tool) (string, error) {
	return e.runtime.conversation.Consult(ctx, in, definition, task, own...)
}

// IsolatedRunner returns a runner with a new sandbox, which shares no process, cache or
// temporary file with the model's. dir is its private folder, and done ends it.
func (e Environment) IsolatedRunner(ctx context.Context) (_ *command.Runner, dir string, done func() error, err error) {
	if dir, err = e.runtime.sandbox.NewIsolatedDir(); err != nil {
		return nil, "", nil, err
	}
	box, runner := e.runtime.newRunner(ctx, e.runtime.conversation, dir)
	runner.OnVerify = e.OnVerify
	return runner, dir, func() error { return errors.Join(runner.Close(), box.Close()) }, nil
}
