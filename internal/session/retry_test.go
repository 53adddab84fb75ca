package session

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/agent"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/provider"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tools/files"
	"ambit/internal/workspace"
)

// void is in all that a broken reply holds.
const void = "VOID"

func noWaiting() agent.Clock {
	return agent.Clock{Sleep: func(context.Context, time.Duration) error { return nil }}
}

// brokenReply returns one of the ways in which a reply fails in passing. Its calls would spoil a file.
func brokenReply(random *rand.Rand) modeltest.Turn {
	spoil := modeltest.Call{Name: "write_file", Args: map[string]string{"path": "spoilt.txt", "content": void}}
	ways := []modeltest.Turn{
		{Reset: true},
		{EndEarly: true},
		{Error: "Overloaded", Code: "overloaded_error"},
		{Error: "Rate limit reached. Please try again in 45.2s.", StreamStatus: http.StatusTooManyRequests},
		{RejectedCall: "missing properties: 'path'"},
		{Status: http.StatusServiceUnavailable},
		{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"20"}}},
		{Raw: []string{"data: {\"cut\n\n"}},
	}
	pick := random.IntN(len(ways) + 2)
	if pick >= len(ways) {
		return modeltest.Turn{Reasoning: strings.Repeat(void, pick-len(ways))} // empty, or thoughts alone
	}
	turn := ways[pick]
	turn.Reasoning, turn.Text = strings.Repeat(void+" ", random.IntN(3)), strings.Repeat(void+" ", random.IntN(3))
	turn.Calls = slices.Repeat([]modeltest.Call{spoil}, random.IntN(3))
	return turn
}

// fileStep returns a call that writes, reads or extends one of a few files, and applies it to want.
func fileStep(random *rand.Rand, step int, want map[string]string) modeltest.Call {
	path, line := fmt.Sprintf("dir/%d.txt", random.IntN(12)), fmt.Sprintf("step %d\n", step)
	switch {
	case want[path] == "":
		want[path] = line + "end\n"
		return modeltest.Call{Name: "write_file", Args: map[string]string{"path": path, "content": want[path]}}
	case step%4 == 0:
		return modeltest.Call{Name: "read_file", Args: map[string]string{"path": path}}
	}
	// Run twice, this edit would leave its line twice.
	want[path] = strings.Replace(want[path], "end\n", line+"end\n", 1)
	return modeltest.Call{Name: "edit_file", Args: map[string]any{"path": path, "edits": []map[string]string{{"old": "end\n", "new": line + "end\n"}}}}
}

func TestTwoHundredStepsFinishThoughAFifthOfTheRepliesBreak(t *testing.T) {
	const steps = 200
	for seed, protocol := range provider.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			k, random := newTalk(t), rand.New(rand.NewPCG(uint64(seed), 1))
			want, broken := map[string]string{}, 0
			for step := range steps {
				for random.IntN(5) == 0 {
					broken++
					k.model.Add(brokenReply(random))
				}
				k.model.Add(modeltest.Turn{Reasoning: "Next.", Calls: []modeltest.Call{fileStep(random, step, want)}})
			}
			k.model.Add(say("done"), say("resumed"))

			dir := testenv.Dir(t, nil)
			folder, err := workspace.Open(dir)
			must(t, err)
			defer folder.Close()
			journal, err := change.Open(change.Config{Dir: t.TempDir(), Workspace: folder})
			must(t, err)
			k.extra = files.New(files.Config{Workspace: folder, Journal: journal, Masker: redact.New(nil)})
			k.protocol, k.approval, k.setup.Clock = protocol, policy.ApproveAuto, noWaiting()
			end := k.say("go", event.Finished)

			if retries := len(published[*event.Retry](k)); end.Steps != steps+1 || retries != broken || broken < steps/6 || len(end.Files) != len(want) {
				t.Errorf("%d steps and %d retries of %d broken replies changed %q", end.Steps, retries, broken, end.Files)
			}
			for path, content := range want {
				if got := testenv.Read(t, dir, path); got != content {
					t.Errorf("%s holds %q, want %q", path, got, content)
				}
			}
			k.say("after a restart", event.Finished)
			holds(t, string(k.last().Body), "!"+void)
			requests := k.model.Requests()
			for i := 1; i < len(requests); i++ {
				if err := requests[i].Extends(requests[i-1]); err != nil {
					t.Fatalf("request %d: %v", i, err)
				}
			}
		})
	}
}

