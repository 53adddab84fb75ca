// Package automation does work when a trigger says so, with nobody there, and
// within grants and budgets that the user set beforehand.
//
// It is a client of app and of goal. The store is the only state, and any
// process may change it. Every trigger claims an occurrence there, once, as a run, in the
// transaction that also moves the trigger past it. What cannot be claimed stays with its source,
// and a run that cannot start waits; only a schedule's gives way to the next.
// Whoever holds the automation's OS lock carries out its queued runs. A run is
// done in attempts, each of which lasts until it ends or parks on a question. What
// an attempt did and spent is read from its conversation's log, so it is as true
// after a crash as without one. A run's id is also that of its conversation and
// of its goal.
//
// Packages schedule, watch, webhook and connect serve the triggers, notify tells
// the user, and service starts Ambit at login. docs/automations.md is the manual.
package automation

import (
	"encoding/json"
	"time"

	"ambit/internal/automation/schedule"
	"ambit/internal/automation/watch"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// Errors of a Service.
var (
	ErrBusy   = msg.New("automation.running", "a run of this automation is under way; wait for it, or stop it")
	ErrPaused = msg.New("automation.paused", "the automation is paused")
	ErrEnded  = msg.New("automation.run_ended", "that run has ended")
	ErrFull   = msg.New("automation.full", "{limit} runs of this automation are waiting already; try again later", maxOpen)
	ErrSecret = msg.New("automation.unknown_webhook", "there is no such webhook, or that is not its secret")
)

// Invalid says what is wrong with a Draft or a request.
type Invalid struct{ error }

func (e Invalid) Unwrap() error { return e.error }

func invalid(cause error) error { return Invalid{cause} }

// The kinds of Trigger. With Trial, they are the causes of runs.
const (
	Manual     = "manual"
	Schedule   = "schedule"
	Files      = "files"
	Webhook    = "webhook"
	Connection = "connection"
	Trial      = "trial"
)

// Trigger says when an automation runs. Any can also be run by hand.
type Trigger struct {
	Kind       string              `json:"kind" enum:"manual,schedule,files,webhook,connection"`
	Schedule   *schedule.Timetable `json:"schedule,omitempty" doc:"With schedule."`
	Files      *watch.WatchedFiles `json:"files,omitempty" doc:"With files."`
	Connection *WatchedConnection  `json:"connection,omitempty" doc:"With connection."`
	Auth       string              `json:"auth,omitempty" enum:"bearer,hmac" doc:"With webhook: the secret comes as a bearer token (the default), or signs the body as GitHub does."`
}

// RunBudget bounds one run.
type RunBudget struct {
	Tokens  int     `json:"tokens,omitempty" minimum:"0" doc:"Default, without a cost: 200,000."`
	Cost    float64 `json:"cost,omitempty" minimum:"0" doc:"In US dollars. It needs the model's price."`
	Seconds int     `json:"seconds,omitempty" minimum:"0" doc:"Time at work. Default: 1800."`
}

// DayBudget bounds the runs of one day together.
type DayBudget struct {
	Tokens int     `json:"tokens,omitempty" minimum:"0" doc:"Default, without a cost: five runs' worth."`
	Cost   float64 `json:"cost,omitempty" minimum:"0" doc:"In US dollars. It needs the model's price."`
}

// ChosenModel names a model. It has no address, so that an imported automation cannot bring one.
type ChosenModel struct {
	Provider string     `json:"provider,omitempty" maxLength:"200" doc:"A saved provider or a preset. Default: the default one when it is saved."`
	Model    string     `json:"model,omitempty" maxLength:"200" doc:"Default: the provider's when it is saved."`
	Effort   llm.Effort `json:"effort,omitempty"`
}

func (m ChosenModel) choice() event.ModelChoice {
	return event.ModelChoice{Provider: m.Provider, Model: m.Model, Effort: m.Effort}
}

// AsGoal makes each run a goal, whose objective is the instruction.
type AsGoal struct {
	Checks    []string `json:"checks,omitempty" maxItems:"20" doc:"Command lines, each split into words."`
	MayChange []string `json:"may_change,omitempty" maxItems:"100" doc:"As in a new goal."`
	Worktree  bool     `json:"worktree,omitempty" doc:"Work in a Git worktree, and leave the result for review."`
}

// Definition is what an automation does, and when.
type Definition struct {
	Instruction    string      `json:"instruction"`
	Reminder       bool        `json:"reminder,omitempty" doc:"The instruction is a text for the user, which each run sends as a notice. No model is asked."`
	Goal           *AsGoal     `json:"goal,omitempty"`
	Model          ChosenModel `json:"model,omitzero" required:"false"`
	Workspace      string      `json:"workspace,omitempty" typed:"path" doc:"The absolute path of a trusted folder."`
	Trigger        Trigger     `json:"trigger"`
	PerRun         RunBudget   `json:"per_run,omitzero" required:"false"`
	PerDay         DayBudget   `json:"per_day,omitzero" required:"false"`
	NotifyFinished bool        `json:"notify_finished,omitempty" doc:"Also send a notice when a run goes well."`
}

// Draft is all that the user says of an automation.
type Draft struct {
	Name string `json:"name"`
	Definition
	Grants   []string        `json:"grants,omitempty" maxItems:"200" doc:"Rules, such as edit:NOTES.md or run:go test ./... The workspace's saved rules do not count."`
	Approval policy.Approval `json:"approval,omitempty" doc:"A broad grant: edits for all file changes, auto for sandboxed commands too. Default: ask."`
}

// Automation is the current state of an automation.
type Automation struct {
	ID string `json:"id"`
	Draft
	Created    time.Time              `json:"created"`
	Paused     *store.AutomationPause `json:"paused,omitempty" doc:"While this is set, it runs only by hand."`
	Next       *schedule.DueTime      `json:"next,omitempty" doc:"When its schedule is next due."`
	Polling    *Polling               `json:"polling,omitempty" doc:"With a trigger from a connection, unless it is paused."`
	SpentToday llm.Charge             `json:"spent_today"`
	LastRun    *store.AutomationRun   `json:"last_run,omitempty" doc:"The one that is queued, running or parked, or else the newest."`
	Secret     string                 `json:"secret,omitempty" doc:"The webhook's secret, only in the response that made it."`
}

// record is a stored automation, understood.
type record struct {
	store.StoredAutomation
	Definition
}

// decodeRecord reads a stored automation. A definition that cannot be read comes out empty, which no check passes.
func decodeRecord(stored store.StoredAutomation) record {
	r := record{StoredAutomation: stored}
	if json.Unmarshal(stored.Definition, &r.Definition) != nil {
		r.Definition = Definition{}
	}
	return r
}
