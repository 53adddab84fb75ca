package app

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
)

func refused() modeltest.Turn { return modeltest.Turn{Status: http.StatusBadRequest} }

func (w *watcher) lastStart() event.RunStarted {
	w.Helper()
	last, _, err := w.LastRun(w.Context(), w.id)
	must(w, err)
	return last
}

// run makes one run as the terminal does. Without text it carries on.
func (w *watcher) run(client Client, request Request, text string) {
	w.Helper()
	h, err := w.Conversation(w.Context(), w.record, client)
	must(w, err)
	if text != "" {
		request.Message = &event.UserMessage{Text: text}
	}
	_, err = h.Run(w.Context(), request)
	must(w, errors.Join(err, h.Close()))
}

// steeredPlan sends a message in plan mode, steers it, and stops it.
func steeredPlan(t *testing.T, then ...modeltest.Turn) *watcher {
	w := watch(t, append([]modeltest.Turn{{Text: "half", Hang: true}}, then...)...)
	must(t, w.Send(t.Context(), w.record, event.UserMessage{Text: "think", Mode: string(policy.ModePlan)}, Steer))
	until(w, func(*event.Delta) bool { return true })
	w.send("also", Steer)
	w.Stop(w.id)
	w.until(event.Idle)
	return w
}

func TestARetryTakesUpTheSteeringOfTheRunThatItContinues(t *testing.T) {
	w := steeredPlan(t, say("a plan")).another()
	must(t, w.Retry(t.Context(), w.record))
	until(w, func(end *event.RunFinished) bool { return end.Answer == "a plan" })
	w.sent("think", "think+also")
}

func TestSteeringThatMissesItsRunStartsNoBolderOne(t *testing.T) {
	w := steeredPlan(t, touch(), say("denied"))
	must(t, w.SendQueued(t.Context(), w.record, w.Status(w.id).Queued[0].ID))
	if decision, _ := until(w, func(*event.Decision) bool { return true }); decision.By != policy.ByMode {
		t.Errorf("got %+v", decision)
	}
}

func TestARunOfTheSameTaskTakesUpSteering(t *testing.T) {
	w := steeredPlan(t, say("done"))
	w.run(Client{}, Request{SameTask: true}, "next")
	w.sent("think", "think+next+also")
}

func TestAQueuedMessageFollowsAnyClientsRun(t *testing.T) {
	w := watch(t)
	w.model.Add(modeltest.Turn{Do: func(modeltest.Request) modeltest.Turn {
		w.send("later", Queue)
		return say("one")
	}}, say("two"))
	w.run(Client{}, Request{}, "go")
	until(w, func(end *event.RunFinished) bool { return end.Answer == "two" })
	w.sent("go", "go+later")
}

func TestCarryingOnKeepsANarrowerApprovalModeAndSandbox(t *testing.T) {
	w := watch(t, refused(), refused(), refused(), say("two"))
	must(t, w.SetTrust(t.Context(), w.record.Workspace, Trust{Approval: policy.ApproveAuto, Sandbox: tool.SandboxOff}))
	narrow := event.Overrides{Approval: "ask", Sandbox: "full"}
	w.run(Client{Sandbox: tool.SandboxFull}, Request{Terms: Terms{Approval: policy.ApproveAsk}}, "go")
	for _, request := range []Request{{}, {Inherit: true}} {
		if w.run(Client{}, request, ""); w.lastStart().Approval != "ask" || w.lastStart().Overrides != narrow {
			t.Errorf("carrying on began as %+v", w.lastStart())
		}
	}
	if w.run(Client{}, Request{}, "more"); w.lastStart().Approval != "auto" || w.lastStart().Overrides != (event.Overrides{}) {
		t.Errorf("a new message began as %+v", w.lastStart())
	}
}

func TestCarryingOnDoesNotKeepAWiderApprovalModeOrSandbox(t *testing.T) {
	w := watch(t, refused(), say("done"))
	w.run(Client{Sandbox: tool.SandboxOff}, Request{Terms: Terms{Approval: policy.ApproveAuto}}, "go")
	if w.run(Client{}, Request{}, ""); w.lastStart().Approval != "ask" || w.lastStart().Overrides.Sandbox != "" {
		t.Errorf("it began as %+v", w.lastStart())
	}
}

func TestChosenModesHoldForEveryClientAndASwitchBeatsItsTerms(t *testing.T) {
	w := watch(t, say("one"), say("two"), say("three"))
	other := w.another()
	choose := func(mode policy.Mode) {
		must(t, other.UpdateSettings(t.Context(), w.record, func(s *Settings) { s.Mode = mode }))
	}
	choose(policy.ModePlan)
	if w.run(Client{}, Request{}, "go"); w.lastStart().Mode != "plan" {
		t.Errorf("without terms it began as %+v", w.lastStart())
	}
	h, err := w.Conversation(t.Context(), w.record, Client{})
	must(t, err)
	defer h.Close()
	for _, want := range []string{"act", "answer"} {
		_, err = h.Run(t.Context(), Request{Message: &event.UserMessage{Text: "go"}, Terms: Terms{Mode: policy.ModeAct}})
		if must(t, err); w.lastStart().Mode != want {
			t.Errorf("it began as %+v, want %s", w.lastStart(), want)
		}
		choose(policy.ModeAnswer)
	}
}

