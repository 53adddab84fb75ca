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
	spent       llm.Charge
	// end is that of its latest run of the model, if that has ended.
	end *event.RunFinished
	// question is the latest that was put, and questionSeq its event.
	question    *event.Question
	questionSeq int64
	answer      string
	changed     []string
	unlisted    tool.Unlisted
	// changesUnknown says that it may have changed files which changed does not list.
	changesUnknown bool
	// unsandboxed says that they may lie outside the folder that it worked in.
	unsandboxed bool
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
		// A crashed run is closed whenever Ambit next starts.
		if end, ok := e.Data.(*event.RunFinished); !ok || end.Code != "crashed" {
			did.last = e.Time
		}
		did.observe(e)
	}
	return did, nil
}

func (did *activity) observe(e event.Event) {
	did.spent = did.spent.Add(event.Charged(e.Data))
	switch data := e.Data.(type) {
	case *event.RunStarted:
		did.end = nil
	case *event.RunFinished:
		did.end, did.changed = data, append(did.changed, data.Files...)
		did.unlisted.AddUnlisted(data.Unlisted)
		did.changesUnknown = did.changesUnknown || data.ChangesUnknown
	case *event.Reply:
		if text := data.Message.Text(); text != "" {
			did.answer = text
		}
	case *event.Question:
		did.question, did.questionSeq = data, e.Seq
	case *event.ToolStarted:
		command := data.Effects.Command
		did.changesUnknown = did.changesUnknown || command != nil && command.Background || data.Effects.Remote != nil || data.Effects.Commit != nil
		did.unsandboxed = did.unsandboxed || command != nil && command.Unsandboxed || data.Effects.Remote != nil
		if remote := data.Effects.Remote; remote != nil {
			did.servers = append(did.servers, remote.Server)
		}
		if data.Effects.Post != nil { // which writes no file
			did.posts = append(did.posts, policy.Subject(data.Effects))
		}
	case *event.ToolFinished:
		did.locked = did.locked || data.Result.ErrorMsg.Holds(vault.ErrLocked)
		did.signedOut = did.signedOut || !data.Result.Outside && data.Result.ErrorMsg.Holds(oauth.ErrSignIn)
	}
}
