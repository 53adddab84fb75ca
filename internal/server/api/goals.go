package api

import (
	"cmp"
	"context"
	"time"

	"ambit/internal/goal"
	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// InGoal addresses a goal.
type InGoal struct {
	ID string `path:"id" maxLength:"100"`
}

// GoalBody is a body addressed to a goal.
type GoalBody[T any] struct {
	InGoal
	Body T
}

// GoalPage asks for a page of one of a goal's lists.
type GoalPage struct {
	InGoal
	Paging
}

// GoalFilter narrows the list of goals.
type GoalFilter struct {
	Paging
	Workspace string `query:"workspace" typed:"path"`
	State     string `query:"state" enum:"active,paused,blocked,completed,abandoned"`
}

// GoalBudget is what a goal may spend. A part that is absent or 0 has no limit, but a new goal without any part gets the default budget.
type GoalBudget struct {
	Tokens  int     `json:"tokens,omitempty" minimum:"0" doc:"In and out, cached or not, with subagents and compaction."`
	Cost    float64 `json:"cost,omitempty" minimum:"0" doc:"US dollars. The model needs a price."`
	Seconds float64 `json:"seconds,omitempty" minimum:"0" doc:"Time at work, less that spent waiting for a person."`
	Steps   int     `json:"steps,omitempty" minimum:"0" doc:"Requests of the goal's own runs."`
}

// GoalSpent is what a goal has spent, in the units of its budget.
type GoalSpent struct {
	Tokens  int     `json:"tokens"`
	Cost    float64 `json:"cost"`
	Seconds float64 `json:"seconds"`
	Steps   int     `json:"steps"`
}

// WorktreeRecipe says how a new worktree is made fit for work.
type WorktreeRecipe struct {
	Setup string   `json:"setup,omitempty" maxLength:"10000" doc:"A command, split into words. It runs in the sandbox, with the network."`
	Copy  []string `json:"copy,omitempty" maxItems:"100" doc:"Files, folders and patterns to bring from the workspace, such as .env."`
}

// NewGoal starts a goal.
type NewGoal struct {
	Workspace   string               `json:"workspace" typed:"path" minLength:"1" doc:"An absolute path, or one under ~. It must be trusted."`
	Objective   string               `json:"objective"`
	Attachments []NewAttachment      `json:"attachments,omitempty" maxItems:"20"`
	Checks      []string             `json:"checks,omitempty" maxItems:"20" doc:"Commands, each split into words with no shell. Without any, it ends as needs_review."`
	Budget      GoalBudget           `json:"budget,omitzero" required:"false" doc:"Default: default_budget of the suggestions."`
	Settings    ConversationSettings `json:"settings,omitzero" required:"false"`
	Worktree    bool                 `json:"worktree,omitempty" doc:"Work in a Git worktree and branch of its own, from the last commit."`
	MayChange   []string             `json:"may_change,omitempty" maxItems:"100" doc:"Patterns for the tests, settings, scripts and packages that it may change. The checks must pass with all others as they were."`
	NoReviewer  bool                 `json:"no_reviewer,omitempty" doc:"Complete it without a reviewer reading the diff."`
	Uncommitted bool                 `json:"uncommitted,omitempty" doc:"With worktree: start from the files as they are, not from the last commit."`
	Recipe      *WorktreeRecipe      `json:"recipe,omitempty" doc:"With worktree. It is remembered for the workspace. Default: the one remembered."`

	Attempts      int            `json:"attempts,omitempty" minimum:"0" maximum:"8" doc:"More than 1 makes a group of so many attempts, each in a worktree, under the one budget. Default: one for each of attempt_models, or 1."`
	AttemptModels []AttemptModel `json:"attempt_models,omitempty" maxItems:"8" doc:"The attempts take these in turn. Default: the model of settings."`
	Compare       bool           `json:"compare,omitempty" doc:"Let all attempts finish. Otherwise the first that is proved stops the rest."`
}

// AttemptModel is the model of an attempt.
type AttemptModel struct {
	Provider string `json:"provider,omitempty" maxLength:"100" doc:"Default: that of settings."`
	Model    string `json:"model,omitempty" maxLength:"300" doc:"Default: the provider's model."`
}

// GoalSuggestions is what a form for a new goal can start from.
type GoalSuggestions struct {
	Checks        []SuggestedCheck `json:"checks"`
	Recipe        WorktreeRecipe   `json:"recipe" doc:"The one remembered for the workspace."`
	DefaultBudget GoalBudget       `json:"default_budget"`
	Worktree      bool             `json:"worktree" doc:"Whether a worktree is possible: it is a repository with a commit."`
}

// SuggestedCheck is a check that a project's files call for.
type SuggestedCheck struct {
	Command string `json:"command"`
	Source  string `json:"source" doc:"The file that does."`
}

// Goal is the current state of a goal.
type Goal struct {
	ID        string             `json:"id" doc:"Also that of its conversation, where its runs are watched, steered and answered."`
	Workspace string             `json:"workspace" doc:"The user's folder, also for a goal in a worktree."`
	Title     string             `json:"title"`
	Created   time.Time          `json:"created"`
	Updated   time.Time          `json:"updated"`
	State     string             `json:"state" enum:"active,paused,blocked,completed,abandoned"`
	Reason    string             `json:"reason,omitempty" enum:"budget_tokens,budget_cost,budget_time,budget_steps,no_progress,checks_failing,model_blocked,needs_review,approval,denied,setup_failed,untrusted,vault_locked,unauthorized,failed" doc:"Why it is blocked."`
	Detail    string             `json:"detail,omitempty" doc:"Why it is in its state, in English. It may have several lines."`
	DetailMsg *msg.Message       `json:"detail_msg,omitempty"`
	HeldMsg   *msg.Message       `json:"held_msg,omitempty" doc:"Why a blocked goal cannot be resumed or topped up: its automation's run has not ended."`
	Accepted  bool               `json:"accepted,omitempty" doc:"It was completed by the user's review, and not by checks."`
	Working   bool               `json:"working" doc:"Some process is working on it now."`
	Waiting   bool               `json:"waiting" doc:"A question waits in its conversation."`
	Checking  *goal.RunningCheck `json:"checking,omitempty" doc:"The check that is running now."`

	Checks     []string      `json:"checks"`
	MayChange  []string      `json:"may_change,omitempty"`
	Budget     GoalBudget    `json:"budget"`
	Spent      GoalSpent     `json:"spent"`
	Worktree   *GoalWorktree `json:"worktree,omitempty"`
	Group      *GoalGroup    `json:"group,omitempty" doc:"It stands for a group of attempts, and spent is their total."`
	Attempt    *GoalAttempt  `json:"attempt,omitempty" doc:"It is one of a group: budget is the group's, and spent its own."`
	Automation string        `json:"automation,omitempty" doc:"The id of the automation that started it."`
	Actions    []string      `json:"actions" enum:"pause,resume,top_up,accept,go_back,apply,keep,discard,abandon,delete" doc:"What is possible now. An exhausted goal lacks resume, but can be resumed with more."`
}

// GoalGroup sums up a group of attempts. The routes of a goal take its id: diff, apply and keep then mean the winner.
type GoalGroup struct {
	Attempts []string `json:"attempts" doc:"Their ids. Each is a goal of its own, and only they have conversations."`
	Compare  bool     `json:"compare,omitempty"`
	Winner   string   `json:"winner,omitempty" doc:"The id of the attempt that was proved first."`
}

// GoalAttempt is a goal's place in a group.
type GoalAttempt struct {
	Group  string `json:"group" doc:"The group's id."`
	Number int    `json:"number" doc:"From 1."`
	Won    bool   `json:"won,omitempty"`
}

// GoalWorktree is a goal's own folder and branch.
type GoalWorktree struct {
	Folder    string `json:"folder"`
	Branch    string `json:"branch"`
	Base      string `json:"base" doc:"The commit that it started from."`
	Dirty     bool   `json:"dirty,omitempty" doc:"The checkout had uncommitted changes then, which the worktree lacks."`
	Fate      string `json:"fate,omitempty" enum:"applied,undone,partly_undone,kept,discarded,elsewhere" doc:"Absent while the folder exists. undone: it was applied, and that was undone. elsewhere: the goal was imported."`
	AppliedAs string `json:"applied_as,omitempty" doc:"The run of the workspace whose undo takes the result back."`
}

// GoalDetail is a goal with its texts, its plan and its latest receipt.
type GoalDetail struct {
	Goal
	Objective string               `json:"objective"`
	Guidance  []string             `json:"guidance" doc:"What the user has added to the objective."`
	Settings  ConversationSettings `json:"settings"`
	Summary   string               `json:"summary,omitempty" doc:"The model's account of the finished work."`
	Note      string               `json:"note,omitempty" doc:"The model's note at its last checkpoint."`
	Plan      *GoalPlan            `json:"plan,omitempty"`
	Receipt   *GoalReceipt         `json:"receipt,omitempty" doc:"The latest. It proves the goal only while the state is completed."`
	Attempts  []GoalDetail         `json:"attempts,omitempty" doc:"Those of a group."`
}

// GoalPlan is one version of the model's plan.
type GoalPlan goal.Plan

// GoalRun is how one of a goal's runs ended.
type GoalRun goal.Run

// GoalCheckpoint is a point of the work that the user can go back to.
type GoalCheckpoint goal.Checkpoint

// GoalReceipt is the outcome of running a goal's checks.
type GoalReceipt struct {
	proof.Receipt
	Time time.Time `json:"time"`
}

// GoalEntry is something that a goal has been through. It has the field that is named like its kind.
type GoalEntry struct {
	Seq        int64           `json:"seq"`
	Time       time.Time       `json:"time"`
	Kind       string          `json:"kind" enum:"state,run,plan,checkpoint,receipt,budget,guidance,setup,fate"`
	Text       string          `json:"text,omitempty" doc:"A state's detail, why a run ended short, the summary that a receipt answers, the user's guidance, or the set-up command with its output."`
	TextMsg    *msg.Message    `json:"text_msg,omitempty"`
	State      string          `json:"state,omitempty" enum:"active,paused,blocked,completed,abandoned"`
	Reason     string          `json:"reason,omitempty" doc:"With state, as in Goal."`
	Run        *GoalRun        `json:"run,omitempty"`
	Plan       *GoalPlan       `json:"plan,omitempty"`
	Checkpoint *GoalCheckpoint `json:"checkpoint,omitempty"`
	Receipt    *GoalReceipt    `json:"receipt,omitempty"`
	Budget     *GoalBudget     `json:"budget,omitempty" doc:"As it is after a top-up."`
	Fate       string          `json:"fate,omitempty" enum:"applied,kept,discarded"`
}

// GoalSpending is what a goal has spent over time.
type GoalSpending struct {
	Samples []GoalSample `json:"samples" doc:"Oldest first, from nothing spent to the present, thinned to about 300."`
}

// GoalSample is what was spent in all at one time, and the budget then.
type GoalSample struct {
	Time   time.Time  `json:"time"`
	Spent  GoalSpent  `json:"spent"`
	Budget GoalBudget `json:"budget"`
}

// GoalDiff is all that a goal has changed.
type GoalDiff struct {
	Total      int            `json:"total" doc:"How many files."`
	Tree       string         `json:"tree,omitempty" doc:"Identifies a worktree's result. Give it to apply or keep."`
	Omitted    []string       `json:"omitted" doc:"What has changed and is no part of the result, each with the reason."`
	OmittedMsg []*msg.Message `json:"omitted_msg,omitempty"`
	Unchecked  bool           `json:"unchecked,omitempty" doc:"The goal has checks, and they have not passed on this result of its worktree."`
	Page[tool.FileChange]
}

// GoalResumption says what to change about a goal as it is resumed.
type GoalResumption struct {
	More     GoalBudget            `json:"more,omitzero" required:"false" doc:"So much more to spend."`
	Message  string                `json:"message,omitempty" doc:"Added to the objective, such as the answer that the model needs."`
	Settings *ConversationSettings `json:"settings,omitempty" doc:"They replace the goal's. The attempts of a group keep their models."`
}

// GoalReturn names a checkpoint to go back to.
type GoalReturn struct {
	Checkpoint int  `json:"checkpoint" minimum:"0"`
	Confirmed  bool `json:"confirmed,omitempty" doc:"Also take back changes that the user may have made."`
}

// GoalReview names the result that the user has seen.
type GoalReview struct {
	Tree string `json:"tree,omitempty" maxLength:"100" doc:"That of the diff. If the worktree has changed since, the code is stale."`
}

// GoalSettlement is what became of a worktree.
type GoalSettlement struct {
	Goal       Goal           `json:"goal"`
	Files      []string       `json:"files" doc:"Those that were changed in the workspace."`
	Merged     []string       `json:"merged" doc:"Those of them that the user had changed too. The checks have not seen them so."`
	Omitted    []string       `json:"omitted"`
	OmittedMsg []*msg.Message `json:"omitted_msg,omitempty"`
}

// DescribeGoal gives a goal its public form.
func DescribeGoal(ctx context.Context, goals *goal.Service, g goal.Goal) Goal {
	working, waiting := goals.Activity(g)
	described := Goal{
		ID: g.ID, Workspace: g.Workspace, Title: g.Title(), Created: g.Created, Updated: g.Updated,
		State: string(g.State), Reason: string(g.Reason), Detail: g.Detail, DetailMsg: g.DetailMsg, Accepted: g.Accepted, MayChange: g.MayChange,
		Working: working, Waiting: waiting, HeldMsg: g.Held,
		Checks: []string{}, Budget: GoalBudget(g.Budget), Spent: GoalSpent(g.Spent), Automation: g.Automation, Actions: List(g.Actions()),
	}
	if group, number := g.Group(); g.Attempt != nil {
		described.Attempt = &GoalAttempt{Group: group, Number: number, Won: g.Attempt.Won}
	}
	if g.IsGroup() {
		winner, _ := g.Winner()
		described.Group = &GoalGroup{Compare: g.Attempts[0].Attempt.Compare, Winner: winner.ID}
		for _, a := range g.Attempts {
			described.Group.Attempts = append(described.Group.Attempts, a.ID)
		}
	}
	if working {
		described.Checking = g.Checking
	}
	for _, check := range g.Checks {
		described.Checks = append(described.Checks, proc.Join(check))
	}
	if w := g.Worktree; w != nil {
		described.Worktree = &GoalWorktree{Folder: w.Folder(), Branch: w.Branch, Base: w.Base, Dirty: w.Dirty && !w.Uncommitted, Fate: string(goals.Fate(ctx, g)), AppliedAs: g.AppliedAs}
	}
	return described
}

// DetailGoal is DescribeGoal in full.
func DetailGoal(ctx context.Context, goals *goal.Service, g goal.Goal) (GoalDetail, error) {
	var attempts []GoalDetail
	for _, a := range g.Attempts {
		detail, err := DetailGoal(ctx, goals, a)
		if err != nil {
			return GoalDetail{}, err
		}
		attempts = append(attempts, detail)
	}
	chosen, _ := g.Chosen() // a group without a winner has no plan and no receipt
	plan, err := goals.Latest(ctx, chosen.ID, goal.KindPlan)
	receipt, alsoErr := goals.Latest(ctx, chosen.ID, goal.KindReceipt)
	return GoalDetail{
		Attempts: attempts,
		Goal:     DescribeGoal(ctx, goals, g), Objective: g.Objective, Guidance: List(g.Progress.Guidance), Summary: g.Summary, Note: g.Progress.Note,
		Plan: (*GoalPlan)(plan.Plan), Receipt: DescribeGoalEntry(receipt).Receipt,
		Settings: ConversationSettings{
			Provider: g.Model.Provider, BaseURL: g.Model.BaseURL, Model: g.Model.Model, ContextWindow: g.Model.ContextWindow, Effort: g.Model.Effort,
			MaxOutput: g.Model.MaxOutput, SmallModel: g.Model.SmallModel,
			Mode: g.Permissions.Mode, Approval: g.Permissions.Approval,
		},
	}, cmp.Or(err, alsoErr)
}

// DescribeGoalEntry gives an entry its public form.
func DescribeGoalEntry(e goal.Entry) GoalEntry {
	described := GoalEntry{
		Seq: e.Seq, Time: e.Time, Kind: string(e.Kind), Text: e.Text, TextMsg: e.TextMsg, State: string(e.State), Reason: string(e.Reason), Fate: string(e.WorktreeState),
		Run: (*GoalRun)(e.Run), Plan: (*GoalPlan)(e.Plan), Checkpoint: (*GoalCheckpoint)(e.Checkpoint), Budget: (*GoalBudget)(e.Budget),
	}
	if e.Receipt != nil {
		described.Receipt = &GoalReceipt{*e.Receipt, e.Time}
	}
	return described
}
