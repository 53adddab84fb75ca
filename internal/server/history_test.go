package server

import (
	"strings"
	"testing"

	"ambit/internal/modeltest"
)

func TestHistoryIsPagedSearchedPricedAndDeleted(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, turn{Text: "내일 팀회의를 잡았습니다.", Usage: &modeltest.Usage{Input: 3_000_000, Cached: 1_000_000, Output: 500_000}})
	w.watch().say("회의 <b>일정</b>")
	w.names["OTHER"] = w.play(row{"POST /conversations", `{"title":" A\nsecond "}`, texts{"title": "A second"}}).Get("id").Str
	w.names["NEXT"] = w.play(row{"GET /conversations/$ID/events?limit=2", "", texts{"items.0.type": "run_finished", "items.#": "2"}}).Get("next_cursor").Str
	w.play(
		row{"GET /conversations/$ID/events?cursor=$NEXT", "", texts{"items.@reverse.0.type": "run_started", "next_cursor": ""}},
		row{"GET /conversations/$ID/events?types=user_message,reply", "", texts{"items.#.type": `["reply","user_message"]`}},
		row{"GET /conversations/$ID/events?types=delta", "", fails("invalid_request")},
		row{"GET /conversations", "", texts{"items.#.id": `["$OTHER","$ID"]`}},
		row{"PATCH /conversations/$ID", `{"pinned":true,"title":"Meeting"}`, nil},
		row{"GET /conversations", "", texts{"items.#.id": `["$ID","$OTHER"]`}},
		row{"GET /conversations?$WS", "", texts{"items.#.id": `["$ID"]`}},
		row{"PATCH /conversations/$ID", `{"archived":true}`, texts{"pinned": "true"}},
		row{"GET /conversations?archived=true", "", texts{"items.#.title": `["Meeting"]`}},
		row{"GET /search?q=회의", "", texts{"items.#.role": `["assistant","user"]`, "items.0.snippet.#.text": `["내일 팀","회의","를 잡았습니다."]`, "items.0.archived": "true"}},
		row{"GET /search?q=%22*", "", texts{"items": "[]"}},
		row{"GET /conversations/$ID/usage", "", texts{"usage.input": "3000000", "cost": ""}},
		row{"PUT /prices", `{"provider":"fake","model":"test-model","input":-1,"output":1}`, fails("invalid_request")},
		row{"PUT /prices", `{"provider":"fake","model":"test-model","input":2,"cached":0.5,"output":10}`, nil},
		row{"GET /conversations/$ID/usage", "", texts{"cost": "9.5", "models.#.model": `["test-model"]`}},
		row{"DELETE /prices?provider=fake&model=test-model", "", nil},
		row{"GET /prices", "", texts{"items": "[]"}},
	)
	exported := w.play(row{"GET /conversations/$ID/export", "", nil})
	if !strings.Contains(exported.text, "팀회의를") || !strings.HasPrefix(exported.header.Get("Content-Disposition"), "attachment") {
		t.Errorf("exported %v %s", exported.header, exported.text)
	}
	w.play(
		row{"DELETE /conversations/$ID", "", nil},
		row{"GET /conversations/$ID/events", "", fails("not_found")},
		row{"GET /search?q=회의", "", texts{"items": "[]"}},
	)
}

func TestDeletingStopsTheRun(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, turn{Text: "Thinking", Hang: true})
	stream := w.watch()
	w.start("go")
	stream.until("delta")
	w.play(
		row{"DELETE /conversations/$ID", "", nil},
		row{"GET /conversations", "", texts{"items": "[]"}},
		row{"GET /audit?conversation=$ID", "", texts{"items": "[]"}},
	)
}

func TestExportMovesToAnotherMachineAndGoesOn(t *testing.T) {
	t.Parallel()
	from := ready(t, "auto", nil, turn{Text: "Noted."})
	from.watch().say("remember walrus")
	export := from.play(row{"GET /export", "", nil}).text
	to := newWorkbench(t, nil)
	to.names["ID"] = from.names["ID"]
	to.play(
		row{"POST /import?dry_run=true", export, texts{"conversations": "1", "permissions.#.kind": `["provider","trust"]`}},
		row{"GET /conversations", "", texts{"items": "[]"}},
		row{"POST /import", export, texts{"conversations": "1"}},
		row{"GET /workspaces", "", texts{"items": "[]"}},
		row{"GET /search?q=walr", "", texts{"items.#.conversation": `["$ID"]`}},
		row{"POST /import?permissions=true", export, texts{"conversations": "0", "existing": "1"}},
		row{"GET /workspaces", "", texts{"items.0.path": from.dir}},
	)
	from.model.Add(turn{Text: "Walrus."})
	to.watch().say("what was it?")
	if sent := string(from.model.Requests()[1].Body); !strings.Contains(sent, "remember walrus") {
		t.Errorf("the model was sent %s", sent)
	}
}
