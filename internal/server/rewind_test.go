package server

import (
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

// heard checks how often each text occurs in the model's latest request.
func (w *workbench) heard(counts map[string]int) {
	w.Helper()
	requests := w.model.Requests()
	body := string(requests[len(requests)-1].Body)
	for text, want := range counts {
		if got := strings.Count(body, text); got != want {
			w.Errorf("the model was sent %q %d times, want %d: %q", text, got, want, requests[len(requests)-1].UserTexts)
		}
	}
}

func rewinding(seq, what string, want texts) row {
	return row{"POST /conversations/$ID/rewind", `{"seq":` + seq + `,"what":"` + what + `"}`, want}
}

func TestRewindToASteeringMessageLeavesWhatCameBeforeIt(t *testing.T) {
	t.Parallel()
	const undid, remains = "undid your later changes to: late.txt, notes.txt", "these files remains: late.txt, notes.txt"
	for what, want := range map[string]struct {
		files texts
		heard map[string]int
	}{
		"both":         {texts{"notes.txt": "early", "late.txt": ""}, map[string]int{"in French": 0, "undid": 0, "remains": 0}},
		"files":        {texts{"notes.txt": "early", "late.txt": ""}, map[string]int{"in French": 1, undid: 1, "remains": 0}},
		"conversation": {texts{"notes.txt": "steered", "late.txt": "late"}, map[string]int{"in French": 0, "undid": 0, remains: 1}},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			asked, steered := make(chan struct{}), make(chan struct{})
			first := turn{Do: func(modeltest.Request) turn { close(asked); <-steered; return writing("notes.txt", "early") }}
			w := ready(t, "edits", nil, first, writing("notes.txt", "steered"), writing("late.txt", "late"), turn{Text: "Done."}, turn{Text: "Again."})
			stream := w.watch()
			w.start("take notes")
			<-asked
			w.play(row{"POST /conversations/$ID/messages", `{"text":"in French"}`, nil})
			close(steered)
			stream.until("user_message")
			message := stream.until("user_message")
			stream.until("idle")

			w.play(rewinding(message.Get("seq").Raw, what, texts{"conflicts": "[]"}))
			w.has(want.files)
			stream.say("go on")
			w.heard(want.heard)
			w.play(row{"POST /changes/" + message.Get("run").Str + "/undo?$WS", `{}`, texts{"conflicts": "[]"}})
			w.has(texts{"notes.txt": "", "late.txt": ""})
		})
	}
}

func TestRewindMakesTheFileToolsForgetLaterReads(t *testing.T) {
	t.Parallel()
	done := turn{Text: "Done."}
	read := func(path string) turn { return calling("read_file", object{"path": path}) }
	w := ready(t, "edits", texts{"a.txt": "a", "b.txt": "b"}, read("a.txt"), done, read("b.txt"), done, writing("a.txt", "new"), writing("b.txt", "new"), done)
	stream := w.watch()
	stream.say("read a")
	w.play(rewinding(stream.say("read b").Get("seq").Raw, "both", nil))
	stream.say("replace both")
	w.has(texts{"a.txt": "new", "b.txt": "b"})
}

func TestRewindStopsOnlyLaterBackgroundCommandsAndUndoesTheirWork(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	done := turn{Text: "Done."}
	serve := func(script string) turn { return calling("run_command", object{"script": script, "background": true}) }
	w := ready(t, "auto", nil, serve("sleep 601"), done, serve("trap 'echo bye > last.txt; exit' TERM; echo built > out.txt; echo ready; sleep 602 & wait"), done, done, done, done)
	if w.play(row{"GET /workspaces/review?$WS", "", nil}).Get("best_sandbox").Str != "full" {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	stream.say("serve")
	w.names["SEQ"] = stream.say("watch").Get("seq").Raw
	for !strings.Contains(w.play(row{"GET /conversations/$ID/background/2/output", "", nil}).text, "ready") { //nolint:revive // each round is a request
	}
	w.play(
		rewinding("$SEQ", "both", texts{"conflicts": "[]"}),
		row{"GET /conversations/$ID", "", texts{"status.background.#.running": "[true]", "status.background.0.id": "1"}},
	)
	w.has(texts{"out.txt": "", "last.txt": ""})
	stream = w.watch()
	stream.say("test")
	w.heard(map[string]int{"sleep 602": 0, "out.txt": 0, "background command 1 (": 0})

	w.play(row{"POST /conversations/$ID/background/1/stop", "", nil})
	stream = w.watch()
	stream.say("is it up?")
	stream.say("really?")
	w.heard(map[string]int{"The user stopped background command 1 (sleep 601).": 1})
}

func TestRewindHandsBackOnlyWhatWasQueuedAfterTheMessage(t *testing.T) {
	t.Parallel()
	hang := turn{Text: "Thinking", Hang: true}
	w := ready(t, "ask", nil, hang, hang)
	queueAndStop := func(stream watcher, body string) (seq string) {
		seq = stream.until("user_message").Get("seq").Raw
		stream.until("delta")
		w.play(row{"POST /conversations/$ID/messages", body, nil}, row{"POST /conversations/$ID/stop", "", nil})
		stream.until("idle")
		return seq
	}
	stream := w.watch()
	w.start("first")
	queueAndStop(stream, `{"text":"earlier","delivery":"queue"}`)
	w.play(row{"POST /conversations/$ID/messages", `{"text":"second"}`, nil})
	second := queueAndStop(stream, `{"text":"later","attachments":[{"name":"rates.txt","text":"ten percent"}]}`)
	w.play(
		rewinding(second, "files", texts{"unqueued": "[]"}),
		rewinding(second, "both", texts{"unqueued.#.text": `["later"]`, "unqueued.0.attachments.0.text": "ten percent"}),
		row{"GET /conversations/$ID", "", texts{"status.queued.#.text": `["earlier"]`}},
	)
}

func TestTitleFollowsARewoundFirstMessageUnlessTheUserGaveIt(t *testing.T) {
	t.Parallel()
	done := turn{Text: "Done."}
	w := ready(t, "ask", nil, done, done, done, done)
	titled := func(title string) row { return row{"GET /conversations/$ID", "", texts{"title": title}} }
	stream := w.watch()
	first := stream.say("alpha").Get("seq").Raw
	w.play(rewinding(stream.say("alpha").Get("seq").Raw, "both", nil), titled("alpha"), rewinding(first, "conversation", nil))
	first = stream.say("bravo").Get("seq").Raw
	w.play(titled("bravo"), row{"PATCH /conversations/$ID", `{"title":"Mine"}`, nil}, rewinding(first, "both", nil))
	stream.say("charlie")
	w.play(titled("Mine"))
}
