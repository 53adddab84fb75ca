package goal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"ambit/internal/budget"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// maxSamples is how many points of spending are given out.
const maxSamples = 300

// Kind says what an Entry tells of.
type Kind string

// The values of Kind, each with the fields of Entry that it uses.
const (
	KindState         Kind = "state"      // State, Reason, Text
	KindRun           Kind = "run"        // Run, Text
	KindPlan          Kind = "plan"       // Plan
	KindCheckpoint    Kind = "checkpoint" // Checkpoint
	KindReceipt       Kind = "receipt"    // Receipt, Text
	KindBudget        Kind = "budget"     // Budget
	KindGuidance      Kind = "guidance"   // Text
	KindSetup         Kind = "setup"      // Text
	KindWorktreeState Kind = "fate"       // WorktreeState

	// These are not on the timeline.
	kindSpend       Kind = "spend"       // Spent, Budget
	kindAttachments Kind = "attachments" // Attachments
	kindBaseline    Kind = "baseline"    // Baseline
)

// Entry is something that a goal has been through.
type Entry struct {
	Seq  int64     `json:"-"`
	Time time.Time `json:"-"`
	Kind Kind      `json:"-"`

	State         State              `json:"state,omitempty"`
	Reason        Reason             `json:"reason,omitempty"`
	WorktreeState WorktreeState      `json:"fate,omitempty"`
	Text          string             `json:"text,omitempty"`
	TextMsg       *msg.Message       `json:"text_msg,omitempty"`
	Run           *Run               `json:"run,omitempty"`
	Plan          *Plan              `json:"plan,omitempty"`
	Checkpoint    *Checkpoint        `json:"checkpoint,omitempty"`
	Receipt       *proof.Receipt     `json:"receipt,omitempty"`
	Budget        *budget.Amount     `json:"budget,omitempty"`
	Spent         *budget.Amount     `json:"spent,omitempty"`
	Attachments   []event.Attachment `json:"attachments,omitempty"`
	Baseline      *proof.Baseline    `json:"baseline,omitempty"`
}

// Run is how one of a goal's runs ended.
type Run struct {
	ID      string        `json:"id"`
	Outcome event.Outcome `json:"outcome"`
	Code    string        `json:"code,omitempty" doc:"As in run_finished."`
	Steps   int           `json:"steps"`
	Tokens  int           `json:"tokens"`
	Files   int           `json:"files" doc:"How many it changed."`
	tool.Unlisted
}

// Plan is one version of the model's plan.
type Plan struct {
	Version int              `json:"version" doc:"From 1."`
	Steps   []event.PlanStep `json:"steps"`
}

// Checkpoint is a point of the work that the user can go back to.
type Checkpoint struct {
	Number int    `json:"number" doc:"0 is before any work."`
	Note   string `json:"note" doc:"The model's account of its progress. It may be empty."`
	Auto   bool   `json:"auto,omitempty" doc:"Ambit made it, at the start or at the end of a run."`
	From   *int   `json:"from,omitempty" doc:"It was made by going back to the checkpoint with this number."`
	Plan   int    `json:"plan" doc:"The plan's version then, or 0."`

	Position change.Position `json:"mark" doc:"Its place in the history of changes."`
}

// Timeline lists up to limit entries before a sequence number, newest first. Zero is no bound, and no kinds means all.
func (s *Service) Timeline(ctx context.Context, id string, before int64, limit int, kinds ...Kind) ([]Entry, error) {
	if len(kinds) == 0 {
		kinds = []Kind{KindState, KindRun, KindPlan, KindCheckpoint, KindReceipt, KindBudget, KindGuidance, KindSetup, KindWorktreeState}
	}
	filter := store.GoalEntryFilter{Before: before, Limit: limit}
	for _, kind := range kinds {
		filter.Kinds = append(filter.Kinds, string(kind))
	}
	stored, err := s.store.GoalEntries(ctx, id, filter)
	var entries []Entry
	for _, e := range stored {
		entry := Entry{Seq: e.Seq, Time: e.Time, Kind: Kind(e.Kind)}
		if json.Unmarshal(e.Data, &entry) == nil && entry.whole() { // a damaged one must not hide the rest
			entries = append(entries, entry)
		}
	}
	return entries, err
}

func (e Entry) whole() bool {
	has, needs := map[Kind]bool{
		KindRun: e.Run != nil, KindPlan: e.Plan != nil, KindCheckpoint: e.Checkpoint != nil, KindReceipt: e.Receipt != nil,
		KindBudget: e.Budget != nil, kindSpend: e.Spent != nil && e.Budget != nil, kindBaseline: e.Baseline != nil,
	}[e.Kind]
	return has || !needs
}

// Latest returns a goal's newest entry of a kind, or the zero Entry.
func (s *Service) Latest(ctx context.Context, id string, kind Kind) (Entry, error) {
	found, err := s.Timeline(ctx, id, 0, 1, kind)
	if len(found) == 0 {
		return Entry{}, err
	}
	return found[0], nil
}

// Samples returns Spent and Budget over time, oldest first, thinned evenly. The last is the goal's present.
func (s *Service) Samples(ctx context.Context, g Goal) ([]Entry, error) {
	all, err := s.Timeline(ctx, g.ID, 0, 0, kindSpend)
	var samples []Entry
	for i, e := range slices.Backward(all) {
		if (len(all)-1-i)%(len(all)/maxSamples+1) == 0 {
			samples = append(samples, e)
		}
	}
	now := g.sample()
	now.Time = g.Updated
	return append(samples, now), err
}

func (g Goal) sample() Entry { return Entry{Kind: kindSpend, Spent: &g.Spent, Budget: &g.Budget} }
