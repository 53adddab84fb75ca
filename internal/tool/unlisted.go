package tool

import (
	"slices"

	"ambit/internal/msg"
)

// Unlisted tells of the changes to a workspace that a list of changed files leaves out.
type Unlisted struct {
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

// AddUnlisted adds what another command left out. BackgroundPending is not added, since it passes.
func (u *Unlisted) AddUnlisted(other Unlisted) {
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
