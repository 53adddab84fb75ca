package session

import (
	"fmt"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/provider"
)

func summarising(request modeltest.Request) bool { return len(request.Tools) == 0 }

// working scripts a model with a window of so many tokens, which reads so many files and then ends. summary answers the summariser.
func working(k *talk, window, reads int, summary modeltest.Turn) {
	step := 0
	k.model.Add(always(2*reads+9, func(request modeltest.Request) modeltest.Turn {
		switch {
		case len(request.Body) > 4*window:
			return modeltest.Turn{Overflow: true}
		case summarising(request):
			return summary
		case step == reads:
			return say("done")
		}
		step++
		turn := calling(use("look", fmt.Sprint("file", step)))
		turn.Reasoning = "thinking"
		return turn
	})...)
}

func TestCompactionMidTaskKeepsTheRequestTheRulesAndThePlan(t *testing.T) {
	for _, protocol := range provider.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			plan := modeltest.Call{Name: "update_plan", Args: `{"steps":[{"text":"port the parser","status":"in_progress"}]}`}
			k := newTalk(t, say("one"), say("two"), calling(plan, use("post", "parser.go")))
			k.protocol, k.setup.Model.Choice.ContextWindow, k.approval = protocol, 8000, "edits"
			k.setup.Context.Instructions, k.setup.Context.PinnedContext = "Never use tabs.", []event.ContextUpdate{{Topic: "memory", Text: "Likes tea."}}
			k.say("first task", event.Finished)
			k.say("second task", event.Finished)
			working(k, 8000, 40, say("The lexer is done."))
			k.say("third task,\n  exactly so", event.Finished)
			if len(published[*event.Compacted](k)) < 2 || len(published[*event.Notice](k)) > 0 {
				t.Errorf("%d compactions, and the notices %+v", len(published[*event.Compacted](k)), published[*event.Notice](k))
			}
			before := k.last()
			holds(t, told(before), "Never use tabs.", "Likes tea.", "(doing) port the parser", "parser.go", "The lexer is done.", "file40 word", "!file2 word",
				"status=\"done\">\nfirst task\n", "status=\"done\">\nsecond task\n", "status=\"current\">\nthird task,\n  exactly so\n")
			k.setup.Model.Choice.ContextWindow = 100_000
			k.say("fourth", event.Finished)
			must(t, k.last().Extends(before))
		})
	}
}

func TestTwoThousandStepsFinishOnASmallWindow(t *testing.T) {
	k := newTalk(t)
	k.protocol, k.setup.Model.Choice.ContextWindow = provider.Chat, 16_000
	working(k, 16_000, 2000, say(strings.Repeat("A-summary-that-is-far-too-long. ", 400)))
	end := k.say("read them all", event.Finished)
	compactions := published[*event.Compacted](k)
	for _, compacted := range compactions {
		if compacted.Cause != "full" || compacted.Trimmed {
			t.Fatalf("%+v", compacted)
		}
	}
	if holds(t, told(k.last()), "read them all"); end.Steps != 2001 || len(compactions) > 200 {
		t.Errorf("%d steps and %d compactions", end.Steps, len(compactions))
	}
}

func TestAnOverflowTeachesTheWindowAndTrimmingNeedsNoModel(t *testing.T) {
	k := newTalk(t)
	working(k, 6000, 50, modeltest.Turn{Overflow: true})
	k.say("go", event.Finished)
	compactions := published[*event.Compacted](k)
	for i, compacted := range compactions {
		if !compacted.Trimmed || (compacted.Cause == "overflow") != (i == 0) {
			t.Errorf("compaction %d: %+v", i, compacted)
		}
	}
	holds(t, told(k.last()), "latest_calls_removed", "file50 word")
}

func TestAnOverflowIsRetriedOnce(t *testing.T) {
	k := newTalk(t, always(9, func(modeltest.Request) modeltest.Turn { return modeltest.Turn{Overflow: true} })...)
	if end := k.say("go", event.Failed); end.Code != "context_overflow" || len(k.model.Requests()) != 2 {
		t.Errorf("%+v after %d requests", end, len(k.model.Requests()))
	}
}

func TestAResultLargerThanTheWindowIsCutAndSummariesOfThatAreCapped(t *testing.T) {
	k := newTalk(t)
	k.setup.Model.Choice.ContextWindow = 8000
	step, summaries := 0, 0
	k.model.Add(always(30, func(request modeltest.Request) modeltest.Turn {
		if summarising(request) {
			summaries++
			return say("notes")
		}
		if len(request.Body) > 4*8000 {
			t.Errorf("a request of %d bytes", len(request.Body))
		}
		if step++; step > 10 {
			return say("done")
		}
		return calling(use("look", fmt.Sprint("huge", step)))
	})...)
	k.say("go", event.Finished)
	if holds(t, told(k.last()), "huge10 word", "to fit the context window", " END"); summaries > 3 {
		t.Errorf("%d summaries", summaries)
	}
	if stored := published[*event.ToolFinished](k); len(stored[9].Result.Text) < 60_000 {
		t.Error("the log's result was cut")
	}
}

func TestCompactingByHandPassesOnTheFocusAndLeavesAnUnfinishedTaskCurrent(t *testing.T) {
	k := newTalk(t)
	k.setup.Limits.MaxSteps = 8
	working(k, 100_000, 8, say("the notes"))
	k.say("/compact", event.Finished)
	k.say("the task", event.Limited)
	k.say("/compact the error codes", event.Finished)
	holds(t, told(k.last()), "above all: the error codes", "[call] look")
	k.say("", event.Finished)
	holds(t, told(k.last()), "the notes", "status=\"current\">\nthe task", "!/compact", "!file1 word")
}

func TestAFreshRunKeepsOnlyStandingNewsAndThePlan(t *testing.T) {
	k := newTalk(t, calling(modeltest.Call{Name: "update_plan", Args: `{"steps":[{"text":"step one","status":"done"}]}`}, use("look", "old")), say("one"), say("two"))
	k.setup.Fresh, k.setup.Context.PinnedContext = true, []event.ContextUpdate{{Topic: "memory", Text: "Likes tea."}}
	k.say("first", event.Finished)
	k.say("second", event.Finished)
	holds(t, told(k.last()), "Likes tea.", "step one", "second", "Mode: act", "!first", "!old word")
}
