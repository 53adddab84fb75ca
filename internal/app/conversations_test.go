package app

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
)

func TestAnAnswerCountsOnceAndOnlyForWhatWasShown(t *testing.T) {
	w := watch(t, touch(), say("done"))
	w.send("go", Steer)
	question := w.until(event.Waiting).Question
	if err := w.Answer(w.id, question.Calls[0], session.Answer{Hash: "other", Choice: session.Yes}); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("another hash: %v", err)
	}
	must(t, w.approve(question))
	if err := w.approve(question); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("a second answer: %v", err)
	}
	until(w, func(done *event.ToolFinished) bool { return len(done.Result.Changes) == 1 })
	w.until(event.Idle)
}

func TestMessagesSteerTheNextStepOrWaitForTheEnd(t *testing.T) {
	w := watch(t, touch(), say("one"), say("two"))
	w.send("go", Steer)
	question := w.until(event.Waiting).Question
	w.send("later", Queue)
	w.send("never", Queue)
	w.send("now", Steer)
	must(t, w.Unqueue(t.Context(), w.id, w.Status(w.id).Queued[1].ID))
	must(t, w.approve(question))
	w.until(event.Idle)
	w.sent("go", "go+now", "go+now+later")
}

func TestStoppingKeepsTheQueueAndRetryCarriesOn(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "half", Hang: true}, say("whole"), say("next"))
	w.send("go", Steer)
	until(w, func(*event.Delta) bool { return true })
	w.send("later", Queue)
	w.Stop(w.id)
	if queued := w.until(event.Idle).Queued; len(queued) != 1 {
		t.Fatalf("queued %v", queued)
	}
	must(t, w.Retry(t.Context(), w.record))
	w.until(event.Idle)
	w.sent("go", "go", "go+later")
}

func TestSwitchingToPlanModeStopsTheVeryNextAction(t *testing.T) {
	w := watch(t)
	w.model.Add(modeltest.Turn{Do: func(modeltest.Request) modeltest.Turn {
		must(t, w.UpdateSettings(t.Context(), w.record, func(s *Settings) { s.Mode = policy.ModePlan }))
		return touch()
	}}, say("a plan"))
	w.send("go", Steer)
	w.until(event.Idle)
	if last := w.model.Requests()[1]; !last.Results[0].IsError || !strings.Contains(strings.Join(last.UserTexts, ""), "Mode: plan") {
		t.Errorf("got %+v, %q", last.Results, last.UserTexts)
	}
}

func TestRewindingForgetsMessagesButNotTheTaint(t *testing.T) {
	w := watch(t, say("one"), touch(), say("two"), touch())
	w.send("first", Steer)
	w.until(event.Idle)
	must(t, w.Send(t.Context(), w.record, event.UserMessage{Text: "second", Attachments: []event.Attachment{{Name: "page", Text: "x", Outside: true}}}, Steer))
	_, second := until(w, func(*event.UserMessage) bool { return true })
	must(t, w.approve(w.until(event.Waiting).Question))
	w.until(event.Idle)
	if _, err := w.Rewind(t.Context(), w.record, Rewind{Seq: second + 1, Conversation: true}); !errors.Is(err, ErrNoMessage) {
		t.Errorf("rewinding to a reply: %v", err)
	}
	_, err := w.Rewind(t.Context(), w.record, Rewind{Seq: second, Files: true, Conversation: true})
	must(t, err)
	w.send("other", Steer)
	if why := w.until(event.Waiting).Question.WhyCode; why != "steers" {
		t.Errorf("the question gives the reason %q", why)
	}
	if last := strings.Join(w.model.Requests()[3].UserTexts, "+"); !strings.Contains(last, "first") || strings.Contains(last, "second") {
		t.Errorf("sent %q", last)
	}
}

