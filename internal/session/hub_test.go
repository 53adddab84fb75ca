package session

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/tool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, dir string) *store.Store {
	t.Helper()
	records, err := store.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { records.Close() })
	return records
}

// oneTool is a bench whose tool, "touch", changes a file and returns outside content.
type oneTool struct {
	Bench
	conversation *Conversation
	url          string
}

func (b *oneTool) Conversation() *Conversation    { return b.conversation }
func (b *oneTool) Stale(context.Context) bool     { return false }
func (b *oneTool) Background() []event.Background { return nil }
func (b *oneTool) Close() error                   { return b.conversation.Close() }

func (b *oneTool) Setup(context.Context, event.ModelChoice) (Setup, error) {
	model, err := provider.Open(provider.Endpoint{Protocol: provider.Anthropic, BaseURL: b.url},
		provider.Options{HTTP: egress.New(egress.Config{}).For("model"), Model: modeltest.Model})
	return Setup{Model: model, Facts: prompt.RunContext{Mode: policy.ModeAct}, Approval: policy.ApproveAsk, Limits: agent.Limits{MaxSteps: 9}}, err
}

func equipOneTool(context.Context, *Conversation) (Kit, error) {
	return Kit{Tools: []*tool.Tool{tool.New(tool.Spec{Name: "touch", Description: "Touches."}, func(context.Context, struct{}) (*tool.Action, error) {
		return &tool.Action{
			Effects: tool.Effects{Files: []tool.FileChange{{Op: tool.Modify, Path: "AGENTS.md", ControlFile: true}}},
			Run: func(context.Context, tool.Invocation) (tool.Result, error) {
				return tool.Result{Text: "touched", Outside: true}, nil
			},
		}, nil
	})}}, nil
}

func touch() modeltest.Turn { return modeltest.Turn{Calls: []modeltest.Call{{Name: "touch"}}} }

func say(text string) modeltest.Turn { return modeltest.Turn{Text: text} }

// watcher is a hub with one conversation and a subscription to it.
type watcher struct {
	*testing.T
	*Hub
	model *modeltest.Server
	dir   string
	id    string
	next  func() (event.Event, error, bool)
}

func watch(t *testing.T, turns ...modeltest.Turn) *watcher {
	t.Helper()
	t.Parallel()
	return (&watcher{T: t, model: modeltest.New(t, turns...), dir: t.TempDir(), id: store.NewID()}).another()
}

// another returns a second hub on the same data folder, as another process would have.
func (w watcher) another() *watcher {
	w.Hub = NewHub(openStore(w.T, w.dir), func(ctx context.Context, config Config) (Bench, error) {
		config.Equip = equipOneTool
		conversation, err := Open(ctx, config)
		return &oneTool{conversation: conversation, url: w.model.URL("anthropic")}, err
	})
	w.Cleanup(func() { must(w.T, w.Close()) })
	w.subscribe(-1)
	return &w
}

// subscribe returns all that comes before the live events.
func (w *watcher) subscribe(after int64) (opening []event.Event) {
	var stop func()
	w.next, stop = iter.Pull2(w.Subscribe(w.Context(), after))
	w.Cleanup(stop)
	for {
		e, err, _ := w.next()
		must(w.T, err)
		if _, live := e.Data.(*event.Changed); live {
			return opening
		}
		opening = append(opening, e)
	}
}

func (w *watcher) record() store.Conversation {
	if found, err := w.store.Conversation(w.Context(), w.id); err == nil {
		return found
	}
	return store.Conversation{ID: w.id, MaskKey: []byte("key")}
}

func (w *watcher) send(text string, delivery Delivery) {
	w.Helper()
	must(w.T, w.Send(w.Context(), w.record(), Settings{}, event.UserMessage{Text: text}, delivery))
}

// until waits for an event of type T that passes the test.
func until[T event.Payload](w *watcher, passes func(T) bool) (T, int64) {
	w.Helper()
	for {
		e, err, _ := w.next()
		must(w.T, err)
		if data, ok := e.Data.(T); ok && passes(data) {
			return data, e.Seq
		}
	}
}

func (w *watcher) until(state event.State) *event.Status {
	w.Helper()
	status, _ := until(w, func(status *event.Status) bool { return status.State == state })
	return status
}

func (w *watcher) approve(question *event.Question) error {
	return w.Answer(w.id, question.Calls[0], Answer{Hash: question.Hash, Choice: Yes})
}

// sent checks the user's messages in each request, joined by "+".
func (w *watcher) sent(want ...string) {
	w.Helper()
	var got []string
	for _, request := range w.model.Requests() {
		got = append(got, strings.Join(slices.DeleteFunc(request.UserTexts, func(text string) bool { return strings.HasPrefix(text, "<ambit>") }), "+"))
	}
	if !slices.Equal(got, want) {
		w.Errorf("sent %q, want %q", got, want)
	}
}

