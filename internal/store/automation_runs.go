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
	Code       string       `json:"code,omitempty" enum:"approval,stale,overlap,paused,not_running,backlog,unreadable,gave_way,taken_over,day_budget,max_tokens,max_cost,max_time,max_steps,no_price,untrusted,invalid,vault_locked,unauthorized,stopped,shutdown,crashed,output_limit,repeating,refusal,context_overflow,hook,goal_blocked,goal_review,goal_result,goal_doubtful,error" doc:"Names the reason for the state."`
	Reason     string       `json:"reason,omitempty" doc:"In English."`
	ReasonMsg  *msg.Message `json:"reason_msg,omitempty"`

	Created time.Time `json:"created"`
	Due     time.Time `json:"due,omitzero" required:"false" doc:"The time that the schedule named; for missed ones, the first."`
	Late    bool      `json:"late,omitempty" doc:"It catches up on a time that was missed."`
	Shifted bool      `json:"shifted,omitempty" doc:"The clocks jumped over the time that was named."`
	Missed  int       `json:"missed,omitempty" doc:"How many times, or items of a connection, this entry stands for."`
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

// RunWork is what it takes to start a run or to carry on with it.
type RunWork struct {
	Payload []event.Attachment `json:"payload,omitempty"`
	// Attended says that a trial parks on its questions, rather than refusing them.
	Attended bool `json:"attended,omitempty"`
	// Proposed holds the run's proposed grants in the policy package's JSON form.
	Proposed []string `json:"proposed,omitempty"`
	// Day is the day whose budget the latest attempt draws on, and After the last event before that attempt.
	Day   string `json:"day,omitempty"`
	After int64  `json:"after,omitempty"`
	// Question is the event that a parked run waits on. Reply is set once it is answered.
	Question int64      `json:"question,omitempty"`
	Reply    *RunAnswer `json:"reply,omitempty"`
	// Changed lists the files that it changed. ChangesUnknown says that it may have changed any.
	Changed        []string `json:"changed,omitempty"`
	ChangesUnknown bool     `json:"blind,omitempty"`
	// Stop asks whichever process has the run to stop it.
	Stop bool `json:"stop,omitempty"`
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
	Limit      int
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

// RunLoad is how busy an automation is.
type RunLoad struct {
	// Waiting counts its queued and running runs, and LastMinute those claimed in the last minute.
	Waiting, LastMinute int
}

// ClaimRun adds a run, of which there is one for an occurrence however many
// processes try. If that has been claimed since the given time, it gives
// ErrClaimed and sets run to the one that has it. Admit is called in the same
// transaction; it may change the automation and the run, or refuse.
func (s *Store) ClaimRun(ctx context.Context, run *AutomationRun, since time.Time, admit func(*StoredAutomation, RunLoad) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		a, err := getAutomation(ctx, tx, run.Automation)
		if err != nil {
			return err
		}
		earlier, err := first(queryIn(ctx, tx, scanRun, selectRuns+"WHERE automation = ? AND occurrence = ? AND created >= ?", a.ID, run.Occurrence, since.UnixMicro()))
		if err == nil {
			*run = earlier
			return ErrClaimed
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		var load RunLoad
		if err := tx.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM automation_runs WHERE state IN ('queued', 'running') AND automation = ?1),
			(SELECT count(*) FROM (SELECT created FROM automation_runs WHERE automation = ?1 ORDER BY seq DESC LIMIT 100) WHERE created BETWEEN ?2 AND ?3)`,
			a.ID, run.Created.Add(-time.Minute).UnixMicro(), run.Created.UnixMicro()).Scan(&load.Waiting, &load.LastMinute); err != nil {
			return err
		}
		if err := admit(&a, load); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM automation_runs WHERE automation = ?1 AND state NOT IN ('queued', 'running', 'parked')
			AND seq <= (SELECT seq FROM automation_runs WHERE automation = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`, a.ID, keptRuns-1); err != nil {
			return err
		}
		return errors.Join(putAutomation(ctx, tx, a), putRun(ctx, tx, *run))
	})
}

// UpdateRun changes a run and its automation in one transaction, unless change
// fails. What the run has spent more is added to its day.
func (s *Store) UpdateRun(ctx context.Context, id string, change func(*AutomationRun, *StoredAutomation) error) (run AutomationRun, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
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

func putRun(ctx context.Context, tx *sql.Tx, r AutomationRun) error {
	if !r.State.Open() {
		r.Work.Payload = nil // the conversation has it, if it was used
	}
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
	return err
}

// SpentOn returns what an automation's runs have spent on a day.
func (s *Store) SpentOn(ctx context.Context, automation, day string) (spent llm.Charge, err error) {
	err = s.reader.QueryRowContext(ctx, "SELECT coalesce(sum(tokens), 0), total(cost) FROM automation_spending WHERE automation = ? AND day = ?", automation, day).
		Scan(&spent.Tokens, &spent.Cost)
	return spent, err
}
