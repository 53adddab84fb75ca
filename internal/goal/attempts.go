package goal

import (
	"cmp"
	"fmt"
	"slices"

	"ambit/internal/budget"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// MaxAttempts is the most that a group can have.
const MaxAttempts = 8

// Attempt marks a goal as one of a group that works on the same objective, under one budget.
//
// A group has no record. Its attempts are ordinary goals in worktrees, whose ids are the group's with -1, -2 and so on.
// Each holds the whole budget and its own spending. They change together, in one transaction, so one at most can win.
// Get gives the group as a Goal that sums them up, and the methods of Service take its id too.
type Attempt struct {
	// Compare lets the others finish after one has won.
	Compare bool `json:"compare,omitempty"`
	// Won says that it was the first to be proved.
	Won bool `json:"won,omitempty"`
	// Discard says that another was chosen, and that this one's worktree is yet to be removed.
	Discard bool `json:"discard,omitempty"`
}

func attemptID(group string, number int) string { return fmt.Sprintf("%s-%d", group, number) }

// Group returns the id of an attempt's group, and its number there.
func (g Goal) Group() (id string, number int) { return store.SplitAttempt(g.ID) }

// IsGroup reports whether g stands for a group of attempts.
func (g Goal) IsGroup() bool { return len(g.Attempts) > 0 }

// Members returns a group's attempts, or else the goal itself.
func (g Goal) Members() []Goal {
	if g.IsGroup() {
		return g.Attempts
	}
	return []Goal{g}
}

func (g Goal) proved() bool { return g.State == Completed && !g.Accepted }

// Taken reports whether a worktree's result was applied or kept.
func (g Goal) Taken() bool { return g.WorktreeState == Applied || g.WorktreeState == Kept }

// Winner returns the attempt of a group that was proved first.
func (g Goal) Winner() (Goal, bool) {
	return find(g.Attempts, func(a Goal) bool { return a.Attempt.Won })
}

func find(goals []Goal, wanted func(Goal) bool) (Goal, bool) {
	if at := slices.IndexFunc(goals, wanted); at >= 0 {
		return goals[at], true
	}
	return Goal{}, false
}

// Chosen returns the goal whose result is meant: for a group the winner, or else an attempt that the user has accepted.
func (g Goal) Chosen() (Goal, error) {
	if !g.IsGroup() {
		return g, nil
	}
	if winner, ok := g.Winner(); ok {
		return winner, nil
	}
	if accepted, ok := find(g.Attempts, func(a Goal) bool { return a.Accepted }); ok {
		return accepted, nil
	}
	return g, wrongState(msg.New("goal.no_winner", "no attempt has been proved; name the one that you mean, such as {id}", g.Attempts[0].ID))
}

func (g Goal) needsOneAttempt() error {
	return wrongState(msg.New("goal.name_attempt", "this is for one attempt; name it, such as {id}", g.Attempts[0].ID))
}

// spentTogether adds up what attempts have spent. They work at the same time, so the time is the longest.
func spentTogether(attempts []Goal) (sum budget.Amount) {
	for _, a := range attempts {
		seconds := max(sum.Seconds, a.Spent.Seconds)
		sum = sum.Add(a.Spent)
		sum.Seconds = seconds
	}
	return sum
}

// groupOf sums up a group's attempts.
func groupOf(attempts []Goal) Goal {
	first := attempts[0]
	g := Goal{
		Workspace: first.Workspace, Permissions: first.Permissions, Created: first.Created, Objective: first.Objective, Checks: first.Checks, MayChange: first.MayChange,
		Model: first.Model, Budget: first.Budget, Spent: spentTogether(attempts), Attempts: attempts,
	}
	g.ID, _ = first.Group()
	for _, a := range attempts {
		if a.Updated.After(g.Updated) {
			g.Updated = a.Updated
		}
	}
	lead := leader(attempts)
	g.State, g.Reason, g.Accepted, g.Summary, g.DetailMsg = lead.State, lead.Reason, lead.Accepted, lead.Summary, lead.DetailMsg
	g.Progress.Guidance = lead.Progress.Guidance
	if _, number := lead.Group(); lead.Attempt.Won {
		g.DetailMsg = msg.New("goal.attempt_won", "Attempt {number} was the first to pass the checks.", number)
	}
	for _, attempt := range attempts {
		if _, number := attempt.Group(); !attempt.Attempt.Won && (attempt.WorktreeState == Applied || attempt.WorktreeState == Kept) {
			g.DetailMsg = msg.New("goal.attempt_chosen", "You chose attempt {number}, which was not the winner.", number)
		}
	}
	g.Detail = g.DetailMsg.Error()
	return g
}

// leader returns the attempt whose state is the group's.
func leader(attempts []Goal) Goal {
	return slices.MinFunc(attempts, func(a, b Goal) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (g Goal) rank() int {
	return slices.Index([]bool{
		g.State == Active, g.State == Paused && g.WorktreeState == "", g.Attempt.Won, g.State == Completed,
		g.Reason == ReasonReview, g.State == Blocked && g.exhausted() != nil, g.State == Blocked, g.State == Paused, g.Taken(), true,
	}, true)
}

// groupActions names what the user can do about a group now.
func (g Goal) groupActions() (actions []string) {
	chosen, err := g.Chosen()
	for _, action := range []string{"pause", "resume", "top_up", "apply", "keep", "discard", "abandon", "delete"} {
		can := func(a Goal) bool { return slices.Contains(a.Actions(), action) }
		possible := slices.ContainsFunc(g.Attempts, can)
		switch action {
		case "apply", "keep":
			possible = err == nil && can(chosen)
		case "discard":
			possible = possible && g.State != Active
		case "delete":
			possible = !slices.ContainsFunc(g.Attempts, Goal.HasWorktree)
		}
		if possible {
			actions = append(actions, action)
		}
	}
	return actions
}

// settle makes a change to one attempt hold for its group. before is that attempt as it was.
func (d *draft) settle(before Goal, group []*draft) {
	_, number := d.Group()
	if d.proved() && !slices.ContainsFunc(group, func(a *draft) bool { return a.Attempt.Won }) {
		if d.Attempt.Won = true; !d.Attempt.Compare {
			d.endOthers(group, msg.New("goal.attempt_lost", "It was stopped, because attempt {number} passed the checks first.", number))
		}
	}
	if d.Taken() && !before.Taken() {
		d.endOthers(group, msg.New("goal.attempt_passed_over", "It was stopped, because you chose attempt {number}.", number))
	}
	for _, other := range group {
		if limit := budget.Max(other.Budget, d.Budget); limit != other.Budget {
			other.setBudget(limit)
			other.changed = true
		}
	}
}

func (d *draft) endOthers(group []*draft, why *msg.Message) {
	for _, other := range group {
		if other == d {
			continue
		}
		if !other.Ended() {
			other.setState(Abandoned, "", why)
		}
		other.Attempt.Discard, other.changed = other.Attempt.Discard || other.HasWorktree(), true
	}
}
