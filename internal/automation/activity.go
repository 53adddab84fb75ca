package automation

import (
	"context"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/oauth"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/vault"
)

// activity is what an attempt did, according to its conversation's log.
type activity struct {
	// first and last are the times of its events, and zero without any.
	first, last time.Time
	lastSeq     int64
	spent       llm.Charge
	// end is that of its latest run of the model, if that has ended.
	end *event.RunFinished
	// started is when that began.
	started time.Time
	// question is the latest that was put, and questionSeq its event.
	question    *event.Question
	questionSeq int64
	answer      string
	// replied says that the model has replied, and so that it may have acted.
	replied  bool
	unlisted tool.Unlisted
	// unrecorded holds the times of the calls to MCP servers, which may have changed files that the journal knows nothing of.
	unrecorded []store.TimeSpan
	// remoteCalls holds the start of each of those.
	remoteCalls map[string]time.Time
	// servers are the MCP servers that it called, and posts what it did or tried at connected services.
	servers, posts []string
	// locked says that a tool found the vault locked, and signedOut that one needed a sign-in.
	locked, signedOut bool
}

func (s *Service) activity(ctx context.Context, run store.AutomationRun) (did activity, _ error) {
	for e, err := range s.Store.Walk(ctx, store.Filter{Conversation: run.ID, After: run.Work.After}) {
		if err != nil {
			return did, err
		}
		if did.first.IsZero() {
			did.first = e.Time
		}
		did.last, did.lastSeq = e.Time, e.Seq
		did.observe(e)
	}
	return did, nil
}

func (did *activity) observe(e event.Event) {
	did.spent = did.spent.Add(event.Charged(e.Data))
	switch data := e.Data.(type) {
	case *event.RunStarted:
		did.end, did.started = nil, e.Time
	case *event.RunFinished:
		did.end = data
		did.unlisted.AddUnlisted(data.Unlisted)
		if data.Code == "crashed" && did.started.IsZero() { // it closes an earlier attempt, so this one has done nothing yet
			did.first, did.last, did.end = time.Time{}, time.Time{}, nil
		} else if data.Code == "crashed" {
			did.diedAt(did.started.Add(time.Duration(data.DurationMS) * time.Millisecond))
		}
	case *event.Reply:
		did.replied = true
		if text := data.Message.Text(); text != "" {
			did.answer = text
		}
	case *event.Question:
		did.question, did.questionSeq = data, e.Seq
	case *event.ToolStarted:
		if remote := data.Effects.Remote; remote != nil {
			if did.remoteCalls == nil {
				did.remoteCalls = map[string]time.Time{}
			}
			for _, call := range data.Calls {
				did.remoteCalls[call] = e.Time
			}
			did.servers = append(did.servers, remote.Server)
		}
		if data.Effects.Post != nil { // which writes no file
			did.posts = append(did.posts, policy.Subject(data.Effects))
		}
	case *event.ToolFinished:
		if start, ok := did.remoteCalls[data.Call]; ok {
			did.unrecorded = append(did.unrecorded, store.TimeSpan{From: start, To: e.Time})
		}
		did.locked = did.locked || data.Result.ErrorMsg.Holds(vault.ErrLocked)
		did.signedOut = did.signedOut || !data.Result.Outside && data.Result.ErrorMsg.Holds(oauth.ErrSignIn)
	}
}

// diedAt takes back the times of a crashed run's last results and of its end, which are written whenever Ambit next starts.
func (did *activity) diedAt(last time.Time) {
	did.last = last
	for i, span := range did.unrecorded {
		if span.To.After(last) {
			did.unrecorded[i].To = last
		}
	}
}
