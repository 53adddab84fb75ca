package session

import (
	"context"
	"errors"
	"time"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/tool"
)

// Setup says how one run works.
type Setup struct {
	// SavedProvider, Overrides and GivenRestrictions are recorded with the run's start.
	SavedProvider     bool
	Overrides         event.Overrides
	GivenRestrictions []string
	Model             Model
	// OpenModel opens a subagent's model. The name is empty for the run's own.
	OpenModel func(ctx context.Context, name string) (Model, error)
	// ProviderSearches says that the model takes llm.Request.WebSearch.
	ProviderSearches bool
	// OpenWorktree makes a worktree for a subagent that writes, named for a title.
	OpenWorktree func(ctx context.Context, title string) (*Worktree, error)
	// Context is what the model is told of its surroundings. The run fills in the mode.
	Context  prompt.RunContext
	Controls RunControls
	// Restrictions, if set, is called whenever Controls.Modes is.
	Restrictions func(context.Context) (policy.Restrictions, error)
	// Approver answers questions. Without one, a question is a denial.
	Approver Approver
	// Sandbox is the level that the user chose by name, if any.
	Sandbox tool.Sandbox
	Limits  agent.Limits
	// Clock is that of retries.
	Clock agent.Clock
	// NeedsTrust says that the user meant this run to work in the workspace,
	// which is not trusted, and that nobody was there to be asked.
	NeedsTrust bool
	// Secrets are Ambit's own credentials, which are masked wherever they turn up.
	Secrets []string
	// Nested, if set, returns the instructions of the folders on the way to a workspace path, a topic each.
	Nested func(path string) []event.ContextUpdate
	Agents []extension.Agent
	// Skills are those that Context lists. A small model is told only of those that match a request.
	Skills []extension.Skill
	// Hooks may be nil.
	Hooks Hooks
	// Resumed says that the user has come back to the conversation, which hooks are told.
	Resumed bool
	// Fresh starts the run from a clean context: the pinned context, the plan and the message.
	Fresh bool
	// Checked says that the client runs checks itself, so the model needs no reminder to.
	Checked bool
	// ParkedAnswer answers the question at which the last run parked. It counts only in a run without a message.
	ParkedAnswer *Answer
}

// Model is an opened model, with what a run needs to know of it.
type Model struct {
	Driver llm.Model
	Choice event.ModelChoice
	// Small chooses small-model mode, and Guided says that the server can then hold replies to a schema.
	Small, Guided bool
	// Price is nil if the model's is unknown.
	Price func(llm.Usage) float64
}

// Hooks runs the user's hooks. It is safe for concurrent use.
type Hooks interface {
	Fire(context.Context, hook.Call) hook.Verdict
}

// Modes say what a run may do, and what of that it must ask for.
type Modes struct {
	Mode     policy.Mode
	Approval policy.Approval
}

// RunControls is all that the user can change about a run while it is under way.
// A run asks anew before each request and each action, so a change holds from the next one.
type RunControls interface {
	// Modes gives ErrUntrusted once the workspace's trust is revoked.
	Modes(context.Context) (Modes, error)
	// Rules returns the rules that hold beside the conversation's own, and the time before which those have lapsed.
	Rules(context.Context) (rules []policy.Rule, reset time.Time, err error)
	// NextSteering passes the oldest steering message to save, and returns it unless that fails.
	NextSteering(ctx context.Context, save func(event.UserMessage) error) (message event.UserMessage, found bool)
}

// Why a run's context ends, as its cause.
var (
	ErrStopped   = errors.New("the user stopped it")
	ErrUntrusted = msg.New("run.untrusted", "the folder is no longer trusted")
)

// ErrNoMessages refuses to carry on in a conversation without a message.
var ErrNoMessages = msg.New("app.nothing_to_continue", "there is nothing to continue; send a message")
