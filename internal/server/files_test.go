package server

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

const pngStart = "\x89PNG\r\n\x1a\n\x00\x00"

func project() texts {
	return texts{
		".gitignore": "build/\n", ".env": "TOKEN=hidden-value-12345\n", "AGENTS.md": "Be brief.\n", "build/out.js": "x",
		"src/main.go": "one\ntwo\nthree\n", "src/회의록.md": "\xEF\xBB\xBF안녕\n", "logo.png": pngStart, "blob.bin": "a\x00b\x00\x01",
		"notes.txt": "the key is " + dummyKey + "\n", "big.txt": strings.Repeat("0123456789 abcd\n", 70_000),
	}
}

func TestUntrustedFolderIsBrowsedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, project(), "AMBIT_API_KEY="+dummyKey)
	home := testenv.Dir(t, texts{".ssh/config": "Host x", "code/a": "", "outside.txt": "x"})
	w.names["OTHER"], w.names["DATA"] = url.QueryEscape(home), url.QueryEscape(w.app.Home)
	if os.Symlink(".env", filepath.Join(w.dir, "alias")) != nil || os.Symlink(home, filepath.Join(w.dir, "away")) != nil {
		testenv.Missing(t, "symbolic links")
	}
	w.play(
		row{"GET /folders?path=$OTHER", "", texts{"items.#.name": `["code"]`, "path": home, "parent": filepath.Dir(home)}},
		row{"GET /folders?path=~", "", texts{"items": "[]"}},
		row{"GET /folders?path=$OTHER/none", "", fails("invalid_folder")},
		row{"GET /workspaces/review?$WS", "", texts{"trusted": "false", "repository": "true", "instructions": "Be brief.", "steering": `["AGENTS.md"]`, "sensitive": `[".env"]`}},
		row{"GET /files/tree?$WS&limit=4", "", texts{"items.#.name": `["build","src",".env",".gitignore"]`, "items.2.sensitive": "true", "next_cursor": "4"}},
		row{"GET /files/tree?$WS&path=src&cursor=1", "", texts{"items.#.path": `["src/회의록.md"]`, "next_cursor": ""}},
		row{"GET /files/tree?$WS&path=..", "", fails("outside_workspace")},
		row{"GET /files/preview?$WS&path=src/회의록.md", "", texts{"kind": "text", "text": "안녕\n"}},
		row{"GET /files/preview?$WS&path=notes.txt", "", texts{"kind": "text"}},
		row{"GET /files/preview?$WS&path=big.txt", "", texts{"truncated": "true"}},
		row{"GET /files/preview?$WS&path=logo.png", "", texts{"image.media_type": "image/png"}},
		row{"GET /files/preview?$WS&path=blob.bin", "", texts{"kind": "binary", "size": "5"}},
		row{"GET /files/preview?$WS&path=src", "", fails("unreadable_file")},
		row{"GET /files/preview?$WS&path=gone", "", fails("not_found")},
		row{"GET /files/preview?$WS&path=.env", "", texts{"code": "sensitive_file", "params.name": ".env"}},
		row{"GET /files/preview?$WS&path=alias", "", fails("sensitive_file")},
		row{"GET /files/preview?$WS&path=.git/config", "", fails("sensitive_file")},
		row{"GET /files/preview?$WS&path=away/outside.txt", "", fails("outside_workspace")},
		row{"GET /files/preview?workspace=$OTHER/.ssh&path=config", "", fails("sensitive_file")},
		row{"GET /files/preview?workspace=$DATA&path=ambit.db", "", fails("sensitive_file")},
		row{"GET /files/find?$WS&q=smg", "", texts{"items.0.path": "src/main.go"}},
		row{"GET /files/find?$WS&q=회록", "", texts{"items.0.spans.#(match==true)#.text": `["회","록"]`}},
		row{"GET /files/find?$WS&q=out.js", "", texts{"items": "[]"}},
		row{"GET /files/find?$WS&q=.env", "", texts{"items": "[]"}},
		row{"GET /git/status?$WS", "", fails("untrusted")},
		row{"GET /git/diff?$WS", "", fails("untrusted")},
		row{"POST /rules?$WS", `{"rule":"commit"}`, fails("untrusted")},
		row{"POST /workspaces/grants?$WS", `{"grant":"env:NAME"}`, fails("untrusted")},
	)
}

