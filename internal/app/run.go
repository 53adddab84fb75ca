package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// Terms say what a run may do without asking.
type Terms struct {
	// Mode and Approval replace the conversation's, until the user changes those. If it
	// has none either, the mode is act and the approval mode is the folder's.
	Mode     policy.Mode
	Approval policy.Approval
	// Allow holds further rules, which may also restrict. With OnlyAllow, only those of the folder's saved rules count that restrict.
	Allow     []policy.Rule
	OnlyAllow bool
}

// Request describes one run.
type Request struct {
	// Message comes from Compose. Without one, the run carries on from where the last one stopped. It
	// then takes up that one's steering messages, and keeps a narrower approval mode or sandbox that it was given.
	Message *event.UserMessage
	// Model without a provider means that of the conversation's last run, or for its first the default.
	Model event.ModelChoice
	Terms Terms
	// Inherit fills in the Model and Terms from App.Settings, for a client that shows those.
	Inherit bool
	// ReviseTerms, if set, brings a copy of Terms up to date before each action.
	ReviseTerms func(context.Context, *Terms) error
	// Limits that are left out altogether mean the default number of steps.
	Limits agent.Limits
	// Pinned is further context, which the model keeps through compaction.
	Pinned []event.ContextUpdate
	// Fresh starts from a clean context: the pinned context, the plan and the message.
	Fresh bool
	// SameTask says that steering messages which earlier runs left are meant for this one, although it has a Message.
	SameTask bool
	// ParkedAnswer answers the question at which the last run parked. It counts only without a Message.
	ParkedAnswer *session.Answer
}

// Run is a run that has been accepted: its start and its message are stored.
type Run struct {
	// Small says that it is in small-model mode.
	Small bool

	handle *Handle
	work   func(context.Context) *event.RunFinished
	// life ends when the run is stopped from elsewhere.
	life   context.Context
	cancel context.CancelCauseFunc
}

// Run is Start and then Finish.
func (h *Handle) Run(ctx context.Context, request Request) (*event.RunFinished, error) {
	run, err := h.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	return run.Finish(ctx), nil
}

// Start stores the start of a run, or fails and changes nothing. Finish must follow.
func (h *Handle) Start(ctx context.Context, request Request) (run *Run, err error) {
	err = h.live.app.change(h.ID(), func(*liveConversation) (err error) {
		run, err = h.start(ctx, request)
		return err
	})
	return run, err
}

// start needs live.mutex.
func (h *Handle) start(ctx context.Context, request Request) (*Run, error) {
	c := h.live
	if c.handle.Load() != h {
		return nil, session.ErrClosed
	}
	if err := h.inherit(ctx, &request); err != nil {
		return nil, err
	}
	if err := h.keepRestrictions(ctx, &request); err != nil {
		return nil, err
	}
	given, err := h.overrides(ctx, request)
	if err != nil {
		return nil, err
	}
	if client := h.client; client.Tools == nil {
		client.Sandbox = tool.Sandbox(given.Sandbox)
		if err := c.openRuntime(ctx, h.record, client); err != nil {
			return nil, err
		}
	}
	// Saving the run would bring back a conversation that has been deleted.
	if !h.record.Created.IsZero() {
		if _, err := c.app.Store.ConversationByID(ctx, h.ID()); errors.Is(err, store.ErrNotFound) {
			return nil, ErrDeleted
		}
	}
	setup, err := h.setup(ctx, request, given)
	if err != nil {
		return nil, err
	}
	if request.Message == nil || request.SameTask {
		if h.steering, err = c.app.Store.Steering(ctx, h.ID()); err != nil {
			return nil, err
		}
	}
	run := &Run{Small: setup.Model.Small, handle: h}
	if run.work, err = c.runtime.conversation.Start(ctx, request.Message, setup); err != nil {
		return nil, notAccepted(err)
	}
	h.client.Resumed = false
	h.finished.Store(false)
	run.life, run.cancel = context.WithCancelCause(c.app.life)
	h.cancelRun.Store(&run.cancel)
	return run, nil
}