func TestAnAnswerCountsOnceAndOnlyForWhatWasShown(t *testing.T) {
	w := watch(t, touch(), say("done"))
	w.send("go", Steer)
	question := w.until(event.Waiting).Question
	if err := w.Answer(w.id, question.Calls[0], Answer{Hash: "other", Choice: Yes}); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("another hash: %v", err)
	}
	must(t, w.approve(question))
	if err := w.approve(question); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("a second answer: %v", err)
	}
	until(w, func(done *event.ToolFinished) bool { return done.Result.Text == "touched" })
	w.until(event.Idle)
}

func TestMessagesSteerTheNextStepOrWaitForTheEnd(t *testing.T) {
	w := watch(t, touch(), say("one"), say("two"))
	w.send("go", Steer)
	question := w.until(event.Waiting).Question
	w.send("later", Queue)
	w.send("never", Queue)
	w.send("now", Steer)
	must(t, w.Unqueue(w.id, w.Status(w.id).Queued[1].ID))
	must(t, w.approve(question))
	w.until(event.Idle)
	w.sent("go", "go+now", "go+now+later")
}

func TestStoppingKeepsTheQueueAndRetryCarriesOn(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "half", Hang: true}, say("whole"), say("next"))
	w.send("go", Steer)
	until(w, func(*event.Delta) bool { return true })
	w.send("later", Steer)
	w.Stop(w.id)
	if queued := w.until(event.Idle).Queued; len(queued) != 1 {
		t.Fatalf("queued %v", queued)
	}
	must(t, w.Retry(t.Context(), w.record(), Settings{}))
	w.until(event.Idle)
	w.sent("go", "go", "go+later")
}

func TestSwitchingToPlanModeStopsTheVeryNextAction(t *testing.T) {
	w := watch(t)
	w.model.Add(modeltest.Turn{Do: func(modeltest.Request) modeltest.Turn {
		w.Adjust(w.id, Settings{Mode: policy.ModePlan})
		return touch()
	}}, say("a plan"))
	w.send("go", Steer)
	w.until(event.Idle)
	if last := w.model.Requests()[1]; !last.Results[0].IsError || !strings.Contains(strings.Join(last.UserTexts, ""), "Mode: plan") {
		t.Errorf("got %+v, %q", last.Results, last.UserTexts)
	}
}

func TestRewindingForgetsMessagesButNotTheMark(t *testing.T) {
	w := watch(t, say("one"), touch(), say("two"), touch())
	w.send("first", Steer)
	w.until(event.Idle)
	w.send("second", Steer)
	_, second := until(w, func(*event.UserMessage) bool { return true })
	must(t, w.approve(w.until(event.Waiting).Question))
	w.until(event.Idle)
	if err := w.Rewind(t.Context(), w.record(), second+1); !errors.Is(err, ErrNoMessage) {
		t.Errorf("rewinding to a reply: %v", err)
	}
	must(t, w.Rewind(t.Context(), w.record(), second))
	w.send("other", Steer)
	if why := w.until(event.Waiting).Question.WhyCode; why != "steers" {
		t.Errorf("the question gives the reason %q", why)
	}
	w.sent("first", "first+second", "first+second", "first+other")
}

func TestSubscriberThatStopsReadingIsDroppedAndCatchesUp(t *testing.T) {
	w := watch(t, modeltest.Turn{Text: "so far", Hang: true})
	stalled := w.next
	w.subscribe(-1)
	w.send("go", Steer)
	until(w, func(delta *event.Delta) bool { return strings.HasSuffix(delta.Text, "far") })
	for range maxBacklog {
		w.Announce("", &event.Notice{})
	}
	if _, err, _ := stalled(); !errors.Is(err, ErrBehind) {
		t.Fatalf("got %v", err)
	}
	var types []string
	opening := w.subscribe(0)
	for _, e := range opening {
		types = append(types, e.Data.Type())
	}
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
	if err := w.Send(t.Context(), w.record(), Settings{}, event.UserMessage{Text: "me too"}, Steer); !errors.Is(err, store.ErrBusy) {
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
		{Kind: llm.KindCall, Call: &llm.Call{ID: "a", Name: "touch", Arguments: "{}"}},
	}}}} {
		left = append(left, event.Event{Conversation: w.id, Run: "dead", Data: data})
	}
	must(t, w.store.Append(t.Context(), w.record(), left))
	until(w, func(result *event.ToolFinished) bool { return strings.Contains(result.Result.Text, "did nothing") })
	until(w, func(end *event.RunFinished) bool { return end.Code == "crashed" && end.Steps == 1 })
	must(t, w.Retry(t.Context(), w.record(), Settings{}))
	until(w, func(end *event.RunFinished) bool { return end.Answer == "carried on" })
}
