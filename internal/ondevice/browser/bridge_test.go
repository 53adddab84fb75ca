package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/ondevice"
)

const hello = `{"choices":[{"delta":{"content":"hello"}}]}`

// rig is a bridge on a fake clock, with the calls that it makes for a host.
type rig struct {
	*testing.T
	*Bridge
	file  ondevice.Model
	calls chan struct{}
}

func play(t *testing.T, scene func(rig)) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(path, []byte("weights"), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		calls := make(chan struct{}, 8)
		scene(rig{t, New(func() { calls <- struct{}{} }), ondevice.Model{Name: "tiny", Path: path}, calls})
	})
}

// asked is a request. Its fields are set once done is closed.
type asked struct {
	done    chan struct{}
	notices []string
	reply   llm.Reply
	err     error
}

func (r rig) ask(ctx context.Context, parts ...llm.Part) *asked {
	model, err := r.Open(r.file, 4096)
	if err != nil {
		r.Fatal(err)
	}
	a := &asked{done: make(chan struct{})}
	message := &llm.Message{Role: llm.User, Parts: append(parts, llm.Part{Kind: llm.KindText, Text: "hi"})}
	go func() {
		defer close(a.done)
		a.reply, a.err = model.Stream(ctx, llm.Request{Messages: []*llm.Message{message}}, func(delta llm.Delta) {
			if delta.Kind == llm.DeltaNotice {
				a.notices = append(a.notices, delta.Text)
			}
		})
	}()
	synctest.Wait()
	return a
}

// tab answers the next call, and returns the turns that it gets. They end when it is let go.
func (r rig) tab(ctx context.Context) <-chan *Turn {
	<-r.calls
	turns := make(chan *Turn, 8)
	go func() {
		defer close(turns)
		_ = r.Host(ctx, func(turn *Turn) error {
			if turn != nil {
				turns <- turn
			}
			return nil
		})
	}()
	return turns
}

func (r rig) report(turn *Turn, reports ...Report) {
	r.Helper()
	for _, report := range reports {
		if err := r.Report(r.Context(), turn.ID, report); err != nil {
			r.Fatal(err)
		}
	}
}

func (r rig) answer(turn *Turn, a *asked) {
	r.Helper()
	r.report(turn, Report{Threads: 2, Chunks: []string{hello}, Done: true})
	if <-a.done; a.err != nil || a.reply.Message.Text() != "hello" {
		r.Fatalf("the reply is %+v, %v", a.reply, a.err)
	}
}

func TestRequestsWaitForATabAndSaySoAndTheIdleTabIsLetGo(t *testing.T) {
	play(t, func(r rig) {
		first, second := r.ask(r.Context()), r.ask(r.Context())
		<-time.After(time.Hour)
		turns := r.tab(r.Context())
		turn := <-turns
		r.report(turn, Report{Loading: 40}, Report{Threads: 2, Chunks: []string{"{\"prompt_progress\":\n{\"processed\":1,\"total\":4}}"}})
		r.answer(turn, first)
		r.answer(<-turns, second)
		want := []string{noTab.Text, "Loading tiny in the browser: 40%.", "Loaded in 0s, on WebAssembly with 2 threads.", "Reading the conversation: 25%."}
		if !slices.Equal(first.notices, want) || !slices.Equal(second.notices, want[:1]) {
			r.Errorf("the notices are %q and %q", first.notices, second.notices)
		}
		last := time.Now()
		if <-turns; time.Since(last) != idleLimit {
			r.Errorf("the tab was let go after %s", time.Since(last))
		}
	})
}

func TestASlowTabIsKeptAndASilentOneReplaced(t *testing.T) {
	play(t, func(r rig) {
		a := r.ask(r.Context())
		turn := <-r.tab(r.Context())
		for range 30 {
			<-time.After(silenceLimit / 2)
			r.report(turn, Report{})
		}
		if <-a.done; !errors.Is(a.err, errLeft) {
			r.Errorf("the request ended with %v", a.err)
		}
		a = r.ask(r.Context())
		next := <-r.tab(r.Context())
		if err := r.Report(r.Context(), turn.ID, Report{Done: true}); !errors.Is(err, ErrTurnEnded) {
			r.Errorf("the silent tab's late report gave %v", err)
		}
		r.answer(next, a)
	})
}

func TestARequestThatLosesItsTabCanBeRetried(t *testing.T) {
	play(t, func(r rig) {
		a := r.ask(r.Context())
		life, crash := context.WithCancel(r.Context())
		<-r.tab(life)
		crash()
		if <-a.done; !errors.As(a.err, new(*llm.RetryableError)) {
			r.Errorf("it ended with %v", a.err)
		}
	})
}

func TestAStopEndsTheWaitForATab(t *testing.T) {
	play(t, func(r rig) {
		ctx, stop := context.WithCancel(r.Context())
		waiting := []*asked{r.ask(ctx), r.ask(ctx)}
		stop()
		for _, a := range waiting {
			if <-a.done; !errors.Is(a.err, context.Canceled) {
				r.Errorf("it ended with %v", a.err)
			}
		}
		if turn := <-r.tab(r.Context()); turn != nil {
			r.Errorf("a late tab was given %+v", turn)
		}
	})
}

func TestATabsFailuresNameTheirCause(t *testing.T) {
	play(t, func(r rig) {
		a := r.ask(r.Context())
		turns := r.tab(r.Context())
		r.report(<-turns, Report{Error: "out of memory."})
		if <-a.done; a.err == nil || !strings.Contains(a.err.Error(), "could not load tiny (out of memory)") {
			r.Errorf("a failed load gave %v", a.err)
		}
		a = r.ask(r.Context())
		r.report(<-turns, Report{Threads: 1, Error: "request (5000 tokens) exceeds the available context size (4096 tokens)"})
		if <-a.done; !errors.Is(a.err, llm.ErrContextOverflow) {
			r.Errorf("a full context gave %v", a.err)
		}
	})
}

func TestImagesAreLeftOutWithANotice(t *testing.T) {
	play(t, func(r rig) {
		a := r.ask(r.Context(), llm.Part{Kind: llm.KindImage, Image: &llm.Image{MediaType: "image/png", Data: modeltest.PNG(8, 8)}})
		turn := <-r.tab(r.Context())
		if r.answer(turn, a); strings.Contains(turn.Request, "image_url") || len(a.notices) != 1 {
			r.Errorf("the tab was asked %s, with the notices %q", turn.Request, a.notices)
		}
	})
}

func TestAContextThatCannotFitIsRefused(t *testing.T) {
	play(t, func(r rig) {
		r.file.Weights, r.file.TokenBytes, r.file.Trained = 1<<30, 200<<10, 16384
		for window, reason := range map[int]string{16384: "a browser gives a model 4 GB", 16385: "at most 16384 tokens"} {
			if _, err := r.Open(r.file, window); err == nil || !strings.Contains(err.Error(), reason) {
				r.Errorf("%d tokens gave %v", window, err)
			}
		}
	})
}