func TestSubscriberThatStopsReadingIsDroppedAndCatchesUp(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "so far", Hang: true})
	stalled := w.next
	w.subscribe(-1)
	w.send("go", Steer)
	until(w, func(delta *event.Delta) bool { return strings.HasSuffix(delta.Text, "far") })
	for range 1000 {
		w.Announce(event.TopicSettings)
	}
	if _, err, _ := stalled(); !errors.Is(err, session.ErrBehind) {
		t.Fatalf("got %v", err)
	}
	var types []string
	opening := w.subscribe(0)
	for _, e := range opening {
		if e.Conversation != "" && e.Data.Type() != "request" {
			types = append(types, e.Data.Type())
		}
	}
	types = slices.Compact(types)
	if got := strings.Join(types, " "); got != "run_started prefix news user_message status delta" {
		t.Fatalf("got %s", got)
	}
	if delta := opening[len(opening)-1].Data.(*event.Delta); delta.Text != "so far" {
		t.Errorf("the reply so far is %q", delta.Text)
	}
}

func TestAnotherProcessesRunIsShownAndCannotBeJoined(t *testing.T) {
	w := watch(t, touch(), say("done"))
	other := w.another()
	other.send("go", Steer)
	w.until(event.RunningElsewhere)
	if err := w.Send(t.Context(), w.record, event.UserMessage{Text: "me too"}, Steer); !errors.Is(err, store.ErrBusy) {
		t.Errorf("got %v", err)
	}
	must(t, other.approve(other.until(event.Waiting).Question))
	until(w, func(end *event.RunFinished) bool { return end.Answer == "done" })
	w.until(event.Idle)
}

func TestRunOfADeadProcessIsClosedWithAResultForEachCall(t *testing.T) {
	w := watch(t, say("carried on"))
	var left []event.Event
	for _, data := range []event.Payload{&event.RunStarted{}, &event.UserMessage{Text: "go"}, &event.Reply{Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{
		{Kind: llm.KindCall, Call: &llm.Call{ID: "a", Name: "write_file", Arguments: "{}"}},
	}}}} {
		left = append(left, event.Event{Conversation: w.id, Run: "dead", Data: data})
	}
	must(t, w.Store.Append(t.Context(), w.record, left))
	until(w, func(result *event.ToolFinished) bool { return strings.Contains(result.Result.Text, "did nothing") })
	until(w, func(end *event.RunFinished) bool { return end.Code == "crashed" && end.Steps == 1 })
	must(t, w.Retry(t.Context(), w.record))
	until(w, func(end *event.RunFinished) bool { return end.Answer == "carried on" })
}

func TestAcceptedMessagesOutliveTheProcessWithTheirAttachments(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "half", Hang: true}, say("one"), say("two"))
	w.send("go", Steer)
	until(w, func(*event.Delta) bool { return true })
	attached := []event.Attachment{{Name: "notes.txt", Text: "remember the milk"}}
	must(t, w.Send(t.Context(), w.record, event.UserMessage{Text: "steering", Attachments: attached}, Steer))
	w.send("queued", Queue)
	must(t, w.StopRuns())

	next := w.another()
	queued := next.Status(w.id).Queued
	if len(queued) != 2 || queued[0].Steers || !slices.Equal(queued[0].Attachments, []string{"notes.txt"}) {
		t.Fatalf("the queue is %+v", queued)
	}
	must(t, next.Retry(t.Context(), w.record))
	if left := next.until(event.Idle).Queued; len(left) != 0 {
		t.Errorf("left in the queue: %+v", left)
	}
	sent := strings.Join(w.model.Requests()[2].UserTexts, "\n")
	for _, text := range []string{"steering", "remember the milk", "queued"} {
		if strings.Count(sent, text) != 1 {
			t.Errorf("%q is not once in %q", text, sent)
		}
	}
}

