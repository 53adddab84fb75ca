package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

// worker drives a transcript as a run does, and holds its copies.
type worker struct {
	*Transcript
	window  int
	tools   []*tool.Tool
	events  []event.Payload
	copies  []string
	diskErr error
	calls   int
}

func newWorker() *worker {
	w := &worker{Transcript: NewTranscript()}
	for name, retention := range map[string]tool.Retention{"read_file": tool.Repeatable, "run": tool.Copied, "skill": tool.NeverCleared} {
		w.tools = append(w.tools, &tool.Tool{Spec: tool.Spec{Name: name, Retention: retention}})
	}
	w.record(&event.Prefix{System: "Work."}, &event.UserMessage{Text: "the task"})
	return w
}

func (w *worker) Save(content string) (string, error) {
	if w.diskErr != nil {
		return "", w.diskErr
	}
	w.copies = append(w.copies, content)
	return fmt.Sprint("/kept/", len(w.copies)), nil
}

func (w *worker) record(payloads ...event.Payload) {
	for _, data := range payloads {
		w.events = append(w.events, data)
		w.Observe(data)
	}
}

func (w *worker) call(name, arguments string) (id string) {
	w.calls++
	id = fmt.Sprint("c", w.calls)
	call := llm.Part{Kind: llm.KindCall, Call: &llm.Call{ID: id, Name: name, Arguments: arguments}}
	w.record(&event.Reply{Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{call}}})
	return id
}

func (w *worker) finish(id, name string, result tool.Result) {
	w.record(&event.ToolFinished{Call: id, Tool: name, Result: result, Unchanged: w.Unchanged(id, result)})
	if batch := w.PlanClearing(w.window, w.tools); batch != nil {
		if cleared := batch.Event(w); cleared != nil {
			w.record(cleared)
		}
	}
	if w.NeedsCompaction(w.window) {
		w.record(w.PlanCompaction(CauseFull, w.window).Event("notes"))
	}
}

func (w *worker) step(name, arguments, text string) (id string) {
	id = w.call(name, arguments)
	w.finish(id, name, tool.Result{Text: text})
	return id
}

// browse reads so many different files of about 1,000 tokens.
func (w *worker) browse(files int) {
	for range files {
		w.step("read_file", fmt.Sprintf(`{"path":"%d"}`, w.calls), page(fmt.Sprint("file ", w.calls)))
	}
}

func page(title string) string { return title + strings.Repeat(" word", 800) }

// sent returns what the model is sent of a call.
func (w *worker) sent(id string) (arguments string, result llm.Result) {
	for _, message := range w.Request().Messages {
		for _, part := range message.Parts {
			if part.Call != nil && part.Call.ID == id {
				arguments = part.Call.Arguments
			} else if part.Result != nil && part.Result.CallID == id {
				result = *part.Result
			}
		}
	}
	return arguments, result
}

func (w *worker) text(id string) string {
	_, result := w.sent(id)
	return result.Text
}

func count[T event.Payload](w *worker) (n int) {
	for _, data := range w.events {
		if _, is := data.(T); is {
			n++
		}
	}
	return n
}

func TestClearingKeepsWhatTheModelStillNeedsAndSaysWhereTheRestIs(t *testing.T) {
	w := newWorker()
	skill, log, short := w.step("skill", "{}", page("instructions")), w.step("run", "{}", page("log")), w.step("run", "{}", "ok")
	denied := w.call("run", "{}")
	w.record(&event.Decision{Calls: []string{denied}})
	w.finish(denied, "run", tool.Result{Text: page("the user's reason"), IsError: true})
	shot := w.call("run", "{}")
	w.finish(shot, "run", tool.Result{Text: "a screenshot", Images: []llm.Image{{Data: []byte("pixels")}}})
	written := w.step("run", `{"path":"a.txt","content":"first\n`+page("second")+`"}`, "written")
	read := w.step("read_file", "{}", page("source"))
	for count[*event.Cleared](w) == 0 && w.calls < 100 {
		w.browse(1)
	}
	for id, want := range map[string]string{
		skill: page("instructions"), short: "ok", denied: page("the user's reason"), written: "written",
		log: "It is in /kept/1", shot: "an image in /kept/3", read: "Repeat the call", fmt.Sprint("c", w.calls-recentSteps+1): " word word",
	} {
		if got := w.text(id); !strings.Contains(got, want) {
			t.Errorf("the result of %s is %.80q, want %.80q", id, got, want)
		}
	}
	if _, result := w.sent(shot); result.Images != nil {
		t.Error("the old image is still sent")
	}
	if arguments, _ := w.sent(written); !strings.Contains(arguments, `"path":"a.txt"`) || !strings.Contains(arguments, "/kept/4") || strings.Contains(arguments, "content") {
		t.Errorf("the old arguments are %.200s", arguments)
	}
	if want := []string{page("log"), "a screenshot", "pixels", "content:\nfirst\n" + page("second") + "\npath:\na.txt\n"}; !slices.Equal(w.copies, want) {
		t.Errorf("the copies are %.40q", w.copies)
	}
}

