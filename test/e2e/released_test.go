//go:build unix

package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

const (
	// releasedZip holds a data folder as version 0.1.0 (commit 4509278) left it, with its workspace, a goal's
	// worktree, an export and released.json. TestMakeReleasedData made it in releasedRoot.
	releasedZip        = "testdata/released-0.1.0.zip"
	releasedRoot       = "/tmp/ambit-released"
	releasedPassphrase = "dummy passphrase"
	releasedKey        = "dummy-released-key"
)

// released is the content of released.json.
type released struct {
	// Model is the URL of the fake model.
	Model string
	// IDs gives the conversations and goals by a name, and the webhook's path and secret.
	IDs map[string]string
	// Answers holds what the release's API answered, by the path of the GET request.
	Answers map[string]json.RawMessage
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// userIn is a user all of whose folders are in root.
func userIn(t *testing.T, root string) *user {
	u := &user{T: t, home: filepath.Join(root, "data"), dir: filepath.Join(root, "project"), model: modeltest.New(t)}
	u.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(root, "user"), "AMBIT_HOME=" + u.home,
		"AMBIT_WORKTREES=" + filepath.Join(root, "worktrees"), "AMBIT_PASSPHRASE=" + releasedPassphrase, "AMBIT_DISCOVER=", "TZ=UTC",
	}
	must(t, os.MkdirAll(filepath.Join(root, "user"), 0o700))
	return u
}

// upgraded is a user who has the release's data. Ambit knows a workspace by its path, so the paths
// in the data are changed to the test's own, as is the model's port. Nothing else is.
func upgraded(t *testing.T) (*user, released) {
	t.Helper()
	t.Parallel()
	root := testenv.Dir(t, nil)
	u := userIn(t, root)
	archive, err := zip.OpenReader(releasedZip)
	must(t, err)
	defer archive.Close()
	var data released
	facts, err := fs.ReadFile(archive, "released.json")
	must(t, err)
	must(t, json.Unmarshal(facts, &data))

	moves := []string{releasedRoot, root, data.Model, u.model.URL("anthropic")}
	worktrees, err := fs.Glob(archive, "worktrees/*")
	must(t, err)
	for _, workspace := range append(worktrees, "project", "data") {
		moves = append(moves, undoFolder(releasedRoot+"/"+workspace), undoFolder(root+"/"+workspace))
	}
	move := strings.NewReplacer(moves...)
	for _, file := range archive.File {
		unpack(t, file, filepath.Join(root, move.Replace(file.Name)), move)
	}
	moveDatabase(t, filepath.Join(u.home, "ambit.db"), moves[:4])
	data = released{}
	must(t, json.Unmarshal([]byte(move.Replace(string(facts))), &data))
	return u, data
}

// undoFolder is the name of the folder that holds a workspace's undo data.
func undoFolder(workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return fmt.Sprintf("%x", sum[:12])
}

func unpack(t *testing.T, file *zip.File, path string, move *strings.Replacer) {
	t.Helper()
	if file.Mode().IsDir() {
		must(t, os.MkdirAll(path, 0o700))
	} else {
		source, err := file.Open()
		must(t, err)
		defer source.Close()
		content, err := io.ReadAll(source)
		must(t, err)
		if !bytes.Contains(content, []byte{0}) {
			content = []byte(move.Replace(string(content)))
		}
		must(t, os.WriteFile(path, content, 0o600))
	}
	must(t, os.Chmod(path, file.Mode().Perm()))
}

// moveDatabase replaces, in every column, the first of each pair in moves with the second.
func moveDatabase(t *testing.T, path string, moves []string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	var updates string
	must(t, db.QueryRow(`
		SELECT group_concat(format('UPDATE %s SET "%s" = replace(replace("%s", ?1, ?2), ?3, ?4) WHERE typeof("%s") = ''text''', t.name, c.name, c.name, c.name), ';')
		FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`).Scan(&updates))
	for update := range strings.SplitSeq(updates, ";") {
		_, err := db.Exec(update, moves[0], moves[1], moves[2], moves[3])
		must(t, err)
	}
}

