package server

import (
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func TestRewindToASteeringMessageTakesBackLaterInputToAnEarlierTerminal(t *testing.T) {
	t.Parallel()
	typing := func(line string) turn {
		return calling("run_command", object{"terminal_id": 1, "stdin": line + "\n", "timeout_s": 60})
	}
	asked, steered := make(chan struct{}), make(chan struct{})
	early := turn{Do: func(modeltest.Request) turn {
		close(asked)
		<-steered
		return typing("echo early > notes.txt; exec 3> open.txt; echo early >&3")
	}}
	w := ready(t, "auto", nil,
		calling("run_command", object{"argv": []string{"bash", "--norc"}, "env": object{"HISTFILE": ""}, "terminal": true}),
		early, typing("echo late | tee notes.txt late.txt >&3"), turn{Text: "Done."}, turn{Text: "Again."})
	if w.play(row{"GET /workspaces/review?$WS", "", nil}).Get("best_sandbox").Str != "full" {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	w.start("take notes")
	<-asked
	w.play(row{"POST /conversations/$ID/messages", `{"text":"in French"}`, nil})
	close(steered)
	stream.until("user_message")
	message := stream.until("user_message")
	stream.until("idle")
	w.has(texts{"late.txt": "late\n"})
	w.heard(map[string]int{"open.txt (new)": 1})

	w.play(
		rewinding(message.Get("seq").Raw, "both", texts{"conflicts": "[]"}),
		row{"GET /conversations/$ID", "", texts{"status.background.#.command": `["bash --norc"]`, "status.background.#(running==true)#": "[]"}},
	)
	w.has(texts{"notes.txt": "early\n", "open.txt": "early\n", "late.txt": ""})
	w.watch().say("go on")
	w.heard(map[string]int{"The user stopped background command 1": 1})
	w.play(row{"POST /changes/" + message.Get("run").Str + "/undo?$WS", `{}`, texts{"conflicts": "[]"}})
	w.has(texts{"notes.txt": "", "open.txt": ""})
}
