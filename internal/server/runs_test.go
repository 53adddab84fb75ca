package server

import (
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func TestApproveReviewUndoAndRedo(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, turn{Calls: append(writing("a.txt", "a\n").Calls, writing("b.txt", "b\n").Calls...)}, turn{Text: "Done."})
	stream := w.watch()
	w.start("write two files")
	question := stream.until("waiting").Get("data.question")
	w.names["CALL"], w.names["HASH"] = question.Get("calls.0").Str, question.Get("hash").Str
	w.play(
		row{"GET /conversations", "", texts{"items.0.status.state": "waiting"}},
		row{"POST /conversations/$ID/answers", `{"call":"$CALL","hash":"other","choice":"yes"}`, fails("no_question")},
		row{"POST /conversations/$ID/answers", `{"call":"$CALL","hash":"$HASH","choice":"yes"}`, nil},
		row{"POST /conversations/$ID/answers", `{"call":"$CALL","hash":"$HASH","choice":"yes"}`, fails("no_question")},
	)
	w.names["RUN"] = stream.until("run_finished").Get("run").Str
	w.play(
		row{"GET /changes?$WS&conversation=$ID", "", texts{"items.#.id": `["$RUN"]`, "items.0.undone": "no"}},
		row{"GET /changes?$WS&conversation=other", "", texts{"items": "[]"}},
		row{"GET /changes/$RUN?$WS&limit=1", "", texts{"run.files": "2", "items.#.diff": `["@@ -0,0 +1 @@\n+a\n"]`, "next_cursor": "1"}},
		row{"GET /changes/none?$WS", "", fails("not_found")},
		row{"POST /changes/$RUN/redo?$WS", `{}`, fails("nothing_to_restore")},
		row{"POST /changes/$RUN/undo?$WS", `{"paths":["never.txt"]}`, fails("nothing_to_restore")},
		row{"POST /changes/$RUN/undo?$WS", `{"paths":["a.txt"]}`, texts{"restored": `["a.txt"]`, "conflicts": "[]"}},
		row{"GET /changes/$RUN?$WS", "", texts{"run.undone": "partly", "items.#.undone": "[true,false]"}},
		row{"GET /audit", "", texts{"items.0.kind": "undo"}},
	)
	w.has(texts{"a.txt": "", "b.txt": "b\n"})
	w.play(row{"POST /changes/$RUN/redo?$WS", `{}`, nil})
	w.has(texts{"a.txt": "a\n"})
}

func TestRewindTakesBackFilesTheConversationOrBoth(t *testing.T) {
	t.Parallel()
	done := turn{Text: "Done."}
	w := ready(t, "edits", nil,
		writing("a.txt", "1\n"), done,
		turn{Calls: append(writing("a.txt", "2\n").Calls, writing("b.txt", "b\n").Calls...)}, done,
		writing("a.txt", "3\n"), done, done)
	stream := w.watch()
	w.names["FIRST"], w.names["SECOND"] = stream.say("alpha").Get("seq").String(), stream.say("bravo").Get("seq").String()
	stream.say("charlie")
	testenv.Write(t, w.dir, texts{"b.txt": "mine\n"})
	w.play(
		row{"POST /conversations/$ID/rewind", `{"seq":$SECOND,"what":"files"}`, texts{"restored": `["a.txt"]`, "conflicts.#.path": `["b.txt"]`}},
		row{"GET /search?q=charlie", "", texts{"items.#": "1"}},
		row{"POST /conversations/$ID/rewind", `{"seq":$SECOND,"what":"conversation"}`, texts{"restored": "[]"}},
		row{"GET /search?q=charlie", "", texts{"items": "[]"}},
	)
	w.has(texts{"a.txt": "1\n", "b.txt": "mine\n"})
	stream.say("delta")
	if requests := w.model.Requests(); strings.Contains(string(requests[len(requests)-1].Body), `"bravo"`) {
		t.Error("the model still sees a rewound message")
	}
	w.play(row{"POST /conversations/$ID/rewind", `{"seq":$FIRST,"what":"both"}`, nil}, row{"GET /search?q=alpha", "", texts{"items": "[]"}})
	w.has(texts{"a.txt": ""})
}