// deliver posts to the release's webhook.
func (w *workbench) deliver(ids map[string]string, body string) gjson.Result {
	sender := *w
	sender.token = ids["hook secret"]
	return sender.call("POST "+ids["hook path"], body)
}

// get repeats a request of released.Answers.
func (w *workbench) get(path string) gjson.Result {
	return w.call("GET "+strings.Replace(path, w.dir, url.QueryEscape(w.dir), 1), "")
}

// keeps checks that got has every value of want in the same place. Its objects may have further keys.
func keeps(t *testing.T, place string, got, want gjson.Result) {
	t.Helper()
	switch {
	case want.IsObject():
		for key, value := range want.Map() {
			// The first two depend on the date and the server's port. An approval mode that is only the folder's is now left out.
			folders := key == "approval" && strings.HasSuffix(place, " settings") && !got.Map()[key].Exists()
			if key != "spent_today" && key != "webhook_url" && !folders {
				keeps(t, place+" "+key, got.Map()[key], value)
			}
		}
	case want.IsArray() && len(got.Array()) == len(want.Array()):
		for i, value := range want.Array() {
			keeps(t, fmt.Sprint(place, " ", i), got.Array()[i], value)
		}
	case want.Type == gjson.Number && got.Type == gjson.Number && math.Abs(got.Num-want.Num) < 1e-12: // sums of money round differently
	case want.IsArray() || got.Type != want.Type || got.String() != want.String():
		t.Errorf("%s is %.300s, and was %.300s", place, got.Raw, want.Raw)
	}
}

func TestReleasedDataReadsAsItDid(t *testing.T) {
	u, data := upgraded(t)
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	for path, answer := range data.Answers {
		keeps(t, path, w.get(path), gjson.ParseBytes(answer))
	}
}

func TestReleasedConversationsCarryOn(t *testing.T) {
	u, data := upgraded(t)
	resume := func(name string, turns ...turn) string {
		u.model.Add(append(turns, say("Carried on."))...)
		u.ambit("run", "--resume", data.IDs[name], "Go on").want(0, "Carried on.")
		return string(u.lastRequest().Body)
	}
	// The fake accepts only reasoning that it signed itself, so this one carries on with another protocol.
	u.protocol = "chat"
	u.model.Add(say("Carried on."))
	u.run("--resume", data.IDs["edits"], "Go on").want(0, "Carried on.")
	contains(t, string(u.lastRequest().Body), "Tidy the 메모", "An attached spec.", "첫 줄", "Tidied.", "The user likes short answers.")
	if r := u.lastRequest(); r.Images != 1 || len(r.Calls) != 7 || len(r.Results) != 7 {
		t.Errorf("the model got %d images, %d calls and %d results", r.Images, len(r.Calls), len(r.Results))
	}
	compacted := resume("compacted")
	contains(t, compacted, "What is in big.txt?", "SUMMARY: big.txt is filler")
	lacks(t, compacted, "filler line")

	// The folder is still trusted, and its rule still allows this file alone.
	rewound := resume("rewound", calls(write("allowed/new.txt", "by the rule\n")))
	contains(t, rewound, "Kept question", "Kept answer.", "Replacing question", "Replacing answer.")
	lacks(t, rewound, "Dropped")
	u.model.Add(calls(write("other.txt", "1")), say("Refused."))
	u.ambit("run", "Write another").want(4)
	u.has(files{"allowed/new.txt": "by the rule\n", "other.txt": ""})
}

func TestReleasedChangesUndoAndRedo(t *testing.T) {
	u, data := upgraded(t)
	runOf := func(name string) string {
		return gjson.GetBytes(data.Answers["/changes?workspace="+u.dir], `items.#(conversation=="`+data.IDs[name]+`").id`).Str
	}
	executable := func(want bool) {
		t.Helper()
		if info, err := os.Stat(filepath.Join(u.dir, "run.sh")); err != nil || info.Mode()&0o100 != 0 != want {
			t.Errorf("run.sh: %v, %v", info.Mode(), err)
		}
	}
	u.ambit("undo", runOf("edits"), "--yes").want(0)
	u.has(files{"notes.txt": "첫 줄\r\nsecond\r\n", "old.txt": "to be deleted\n", "new/made.txt": "", "built.txt": ""})
	executable(false)
	u.ambit("redo", runOf("edits"), "--yes").want(0)
	u.has(files{"notes.txt": "첫 줄\r\n둘째 줄\r\n", "old.txt": "", "new/made.txt": "made\n", "built.txt": "built\n", "undone.txt": ""})
	executable(true)
	u.ambit("redo", runOf("undone")).want(0)
	u.has(files{"undone.txt": "undone\n"})
	u.ambit("memory", "undo").want(0)
	lacks(t, u.ambit("memory").want(0).stdout, "short answers")
}