func TestAttachmentsReachTheModelFromAnUntrustedFolder(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", project(), turn{Text: "Seen."})
	w.play(
		row{"POST /vault/unlock", `{"passphrase":"open sesame"}`, nil},
		row{"PUT /providers/fake", `{"key":"$KEY"}`, nil},
		row{"GET /files/preview?$WS&path=notes.txt", "", nil},
		row{"DELETE /workspaces/trust?$WS", "", nil},
	)
	w.names["ID"] = w.play(row{"POST /conversations", `{"workspace":"$DIR"}`, nil}).Get("id").Str
	sending := func(attachments string, want texts) row {
		return row{"POST /conversations/$ID/messages", `{"text":"look","attachments":[` + attachments + `]}`, want}
	}
	stream := w.watch()
	w.play(
		sending(`{"path":".env"}`, fails("sensitive_file")),
		sending(`{"name":".env","text":"A=b"}`, fails("sensitive_file")),
		sending(`{"path":"../x"}`, fails("outside_workspace")),
		sending(`{"path":"logo.png"}`, fails("invalid_attachment")),
		sending(`{"path":"blob.bin"}`, fails("invalid_attachment")),
		sending(`{"path":"src/main.go","start_line":9}`, fails("invalid_attachment")),
		sending(`{"path":"src/main.go","text":"x"}`, fails("invalid_attachment")),
		sending(`{"path":"big.txt"}`, texts{"code": "too_large", "params.limit_mb": "1", "params.name": "big.txt"}),
		sending(`{"path":"src/main.go","start_line":2,"end_line":2},{"path":"notes.txt"},{"name":"a.png","data":"`+base64.StdEncoding.EncodeToString(modeltest.PNG(1, 1))+`"}`, nil),
	)
	stream.until("run_finished")
	const attachments = `items.#(type=="user_message").data.attachments.`
	w.play(row{"GET /conversations/$ID/events", "", texts{attachments + "0.name": "src/main.go:2-2", attachments + "0.text": "two\n", attachments + "2.image.media_type": "image/png"}})
	sent := string(w.model.Requests()[0].Body)
	if !strings.Contains(sent, "the key is") || strings.Contains(sent, dummyKey) || strings.Contains(sent, "Be brief") || strings.Contains(sent, "read_file") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestGitStatusAndDiff(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", texts{".gitignore": "build/\n", "build/x": "", ".env": "A=1\n", "a.txt": "a\n", "b.txt": "b\n", "old.txt": "kept\n"})
	testenv.Write(t, w.dir, texts{".env": "TOKEN=hidden-value-12345\n", "a.txt": "A\n", "b.txt": "B\n", "new/c.txt": "password = \"hunter2hunter2!\"\n"})
	testenv.Git(t, w.dir, "add", "a.txt")
	testenv.Git(t, w.dir, "mv", "old.txt", "z.txt")
	w.names["PLAIN"] = "workspace=" + url.QueryEscape(testenv.Dir(t, nil))
	w.play(
		row{"GET /files/tree?$WS", "", texts{"items.#(ignored==true)#.name": `["build"]`}},
		row{"GET /git/status?$WS", "", texts{
			"branch": "main", "items.#.path": `[".env","a.txt","b.txt","z.txt","new/c.txt"]`, "items.0.sensitive": "true",
			"items.1.staged": "modify", "items.2.unstaged": "modify", "items.3.from": "old.txt", "items.4.untracked": "true",
		}},
		row{"GET /git/diff?$WS&scope=staged", "", texts{"items.#.path": `["a.txt","z.txt"]`, "items.0.diff": "@@ -1 +1 @@\n-a\n+A\n"}},
		row{"GET /git/diff?$WS&scope=unstaged&limit=2", "", texts{"items.#.path": `[".env","b.txt"]`, "items.0.diff": "", "next_cursor": "2"}},
		row{"GET /git/diff?$WS&path=new", "", texts{"items.#.op": `["create"]`}},
		row{"PUT /workspaces/trust?$PLAIN", `{"approval":"ask"}`, nil},
		row{"GET /git/status?$PLAIN", "", fails("no_repository")},
		row{"GET /git/diff?$PLAIN", "", fails("no_repository")},
	)
	if all := w.play(row{"GET /git/diff?$WS", "", texts{"items.#": "5"}}).text; strings.Contains(all, "hidden-value") || strings.Contains(all, "hunter2") {
		t.Errorf("a secret shows in %s", all)
	}
}

func TestTrustGrantsAndRules(t *testing.T) {
	t.Parallel()
	w := ready(t, "edits", nil)
	w.names["RULE"] = w.play(row{"POST /rules?$WS", `{"rule":"run-prefix:git status"}`, texts{"rule": "run-prefix:git status"}}).Get("id").String()
	w.play(
		row{"POST /rules?$WS", `{"rule":"everything"}`, fails("invalid_rule")},
		row{"POST /rules?$WS", `{"rule":"edit:src/**"}`, nil},
		row{"DELETE /rules/$RULE", "", nil},
		row{"DELETE /rules/$RULE", "", fails("not_found")},
		row{"GET /rules?$WS", "", texts{"items.#.rule": `["edit:src/**"]`}},
		row{"POST /workspaces/grants?$WS", `{"grant":"port:x"}`, fails("invalid_grant")},
		row{"POST /workspaces/grants?$WS", `{"grant":"env:ONE"}`, nil},
		row{"POST /workspaces/grants?$WS", `{"grant":"env:TWO"}`, nil},
		row{"DELETE /workspaces/grants?$WS&grant=env:ONE", "", nil},
		row{"GET /workspaces", "", texts{"items.0.path": "$DIR", "items.0.approval": "edits", "items.0.grants": `["env:TWO"]`}},
	)
	w.must(os.RemoveAll(w.dir))
	w.play(
		row{"GET /workspaces", "", texts{"items.0.missing": "true"}},
		row{"POST /conversations", `{"workspace":"$DIR"}`, fails("invalid_folder")},
		row{"DELETE /workspaces/trust?$WS", "", nil},
		row{"GET /rules", "", texts{"items": "[]"}},
	)
}