func TestQueueStopAndRetry(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, turn{Text: "Thinking", Hang: true}, turn{Text: "Carried on."})
	stream := w.watch()
	w.start("go")
	w.names["SEQ"] = stream.until("user_message").Get("seq").String()
	stream.until("delta")
	w.names["QUEUED"] = w.play(
		row{"POST /conversations/$ID/retry", "", fails("running")},
		row{"POST /conversations/$ID/rewind", `{"seq":$SEQ,"what":"files"}`, fails("running")},
		row{"POST /conversations/$ID/messages", `{"text":"later","delivery":"queue"}`, nil},
		row{"GET /conversations/$ID", "", texts{"status.queued.#.text": `["later"]`}},
	).Get("status.queued.0.id").Str
	w.play(
		row{"DELETE /conversations/$ID/queue/$QUEUED", "", nil},
		row{"PATCH /conversations/$ID", `{"settings":{"mode":"plan","model":"test-model"}}`, texts{"settings.mode": "plan"}},
		row{"POST /conversations/$ID/stop", "", nil},
	)
	stream.until("idle")
	w.play(row{"POST /conversations/$ID/retry", "", nil})
	if mode, answer := stream.until("run_started").Get("data.mode").Str, stream.until("run_finished").Get("data.answer").Str; mode != "plan" || answer != "Carried on." {
		t.Errorf("mode %q, answer %q", mode, answer)
	}
}

func TestChangingOneSettingOfAConversationLeavesTheOthers(t *testing.T) {
	t.Parallel()
	w := ready(t, "auto", nil, turn{Text: "Hello."})
	w.watch().say("hello")
	w.play(
		row{"PATCH /conversations/$ID", `{"settings":{"mode":"plan","effort":"low","model":"large","context_window":9000}}`, nil},
		row{"PATCH /conversations/$ID", `{"settings":{"approval":"ask"}}`, texts{"settings.mode": "plan", "settings.context_window": "9000", "settings.approval": "ask"}},
		row{"PATCH /conversations/$ID", `{"settings":{"model":"small","effort":""}}`, texts{"settings.mode": "plan", "settings.context_window": "", "settings.effort": ""}},
		row{"PATCH /conversations/$ID", `{"settings":{"mode":"wild"}}`, fails("invalid_request")},
	)
}

func TestBackgroundCommandIsListedReadAndStopped(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	w := ready(t, "auto", nil, calling("run_command", object{"script": "echo ready; sleep 600", "background": true}), turn{Text: "Started."})
	if w.play(row{"GET /workspaces/review?$WS", "", nil}).Get("best_sandbox").Str != "full" {
		testenv.Missing(t, "the full sandbox")
	}
	w.watch().say("serve")
	w.play(
		row{"GET /conversations/$ID", "", texts{"status.background.#.running": "[true]"}},
		row{"GET /conversations/$ID/background/2/output", "", fails("not_found")},
		row{"POST /conversations/$ID/forwards", `{"port":43210}`, texts{"port": "43210"}},
	)
	for !strings.Contains(w.play(row{"GET /conversations/$ID/background/1/output", "", nil}).text, "ready") { //nolint:revive // each round is a request
	}
	w.play(row{"POST /conversations/$ID/background/1/stop", "", nil}, row{"GET /conversations/$ID", "", texts{"status.background.#(running==true)": ""}})
}

func TestDroppedStreamMissesNothingOnReconnecting(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{})
	w := ready(t, "ask", nil, turn{Text: "All of it."}, turn{Do: func(modeltest.Request) turn { close(asked); return turn{Text: "half way", Hang: true} }})
	dropped := w.watch()
	w.start("talk")
	w.names["SEQ"] = dropped.until("user_message").Get("seq").String()
	w.must(dropped.close())
	w.play(row{"POST /conversations/$ID/messages", `{"text":"more","delivery":"queue"}`, nil})
	<-asked

	for _, again := range []watcher{w.open("?after=$SEQ"), w.open("?after=$SEQ")} {
		if got := again.until("user_message").Get("data.text").Str; got != "more" {
			t.Errorf("it resumed at %q", got)
		}
		again.until("running")
		for text := ""; text != "half way"; {
			text += again.until("delta").Get("data.text").Str
		}
	}
}

func TestRepeatedMessageSucceedsWhenItsFileIsGone(t *testing.T) {
	t.Parallel()
	done := turn{Text: "Done."}
	w := ready(t, "edits", texts{"a.txt": "a"}, done, calling("delete_file", object{"path": "a.txt"}), done)
	stream := w.watch()
	stream.say("hello")
	send := row{"POST /conversations/$ID/messages", `{"id":"once","text":"delete it","attachments":[{"path":"a.txt"}]}`, nil}
	w.play(send)
	stream.until("idle")
	w.has(texts{"a.txt": ""})
	w.play(send, row{"GET /conversations/$ID/events?types=user_message", "", texts{"items.#": "2"}})
}
