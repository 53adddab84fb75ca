//go:build unix

package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

var remake = flag.Bool("make-released", false, "write "+releasedZip+" anew, with the program in AMBIT_BIN")

// TestMakeReleasedData is the script that made releasedZip. It runs only on request, with a build of the release:
//
//	AMBIT_BIN=/path/to/ambit go test ./test/e2e -run MakeReleasedData -make-released
func TestMakeReleasedData(t *testing.T) {
	if !*remake {
		t.Skip("only with -make-released")
	}
	must(t, os.Mkdir(releasedRoot, 0o700))
	t.Cleanup(func() { os.RemoveAll(releasedRoot) })
	u := userIn(t, releasedRoot)
	u.env = append(u.env, "PATH=/usr/bin:/bin")
	content := project()
	content["old.txt"], content["notes.txt"], content["big.txt"] = "to be deleted\n", "첫 줄\r\nsecond\r\n", strings.Repeat("filler line\n", 900)
	testenv.Write(t, u.dir, content)
	u.ambit("--version").want(0, "+4509278")
	testenv.Git(t, u.dir, "init", "--quiet", "--initial-branch=main", "--template=")
	testenv.Git(t, u.dir, "config", "user.name", "test")
	testenv.Git(t, u.dir, "config", "user.email", "test@example.invalid")
	testenv.Git(t, u.dir, "config", "core.logAllRefUpdates", "false") // a reflog would name this machine
	testenv.Git(t, u.dir, "add", "--all")
	testenv.Git(t, u.dir, "commit", "--quiet", "--message=Start")

	made := released{Model: u.model.URL("anthropic"), IDs: map[string]string{}}
	u.makeSettings()
	u.makeConversations(made.IDs)
	u.makeGoals(made.IDs)
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	w.makeRewind(made.IDs)
	w.makeAutomations(made.IDs)
	made.Answers = w.readEverything()
	var exported bytes.Buffer
	_, err := exported.ReadFrom(w.send("GET /export", ""))
	must(t, err)
	must(t, w.end(syscall.SIGTERM))

	facts, err := json.MarshalIndent(made, "", " ")
	must(t, err)
	testenv.Write(t, releasedRoot, files{"released.json": string(facts), "export.jsonl": exported.String()})
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(releasedRoot)))
	must(t, archive.Close())
	must(t, os.WriteFile(releasedZip, packed.Bytes(), 0o644))
}

func (u *user) makeSettings() {
	u.ambit("provider", "add", "fake", "--protocol", "anthropic", "--base-url", u.model.URL("anthropic"), "--model", modeltest.Model, "--no-key").want(0)
	u.pipe(releasedKey, "provider", "add", "work", "--protocol", "chat", "--base-url", "https://llm.example.invalid/v1", "--model", "m", "--context-window", "9000").want(0)
	u.ambit("provider", "default", "fake").want(0)
	u.ambit("price", "set", "fake", modeltest.Model, "--input", "3", "--output", "15").want(0)
	u.pipe(releasedKey, "web", "search", "brave", "--base-url", "https://search.example.invalid").want(0)
	u.ambit("trust").want(0)
	u.ambit("trust", "grant", "env:DATABASE_URL").want(0)
	u.ambit("rules", "add", "edit:allowed/**", "fetch:example.invalid", "run-prefix:cat").want(0)
	u.ambit("mcp", "add", "notes", "--no-test", "--env", "NOTES_KEY="+releasedKey, "--", "false").want(0)
	u.ambit("memory", "add", "The user likes short answers.").want(0)
	u.pipe("Greet warmly.", "skills", "new", "greet", "How to greet", "--home").want(0)
}