func TestAConversationFollowsItsProviderToANewAddress(t *testing.T) {
	w := watch(t, say("one"))
	w.record = store.NewConversation(w.record.Workspace)
	w.run(Client{}, Request{}, "first")
	w.model = modeltest.New(t, say("two"))
	must(t, w.Store.SaveProvider(t.Context(), store.Provider{Name: "fake", Protocol: "anthropic", BaseURL: w.model.URL("anthropic"), Model: modeltest.Model}))
	w.run(Client{}, Request{Inherit: true}, "second")
	w.sent("first+second")
}

func TestADeletedConversationDoesNotComeBack(t *testing.T) {
	w := watch(t)
	record, err := w.Store.ConversationByID(t.Context(), w.id)
	must(t, errors.Join(err, w.DeleteConversation(t.Context(), w.id)))
	if err := w.Send(t.Context(), record, event.UserMessage{Text: "late"}, Steer); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := w.Store.ConversationByID(t.Context(), w.id); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("it is back: %v", err)
	}
}

func TestThereIsNothingToRetryOnceEveryMessageIsRewound(t *testing.T) {
	w := watch(t, say("one"))
	w.send("go", Steer)
	_, first := until(w, func(*event.UserMessage) bool { return true })
	w.until(event.Idle)
	_, err := w.Rewind(t.Context(), w.record, Rewind{Seq: first, Conversation: true})
	if must(t, err); !errors.Is(w.Retry(t.Context(), w.record), session.ErrNoMessages) {
		t.Error("it was retried")
	}
}

func TestARepeatedRequestToCompactRunsOnce(t *testing.T) {
	w := watch(t)
	compact := event.UserMessage{ID: "once", Text: "/compact"}
	must(t, w.Send(t.Context(), w.record, compact, Steer))
	w.until(event.Idle)
	must(t, w.Send(t.Context(), w.record, compact, Steer))
	starts, _, err := w.Store.EventPage(t.Context(), store.Filter{Conversation: w.id, Types: []event.Payload{new(event.RunStarted)}}, 10, 1<<20)
	if must(t, err); len(starts) != 1 {
		t.Errorf("%d runs", len(starts))
	}
}

func serve() modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "run_command", Args: map[string]any{"argv": []string{"sleep", "600"}, "background": true}}}}
}

// withServer returns a conversation with a background command, which a rule for the conversation has allowed.
func withServer(t *testing.T, then ...modeltest.Turn) *watcher {
	w := watch(t, append([]modeltest.Turn{serve(), say("started")}, then...)...)
	w.send("go", Steer)
	question := w.until(event.Waiting).Question
	must(t, w.Answer(w.id, question.Calls[0], session.Answer{Hash: question.Hash, Choice: session.ThisConversation}))
	w.until(event.Idle)
	return w
}

func TestBackgroundCommandsOutliveAChangeOfOtherTools(t *testing.T) {
	w := withServer(t, say("two"))
	must(t, w.Store.UpdateSettings(t.Context(), func(s *store.Settings) { s.WebOff = true }))
	w.send("more", Steer)
	if left := w.until(event.Idle).Background; len(left) != 1 || !left[0].Running {
		t.Errorf("the commands are %+v", left)
	}
	if requests := w.model.Requests(); !slices.Contains(requests[0].Tools, "web_fetch") || slices.Contains(requests[2].Tools, "web_fetch") {
		t.Errorf("the tools were %q, then %q", requests[0].Tools, requests[2].Tools)
	}
}

func TestAConversationsRulesLapseWithTheFoldersTrust(t *testing.T) {
	w := withServer(t, serve(), say("again"), serve())
	w.send("again", Steer)
	w.until(event.Idle)
	must(t, w.RevokeTrust(t.Context(), w.record.Workspace))
	must(t, w.SetTrust(t.Context(), w.record.Workspace, Trust{Approval: policy.ApproveAsk}))
	w.send("once more", Steer)
	if next, _ := until(w, func(s *event.Status) bool { return s.State == event.Waiting || len(s.Background) == 1 }); next.Question == nil {
		t.Error("the command ran without a question")
	}
}

func TestABusyConversationDoesNotDelayARevocationInAnother(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "half", Hang: true})
	w.send("go", Steer)
	until(w, func(*event.Delta) bool { return true })
	must(t, w.change("0", func(*liveConversation) error {
		must(t, w.another().RevokeTrust(t.Context(), w.record.Workspace))
		until(w, func(end *event.RunFinished) bool { return end.Code == "untrusted" })
		return nil
	}))
}

func TestAnApprovalModeWiderThanTheFoldersHoldsOnlyWhereItIsShown(t *testing.T) {
	w := watch(t, say("one"), say("two"))
	must(t, w.UpdateSettings(t.Context(), w.record, func(s *Settings) { s.Approval = policy.ApproveAuto }))
	for shown, want := range map[bool]string{true: "auto", false: "ask"} {
		if w.run(Client{ShowsApproval: shown}, Request{Inherit: true}, "go"); w.lastStart().Approval != want {
			t.Errorf("it began as %+v, want %s", w.lastStart(), want)
		}
	}
}
