package acp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/session"
	"ambit/internal/store"
)

// chat is a conversation as an editor has it open.
type chat struct {
	agent  *agent
	id     sdk.SessionId
	record store.Conversation
	// cwd is the workspace as the editor spells it.
	cwd string

	// prompting is held for the length of a prompt, and guards the next two fields.
	prompting sync.Mutex
	// declined says that the user was asked to trust the folder, and did not.
	declined bool
	warned   bool

	// choseApproval says that the user has chosen an approval mode in this session, which may then be wider than the folder's.
	choseApproval atomic.Bool

	mutex sync.Mutex
	// unsaved holds the modes of a new conversation, until its first run has saved it.
	unsaved *session.Modes
}

// send ignores an editor that has gone: Serve then stops the run.
func (c *chat) send(update sdk.SessionUpdate) {
	_ = c.agent.editor().SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: c.id, Update: update})
}

func (c *chat) newView() *view {
	return &view{send: c.send, cwd: c.cwd, actions: map[string]*action{}}
}

// prompt makes one run. Every update has been sent when it returns.
func (c *chat) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	c.prompting.Lock()
	defer c.prompting.Unlock()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	end, err := c.run(ctx, blocks, stop)
	switch {
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), session.ErrUntrusted):
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", err
	}
	return stopReason(end)
}

func (c *chat) run(ctx context.Context, blocks []sdk.ContentBlock, stop context.CancelCauseFunc) (_ *event.RunFinished, err error) {
	core := c.agent.App
	text, sources, err := c.readPrompt(blocks)
	if err != nil {
		return nil, refusal(codeInvalid, "%v", err)
	}
	attachments, err := core.Attach(ctx, c.record, sources)
	if err != nil {
		return nil, err
	}
	if err := c.ensureTrust(ctx); err != nil {
		return nil, err
	}
	message, err := core.Compose(ctx, c.record.Workspace, text, attachments)
	if err != nil {
		return nil, err
	}
	shown := c.newView()
	handle, err := core.Conversation(ctx, c.record, app.Client{Publish: shown.show, Approver: asker{c, shown}, Stop: stop, ShowsApproval: c.choseApproval.Load()})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, handle.Close()) }()
	c.warnOfServers(ctx, handle)
	run, err := c.start(ctx, handle, &message)
	if run == nil {
		return nil, err
	}
	return run.Finish(ctx), err
}

// start begins a run. The first one saves the conversation, which has its own settings from then on.
func (c *chat) start(ctx context.Context, handle *app.Handle, message *event.UserMessage) (*app.Run, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	request := app.Request{Message: message, Model: c.agent.Choice, Inherit: true}
	modes := c.unsaved
	if modes == nil {
		return handle.Start(ctx, request)
	}
	request.Terms = app.Terms{Mode: modes.Mode, Approval: modes.Approval}
	run, err := handle.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	c.unsaved, c.record.Created = nil, time.Now()
	return run, c.agent.App.UpdateSettings(context.WithoutCancel(ctx), c.record, func(settings *app.Settings) { settings.Modes = *modes })
}

func stopReason(end *event.RunFinished) (sdk.StopReason, error) {
	switch {
	case end.Outcome == event.Finished:
		return sdk.StopReasonEndTurn, nil
	case end.Code == "max_steps" || end.Code == "repeating":
		return sdk.StopReasonMaxTurnRequests, nil
	case end.Outcome == event.Limited:
		return sdk.StopReasonMaxTokens, nil
	case end.Code == "refusal":
		return sdk.StopReasonRefusal, nil
	}
	return "", errors.New(end.Reason)
}

// replay shows the conversation so far, less what was rewound.
func (c *chat) replay(ctx context.Context) error {
	shown := c.newView()
	for e, err := range c.agent.App.Store.Transcript(ctx, string(c.id)) {
		if err != nil {
			return err
		}
		shown.replay(e)
	}
	return nil
}

// listCommands tells the editor of the slash commands. Of Ambit's own actions, only one makes sense here.
func (c *chat) listCommands(ctx context.Context) {
	dir, err := realFolder(c.cwd)
	if err != nil {
		return // the next prompt says so
	}
	var commands []extension.Command
	_ = c.agent.App.InLibrary(ctx, dir, func(l *extension.Library) error { // as does a command that is typed
		commands, _ = c.agent.App.SlashCommands(ctx, l)
		return nil
	})
	list := []sdk.AvailableCommand{}
	for _, command := range commands {
		if command.Kind == extension.KindAction && command.Name != "compact" {
			continue
		}
		offered := sdk.AvailableCommand{Name: command.Name, Description: command.Description}
		if command.ArgumentHint != "" {
			offered.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.ArgumentHint}}
		}
		list = append(list, offered)
	}
	c.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: list}})
}
