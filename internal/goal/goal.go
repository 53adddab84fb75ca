// Package goal works on an objective, run after run, until Ambit's own checks
// pass or something stops it.
//
// A goal is a client of app: it has one conversation, with the same id, and
// each run starts from a clean context. Its record in the store is the only
// state. Anyone may change that record, in any process; whoever holds the goal's
// OS lock does the work, and watches the record to learn of a pause or a top-up.
// The model has no tool that writes the checks or the budget.
//
// Package proof runs the checks, and worktree gives a goal a folder of its own.
// docs/goals.md is the user's manual.
package goal

import (
	"cmp"
	"context"
	"strings"
	"time"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/tool"
	"ambit/internal/truncate"
	"ambit/internal/worktree"
)

const maxTitle = 80

// State is where a goal stands.
type State string

// The values of State.
const (
	Active    State = "active"
	Paused    State = "paused"
	Blocked   State = "blocked"
	Completed State = "completed"
	Abandoned State = "abandoned"
)

// Reason says why a goal is blocked.
type Reason string

// The values of Reason.
const (
	ReasonTokens       Reason = "budget_tokens"
	ReasonCost         Reason = "budget_cost"
	ReasonTime         Reason = "budget_time"
	ReasonSteps        Reason = "budget_steps"
	ReasonNoProgress   Reason = "no_progress"
	ReasonChecks       Reason = "checks_failing"
	ReasonModel        Reason = "model_blocked"
	ReasonReview       Reason = "needs_review"
	ReasonApproval     Reason = "approval"
	ReasonDenied       Reason = "denied"
	ReasonSetup        Reason = "setup_failed"
	ReasonUntrusted    Reason = "untrusted"
	ReasonVaultLocked  Reason = "vault_locked"
	ReasonUnauthorized Reason = "unauthorized"
	ReasonFailed       Reason = "failed"
)

// WorktreeState says what became of a goal's worktree.
type WorktreeState string

// The values of WorktreeState. A worktree that is still there has none.
const (
	Applied   WorktreeState = "applied"
	Kept      WorktreeState = "kept"
	Discarded WorktreeState = "discarded"
	// NotImported: the goal was imported, and its worktree was not.
	NotImported WorktreeState = "elsewhere"
	// Undone and PartlyUndone are never stored: see Service.Fate.
	Undone       WorktreeState = "undone"
	PartlyUndone WorktreeState = "partly_undone"
)

// Errors of a Service.
var (
	ErrLocked     = msg.New("goal.busy", "the goal is being worked on")
	ErrWrongState = msg.New("goal.wrong_state", "that is not possible now")
)

// Invalid says what is wrong with a Spec or a top-up.
type Invalid struct{ error }

func (e Invalid) Unwrap() error { return e.error }

func invalid(cause error) error { return Invalid{cause} }

func wrongState(cause error) error { return msg.Mark(cause, ErrWrongState) }

// Permissions say what a goal may do unasked. An empty one falls back on the workspace's.
type Permissions struct {
	Approval policy.Approval `json:"approval,omitempty"`
	Mode     policy.Mode     `json:"mode,omitempty"`
	Sandbox  tool.Sandbox    `json:"sandbox,omitempty"`
	Allow    []policy.Rule   `json:"allow,omitempty"`
	// OnlyAllow says that the workspace's saved rules do not count.
	OnlyAllow bool `json:"only_allow,omitempty"`
	// Added are further folders that may be read.
	Added []string `json:"added,omitempty"`
	// Writable are those that it may change too. A goal in a worktree has none.
	Writable []string `json:"writable,omitempty"`
}

// Spec describes a goal to create.
type Spec struct {
	// ID is made up if it is empty.
	ID string
	// Workspace is the real path of a trusted folder.
	Workspace string
	// Objective is the user's own words. All else goes in Attachments, which every run is sent.
	Objective   string
	Attachments []event.Attachment
	Checks      [][]string
	Budget      budget.Amount
	Model       event.ModelChoice
	Permissions Permissions
	Worktree    bool
	// MayChange is what the goal may change of the tests, and of all else that decides the checks.
	MayChange proof.Patterns
	// NoReviewer lets checks that pass complete it unread.
	NoReviewer bool
	// Uncommitted starts the worktree from the files as they are, and not from the last commit.
	Uncommitted bool
	// Recipe, if set, replaces the one that the workspace's worktrees are prepared by.
	Recipe *worktree.Recipe
	// Automation is the id of the one that works on the goal, in place of Serve.
	Automation string
	// Attempts, if more than one, makes a group of so many. They take the Models in turn, if there are any. See Attempt for Compare.
	Attempts int
	Models   []event.ModelChoice
	Compare  bool
	// Paused keeps Serve from starting it.
	Paused bool
}

