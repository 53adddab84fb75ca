package server

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
)

const startHook = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","argv":["echo","hi"]}]}]}}`

func TestTheAppShowsWhatIsInForceAndNothingOfAnUntrustedFolder(t *testing.T) {
	w := newWorkbench(t, texts{
		"AGENTS.md": "Top.", "sub/CLAUDE.md": "Nested.", "a.command.md": "Do it.", "broken.command.md": "---\nname: x\n", ".assistant/hooks.json": startHook,
	})
	w.play(
		row{"GET /extensions/instructions?$WS", "", texts{"items.#": "0"}},
		row{"GET /extensions/runnables?$WS", "", texts{"items.#": "0"}},
		row{"GET /commands?$WS", "", texts{"items.#.name": `["compact","explain","init","model","new","plan","review","tests","undo"]`}},
		row{"PUT /workspaces/trust?$WS", `{"approval":"ask"}`, nil},
		row{"GET /extensions/instructions?$WS", "", texts{"items.#.text": `["Top.","Nested."]`, "items.1.folder": "sub"}},
		row{"GET /commands?$WS&limit=1", "", texts{"items.0.name": "a", "items.0.scope": "workspace", "next_cursor": "1"}},
		row{"GET /extensions/agents", "", texts{"items.#.name": `["explorer","reviewer","worker"]`}},
		row{"GET /extensions/problems?$WS", "", texts{"items.#.path": `["broken.command.md"]`, "items.0.kind": "commands"}},
		row{"GET /skills?workspace=relative", "", fails("invalid_folder")},
	)
	w.names["HASH"] = w.play(row{"GET /extensions/runnables?$WS", "", texts{"items.0.runs": "echo hi", "items.0.standing": "new"}}).Get("items.0.hash").Str
	standing := func(want string) row {
		return row{"GET /extensions/runnables?$WS", "", texts{"items.0.standing": want}}
	}
	trust := row{"PUT /extensions/runnables/$HASH?$WS", `{"trusted":true}`, nil}
	w.play(trust, standing("trusted"), row{trust.route, `{"trusted":false}`, nil}, standing("declined"), trust, standing("trusted"))
	testenv.Write(t, w.dir, texts{".assistant/hooks.json": strings.Replace(startHook, "hi", "ho", 1)})
	w.play(standing("new"), row{trust.route, trust.body, fails("not_found")})
}

func TestTheComposersSlashCommandsAreExpanded(t *testing.T) {
	w := ready(t, "ask", texts{"fix.command.md": "Fix $1."}, turn{Text: "fixed"}, turn{Text: "summary"})
	stream := w.watch()
	if said := stream.say("/fix it"); said.Get("data.text").Str != "Fix it." || said.Get("data.command").Str != "/fix it" {
		t.Errorf("the message is %s", said.Raw)
	}
	w.play(
		row{"POST /conversations/$ID/messages", `{"text":"/nothing"}`, fails("invalid_command")},
		row{"POST /conversations/$ID/messages", `{"text":"/new"}`, fails("invalid_command")},
		row{"POST /conversations/$ID/messages", `{"text":"/compact"}`, nil},
	)
	stream.until("idle")
}

func TestSkillsAreManagedThroughTheAPI(t *testing.T) {
	w := ready(t, "ask", nil)
	const draft = `{"scope":"workspace","name":"tidy","description":"Tidies.","body":"Tidy up."}`
	w.names["REV"] = w.play(row{"POST /skills?$WS", draft, texts{"path": ".agents/skills/tidy/SKILL.md"}}).Get("revision").Str
	const edited = `{"text":"---\nname: neat\ndescription: Neatens.\n---\nNeaten.\n","revision":"$REV"}`
	w.play(
		row{"POST /skills?$WS", draft, fails("exists")},
		row{"POST /skills?$WS", strings.Replace(draft, "tidy", "../up", 1), fails("invalid_extension")},
		row{"PATCH /skills/tidy?$WS", `{"disabled":true}`, texts{"disabled": "true"}},
		row{"PUT /skills/tidy?$WS", `{"text":"no front matter","revision":"$REV"}`, fails("invalid_extension")},
		row{"PUT /skills/tidy?$WS", edited, texts{"name": "neat", "disabled": "true"}},
		row{"PUT /skills/neat?$WS", edited, fails("stale")},
	)
	archive := w.play(row{"GET /skills/neat/export?$WS", "", nil}).text
	w.play(
		row{"DELETE /skills/neat?$WS", "", texts{"undo_in": "$DIR"}},
		row{"GET /skills/neat?$WS", "", fails("not_found")},
		row{"POST /skills/import", encode(object{"scope": "home", "path": "x.zip", "archive": []byte("not a zip")}), fails("invalid_extension")},
		row{"POST /skills/import", encode(object{"scope": "home", "path": "x.zip", "archive": []byte(archive)}), texts{"names": `["neat"]`}},
		row{"GET /skills", "", texts{"items.0.description": "Neatens.", "items.0.scope": "home"}},
	)
}

func TestMemoryAndRootsAreEditedThroughTheAPI(t *testing.T) {
	w := newWorkbench(t, nil)
	w.names["REV"] = w.play(row{"GET /memory", "", texts{"text": ""}}).Get("revision").Str
	w.play(
		row{"POST /memory/undo", "", fails("nothing_to_restore")},
		row{"PUT /memory", encode(object{"text": strings.Repeat("x", 40<<10), "revision": "$REV"}), fails("invalid_extension")},
		row{"PUT /memory", `{"text":"Likes tea.\n","revision":"$REV"}`, texts{"text": "Likes tea.\n"}},
		row{"PUT /memory", `{"text":"Other.","revision":"$REV"}`, fails("stale")},
		row{"POST /memory/undo", "", texts{"text": ""}},
		row{"GET /memory/changes", "", texts{"items.#.undone": "[true]"}},
		row{"POST /memory/redo", "", texts{"text": "Likes tea.\n"}},
	)
	roots := w.play(row{"GET /extensions/roots", "", texts{"skills.0": ".claude/skills"}}).text
	w.play(
		row{"PUT /extensions/roots", strings.Replace(roots, ".claude/skills", "~/.ssh", 1), fails("invalid_extension")},
		row{"PUT /extensions/roots", strings.Replace(roots, ".claude/skills", ".codex/skills", 1), texts{"skills.0": ".codex/skills"}},
		row{"DELETE /extensions/roots", "", texts{"skills.0": ".claude/skills"}},
	)
}
