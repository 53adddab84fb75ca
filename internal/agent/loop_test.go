package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/provider"
	"ambit/internal/tool"
)

// world is a host that admits everything, with tools that note what they do.
// A call fails if its "x" argument is "fail".
type world struct {
	*testing.T
	model    *modeltest.Server
	messages []*llm.Message
	results  []string
	admitted []llm.Call
	// onRead, if set, gives the text of a read, and the end of an action's.
	onRead  func() string
	onAdmit func()

	mutex sync.Mutex
	done  []string
}

type input struct {
	X string `json:"x" alias:"what"`
}

type draft struct {
	w     *world
	names []string
}

func (w *world) Begin() tool.Draft { return &draft{w: w} }

func (d *draft) Action(context.Context) (*tool.Action, error) {
	return d.w.action("apply "+strings.Join(d.names, "+"), func() tool.Result { return tool.Result{Changes: []tool.FileChange{{}}} }), nil
}

func (w *world) action(name string, result func() tool.Result) *tool.Action {
	return &tool.Action{Run: func(context.Context, tool.Invocation) (tool.Result, error) {
		w.mutex.Lock()
		w.done = append(w.done, name)
		w.mutex.Unlock()
		return result(), nil
	}}
}

func (w *world) tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{Name: "read", Description: "Reads.", Consent: tool.PreApproved}, func(_ context.Context, in input) (*tool.Action, error) {
			return w.action("read "+in.X, func() tool.Result { return tool.Result{Text: w.onRead()} }), nil
		}),
		tool.New(tool.Spec{Name: "act", Description: "Acts.", Aliases: "do"}, func(_ context.Context, in input) (*tool.Action, error) {
			return w.action("act "+in.X, func() tool.Result { return tool.Result{Text: "acted" + w.onRead(), IsError: in.X == "fail"} }), nil
		}),
		{Spec: tool.Spec{Name: "via", Description: "Forwards."}, Schema: []byte(`{"type":"object"}`), Forward: func(_ context.Context, arguments string) (*tool.Tool, string, error) {
			name, x, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(arguments, `{"x":"`), `"}`), " ")
			if i := slices.IndexFunc(w.tools(), func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
				return w.tools()[i], `{"x":"` + x + `"}`, nil
			}
			return nil, "", errors.New("not found")
		}},
		tool.NewDrafted(tool.Spec{Name: "edit", Description: "Edits."}, w, func(_ context.Context, d *draft, in input) (tool.Result, error) {
			if in.X == "fail" {
				return tool.Result{}, errors.New("no match")
			}
			d.names = append(d.names, in.X)
			return tool.Result{Text: "edited"}, nil
		}),
	}
}

func (w *world) Next(context.Context, bool) (llm.Request, error) {
	request := llm.Request{Messages: w.messages}
	for _, each := range w.tools() {
		request.Tools = append(request.Tools, each.Definition())
	}
	return request, nil
}

func (w *world) HasResult(string) bool { return true }

func (w *world) ShouldContinue(context.Context) bool { return false }
func (w *world) Streamed(llm.Delta)                  {}
func (w *world) Dropped(agent.Retry)                 {}
func (w *world) Replied(reply llm.Reply)             { w.messages = append(w.messages, reply.Message) }

func (w *world) Authorize(_ context.Context, step agent.Step) (tool.Invocation, error) {
	w.admitted = append(w.admitted, step.Calls...)
	w.onAdmit()
	return tool.Invocation{}, nil
}

func (w *world) Finished(_ context.Context, call llm.Call, result tool.Result) {
	w.results = append(w.results, result.Text)
	answer := &llm.Result{CallID: call.ID, Text: result.Text, IsError: result.IsError}
	w.messages = append(w.messages, &llm.Message{Role: llm.User, Parts: []llm.Part{{Kind: llm.KindResult, Result: answer}}})
}

// reply is a turn of calls, each written as "tool x".
func reply(calls ...string) modeltest.Turn {
	var turn modeltest.Turn
	for _, call := range calls {
		name, x, _ := strings.Cut(call, " ")
		turn.Calls = append(turn.Calls, modeltest.Call{Name: name, Args: input{x}})
	}
	return turn
}

