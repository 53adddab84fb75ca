package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ambit/internal/app"
	"ambit/internal/endpoint"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/truncate"
	"ambit/internal/vault"
)

const (
	// maxFailures in a row pause an automation.
	maxFailures = 3
	// keptAnswer is how many bytes of its last reply a run's record holds, and keptPosts how many posts.
	keptAnswer = 500
	keptPosts  = 100
)

// The codes of runs that are acted on.
const (
	codeDayBudget    = "day_budget"
	codeVaultLocked  = "vault_locked"
	codeUnauthorized = "unauthorized"
	codePaused       = "paused"
	codeBacklog      = "backlog"
	codeUnreadable   = "unreadable"
	codeSameContent  = "same_content"
	codeTakenOver    = "taken_over"
)

// verdict is a run's state, with the reason for it.
type verdict struct {
	state  store.RunState
	code   string
	reason *msg.Message
}

func (v verdict) apply(run *store.AutomationRun) {
	run.State, run.Code, run.Reason, run.ReasonMsg = v.state, v.code, v.reason.Error(), v.reason
}

func parked() verdict {
	return verdict{store.RunParked, "approval", msg.New("automation.needs_grant", "it needs approval for an action that its grants do not cover")}
}

func stoppedByUser() verdict {
	return verdict{store.RunStopped, "stopped", msg.New("automation.you_stopped", "you stopped it")}
}

func takenOver() verdict {
	return verdict{store.RunStopped, codeTakenOver, msg.New("automation.taken_over", "you took it over, or deleted its conversation")}
}

func failure(err error) verdict {
	code := "error"
	switch {
	case errors.Is(err, vault.ErrLocked):
		code = codeVaultLocked
	case errors.Is(err, session.ErrUntrusted):
		code = "untrusted"
	case errors.Is(err, app.ErrNoPrice):
		code = "no_price"
	case errors.As(err, new(Invalid)) || errors.As(err, new(goal.Invalid)) || errors.As(err, new(endpoint.ChoiceError)):
		code = "invalid"
	}
	return verdict{store.RunFailed, code, msg.Of(err)}
}

// recordEnd records the end of an attempt, also when Ambit is shutting down.
func (at *attempt) recordEnd(ctx context.Context, judge func(activity) verdict) error {
	ctx = context.WithoutCancel(ctx)
	did, err := at.activity(ctx, at.run)
	if err != nil {
		return err
	}
	v := judge(did)
	if v.state == store.RunFinished && did.end != nil && len(did.end.Denied) > 0 && at.run.Cause != Trial {
		v.reason = msg.New("automation.went_on", "it went on without: {subject}", did.end.Denied[0].Subject) // a subagent cannot park
	}
	if caveats := did.unlisted.Caveats(); len(caveats) > 0 && !v.state.Open() {
		v.reason = msg.Join(". ", v.reason, msg.Join(" ", caveats...))
	}
	if at.answer != nil && v.state == store.RunFailed && did.first.IsZero() {
		v.state = store.RunParked // it could not even start, so its question still stands
	}
	if isDelivered(at.run) && at.canWait(v, did) {
		v.state = store.RunQueued
	}
	question, seq := did.question, did.questionSeq
	if v.state == store.RunParked && question == nil {
		if question, seq, err = at.lastQuestion(ctx, at.run.ID); err != nil {
			v = failure(err)
		}
	}
	if v.state == store.RunParked && did.question != nil && at.answer != nil {
		if before, err := at.question(ctx, at.run); err == nil && before.Calls[0] == question.Calls[0] {
			v.code, v.reason = "stale", msg.New("automation.question_stale", "what it would do has changed since you were asked, so nothing was done; look again")
		}
	}
	if v.state == store.RunQueued {
		seq = 0 // no question stands
	}
	_, missing := at.Store.ConversationByID(ctx, at.run.ID)
	problems := at.toolProblems(ctx, did)
	run, err := at.Store.UpdateRun(ctx, at.run.ID, func(run *store.AutomationRun, a *store.StoredAutomation) error {
		if run.Work.Stop && v.state.Open() {
			v = stoppedByUser()
		}
		v.apply(run)
		did.addTo(run)
		run.Work.Last = max(run.Work.Last, did.lastSeq)
		now := at.Now()
		if at.crashed {
			run.Work.Idle = append(run.Work.Idle, store.TimeSpan{From: cmp.Or(did.last, run.Ended, run.Started), To: now})
		}
		switch {
		case run.Held() && run.Code == codeVaultLocked:
			run.Work.Retry = now.Add(vaultRetry)
		case run.Busy() && did.lastSeq != 0:
			run.Work.Restarts++
		}
		if run.Ended, run.Work.Question = now, seq; missing != nil && !v.state.Open() {
			run.Conversation, run.Goal = "", ""
		}
		if run.State == store.RunQueued && (missing != nil || run.Goal == "" && run.Work.Last == 0) {
			run.Started, run.Conversation = time.Time{}, "" // it has not begun after all
		}
		at.noteNews(ctx, run, problems, count(*run, a))
		return nil
	})
	if err != nil {
		return err
	}
	return at.tell(ctx, at.a, run)
}

