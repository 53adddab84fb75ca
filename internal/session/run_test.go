package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/dialogue"
)

// talk is a conversation that is opened anew for each run, as after a restart.
// Its tools: "look" reads, "visit" fetches a URL, and "post" changes a file to the present content.
type talk struct {
	*testing.T
	model    *modeltest.Server
	records  *store.Store
	record   store.Conversation
	protocol provider.Protocol
	setup    Setup
	approval policy.Approval
	approve  func(*event.Question) (Answer, error)
	content  string
	// extra are further tools.
	extra  []*tool.Tool
	posted []string
	events []event.Payload
}

type target struct {
	X string `json:"x"`
}

func use(name, x string) modeltest.Call { return modeltest.Call{Name: name, Args: target{x}} }

func calling(calls ...modeltest.Call) modeltest.Turn { return modeltest.Turn{Calls: calls} }

func newTalk(t *testing.T, turns ...modeltest.Turn) *talk {
	t.Helper()
	t.Parallel()
	return &talk{
		T: t, model: modeltest.New(t, turns...), records: openStore(t, t.TempDir()), record: store.NewConversation(""), protocol: provider.Anthropic,
		setup: Setup{
			Limits: agent.Limits{MaxSteps: 3000},
			Agents: []extension.Agent{{Name: "scout", Description: "Looks around.", Prompt: "Be a scout."}},
		},
		approve: func(*event.Question) (Answer, error) { return Answer{}, ErrPark },
	}
}

func (k *talk) Approve(_ context.Context, question *event.Question) (Answer, error) {
	return k.approve(question)
}

func (k *talk) Modes(context.Context) (Modes, error) {
	return Modes{policy.ModeAct, cmp.Or(k.approval, policy.ApproveAsk)}, nil
}

func (k *talk) Rules(context.Context) ([]policy.Rule, time.Time, error) { return nil, time.Time{}, nil }

func (k *talk) NextSteering(context.Context, func(event.UserMessage) error) (event.UserMessage, bool) {
	return event.UserMessage{}, false
}

func (k *talk) tools() []*tool.Tool {
	action := func(effects tool.Effects, result func() tool.Result) (*tool.Action, error) {
		return &tool.Action{Effects: effects, Run: func(context.Context, tool.Invocation) (tool.Result, error) { return result(), nil }}, nil
	}
	return []*tool.Tool{
		tool.New(tool.Spec{Name: "look", Description: "Reads.", Consent: tool.PreApproved}, func(_ context.Context, in target) (*tool.Action, error) {
			size := 1200
			if strings.HasPrefix(in.X, "huge") {
				size = 60_000
			}
			read, err := action(tool.Effects{}, func() tool.Result { return tool.Result{Text: in.X + strings.Repeat(" word", size/5) + " END"} })
			read.Reads = in.X
			return read, err
		}),
		tool.New(tool.Spec{Name: "visit", Description: "Fetches.", Consent: tool.OncePerConversation}, func(_ context.Context, in target) (*tool.Action, error) {
			return action(tool.Effects{Send: &tool.Send{Host: "example.com", URL: in.X}}, func() tool.Result { return tool.Result{Text: "page", Outside: true} })
		}),
		tool.New(tool.Spec{Name: "post", Description: "Changes."}, func(_ context.Context, in target) (*tool.Action, error) {
			changes := []tool.FileChange{{Op: tool.Modify, Path: in.X, After: k.content, ControlFile: in.X == "AGENTS.md"}}
			return action(tool.Effects{Files: changes}, func() tool.Result {
				k.posted = append(k.posted, in.X)
				return tool.Result{Text: "posted", Changes: changes}
			})
		}),
	}
}

func (k *talk) open(context.Context, string) (Model, error) {
	model, err := provider.Open(provider.Endpoint{Protocol: k.protocol, BaseURL: k.model.URL(string(k.protocol))},
		provider.Options{HTTP: egress.New(egress.Config{}).For("model"), Model: modeltest.Model})
	return Model{Driver: model, Choice: k.setup.Model.Choice}, err
}

