package session

import (
	"context"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/tool"
)

// Setup says how one run works.
type Setup struct {
	Model  llm.Model
	Choice event.ModelChoice
	// Small chooses small-model mode, and Guided says that the server can then hold replies to a schema.
	Small, Guided bool
	// Price is nil if the user has set none for the model.
	Price func(llm.Usage) float64
	// Facts holds the run mode, among other things.
	Facts    prompt.RunContext
	Approval policy.Approval
	// Sandbox is the level that the user chose by name, if any.
	Sandbox tool.Sandbox
	// Allow holds rules for this run only. With OnlyAllow, the workspace's standing rules do not count.
	Allow     []policy.Rule
	OnlyAllow bool
	Limits    agent.Limits
	// Clock is that of retries.
	Clock agent.Clock
	// NeedsTrust says that the user meant this run to work in the workspace,
	// which is not trusted, and that nobody was there to be asked.
	NeedsTrust bool
	// Secrets are Ambit's own credentials, which are masked wherever they turn up.
	Secrets []string
	// Pilot, if set, can change the run's course while it is under way.
	Pilot Pilot

	// Nested, if set, returns the instructions of the folders on the way to a workspace path, a topic each.
	Nested func(path string) []event.ContextUpdate
	// Agents are the subagents, and Delegate opens a model for one. Its name is empty for the run's own.
	Agents   []extension.Agent
	Delegate func(ctx context.Context, model string) (Delegate, error)
	// Skills are those of the catalogue among the Facts. A small model is told only of those that match a request.
	Skills []extension.Skill
	// Hooks may be nil.
	Hooks Hooks

	// Fresh starts the run from a clean context: standing news, the plan and the message.
	Fresh bool
	// Given answers the question at which the last run parked. It counts only in a run without a message.
	Given *Answer
}

// Delegate is a subagent's model.
type Delegate struct {
	Model         llm.Model
	Choice        event.ModelChoice
	Small, Guided bool
	Price         func(llm.Usage) float64
}

// Hooks runs the user's hooks. It is safe for concurrent use.
type Hooks interface {
	Fire(context.Context, hook.Call) hook.Verdict
}

// Pilot is a user who stays with a run.
type Pilot interface {
	// Modes returns what the user has switched to. An empty one is as the Setup says.
	Modes() (policy.Mode, policy.Approval)
	// Steering hands over the messages that should join the next step.
	Steering() []event.UserMessage
}