// canWait reports whether what ended an attempt will pass, and left the run able to go on from where it is.
func (at *attempt) canWait(v verdict, did activity) bool {
	locked := v.code == codeVaultLocked && v.state == store.RunFailed && (did.first.IsZero() || at.run.Goal != "")
	return locked || v.code == codeDayBudget
}

func (did activity) addTo(run *store.AutomationRun) {
	run.Spent = run.Spent.Add(did.spent)
	run.DurationMS += max(did.last.Sub(did.first).Milliseconds(), 0)
	run.Work.Unrecorded = append(run.Work.Unrecorded, did.unrecorded...)
	run.Posted = append(run.Posted, did.posts...)
	run.Posted = run.Posted[:min(len(run.Posted), keptPosts)]
	if answer := redact.New(nil).Mask(did.answer); answer != "" {
		run.Answer = truncate.EndBytes(answer, keptAnswer)
	}
}

// count keeps the number of failures in a row, and reports whether that has paused the automation.
// A locked vault and a spent day are no fault of the automation's, cost nothing, and pass.
func count(run store.AutomationRun, a *store.StoredAutomation) (paused bool) {
	failed := run.State == store.RunFailed || run.State == store.RunLimited
	switch {
	case run.Cause == Trial || run.Code == codeVaultLocked || run.Code == codeDayBudget:
	case run.State == store.RunFinished:
		a.Failures = 0
	case failed:
		if a.Failures++; a.Failures >= maxFailures && a.Paused == nil {
			a.Paused = pause("failures", msg.New("automation.keeps_failing", "{count} runs in a row did not finish. The last: {cause}", a.Failures, cmp.Or(run.ReasonMsg, msg.Plain(run.Reason))))
			return true
		}
	}
	return false
}

// close ends a run that nobody is working on, or gives errAlreadyClaimed if its state has changed since it was read.
func (s *Service) close(ctx context.Context, seen store.AutomationRun, v verdict) error {
	run, err := s.Store.UpdateRun(ctx, seen.ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
		if run.State != seen.State {
			return errAlreadyClaimed
		}
		v.apply(run)
		return nil
	})
	if err != nil || run.Started.IsZero() {
		return err
	}
	a, err := s.record(ctx, run.Automation)
	if err != nil {
		return err
	}
	return errors.Join(s.audit(ctx, a, auditLine(run)), s.releaseGoal(ctx, run))
}

// auditLine describes a run's state for the audit trail, without its reason, which may be content.
func auditLine(run store.AutomationRun) string {
	what := fmt.Sprintf("run %s (%s) %s", run.ID, run.Cause, strings.TrimSuffix(string(run.State)+": "+run.Code, ": "))
	if what += fmt.Sprintf(", %d tokens", run.Spent.Tokens); run.Spent.Cost > 0 {
		what += fmt.Sprintf(", $%.4f", run.Spent.Cost)
	}
	return what
}