func (h *Handle) inherit(ctx context.Context, request *Request) error {
	if !request.Inherit {
		return nil
	}
	settings, err := h.live.app.Settings(ctx, h.record)
	request.Model = cmp.Or(request.Model, settings.ModelChoice)
	if terms := &request.Terms; settings.Modes != h.chosenAtFirst { // chosen ones hold anyway
		terms.Mode, terms.Approval = cmp.Or(terms.Mode, settings.Mode), cmp.Or(terms.Approval, settings.Approval)
	}
	return ignoreNotFound(err)
}

// overrides returns what the client gives a run in place of the settings. One
// that carries on keeps what the last one was given, unless the client says otherwise.
func (h *Handle) overrides(ctx context.Context, request Request) (event.Overrides, error) {
	given := event.Overrides{Approval: string(request.Terms.Approval), Sandbox: string(h.client.Sandbox)}
	if request.Message != nil {
		return given, nil
	}
	last, _, err := h.live.app.LastRun(ctx, h.ID())
	if err != nil {
		return given, err
	}
	trust, err := h.live.app.Trust(ctx, h.record.Workspace)
	given.Approval = cmp.Or(given.Approval, last.Overrides.Approval)
	// No level means the strongest that works, so only full is stronger than that.
	order := []tool.Sandbox{tool.SandboxFull, "", tool.SandboxReduced, tool.SandboxOff}
	if given.Sandbox == "" && slices.Index(order, tool.Sandbox(last.Overrides.Sandbox)) < slices.Index(order, trust.Sandbox) {
		given.Sandbox = last.Overrides.Sandbox
	}
	return given, err
}

func (h *Handle) setup(ctx context.Context, request Request, given event.Overrides) (session.Setup, error) {
	rt := h.live.runtime
	if request.Model.Provider == "" {
		if err := h.live.app.keepProvider(ctx, h.ID(), &request.Model); err != nil {
			return session.Setup{}, err
		}
	}
	controls := controls{h, rt.trusted, request.Terms, request.ReviseTerms, policy.Approval(given.Approval)}
	restrictions, err := rt.restrict(ctx, controls) // first, since instructions can import files
	if err != nil {
		return session.Setup{}, err
	}
	setup, err := rt.setup(ctx, request.Model)
	if err != nil {
		return setup, err
	}
	if request.Limits.MaxCost > 0 && setup.Model.Price == nil {
		return setup, noPrice(setup.Model.Choice)
	}
	setup.Context.PinnedContext = append(setup.Context.PinnedContext, request.Pinned...)
	setup.Context.RichAnswers = h.client.RichAnswers
	setup.Controls, setup.Restrictions = controls, restrictions
	setup.OpenWorktree = func(ctx context.Context, title string) (*session.Worktree, error) {
		return rt.openWorktree(ctx, controls, setup.Hooks, title)
	}
	setup.Overrides, setup.GivenRestrictions = given, restrictingTexts(request.Terms.Allow)
	setup.Approver, setup.Resumed = h.client.Approver, h.client.Resumed
	setup.Limits = cmp.Or(request.Limits, agent.Limits{MaxSteps: agent.DefaultMaxSteps})
	setup.Fresh, setup.Checked, setup.ParkedAnswer = request.Fresh, request.SameTask, request.ParkedAnswer
	setup.NeedsTrust = !rt.trusted && rt.workspace != "" && h.client.Approver == nil && request.Terms.needWorkspace()
	return setup, nil
}

// needWorkspace reports whether the terms allow something that only a trusted folder offers.
func (t Terms) needWorkspace() bool {
	return cmp.Or(t.Approval, policy.ApproveAsk) != policy.ApproveAsk || slices.ContainsFunc(t.Allow, policy.Rule.NeedsWorkspace)
}

// Finish works on the run until it ends, or ctx does.
func (r *Run) Finish(ctx context.Context) *event.RunFinished {
	defer r.cancel(nil)
	defer r.handle.cancelRun.Store(nil)
	defer context.AfterFunc(ctx, func() { r.cancel(context.Cause(ctx)) })()
	if ctx.Err() != nil {
		r.cancel(context.Cause(ctx))
	}
	end := r.work(r.life)
	r.handle.finished.Store(end.Outcome == event.Finished && ctx.Err() == nil)
	return end
}
