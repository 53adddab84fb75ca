package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// keptRuns is how many of an automation's runs its history holds.
const keptRuns = 1000

// ErrClaimed says that an occurrence has been dealt with already.
var ErrClaimed = errors.New("that occurrence is claimed already")

// RunState is where an automation's run stands.
type RunState string

// The values of RunState. All but the first three are final.
const (
	RunQueued     RunState = "queued"
	RunRunning    RunState = "running"
	RunParked     RunState = "parked"
	RunFinished   RunState = "finished"
	RunFailed     RunState = "failed"
	RunLimited    RunState = "limited"
	RunStopped    RunState = "stopped"
	RunSuperseded RunState = "superseded"
	RunSkipped    RunState = "skipped"
	RunMissed     RunState = "missed"
)

// Open reports whether something may still come of the run.
func (s RunState) Open() bool { return s == RunQueued || s == RunRunning || s == RunParked }

// AutomationRun is one occurrence of an automation, and what came of it.
type AutomationRun struct {
	ID         string       `json:"id"`
	Automation string       `json:"automation"`
	Cause      string       `json:"cause" doc:"manual, trial, or the kind of the trigger."`
	State      RunState     `json:"state" enum:"queued,running,parked,finished,failed,limited,stopped,superseded,skipped,missed"`
	Code       string       `json:"code,omitempty" enum:"approval,stale,overlap,paused,not_running,backlog,unreadable,unattributed,same_content,removed,gave_way,taken_over,day_budget,max_tokens,max_cost,max_time,max_steps,no_price,untrusted,invalid,vault_locked,unauthorized,stopped,shutdown,crashed,output_limit,repeating,refusal,context_overflow,hook,goal_blocked,goal_review,goal_result,goal_doubtful,error" doc:"Names the reason for the state. A queued run has one if it waits for more than its turn."`
	Reason     string       `json:"reason,omitempty" doc:"In English."`
	ReasonMsg  *msg.Message `json:"reason_msg,omitempty"`

	Subject string    `json:"subject,omitempty" doc:"The start of what its trigger brought, which is outside content."`
	Created time.Time `json:"created"`
	Due     time.Time `json:"due,omitzero" required:"false" doc:"The time that the schedule named; for missed ones, the first."`
	Late    bool      `json:"late,omitempty" doc:"It catches up on a time that was missed."`
	Shifted bool      `json:"shifted,omitempty" doc:"The clocks jumped over the time that was named."`
	Missed  int       `json:"missed,omitempty" doc:"How many times, files or items this entry stands for."`
	Started time.Time `json:"started,omitzero" required:"false"`
	Ended   time.Time `json:"ended,omitzero" required:"false" doc:"When work on it last stopped."`

	Workspace    string     `json:"workspace,omitempty"`
	Conversation string     `json:"conversation,omitempty" doc:"Its transcript, unless the user has deleted that."`
	Goal         string     `json:"goal,omitempty" doc:"The goal that it made."`
	Spent        llm.Charge `json:"spent"`
	DurationMS   int64      `json:"duration_ms" doc:"Without the time that it was parked."`
	Answer       string     `json:"answer,omitempty" doc:"The start of the model's last reply."`
	Posted       []string   `json:"posted,omitempty" doc:"What it did or tried at connected services: the first 100. Undo takes none of that back."`
	Proposed     []string   `json:"proposed,omitempty" doc:"For a trial: the grants that it lacked."`
	Ungrantable  []string   `json:"ungrantable,omitempty" doc:"For a trial: the actions that no grant can allow, and that will park each run."`

	Seq int64 `json:"-"`
	// Occurrence is the same for repeats of one occurrence.
	Occurrence string  `json:"-"`
	Work       RunWork `json:"-"`
}

// Held reports whether the run is queued, and waits for more than its turn.
func (r AutomationRun) Held() bool { return r.State == RunQueued && r.Code != "" }

// Busy reports whether the run is running, or waits only for its turn.
func (r AutomationRun) Busy() bool { return r.State == RunRunning || r.State == RunQueued && !r.Held() }

