package tool

import (
	"slices"

	"ambit/internal/msg"
)

// Unlisted tells of the changes to a workspace that a list of changed files leaves out.
type Unlisted struct {
	Git          []string       `json:"git,omitempty" doc:"What changed in Git, such as a branch or the index. Undo covers it."`
	GitMsg       []*msg.Message `json:"git_msg,omitempty"`
	Uncovered    []string       `json:"uncovered,omitempty" doc:"What changed but cannot be undone, each with the reason."`
	UncoveredMsg []*msg.Message `json:"uncovered_msg,omitempty"`
	// ChangesUnknown follows a crash or a full disk, for example.
	ChangesUnknown bool `json:"changes_unknown,omitempty" doc:"Some changes could not be determined."`
	// BackgroundPending is set until the command's end is reported, with its changes.
	BackgroundPending bool `json:"background_pending,omitempty" doc:"The changes of a background command are not known yet."`
}

// AddUncovered adds to Uncovered what it does not name yet.
func (u *Unlisted) AddUncovered(uncovered []*msg.Message) {
	for _, m := range uncovered {
		if !slices.Contains(u.Uncovered, m.Error()) {
			u.Uncovered, u.UncoveredMsg = append(u.Uncovered, m.Error()), append(u.UncoveredMsg, m)
		}
	}
}

// AddGit adds to Git what it does not name yet.
func (u *Unlisted) AddGit(parts ...*msg.Message) {
	for _, m := range parts {
		if !slices.Contains(u.Git, m.Error()) {
			u.Git, u.GitMsg = append(u.Git, m.Error()), append(u.GitMsg, m)
		}
	}
}

// GitChanges is a sentence on what changed in Git, or nil.
func (u Unlisted) GitChanges() *msg.Message {
	if len(u.GitMsg) == 0 {
		return nil
	}
	return msg.New("run.git_changed", "Changed in Git: {parts}.", u.GitMsg)
}

// AddUnlisted adds what another command left out. BackgroundPending is not added, since it passes.
func (u *Unlisted) AddUnlisted(other Unlisted) {
	u.AddGit(other.GitMsg...)
	u.AddUncovered(other.UncoveredMsg)
	u.ChangesUnknown = u.ChangesUnknown || other.ChangesUnknown
}

// Caveats returns the sentences that must go with the list. Without any, the list is complete.
func (u Unlisted) Caveats() (caveats []*msg.Message) {
	if len(u.UncoveredMsg) > 0 {
		caveats = append(caveats, msg.New("undo.changed_uncovered", "Changed but not covered by undo: {files}.", u.UncoveredMsg))
	}
	if u.ChangesUnknown {
		caveats = append(caveats, msg.New("run.changes_unknown", "Some of this run's changes could not be determined."))
	}
	if u.BackgroundPending {
		caveats = append(caveats, msg.New("run.background_pending", "The changes of a background command are not listed yet."))
	}
	return caveats
}