// say makes a run, without a message if text is empty, and checks how it ends.
func (k *talk) say(text string, want event.Outcome) *event.RunFinished {
	k.Helper()
	k.events = nil
	c, err := Open(k.Context(), Config{
		Store: k.records, Record: k.record, Publish: func(e event.Event) { k.events = append(k.events, e.Data) },
		NewToolset: func(_ context.Context, c *Conversation) Toolset {
			return Toolset{Tools: slices.Concat(k.tools(), dialogue.New(c), k.extra), Readers: k.tools}
		},
	})
	must(k.T, err)
	own, err := k.open(k.Context(), "")
	must(k.T, err)
	setup, message := k.setup, &event.UserMessage{Text: text}
	setup.Model, setup.OpenModel, setup.Controls, setup.Approver = own, k.open, k, k
	if text == "" {
		message = nil
	}
	work, err := c.Start(k.Context(), message, setup)
	must(k.T, err)
	end := work(k.Context())
	must(k.T, c.Close())
	if k.record, err = k.records.Conversation(k.Context(), k.record.ID); err != nil || end.Outcome != want {
		k.Fatalf("the run ended as %+v (%v), want %s", end, err, want)
	}
	return end
}

func published[T event.Payload](k *talk) (all []T) {
	for _, data := range k.events {
		if typed, ok := data.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

func (k *talk) last() modeltest.Request {
	requests := k.model.Requests()
	return requests[len(requests)-1]
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if unwanted, negated := strings.CutPrefix(want, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("want %q in:\n%.4000s", want, text)
		}
	}
}

func told(request modeltest.Request) string {
	text := request.System + strings.Join(request.UserTexts, "\n")
	var results []string
	for _, result := range request.Results {
		results = append(results, result.Text)
	}
	return text + "\n" + strings.Join(results, "\n")
}

func TestAParkedCallRunsOnceWhenAnsweredAfterARestart(t *testing.T) {
	k := newTalk(t, calling(use("look", "a"), use("post", "b"), use("post", "b")), say("done"))
	k.say("go", event.Parked)
	k.setup.ParkedAnswer = &Answer{Hash: published[*event.Question](k)[0].Hash, Choice: Yes}
	k.say("", event.Parked) // the second post has the same effects, and needs an answer of its own
	k.setup.ParkedAnswer.Choice = No
	k.say("", event.Finished)
	if !slices.Equal(k.posted, []string{"b"}) || len(k.last().Results) != 3 {
		t.Errorf("posted %q, with the results %+v", k.posted, k.last().Results)
	}
}

func TestARewoundParkedCallGetsNoResult(t *testing.T) {
	k := newTalk(t, calling(use("post", "b")), say("fine"))
	k.say("go", event.Parked)
	message, err := k.records.LastEvent(t.Context(), k.record.ID, new(event.UserMessage))
	must(t, err)
	must(t, k.records.Append(t.Context(), k.record, []event.Event{{Conversation: k.record.ID, Data: &event.Rewound{To: message.Seq}}}))
	k.say("never mind", event.Finished)
	if results := published[*event.ToolFinished](k); len(results) > 0 {
		t.Errorf("got %+v", results[0])
	}
}

func TestAnAnswerToAParkedCallWhoseEffectsHaveChangedCountsForNothing(t *testing.T) {
	k := newTalk(t, calling(use("post", "b")), say("fine"))
	k.say("go", event.Parked)
	k.setup.ParkedAnswer, k.content = &Answer{Hash: published[*event.Question](k)[0].Hash, Choice: Yes}, "other"
	k.say("", event.Parked)
	k.say("never mind", event.Finished)
	if holds(t, told(k.last()), "never given"); k.posted != nil {
		t.Errorf("posted %q", k.posted)
	}
}

func TestTheModelsQuestionGetsTheUsersWordsOrHearsThatNobodyIsThere(t *testing.T) {
	question := calling(modeltest.Call{Name: "ask_user", Args: map[string]any{"question": "Which?", "choices": []string{"red", "blue"}}})
	k := newTalk(t, question, say("assumed"), question, say("blue it is"))
	k.say("go", event.Finished)
	holds(t, told(k.last()), "Nobody is there")
	k.approve = func(q *event.Question) (Answer, error) {
		return Answer{Hash: q.Hash, Choice: Yes, Reason: q.Choices[1]}, nil
	}
	k.say("again", event.Finished)
	holds(t, told(k.last()), "The user answers: blue")
}

func TestNestedInstructionsAreToldOnceWhenWorkReachesThem(t *testing.T) {
	k := newTalk(t, calling(use("look", "top")), calling(use("look", "web/a"), use("look", "web/b")), say("done"), calling(use("look", "web/c")), say("done"))
	k.setup.Nested = func(path string) []event.ContextUpdate {
		if strings.HasPrefix(path, "web/") {
			return []event.ContextUpdate{{Topic: "web", Text: "Use tabs."}}
		}
		return nil
	}
	k.setup.Context.PinnedContext = []event.ContextUpdate{{Topic: "memory", Text: "Likes tea."}}
	k.say("go", event.Finished)
	k.setup.Context.PinnedContext = nil
	k.say("more", event.Finished)
	holds(t, told(k.model.Requests()[1]), "!Use tabs.", "Likes tea.")
	if text := told(k.last()); strings.Count(text, "Use tabs.") != 1 || strings.Count(text, "no longer applies") != 1 {
		t.Error(text)
	}
}

func delegation(task string) modeltest.Call {
	return modeltest.Call{Name: "delegate", Args: map[string]string{"agent": "scout", "task": task}}
}

// always answers so many requests by one function.
func always(count int, answer func(modeltest.Request) modeltest.Turn) []modeltest.Turn {
	return slices.Repeat([]modeltest.Turn{{Do: answer}}, count)
}

func isScout(request modeltest.Request) bool { return strings.Contains(request.System, "Be a scout.") }

func TestSubagentsRunSideBySideInContextsOfTheirOwnAndCannotChangeAnything(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	k := newTalk(t, calling(delegation("north"), delegation("south")))
	k.approval = policy.ApproveAuto
	k.model.Add(always(5, func(request modeltest.Request) modeltest.Turn {
		switch {
		case !isScout(request):
			return say("done")
		case len(request.Results) == 0:
			both.Done()
			both.Wait()
			return calling(use("look", "private-detail"), use("post", "b"), delegation("deeper"))
		}
		holds(t, told(request), "!the parent's secret", "permits only reading", `no tool "delegate"`)
		return modeltest.Turn{Text: "report from the " + request.UserTexts[len(request.UserTexts)-1], Usage: &modeltest.Usage{Input: 100_000}}
	})...)
	end := k.say("the parent's secret", event.Finished)
	holds(t, told(k.last()), "report from the north", "report from the south", "!private-detail")
	if k.posted != nil || end.Steps != 2 || end.Usage.Input < 200_000 || end.Answer != "done" {
		t.Errorf("posted %q, and ended as %+v", k.posted, end)
	}
	if spent, err := k.records.Spent(t.Context(), k.record.ID); err != nil || len(spent) != 1 || spent[0].Usage != end.Usage {
		t.Errorf("the store has %+v (%v), and the run %+v", spent, err, end.Usage)
	}
}

func TestSubagentsSpendTheParentsBudgetAndOverrunItByOneRequestAtMost(t *testing.T) {
	first := calling(delegation("a"), delegation("b"), delegation("c"))
	first.Usage = &modeltest.Usage{Input: 1000}
	k := newTalk(t, first)
	k.setup.Limits.MaxTokens = 7500
	k.model.Add(always(30, func(request modeltest.Request) modeltest.Turn {
		turn := calling(use("look", fmt.Sprint(len(request.Results))))
		turn.Usage = first.Usage
		return turn
	})...)
	if end := k.say("go", event.Limited); end.Code != "max_tokens" || end.Usage.Input != 8000 {
		t.Errorf("%+v", end)
	}
}

func TestWhatASubagentFetchesMarksTheConversationForGood(t *testing.T) {
	k := newTalk(t, calling(delegation("see https://example.com/own")),
		calling(use("visit", "https://example.com/own"), use("visit", "https://example.com/typed")), say("report"), say("done"),
		say("notes"), calling(use("post", "AGENTS.md")))
	k.approval = policy.ApproveAuto
	k.say("read https://example.com/typed", event.Finished)
	holds(t, told(k.model.Requests()[2]), "nobody is there", "page")
	k.say("/compact", event.Finished)
	k.say("go on", event.Parked)
	if why := published[*event.Question](k)[0].WhyCode; why != "steers" {
		t.Error(why)
	}
}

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

func say(text string) modeltest.Turn { return modeltest.Turn{Text: text} }
