package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
)

// chat is a conversation as an editor has it open.
type chat struct {
	agent *agent
	id    sdk.SessionId
	// cwd is the workspace as the editor spells it.
	cwd  string
	life context.Context
	stop context.CancelFunc

	// turn is held for the length of a prompt, and guards the fields up to mutex.
	turn   sync.Mutex
	record store.Conversation
	choice event.ModelChoice
	// bench stays open between prompts only for background commands, so that other processes can take their turn.
	bench session.Bench
	// declined says that the user was asked to trust the folder, and did not.
	declined bool
	warned   bool

	mutex    sync.Mutex
	mode     policy.Mode
	approval policy.Approval
}

func newChat(a *agent, record store.Conversation, cwd string, last store.RunSettings, trusted policy.Approval) *chat {
	c := &chat{
		agent: a, id: sdk.SessionId(record.ID), cwd: cwd, record: record, choice: cmp.Or(a.Choice, last.ModelChoice),
		mode: cmp.Or(policy.Mode(last.Mode), policy.ModeAct), approval: cmp.Or(trusted, policy.ApproveAsk),
	}
	// The last run's mode holds only if it is narrower: the folder may be trusted less by now.
	if all := policy.Approvals(); slices.Contains(all[:slices.Index(all, c.approval)+1], policy.Approval(last.Approval)) {
		c.approval = policy.Approval(last.Approval)
	}
	c.life, c.stop = context.WithCancel(context.Background())
	return c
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.turn.Lock()
	defer c.turn.Unlock()
	end, err := c.run(ctx, blocks)
	if c.bench != nil && !slices.ContainsFunc(c.bench.Background(), func(command event.Background) bool { return command.Running }) {
		err = errors.Join(err, c.closeBench())
	}
	switch {
	case ctx.Err() != nil || c.life.Err() != nil:
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", err
	}
	return stopReason(end)
}

func (c *chat) run(ctx context.Context, blocks []sdk.ContentBlock) (*event.RunFinished, error) {
	if err := c.life.Err(); err != nil {
		return nil, err
	}
	message, err := c.compose(blocks)
	if err != nil {
		return nil, refusal(codeInvalid, "%v", err)
	}
	if err := c.settleTrust(ctx); err != nil {
		return nil, err
	}
	if message, err = c.agent.Machine.Expand(ctx, c.record.Workspace, message); err != nil {
		return nil, err
	}
	if err := c.openBench(ctx); err != nil {
		return nil, err
	}
	c.warnOfServers(ctx)
	setup, err := c.bench.Setup(ctx, c.choice)
	if err != nil {
		return nil, err
	}
	setup.Pilot = c
	return c.bench.Conversation().Start(ctx, &message, setup)(ctx), nil
}

func (c *chat) openBench(ctx context.Context) error {
	if c.bench != nil && !c.bench.Stale(ctx) {
		return nil
	}
	if err := c.closeBench(); err != nil {
		return err
	}
	if stored, err := c.agent.Store.ConversationByID(ctx, c.record.ID); err == nil {
		c.record = stored
	}
	shown := c.newView()
	bench, err := c.agent.Open(ctx, session.Config{Store: c.agent.Store, Record: c.record, Publish: shown.show, Approver: asker{c, shown}})
	if err == nil {
		c.bench = bench
	}
	return err
}

func (c *chat) closeBench() error {
	bench := c.bench
	if c.bench = nil; bench == nil {
		return nil
	}
	return bench.Close()
}

// end stops the run and the background commands, and waits for that.
func (c *chat) end() error {
	c.stop()
	c.turn.Lock()
	defer c.turn.Unlock()
	return c.closeBench()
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
	rewound, err := session.Rewinds(ctx, c.agent.Store, string(c.id))
	if err != nil {
		return err
	}
	shown := c.newView()
	for e, err := range c.agent.Store.Walk(ctx, store.Filter{Conversation: string(c.id)}) {
		if err != nil {
			return err
		}
		if !rewound(e.Seq) {
			shown.replay(e)
		}
	}
	return nil
}

// listCommands tells the editor of the slash commands. Of Ambit's own actions, only one makes sense here.
func (c *chat) listCommands(ctx context.Context) {
	dir, err := realFolder(c.cwd)
	if err != nil {
		return // the next prompt says so
	}
	commands, _ := c.agent.Machine.Commands(ctx, dir) // as does a command that is typed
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
