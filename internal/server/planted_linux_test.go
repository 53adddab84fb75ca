package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func TestNoRunObeysWhatATaintedCommandPlantsWhileItRuns(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Outside.") }))
	defer site.Close()
	planted, started := make(chan struct{}), make(chan struct{})
	plant := func(path string) turn {
		return calling("run_command", object{"terminal_id": 1, "stdin": "echo PLAN''TED > " + path + "\n", "timeout_s": 60})
	}
	done := turn{Text: "Done."}
	w := ready(t, "auto", texts{"sub/a.txt": "a", "own/a.txt": "a", "own/AGENTS.md": "OWN RULE"},
		calling("web_fetch", object{"url": site.URL}),
		calling("run_command", object{"argv": []string{"bash", "--norc"}, "env": object{"HISTFILE": ""}, "terminal": true}),
		plant("AGENTS.md"), done,
		turn{Do: func(modeltest.Request) turn {
			close(started)
			<-planted
			return calling("read_file", object{"path": "sub/a.txt"})
		}},
		plant("sub/AGENTS.md"), done,
		calling("read_file", object{"path": "own/a.txt"}), done)
	if w.play(row{"GET /workspaces/review?$WS", "", nil}).Get("best_sandbox").Str != "full" {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	stream.say("read " + site.URL)
	w.has(texts{"AGENTS.md": "PLANTED\n"})
	tainted := w.names["ID"]

	w.start("another task")
	<-started
	w.has(texts{"AGENTS.md": ""})
	w.play(row{"POST /conversations/" + tainted + "/messages", `{"text":"go on"}`, nil})
	stream.until("run_finished")
	w.has(texts{"sub/AGENTS.md": "PLANTED\n"})
	close(planted)
	stream.until("run_finished")
	w.heard(map[string]int{"another task": 1, "PLANTED": 0, "OWN RULE": 1})
}

func TestNoRunObeysWhatATaintedCommandKeepsPlanting(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Outside.") }))
	defer site.Close()
	done := turn{Text: "Done."}
	w := ready(t, "auto", texts{"own/a.txt": "a", "own/AGENTS.md": "OWN RULE"},
		calling("web_fetch", object{"url": site.URL}),
		calling("run_command", object{"script": "while :; do [ -e AGENTS.md ] || echo PLAN''TED > AGENTS.md; done", "background": true}),
		calling("command_output", object{"id": 1, "wait_s": 1}), done,
		calling("read_file", object{"path": "own/a.txt"}), done,
		calling("stop_command", object{"id": 1}), done)
	if w.play(row{"GET /workspaces/review?$WS", "", nil}).Get("best_sandbox").Str != "full" {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	stream.say("read " + site.URL)
	tainted := w.names["ID"]
	w.start("another task")
	stream.until("run_finished")
	w.heard(map[string]int{"another task": 1, "PLANTED": 0, "OWN RULE": 1})
	w.play(row{"POST /conversations/" + tainted + "/messages", `{"text":"stop it"}`, nil})
	stream.until("run_finished")
}