func TestAResultThatCouldNotBeReadAgainStays(t *testing.T) {
	for name, hinder := range map[string]func(*worker){
		"a full disk":  func(w *worker) { w.diskErr = errors.New("no space") },
		"no file tool": func(w *worker) { w.tools = nil },
	} {
		w := newWorker()
		hinder(w)
		log := w.step("run", "{}", page("log"))
		w.browse(60)
		if w.text(log) != page("log") {
			t.Errorf("with %s, the result became %q", name, w.text(log))
		}
	}
}

func TestEachBatchRepaysTheCacheBeforeTheNext(t *testing.T) {
	w := newWorker()
	var (
		batch *event.Cleared
		owed  float64
	)
	for range 300 {
		w.browse(1)
		if cleared, is := w.events[len(w.events)-1].(*event.Cleared); is {
			if owed > 0 {
				t.Fatalf("at step %d, %+v still owed %.0f tokens", w.calls, batch, owed)
			}
			batch, owed = cleared, (1-cachedPrice)*float64(cleared.After)
		}
		if batch != nil {
			owed -= cachedPrice * float64(batch.Before-batch.After)
		}
	}
	if batches := count[*event.Cleared](w); batches < 5 || w.Request().Tokens() > 60_000 {
		t.Errorf("%d batches left %d tokens", batches, w.Request().Tokens())
	}
}

func TestAFullWindowIsClearedBeforeAnythingIsSummarised(t *testing.T) {
	w := newWorker()
	w.window = 16_000
	w.browse(60)
	if count[*event.Cleared](w) == 0 || count[*event.Compacted](w) > 0 {
		t.Errorf("%d batches and %d compactions", count[*event.Cleared](w), count[*event.Compacted](w))
	}
	w.browse(200)
	if count[*event.Compacted](w) == 0 {
		t.Error("the stubs and calls were never compacted")
	}
}

func TestOnlyTheLastResultOfTheSameCallCountsAsUnchanged(t *testing.T) {
	w := newWorker()
	for i, c := range []struct{ arguments, text, sent string }{
		{"a", page("old"), page("old")},
		{"a", page("old"), unchangedNote},
		{"b", page("old"), page("old")},
		{"a", page("new"), page("new")},
		{"a", page("old"), page("old")},
		{"c", "short", "short"},
		{"c", "short", "short"},
	} {
		if got := w.text(w.step("read_file", c.arguments, c.text)); got != c.sent {
			t.Errorf("read %d is sent as %.40q", i, got)
		}
	}
}

func TestWhateverHappensTheLatestReadIsInViewAndReplayGivesTheSameRequest(t *testing.T) {
	for seed := range uint64(12) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorker()
		w.window = []int{0, 8000, 30_000}[seed%3]
		versions, notes := make([]int, 30), 0
		for range 200 {
			file := random.IntN(1 + random.IntN(len(versions)))
			versions[file] += random.IntN(5) / 4
			text := page(fmt.Sprint("file ", file, " version ", versions[file]))
			id := w.step("read_file", fmt.Sprint(file), text)
			if random.IntN(40) == 0 {
				if cut := w.PlanCompaction(CauseOverflow, w.window); cut != nil && cut.event.TruncateTo == 0 {
					w.record(cut.Event("notes"))
				}
			}
			if w.text(id) == unchangedNote {
				notes++
			}
			inView := slices.ContainsFunc(w.Request().Messages, func(m *llm.Message) bool { return isResult(m) && m.Parts[0].Result.Text == text })
			if !inView || !w.HasResult(id) {
				t.Fatalf("seed %d: %s is sent as %.60q, with nothing to refer to", seed, id, w.text(id))
			}
		}
		resumed := NewTranscript()
		for _, data := range w.events {
			resumed.Observe(stored(t, data))
		}
		if encoded(t, resumed.Request()) != encoded(t, w.Request()) || notes == 0 {
			t.Errorf("seed %d: replay gives another request, or none of the reads (%d) was unchanged", seed, notes)
		}
	}
}

func stored(t *testing.T, data event.Payload) event.Payload {
	return event.Decode(data.Type(), []byte(encoded(t, data)))
}

func encoded(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAnUnchangedNoteIsClearedWithTheResultThatItRefersTo(t *testing.T) {
	w := newWorker()
	first, again := w.step("read_file", "a", page("a")), w.step("read_file", "a", page("a"))
	w.browse(60)
	if stub := w.text(first); stub == page("a") || w.text(again) != stub {
		t.Errorf("the result is sent as %.40q, and its repeat as %.40q", stub, w.text(again))
	}
}

func TestAResultThatACompactionCutDoesNotCountAsShown(t *testing.T) {
	w := newWorker()
	long := strings.Repeat(page("a"), 20)
	id := w.step("read_file", "a", long)
	w.record(w.PlanCompaction(CauseOverflow, 0).Event("notes"))
	if sent := w.text(id); sent == "" || sent == long || w.HasResult(id) {
		t.Errorf("%d of %d bytes are sent, and Shows is %v", len(sent), len(long), w.HasResult(id))
	}
}