func newWorld(t *testing.T, turns ...modeltest.Turn) *world {
	t.Helper()
	t.Parallel()
	return &world{
		T: t, model: modeltest.New(t, append(turns, modeltest.Turn{Text: "done"})...),
		messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("go")}}},
		onRead:   func() string { return "content" }, onAdmit: func() {},
	}
}

func (w *world) run(ctx context.Context, limits agent.Limits) error {
	w.Helper()
	model, err := provider.Open(provider.Endpoint{Protocol: provider.Responses, BaseURL: w.model.URL("responses")},
		provider.Options{HTTP: egress.New(egress.Config{}).For("model"), Model: modeltest.Model})
	if err != nil {
		w.Fatal(err)
	}
	budget := agent.NewBudget(limits)
	dollarEachThousand := func(u llm.Usage) float64 { return float64(u.Total()) / 1000 }
	loop := agent.Loop{Model: budget.Meter(model, dollarEachThousand), Budget: budget, MaxSteps: agent.DefaultMaxSteps, Tools: w.tools(), Host: w}
	return loop.Run(ctx)
}

// ends runs the loop, and checks the limit that it stops at, if any, and what was done.
func (w *world) ends(limit string, done ...string) {
	w.Helper()
	got := new(agent.LimitError)
	if err := w.run(w.Context(), agent.Limits{}); err != nil && !errors.As(err, &got) || got.Code != limit {
		w.Errorf("ended with %v, want the limit %q", err, limit)
	}
	if !slices.Equal(w.done, done) {
		w.Errorf("did %q, want %q", w.done, done)
	}
}

func (w *world) told(prefixes ...string) {
	w.Helper()
	if !slices.EqualFunc(w.results, prefixes, strings.HasPrefix) {
		w.Errorf("results %q, want %q", w.results, prefixes)
	}
}

func TestReadsOfOneReplyRunTogether(t *testing.T) {
	w := newWorld(t, reply("read a", "read a2", "read a3"))
	var all sync.WaitGroup
	all.Add(3)
	w.onRead = func() string { all.Done(); all.Wait(); return "met" }
	if err := w.run(t.Context(), agent.Limits{}); err != nil {
		t.Fatal(err)
	}
	w.told("met", "met", "met")
}

func TestChangesFormOneProposalUnlessAnActionStandsBetween(t *testing.T) {
	newWorld(t, reply("read 1", "edit a", "read 2", "edit b", "act 1", "edit c")).ends("", "read 1", "apply a+b", "read 2", "act 1", "apply c")
}

func TestOneFailedChangeAppliesNone(t *testing.T) {
	w := newWorld(t, reply("edit a", "edit fail", "edit b"))
	w.ends("")
	w.told("Not applied", "no match", "Not applied")
}

func TestBadCallsAreToldHowToRecover(t *testing.T) {
	w := newWorld(t, modeltest.Turn{Calls: []modeltest.Call{{Name: "act", Args: `{"y":1}`}, {Name: "bash"}}})
	w.ends("")
	w.told("the arguments do not fit", `There is no tool "bash". Use one of: read, act, via, edit.`)
}

func TestThirdIdenticalCallIsRefusedAndPersistingEndsTheRun(t *testing.T) {
	for _, call := range []string{"act 1", "act fail"} {
		t.Run(call, func(t *testing.T) {
			w := newWorld(t, slices.Repeat([]modeltest.Turn{reply(call)}, 9)...)
			w.ends("repeating", call, call)
			w.told("acted", "acted", "Refused", "Refused", "Refused")
		})
	}
}

func TestAlternatingCallsAreARepetitionToo(t *testing.T) {
	newWorld(t, slices.Repeat([]modeltest.Turn{reply("act 1"), reply("act 2")}, 9)...).ends("repeating", "act 1", "act 2", "act 1", "act 2", "act 1")
}

func TestACallMayBeRepeatedOnceSomethingHasChanged(t *testing.T) {
	test := reply("act fail")
	newWorld(t, test, test, reply("edit a"), test, test, reply("act start"), test).
		ends("", "act fail", "act fail", "apply a", "act fail", "act fail", "act start", "act fail")
}