func TestARepeatedMessageIsDeliveredOnce(t *testing.T) {
	w := watch(t, touch(), say("one"), say("two"))
	repeat := func(ids ...string) {
		for _, id := range slices.Concat(ids, ids) {
			must(t, w.Send(t.Context(), w.record, event.UserMessage{ID: id, Text: id}, Queue))
		}
	}
	repeat("first")
	question := w.until(event.Waiting).Question
	repeat("first", "second", "withdrawn")
	must(t, w.Unqueue(t.Context(), w.id, "withdrawn"))
	must(t, w.approve(question))
	w.until(event.Idle)
	repeat("first", "second", "withdrawn")
	if status := w.Status(w.id); status.State != event.Idle || len(status.Queued) > 0 {
		t.Errorf("the status is %+v", status)
	}
	w.sent("first", "first", "first+second")
}

func TestALoadedConversationSeesWhatAnotherProcessAdded(t *testing.T) {
	w := watch(t, say("one"), say("two"), say("three"))
	w.send("first", Steer)
	w.until(event.Idle)
	other := w.another()
	other.send("second", Steer)
	other.until(event.Idle)
	w.send("third", Steer)
	until(w, func(end *event.RunFinished) bool { return end.Answer == "three" })
	w.sent("first", "first+second", "first+second+third")
}

func TestOnlyAFewIdleConversationsAreKept(t *testing.T) {
	w := watch(t, slices.Repeat([]modeltest.Turn{say("done")}, maxIdle+3)...)
	for range maxIdle + 3 {
		w.record = store.NewConversation(w.record.Workspace)
		must(t, w.CreateConversation(t.Context(), w.record, Settings{}))
		w.send("go", Steer)
		w.until(event.Idle)
		w.Stop(store.NewID())
	}
	w.unloadIdle()
	if kept := w.liveIDs(); len(kept) != maxIdle || !slices.Contains(kept, w.record.ID) {
		t.Errorf("kept %q, of which the newest is %s", kept, w.record.ID)
	}
}

func TestARetryAfterARewindHasTheModeOfTheMessageThatIsLeft(t *testing.T) {
	w := watch(t, say("a plan"), say("done"), touch(), say("denied"))
	must(t, w.Send(t.Context(), w.record, event.UserMessage{Text: "think", Mode: string(policy.ModePlan)}, Steer))
	w.until(event.Idle)
	w.send("act", Steer)
	_, second := until(w, func(*event.UserMessage) bool { return true })
	w.until(event.Idle)
	_, err := w.Rewind(t.Context(), w.record, Rewind{Seq: second, Conversation: true})
	must(t, errors.Join(err, w.Retry(t.Context(), w.record)))
	if decision, _ := until(w, func(*event.Decision) bool { return true }); decision.By != policy.ByMode {
		t.Errorf("got %+v", decision)
	}
}

func TestALateSubscriberIsNotShownADroppedAttempt(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "Dropped words", RejectedCall: "bad"}, modeltest.Turn{Text: "Whole", Hang: true})
	w.send("go", "")
	until(w, func(delta *event.Delta) bool { return delta.Text == "Whole" })
	var shown []string
	for _, e := range w.subscribe(0) {
		if delta, ok := e.Data.(*event.Delta); ok {
			shown = append(shown, delta.Text)
		}
	}
	if !slices.Equal(shown, []string{"Whole"}) {
		t.Errorf("it is shown %q", shown)
	}
}

func TestAConversationInheritsAChosenModeButNotThatOfOneMessage(t *testing.T) {
	w := watch(t, say("one"), say("two"))
	for want, request := range map[policy.Mode]Request{
		"":              {Message: &event.UserMessage{Text: "think", Mode: string(policy.ModePlan)}},
		policy.ModePlan: {Message: &event.UserMessage{Text: "think"}, Terms: Terms{Mode: policy.ModePlan, Approval: policy.ApproveAuto}},
	} {
		record := store.NewConversation(w.record.Workspace)
		h, err := w.Conversation(t.Context(), record, Client{})
		must(t, err)
		_, err = h.Run(t.Context(), request)
		must(t, errors.Join(err, h.Close()))
		if settings, err := w.Settings(t.Context(), record); err != nil || settings.Modes != (session.Modes{Mode: want}) {
			t.Errorf("got %+v, %v; want the mode %q", settings.Modes, err, want)
		}
	}
}