// RunWork is what it takes to start a run or to carry on with it.
type RunWork struct {
	// Attended says that a trial parks on its questions, rather than refusing them.
	Attended bool `json:"attended,omitempty"`
	// Proposed holds the run's proposed grants in the policy package's JSON form.
	Proposed []string `json:"proposed,omitempty"`
	// Day is the day whose budget the latest attempt draws on, and After the last event before that attempt.
	Day   string `json:"day,omitempty"`
	After int64  `json:"after,omitempty"`
	// Last is the last event of its attempts so far.
	Last int64 `json:"last,omitempty"`
	// Question is the event that a parked run waits on. Reply is set once it is answered.
	Question int64      `json:"question,omitempty"`
	Reply    *RunAnswer `json:"reply,omitempty"`
	// Unrecorded holds the times in which it may have changed files that the journal knows nothing of.
	Unrecorded []TimeSpan `json:"unrecorded,omitempty"`
	// Idle holds the times between its start and its end in which it waited, or its process was dead.
	Idle []TimeSpan `json:"idle,omitempty"`
	// Retry is when a run that found the vault locked tries again.
	Retry time.Time `json:"retry,omitzero"`
	// Restarts counts how often it was cut off before the model had replied.
	Restarts int `json:"restarts,omitempty"`
	// Untold is set until the user has been told how an attempt ended, or that there will be none.
	Untold RunNews `json:"untold,omitzero"`
	// Stop asks whichever process has the run to stop it.
	Stop bool `json:"stop,omitempty"`
}

// RunNews holds lines for the audit trail, and the kinds of notices.
type RunNews struct {
	Audit   []string `json:"audit,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// TimeSpan is the time from one instant to another.
type TimeSpan struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// RunAnswer is the user's answer to a parked run's question.
type RunAnswer struct {
	Hash    string `json:"hash"`
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitempty"`
}

// RunFilter narrows AutomationRuns. Its zero value lets everything through.
type RunFilter struct {
	Automation string
	States     []RunState
	// Before is a sequence number.
	Before     int64
	EndedSince time.Time
	// Untold lets through only the runs with news in Work.Untold.
	Untold bool
	Limit  int
}

const selectRuns = "SELECT seq, occurrence, data, work FROM automation_runs "

func scanRun(rows *sql.Rows, r *AutomationRun) error {
	var data, work []byte
	if err := rows.Scan(&r.Seq, &r.Occurrence, &data, &work); err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(data, r), json.Unmarshal(work, &r.Work))
}

// AutomationRuns lists runs, newest first.
func (s *Store) AutomationRuns(ctx context.Context, f RunFilter) ([]AutomationRun, error) {
	clause, args := "WHERE true", []any{}
	where := func(wanted bool, test string, values ...any) {
		if wanted {
			clause, args = clause+" AND "+test, append(args, values...)
		}
	}
	var states []any
	for _, state := range f.States {
		states = append(states, string(state))
	}
	where(f.Automation != "", "automation = ?", f.Automation)
	where(f.Before > 0, "seq < ?", f.Before)
	where(!f.EndedSince.IsZero(), "ended >= ?", f.EndedSince.UnixMicro())
	where(f.Untold, "work -> '$.untold' IS NOT NULL")
	where(len(states) > 0, "state IN (NULL"+strings.Repeat(", ?", len(states))+")", states...)
	if f.Limit == 0 {
		f.Limit = math.MaxInt32
	}
	return query(ctx, s, scanRun, selectRuns+clause+" ORDER BY seq DESC LIMIT ?", append(args, f.Limit)...)
}

// AutomationRun finds a run by its id.
func (s *Store) AutomationRun(ctx context.Context, id string) (AutomationRun, error) {
	return first(query(ctx, s, scanRun, selectRuns+"WHERE id = ?", id))
}

// RunPayload returns what the trigger brought for a run that has not ended.
func (s *Store) RunPayload(ctx context.Context, id string) ([]event.Attachment, error) {
	return firstOrZero(query(ctx, s, scanJSON[[]event.Attachment], "SELECT data FROM automation_payloads WHERE run = ?", id))
}

// RunLoad counts an automation's runs that are Open, and those that are Busy.
type RunLoad struct{ Open, Busy int }

// Claim is what is stored together with a new run.
type Claim struct {
	// Since is how far back an earlier run for the same occurrence counts.
	Since   time.Time
	Payload []event.Attachment
	Files   FileUpdates
	// Admit may change the automation and the run, or refuse.
	Admit func(*StoredAutomation, RunLoad) error
}