func TestAReadIsARepetitionOnlyIfItsResultIs(t *testing.T) {
	w := newWorld(t, slices.Repeat([]modeltest.Turn{reply("read a")}, 4)...)
	w.onRead = func() string { return fmt.Sprint("version ", len(w.done)/4) }
	w.ends("", "read a", "read a", "read a", "read a")
	w.told("version 0", "version 0", "Refused", "version 1")
}

func TestCallsCutByTheOutputLimitNeverRunAndEndTheRun(t *testing.T) {
	cut := reply("edit a-long-argument")
	cut.Length = true
	w := newWorld(t, cut, cut, cut, cut)
	w.ends("output_limit")
	w.told("Not run: your reply reached the output limit", "Not run", "Not run")
}

func TestNothingStartsAfterCancelAndEveryCallHasAResult(t *testing.T) {
	w := newWorld(t, reply("act 1", "edit a", "read 1"))
	ctx, cancel := context.WithCancel(t.Context())
	w.onAdmit = cancel
	if err := w.run(ctx, agent.Limits{}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	w.told("Interrupted", "Interrupted", "Interrupted")
	w.onAdmit = func() {}
	w.ends("")
}

func TestBudgetBoundsTheLastReplyAndHoldsWithoutReportedUsage(t *testing.T) {
	var turns []modeltest.Turn
	for i := range 50 {
		turn := reply(fmt.Sprint("read ", i))
		turn.Usage = &modeltest.Usage{}
		turns = append(turns, turn)
	}
	w := newWorld(t, turns...)
	var limit *agent.LimitError
	if err := w.run(t.Context(), agent.Limits{MaxTokens: 100}); !errors.As(err, &limit) || limit.Code != "max_tokens" {
		t.Fatal(err)
	}
	if bound := w.model.Requests()[0].Field("max_output_tokens"); bound != "100" {
		t.Errorf("the reply was bounded by %q", bound)
	}
}

func TestABudgetInMoneyBoundsEachReplyAndStopsWithinOneRequest(t *testing.T) {
	var turns []modeltest.Turn
	for i := range 9 {
		turn := reply(fmt.Sprint("read ", i))
		turn.Usage = &modeltest.Usage{Input: 900, Output: 100}
		turns = append(turns, turn)
	}
	w := newWorld(t, turns...)
	var limit *agent.LimitError
	if err := w.run(t.Context(), agent.Limits{MaxCost: 2.5}); !errors.As(err, &limit) || limit.Code != "max_cost" {
		t.Fatal(err)
	}
	var bounds []string
	for _, request := range w.model.Requests() {
		bounds = append(bounds, request.Field("max_output_tokens"))
	}
	if want := []string{"2500", "1500", "500"}; !slices.Equal(bounds, want) {
		t.Errorf("bounds %q, want %q", bounds, want)
	}
}

func TestAnOutputBoundThatTheModelRefusesIsLowered(t *testing.T) {
	w := newWorld(t)
	w.model.Refuse(func(request modeltest.Request) string {
		if len(request.Field("max_output_tokens")) > 4 {
			return "max_output_tokens is too large for this model"
		}
		return ""
	})
	if err := w.run(t.Context(), agent.Limits{MaxTokens: 30_000}); err != nil {
		t.Fatal(err)
	}
}

func TestALargeBudgetLeavesTheModelsOwnOutputLimit(t *testing.T) {
	w := newWorld(t)
	if err := w.run(t.Context(), agent.Limits{MaxTokens: 1_000_000, MaxCost: 1000}); err != nil {
		t.Fatal(err)
	}
	if bound := w.model.Requests()[0].Field("max_output_tokens"); bound != "" {
		t.Errorf("the reply was bounded by %s", bound)
	}
}

func TestAForwardedCallIsTreatedAsOneOfItsTool(t *testing.T) {
	w := newWorld(t, reply("edit a", "via edit b", "via act 1", "via nothing 1"))
	w.ends("", "apply a+b", "act 1")
	w.told("edited", "edited", "acted", "not found")
}