func TestEachAttemptIsChargedAndTheBudgetEndsThem(t *testing.T) {
	thoughts := modeltest.Turn{Reasoning: "Hm.", Usage: &modeltest.Usage{Input: 900, Output: 100}}
	k := newTalk(t, thoughts, thoughts)
	k.setup.Limits.MaxTokens = 1500
	end := k.say("go", event.Limited)
	if end.Code != "max_tokens" || end.Usage.Total() != 2000 || end.Charge.Tokens != 2000 {
		t.Errorf("%+v", end)
	}
	if spent, err := k.records.Spent(t.Context(), k.record.ID); err != nil || len(spent) != 1 || spent[0].Usage != end.Usage {
		t.Errorf("the store has %+v (%v)", spent, err)
	}
}

func TestHalfACallIsChargedThoughTheServerCountedNothing(t *testing.T) {
	k := newTalk(t, modeltest.Turn{Calls: []modeltest.Call{use("post", strings.Repeat("long ", 800))}, Reset: true}, say("done"))
	k.protocol, k.setup.Clock = provider.Chat, noWaiting()
	k.say("go", event.Finished)
	if retry := published[*event.Retry](k)[0]; retry.Usage.Input < 100 || retry.Usage.Output < 500 || retry.Charge.Tokens != retry.Usage.Total() {
		t.Errorf("%+v", retry)
	}
}

func TestTheModelHearsWhyItsCallWasRejected(t *testing.T) {
	k := newTalk(t, modeltest.Turn{Text: void, RejectedCall: "missing properties: 'x'"}, say("done"))
	k.say("go", event.Finished)
	holds(t, string(k.last().Body), "missing properties: 'x'", "!"+void)
}

func TestASubagentsReplyAndASummaryAreAskedForAgain(t *testing.T) {
	half := modeltest.Turn{Text: void, EndEarly: true}
	k := newTalk(t, calling(delegation("look")), half, say("the report"), say("done"), half, modeltest.Turn{}, say("the notes"), say("fine"))
	k.setup.Clock, k.setup.Model.Choice.Model = noWaiting(), modeltest.Model
	end := k.say("go", event.Finished)
	holds(t, told(k.last()), "the report", "!"+void)
	retry := published[*event.Retry](k)[0]
	spent, err := k.records.Spent(t.Context(), k.record.ID)
	if err != nil || retry.Agent != "scout" || retry.Charge.Tokens == 0 || len(spent) != 1 || spent[0].Usage != end.Usage {
		t.Errorf("after %+v the store has %+v (%v), and the run %+v", retry, spent, err, end.Usage)
	}
	k.say("/compact", event.Finished)
	k.say("go on", event.Finished)
	holds(t, told(k.last()), "the notes", "!"+void, "!Your last reply")
}

func TestARefusalThatOnlySuggestsOverflowLeavesTheWindowAsItWas(t *testing.T) {
	k := newTalk(t)
	for i := range 10 {
		k.model.Add(calling(use("look", fmt.Sprint("early", i))))
	}
	k.model.Add(modeltest.Turn{Status: http.StatusBadRequest, Error: "The request exceeds a limit"})
	working(k, 100_000, 40, say("notes"))
	k.say("go", event.Finished)
	if compactions := published[*event.Compacted](k); len(compactions) != 1 || published[*event.Retry](k)[0].Code != llm.FaultPossibleOverflow {
		t.Errorf("%d compactions after %+v", len(compactions), published[*event.Retry](k))
	}
}