// ClaimRun adds a run, of which there is one for an occurrence however many processes try.
// If that has been claimed, it gives ErrClaimed and sets run to the one that has it.
// All of the claim is one transaction, which outlasts a power cut.
func (s *Store) ClaimRun(ctx context.Context, run *AutomationRun, c Claim) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		a, err := getAutomation(ctx, tx, run.Automation)
		if err != nil {
			return err
		}
		earlier, err := first(queryIn(ctx, tx, scanRun, selectRuns+"WHERE automation = ? AND occurrence = ? AND created >= ?", a.ID, run.Occurrence, c.Since.UnixMicro()))
		if err == nil {
			*run = earlier
			return ErrClaimed
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		var load RunLoad
		if err := tx.QueryRowContext(ctx, `SELECT count(*), count(*) FILTER (WHERE data ->> '$.code' IS NULL AND state != 'parked')
			FROM automation_runs WHERE state IN ('queued', 'running', 'parked') AND automation = ?`, a.ID).Scan(&load.Open, &load.Busy); err != nil {
			return err
		}
		if err := c.Admit(&a, load); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM automation_runs WHERE automation = ?1 AND state NOT IN ('queued', 'running', 'parked')
			AND seq <= (SELECT seq FROM automation_runs WHERE automation = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`, a.ID, keptRuns-1); err != nil {
			return err
		}
		if err := errors.Join(putAutomation(ctx, tx, a), putRun(ctx, tx, *run), putFiles(ctx, tx, a.ID, c.Files)); err != nil || !run.State.Open() {
			return err
		}
		payload, err := json.Marshal(c.Payload)
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO automation_payloads VALUES (?, ?)", run.ID, string(payload))
		}
		return err
	})
}

// UpdateRun changes a run and its automation in one transaction, unless change
// fails. What the run has spent more is added to its day. It outlasts a power cut, so that no run starts twice.
func (s *Store) UpdateRun(ctx context.Context, id string, change func(*AutomationRun, *StoredAutomation) error) (run AutomationRun, err error) {
	err = s.transactDurably(ctx, func(tx *sql.Tx) error {
		if run, err = first(queryIn(ctx, tx, scanRun, selectRuns+"WHERE id = ?", id)); err != nil {
			return err
		}
		a, err := getAutomation(ctx, tx, run.Automation)
		if err != nil {
			return err
		}
		before := run.Spent
		if err := change(&run, &a); err != nil {
			return err
		}
		if run.Spent != before {
			_, err = tx.ExecContext(ctx, "INSERT INTO automation_spending VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET tokens = tokens + ?3, cost = cost + ?4",
				a.ID, run.Work.Day, run.Spent.Tokens-before.Tokens, run.Spent.Cost-before.Cost)
		}
		return errors.Join(err, putAutomation(ctx, tx, a), putRun(ctx, tx, run))
	})
	return run, err
}

// RunTold empties a run's Work.Untold.
func (s *Store) RunTold(ctx context.Context, id string) error {
	return s.exec(ctx, "UPDATE automation_runs SET work = json_remove(work, '$.untold') WHERE id = ?", id)
}

func putRun(ctx context.Context, tx *sql.Tx, r AutomationRun) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	work, err := json.Marshal(r.Work)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO automation_runs (id, automation, occurrence, state, created, ended, data, work) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
		ON CONFLICT (id) DO UPDATE SET state = ?4, ended = ?6, data = ?7, work = ?8`,
		r.ID, r.Automation, r.Occurrence, string(r.State), r.Created.UnixMicro(), r.Ended.UnixMicro(), string(data), string(work))
	if err == nil && !r.State.Open() { // the conversation has the payload, if it was used
		_, err = tx.ExecContext(ctx, "DELETE FROM automation_payloads WHERE run = ?", r.ID)
	}
	return err
}

// SpentOn returns what an automation's runs have spent on a day.
func (s *Store) SpentOn(ctx context.Context, automation, day string) (spent llm.Charge, err error) {
	err = s.reader.QueryRowContext(ctx, "SELECT coalesce(sum(tokens), 0), total(cost) FROM automation_spending WHERE automation = ? AND day = ?", automation, day).
		Scan(&spent.Tokens, &spent.Cost)
	return spent, err
}
