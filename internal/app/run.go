package app

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/session"
)

// Terms say what a run may do unasked.
type Terms struct {
	// Mode is act by default, and Approval the one that the folder is trusted with.
	Mode     policy.Mode
	Approval policy.Approval
	// Allow holds further rules. With OnlyAllow, the folder's saved rules do not count.
	Allow     []policy.Rule
	OnlyAllow bool
}

// Request describes one run.
type Request struct {
	// Message comes from Compose. Without one, the run carries on from where the last one stopped.
	Message *event.UserMessage
	// Model without a provider means that of the conversation's last run, or for its first the default.
	Model event.ModelChoice
	Terms Terms
	// ReviseTerms, if set, brings a copy of Terms up to date before each action.
	ReviseTerms func(context.Context, *Terms) error
	// Limits that are left out altogether mean the default number of steps.
	Limits agent.Limits
	// Pinned is further context, which the model keeps through compaction.
	Pinned []event.ContextUpdate
	// Fresh starts from a clean context: the pinned context, the plan and the message.
	Fresh bool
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
	if h.client.Tools == nil {
		if err := c.openRuntime(ctx, h.record, h.client); err != nil {
			return nil, err
		}
	}
	setup, err := h.setup(ctx, request)
	if err != nil {
		return nil, err
	}
	run := &Run{Small: setup.Model.Small, handle: h}
	if run.work, err = c.runtime.conversation.Start(ctx, request.Message, setup); err != nil {
		return nil, notAccepted(err)
	}
	h.client.Resumed = false
	run.life, run.cancel = context.WithCancelCause(c.app.life)
	h.cancelRun.Store(&run.cancel)
	return run, nil
}

func (h *Handle) setup(ctx context.Context, request Request) (session.Setup, error) {
	rt := h.live.runtime
	if request.Model.Provider == "" {
		if err := h.live.app.keepProvider(ctx, h.ID(), &request.Model); err != nil {
			return session.Setup{}, err
		}
	}
	setup, err := rt.setup(ctx, request.Model)
	if err != nil {
		return setup, err
	}
	if request.Limits.MaxCost > 0 && setup.Model.Price == nil {
		return setup, noPrice(setup.Model.Choice)
	}
	setup.Context.PinnedContext = append(setup.Context.PinnedContext, request.Pinned...)
	setup.Controls = controls{h, rt.trusted, request.Terms, request.ReviseTerms}
	setup.Approver, setup.Resumed = h.client.Approver, h.client.Resumed
	setup.Limits = cmp.Or(request.Limits, agent.Limits{MaxSteps: agent.DefaultMaxSteps})
	setup.Fresh, setup.ParkedAnswer = request.Fresh, request.ParkedAnswer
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
	return r.work(r.life)
}