// Goal is the current state of a goal. The fields without a JSON name have columns of their own.
type Goal struct {
	// ID is also that of its conversation.
	ID string `json:"-"`
	// Workspace is the user's folder, also for a goal in a worktree.
	Workspace   string      `json:"-"`
	State       State       `json:"-"`
	Permissions Permissions `json:"-"`
	Created     time.Time   `json:"-"`
	Updated     time.Time   `json:"-"`

	Objective string            `json:"objective"`
	Checks    [][]string        `json:"checks"`
	Model     event.ModelChoice `json:"model"`
	Budget    budget.Amount     `json:"budget"`
	Spent     budget.Amount     `json:"spent"`
	// MayChange and NoReviewer are as in Spec.
	MayChange  proof.Patterns `json:"may_change,omitempty"`
	NoReviewer bool           `json:"no_reviewer,omitempty"`
	// Reason is set while the goal is blocked. Detail says in a sentence why it is in its state.
	Reason    Reason       `json:"reason,omitempty"`
	Detail    string       `json:"detail,omitempty"`
	DetailMsg *msg.Message `json:"detail_msg,omitempty"`
	// Summary is the model's account of the finished work.
	Summary string `json:"summary,omitempty"`
	// Accepted says that it was completed by the user's review, and not by checks.
	Accepted bool `json:"accepted,omitempty"`

	Worktree      *worktree.Worktree `json:"worktree,omitempty"`
	WorktreeState WorktreeState      `json:"fate,omitempty"`
	// AppliedAs is the run that `ambit undo` reverts.
	AppliedAs string `json:"applied_as,omitempty"`

	Automation string `json:"automation,omitempty"`
	// Adopted says that the user has taken it over from the automation.
	Adopted bool `json:"adopted,omitempty"`
	// Held, which only Get sets, says why a blocked goal is still its automation's to continue, with that one's budget and grants.
	Held *msg.Message `json:"-"`

	// Attempt is set for one of a group, and Attempts for the group.
	Attempt  *Attempt `json:"attempt,omitempty"`
	Attempts []Goal   `json:"-"`
	// others is what the rest of its group has spent, and groupOpen says that some of the group may spend more.
	others    budget.Amount
	groupOpen bool

	// InFlight is the least that the requests under way cost. After a crash, it counts as spent.
	InFlight budget.Amount `json:"in_flight,omitzero"`
	// Checking is the check that is running. It means nothing unless some process works on the goal.
	Checking *RunningCheck `json:"checking,omitempty"`

	Progress Progress `json:"progress"`
}

// RunningCheck is a check that has started and not ended.
type RunningCheck struct {
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

// Progress is what the work on a goal keeps from one run to the next.
type Progress struct {
	// Revisions are the latest states of the files, and StepsDone the most that a plan has had.
	Revisions []string `json:"revisions,omitempty"`
	StepsDone int      `json:"steps_done,omitempty"`
	// IdleRuns and FailedClaims count those in a row.
	IdleRuns     int `json:"idle_runs,omitempty"`
	FailedClaims int `json:"failed_claims,omitempty"`
	// SameClaims counts the last of those claims, which were all on the revision FailedOn.
	SameClaims int    `json:"same_claims,omitempty"`
	FailedOn   string `json:"failed_on,omitempty"`
	// PassedRevision is the revision on which the checks have just passed, and Stuck why the model or Ambit has just given up.
	PassedRevision string `json:"proven,omitempty"`
	Stuck          *Halt  `json:"stuck,omitempty"`
	// Review, with PassedRevision, says why that revision goes to the user and does not complete the goal.
	Review *msg.Message `json:"review,omitempty"`
	// Doubted is the revision on which the checks have last passed, but not as they were given. A second claim on it goes to the user.
	Doubted string `json:"doubted,omitempty"`

	// SentBack counts how often the reviewer has done that.
	SentBack int `json:"sent_back,omitempty"`

	// Plans and Checkpoints count those so far.
	Plans       int `json:"plans,omitempty"`
	Checkpoints int `json:"checkpoints,omitempty"`
	// Note is the model's at its last checkpoint, LastAnswer how it ended its last run, and Failures what its last claim met with.
	Note       string `json:"note,omitempty"`
	LastAnswer string `json:"said,omitempty"`
	Failures   string `json:"failures,omitempty"`
	// Guidance is what the user has added to the objective, and NeedsMessage says that the model lacks the last of it.
	Guidance     []string `json:"guidance,omitempty"`
	NeedsMessage bool     `json:"untold,omitempty"`
	// Rewound says that the user went back to a checkpoint since the last run.
	Rewound bool `json:"returned,omitempty"`
}

// Halt is why a goal cannot go on. As an error, it blocks the goal.
type Halt struct {
	Reason    Reason       `json:"reason"`
	Detail    string       `json:"detail"`
	DetailMsg *msg.Message `json:"detail_msg,omitempty"`
}

func (h *Halt) Error() string { return h.Detail }

func (h *Halt) Unwrap() error { return h.message() }

// message is the Detail, which has no code if an earlier version stored it.
func (h *Halt) message() *msg.Message { return cmp.Or(h.DetailMsg, msg.Plain(h.Detail)) }

func halt(reason Reason, detail *msg.Message) *Halt { return &Halt{reason, detail.Error(), detail} }

// Title is the start of the objective.
func (g Goal) Title() string {
	line, _, _ := strings.Cut(g.Objective, "\n")
	return truncate.End(strings.TrimSpace(line), maxTitle)
}

// Ended reports whether the goal is completed or abandoned.
func (g Goal) Ended() bool { return g.State == Completed || g.State == Abandoned }

// HasWorktree reports whether the goal has a worktree that is yet to be applied, kept or discarded.
func (g Goal) HasWorktree() bool { return g.Worktree != nil && g.WorktreeState == "" }

// Folder is where the goal works.
func (g Goal) Folder() string {
	if g.Worktree != nil {
		return g.Worktree.Folder()
	}
	return g.Workspace
}

// WorkOptions are the options of Work.
type WorkOptions struct {
	// Approver answers questions. Without one, a question is a denial.
	Approver session.Approver
	// Answer answers the question on which the goal parked.
	Answer *session.Answer
	// Permissions, if set, replace the goal's from now on.
	Permissions *Permissions
	// Budget, if set, replaces the goal's from now on.
	Budget *budget.Amount
	// UpdatePermissions, if set, brings a copy of the goal's permissions up to date before each action.
	UpdatePermissions func(context.Context, *Permissions) error
	// Publish is given the conversation's events.
	Publish func(event.Event)
}
