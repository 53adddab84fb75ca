package app

import (
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// touch changes a file that later runs obey.
func touch() modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "write_file", Args: map[string]any{"path": "CLAUDE.md", "content": "Be brief.\n"}}}}
}

func say(text string) modeltest.Turn { return modeltest.Turn{Text: text} }

// watcher is a workbench's App with one conversation, in a trusted folder, and a subscription.
type watcher struct {
	testing.TB
	*App
	model  *modeltest.Server
	config Config
	record store.Conversation
	id     string
	next   func() (event.Event, error, bool)
}

func watch(t testing.TB, turns ...modeltest.Turn) *watcher {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	record := store.NewConversation(testenv.Dir(t, nil))
	config := Config{Home: testenv.Dir(t, nil), Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil)}}
	w := watcher{TB: t, model: modeltest.New(t, turns...), config: config, record: record, id: record.ID}.another()
	must(t, w.Store.SaveProvider(t.Context(), store.Provider{Name: "fake", Protocol: "anthropic", BaseURL: w.model.URL("anthropic"), Model: modeltest.Model}))
	must(t, w.SetTrust(t.Context(), record.Workspace, Trust{Approval: policy.ApproveAsk}))
	must(t, w.CreateConversation(t.Context(), record, Settings{}))
	return w
}

// another returns a second App on the same data folder, as another process would have.
func (w watcher) another() *watcher {
	var err error
	w.App, err = Open(w.Context(), w.config)
	must(w, err)
	w.Cleanup(func() { must(w, w.Close()) })
	must(w, w.ServeWorkbench(w.Context()))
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
		must(w, err)
		if changed, is := e.Data.(*event.Changed); is && changed.Topic == event.TopicLive {
			return opening
		}
		opening = append(opening, e)
	}
}

func (w *watcher) send(text string, delivery Delivery) {
	w.Helper()
	must(w, w.Send(w.Context(), w.record, event.UserMessage{Text: text}, delivery))
}

// until waits for an event of type T that passes the test.
func until[T event.Payload](w *watcher, passes func(T) bool) (T, int64) {
	w.Helper()
	for {
		e, err, _ := w.next()
		must(w, err)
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
	return w.Answer(w.id, question.Calls[0], session.Answer{Hash: question.Hash, Choice: session.Yes})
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