func (u *user) makeConversations(ids map[string]string) {
	run := func(name string, arguments ...string) {
		u.Helper()
		events := u.ambit(append([]string{"run", "--json", "--approve", "auto"}, arguments...)...).want(0).stdout
		ids[name] = gjson.Get(events, "conversation").Str
	}
	var picture bytes.Buffer
	must(u.T, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	attached := filepath.Join(releasedRoot, "user")
	testenv.Write(u, attached, files{"spec.txt": "An attached spec.\n", "picture.png": picture.String()})
	reading := calls(read("notes.txt"), call("update_plan", args{"steps": []args{{"text": "tidy", "status": "in_progress"}}}))
	reading.Reasoning = "The notes come first."
	u.model.Add(reading,
		calls(edit("notes.txt", "second", "둘째 줄"), write("new/made.txt", "made\n"), call("delete_file", args{"path": "old.txt"})),
		calls(script("echo built > built.txt; chmod +x run.sh"), read("missing.txt")), say("Tidied."))
	run("edits", "--effort", "low", "--attach", attached+"/spec.txt", "--attach", attached+"/picture.png", "Tidy the 메모")

	u.model.Add(calls(write("undone.txt", "undone\n")), say("Written."))
	run("undone", "Write a file that I will undo")
	u.ambit("undo").want(0)

	u.model.Add(calls(read("big.txt")), say("It is filler."), say("SUMMARY: big.txt is filler"))
	run("compacted", "What is in big.txt?")
	u.ambit("run", "--resume", ids["compacted"], "/compact").want(0, "Compacted")
}

func (u *user) makeGoals(ids map[string]string) {
	goal := func(name string, status int, arguments ...string) {
		u.Helper()
		u.ambit(append([]string{"goal", "run", "--approve", "auto"}, arguments...)...).want(status)
		ids[name] = u.lastGoal().Get("id").Str
	}
	u.model.Add(calls(write("proof.txt", "1\n"), finish("Proved.")))
	goal("completed", 0, "--check", "test -f proof.txt", "Make the proof")
	u.model.Add(calls(write("from-worktree.txt", "worktree\n"), finish("Made in a worktree.")))
	goal("worktree", 0, "--worktree", "--check", "test -f from-worktree.txt", "Work apart")
	claim := calls(finish("All tests pass."))
	u.model.Add(claim, claim, claim)
	goal("blocked", 3, "--check", "sh run.sh", "Make the answer right")
}

func (w *workbench) makeRewind(ids map[string]string) {
	w.model.Add(say("Kept answer."), calls(write("allowed/rewound.txt", "gone\n")), say("Dropped answer."), say("Replacing answer."))
	until := w.watch("")
	id := w.call("POST /conversations", `{"workspace":"`+w.dir+`","message":{"text":"Kept question"}}`).Get("id").Str
	ids["rewound"] = id
	idle := func() {
		until(`"run_finished"`)
		until(`"idle"`)
	}
	idle()
	w.call("POST /conversations/"+id+"/messages", `{"text":"Dropped question"}`)
	seq := until(`"user_message"`).Get("seq").Raw
	idle()
	w.call("POST /conversations/"+id+"/rewind", `{"what":"both","seq":`+seq+`}`)
	w.has(files{"allowed/rewound.txt": ""})
	w.call("POST /conversations/"+id+"/messages", `{"text":"Replacing question"}`)
	idle()
	w.call("PATCH /conversations/"+id, `{"title":"A pinned title","pinned":true}`)
	w.call("PATCH /conversations/"+ids["undone"], `{"archived":true}`)
}

func (w *workbench) makeAutomations(ids map[string]string) {
	add := func(arguments ...string) outcome {
		w.Helper()
		return w.ambit(append([]string{"automation", "add", "--workspace", "."}, arguments...)...).want(0)
	}
	add("digest", "Say what changed.", "--every", "weekday", "--at", "08:30", "--zone", "Asia/Seoul", "--paused")
	w.model.Add(say("Nothing changed."))
	w.ambit("automation", "run", "digest").want(0)

	hook := add("hook", "Note the delivery.", "--webhook", "--grant", "edit:hook.txt")
	ids["hook path"], ids["hook secret"] = strings.TrimPrefix(hook.after("POST to"), "/api/v1"), hook.after("Secret")
	w.model.Add(say("Noted."))
	until := w.watch("")
	w.deliver(ids, "first delivery")
	until("(webhook) finished")

	add("asks", "Write the report.", "--manual")
	w.model.Add(calls(write("report.txt", "approved\n")))
	w.ambit("automation", "run", "asks").want(4, "parked")
}

// readEverything returns the API's answer to each request that reads stored data.
func (w *workbench) readEverything() map[string]json.RawMessage {
	answers := map[string]json.RawMessage{}
	get := func(path string, ofEach ...string) {
		answer := w.call("GET "+path, "")
		if answer.Get("code").Exists() && answer.Get("message").Exists() {
			w.Fatalf("%s: %s", path, answer)
		}
		answers[path] = json.RawMessage(answer.Raw)
		for _, id := range answer.Get("items.#.id").Array() {
			for _, pattern := range ofEach {
				path := strings.Replace(pattern, "{id}", id.Str, 1)
				answers[path] = json.RawMessage(w.call("GET "+path, "").Raw)
			}
		}
	}
	here := "?workspace=" + w.dir
	ofConversation := []string{"/conversations/{id}", "/conversations/{id}/events", "/conversations/{id}/usage"}
	get("/conversations", ofConversation...)
	get("/conversations?archived=true", ofConversation...)
	get("/changes"+here, "/changes/{id}"+here)
	get("/goals", "/goals/{id}", "/goals/{id}/timeline", "/goals/{id}/diff", "/goals/{id}/spending")
	get("/automations", "/automations/{id}", "/automations/{id}/runs")
	for _, path := range []string{
		"/inbox", "/notices", "/audit?limit=1000", "/search?q=메모", "/providers", "/prices", "/settings", "/workspaces", "/rules" + here,
		"/mcp/servers", "/memory", "/memory/changes", "/skills/greet",
	} {
		get(path)
	}
	return answers
}