func TestReleasedGoalsCarryOn(t *testing.T) {
	u, data := upgraded(t)
	u.needSandbox()
	u.model.Add(calls(mend(), finish("It is 42 now.")))
	u.ambit("goal", "resume", data.IDs["blocked"]).want(0, "passed  sh run.sh", "completed")
	contains(t, told(u.lastRequest()), "Make the answer right", "want 42, got 41")
	u.ambit("goal", "apply", data.IDs["worktree"]).want(0)
	u.has(files{"answer.txt": "42\n", "from-worktree.txt": "worktree\n"})
}

func TestReleasedAutomationsCarryOn(t *testing.T) {
	u, data := upgraded(t)
	u.model.Add(say("Reported."), calls(write("hook.txt", "granted\n")), say("Noted again."))
	u.ambit("automation", "approve", u.ambit("automation", "inbox").want(0, "+approved").after("automation approve")).want(0, "Reported.")
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	until := w.watch("")
	if answer := w.deliver(data.IDs, "second delivery"); !answer.Get("run").Exists() {
		t.Fatalf("the webhook answers %s", answer)
	}
	until("(webhook) finished")
	u.has(files{"report.txt": "approved\n", "hook.txt": "granted\n"})
}

func TestReleasedVaultOpens(t *testing.T) {
	u, _ := upgraded(t)
	secrets := vault.Open(vault.Config{Dir: u.home, Passphrase: func(context.Context, bool) (string, error) { return releasedPassphrase, nil }})
	names := secrets.Names("")
	if len(names) != 3 {
		t.Fatalf("the vault holds %q", names)
	}
	origins := map[string]string{"provider/work": "https://llm.example.invalid", "web/search": "https://search.example.invalid"} // an MCP command has none
	for _, name := range names {
		if secret, err := secrets.Get(t.Context(), name, origins[name]); !strings.Contains(secret, releasedKey) {
			t.Errorf("%s is %q: %v", name, secret, err)
		}
	}
}

func TestReleasedExportImports(t *testing.T) {
	u, data := upgraded(t)
	must(t, os.RemoveAll(u.home))
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	report := w.call("POST /import?permissions=true", testenv.Read(t, filepath.Dir(u.dir), "export.jsonl"))
	keeps(t, "the report", report, gjson.Parse(`{"conversations":10,"existing":0,"prices":1,"automations":3}`))
	for path, answer := range data.Answers {
		// An import numbers events anew, and holds no undo data, secrets or, from that version, runs of automations.
		switch {
		case strings.HasSuffix(path, "/events"):
			const content = "items.#.{type,time,run,data.text,data.attachments,data.message,data.result,data.summary}"
			keeps(t, path, w.get(path).Get(content), gjson.GetBytes(answer, content))
		case path == "/prices", strings.HasPrefix(path, "/rules"), strings.HasSuffix(path, "/usage"):
			keeps(t, path, w.get(path), gjson.ParseBytes(answer))
		case path == "/goals", path == "/automations":
			const content = "items.#.{id,name,instruction,grants,objective,checks}"
			keeps(t, path, w.get(path).Get(content), gjson.GetBytes(answer, content))
		}
	}
	u.model.Add(say("Carried on."))
	u.ambit("run", "--resume", data.IDs["rewound"], "Go on").want(0)
	contains(t, told(u.lastRequest()), "Kept question", "Replacing question")
	lacks(t, told(u.lastRequest()), "Dropped")
}
