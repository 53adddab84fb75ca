package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/app"
	"ambit/internal/document/documenttest"
	"ambit/internal/modeltest"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestLookupFindsOnlyFilesThatCanBeShown(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, project())
	w.names["OTHER"] = testenv.Dir(t, texts{"outside.txt": "x"})
	if os.Symlink(".env", filepath.Join(w.dir, "alias")) != nil || os.Symlink(w.names["OTHER"], filepath.Join(w.dir, "away")) != nil {
		testenv.Missing(t, "symbolic links")
	}
	w.names["ID"] = w.play(row{"POST /conversations", `{"workspace":"$DIR"}`, nil}).Get("id").Str
	w.names["BARE"] = w.play(row{"POST /conversations", `{}`, nil}).Get("id").Str
	const names = `{"names":["./logo.png","$DIR/src/main.go","src","gone",".env","alias",".git/config","away/outside.txt","$OTHER/outside.txt",""]}`
	lookup := row{"POST /conversations/$ID/files/lookup", names, texts{"files.#.path": `["logo.png","src/main.go"]`, "files.0.name": "./logo.png"}}
	before := w.play(lookup).Get("files.0.version").Str
	w.must(os.WriteFile(filepath.Join(w.dir, "logo.png"), []byte(pngStart+"more"), 0o600))
	if w.play(lookup).Get("files.0.version").Str == before {
		t.Error("a changed file kept its version")
	}
	w.play(
		row{"POST /conversations/$BARE/files/lookup", names, texts{"files": "[]"}},
		row{"POST /conversations/none/files/lookup", names, fails("not_found")},
		row{"GET /files/preview?conversation=$ID&path=logo.png", "", texts{"kind": "image"}},
		row{"GET /files/preview?conversation=$ID&path=alias", "", fails("sensitive_file")},
		row{"GET /files/preview?conversation=$BARE&path=logo.png", "", fails("outside_workspace")},
		row{"GET /files/preview?path=logo.png", "", fails("invalid_request")},
	)
}

func TestConversationShowsItsOwnTemporaryFiles(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(testenv.Dir(t, texts{"private.txt": "x"}), "private.txt")
	script := `cd "$TMPDIR" && echo drawn > chart.svg && echo A=b > .env && ln -s ` + outside + ` link.txt`
	w := ready(t, "auto", nil, calling("run_command", object{"script": script}), modeltest.Turn{Text: "Done."})
	if level, _, _ := w.app.SandboxLevel(t.Context(), w.dir); level != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	w.start("draw")
	stream.until("run_finished")
	w.names["OTHER"] = w.play(row{"POST /conversations", `{"workspace":"$DIR"}`, nil}).Get("id").Str
	const names = `{"names":["$TMPDIR/chart.svg","$TMPDIR/.env","$TMPDIR/link.txt","$TMPDIR/../lock"]}`
	w.play(
		row{"POST /conversations/$ID/files/lookup", names, texts{"files.#.name": `["$TMPDIR/chart.svg"]`}},
		row{"GET /files/preview?conversation=$ID&path=$TMPDIR/chart.svg", "", texts{"text": "drawn\n"}},
		row{"POST /conversations/$OTHER/files/lookup", names, texts{"files": "[]"}},
	)
}

func TestTemporaryFilesThatAnAnswerNamesStayUntilTheConversationIsDeleted(t *testing.T) {
	t.Parallel()
	const secret = "q8Zr2LmV5xT9bN4kW7cH1pD6sJ3fY0gAeU"
	script := `cd "$TMPDIR" && echo first > chart.svg && echo a,b > 'my table (1).csv' && echo 그림 > 그림.svg &&
		echo x > unnamed.txt && echo A=b > .env && printf 'it is %s%s\n' ` + secret[:9] + " " + secret[9:] + ` > log.txt`
	answer := "![](<$TMPDIR/chart.svg>), [all]($TMPDIR/my%20table%20(1).csv), $TMPDIR/그림.svg를, `$TMPDIR/.env` and $TMPDIR/log.txt:1."
	w := ready(t, "auto", texts{".env": "TOKEN=" + secret + "\n"}, calling("run_command", object{"script": script}), modeltest.Turn{Text: answer},
		calling("run_command", object{"script": `echo redrawn > "$TMPDIR/chart.svg"`}), modeltest.Turn{Text: "Redrawn."})
	if level, _, _ := w.app.SandboxLevel(t.Context(), w.dir); level != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox")
	}
	stream := w.watch()
	stream.say("draw")
	stream.say("again")
	record, err := w.app.Store.ConversationByID(t.Context(), w.names["ID"])
	w.must(err)
	handle, err := w.app.Conversation(t.Context(), record, app.Client{})
	w.must(err)
	w.must(handle.End())

	w.names["OTHER"] = w.play(row{"POST /conversations", `{"workspace":"$DIR"}`, nil}).Get("id").Str
	const kept = `"$TMPDIR/chart.svg","$TMPDIR/my table (1).csv","$TMPDIR/그림.svg","$TMPDIR/log.txt"`
	const names = `{"names":[` + kept + `,"$TMPDIR/.env","$TMPDIR/unnamed.txt"]}`
	w.play(
		row{"POST /conversations/$ID/files/lookup", names, texts{"files.#.path": "[" + kept + "]"}},
		row{"GET /files/preview?conversation=$ID&path=$TMPDIR/chart.svg", "", texts{"text": "redrawn\n"}},
		row{"POST /conversations/$OTHER/files/lookup", names, texts{"files": "[]"}},
	)
	copies, _ := filepath.Glob(filepath.Join(w.app.Store.ShownDir(record.ID), "*"))
	for _, name := range copies {
		if content, err := os.ReadFile(name); err != nil || strings.Contains(string(content), secret) {
			t.Errorf("a copy holds %q, %v", content, err)
		}
	}
	w.play(row{"DELETE /conversations/$ID", "", nil})
	if _, err := os.Stat(w.app.Store.ShownDir(record.ID)); len(copies) != 4 || err == nil {
		t.Errorf("%d copies, and after deleting: %v", len(copies), err)
	}
}

// The browser tests read pages. Compiling the engine for that is slow under the race detector.
func TestPreviewKnowsWhatIsAPDFAndWhatIsWhole(t *testing.T) {
	t.Parallel()
	const line = "<g/>           \n"
	w := newWorkbench(t, texts{
		"a.pdf": documenttest.PDF("one"), "note.txt": "%PDF-1.4 is how they begin\n", ".ssh/a.pdf": documenttest.PDF("one"),
		"large.svg": strings.Repeat(line, 66_000),
	})
	w.play(
		row{"GET /files/preview?$WS&path=a.pdf", "", texts{"kind": "pdf", "text": ""}},
		row{"GET /files/preview?$WS&path=note.txt", "", texts{"kind": "text"}},
		row{"GET /files/preview?$WS&path=large.svg", "", texts{"kind": "text", "truncated": ""}},
		row{"GET /files/page?$WS&path=note.txt&page=1", "", fails("unreadable_file")},
		row{"GET /files/page?$WS&path=.ssh/a.pdf&page=1", "", fails("sensitive_file")},
		row{"GET /files/page?$WS&path=a.pdf&page=0", "", fails("invalid_request")},
	)
}

func TestAScratchFolderIsShownDownloadedAndDeletedWithItsConversation(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, writing("out/표.svg", "<svg/>"), modeltest.Turn{Text: "Done."})
	stream := w.watch()
	const message = `{"message":{"text":"draw","attachments":[{"name":"../a.csv","text":"1"},{"name":"a.csv","text":"1"},{"name":"a.csv","text":"2"}]}}`
	id := w.play(row{"POST /conversations", message, nil}).Get("id").Str
	stream.until("run_finished")
	w.names["ID"], w.names["OTHER"] = id, w.play(row{"POST /conversations", `{"workspace":"$DIR"}`, nil}).Get("id").Str
	w.must(os.Symlink(filepath.Join(w.app.Home, "ambit.db"), filepath.Join(w.app.ScratchDir(id), "link")))
	w.must(os.WriteFile(filepath.Join(w.app.ScratchDir(id), ".env"), []byte("A=b"), 0o600))
	w.play(
		row{"POST /conversations/$ID/files/lookup", `{"names":["out/표.svg","link",".env","../changes"]}`, texts{"files.#.path": `["out/표.svg"]`}},
		row{"GET /files/preview?conversation=$ID&path=out/표.svg", "", texts{"text": "<svg/>"}},
		row{"GET /conversations/$ID/files/download?path=a.csv", "", texts{"@this": "1"}},
		row{"GET /conversations/$ID/files/download?path=a-2.csv", "", texts{"@this": "2"}},
		row{"GET /conversations/$ID/files/download?path=link", "", fails("outside_workspace")},
		row{"GET /conversations/$ID/files/download?path=.env", "", fails("sensitive_file")},
		row{"GET /conversations/$OTHER/files/download?path=a.csv", "", fails("not_found")},
		row{"DELETE /conversations/$ID", "", nil},
	)
	for _, folder := range []string{"scratch", "sandbox", "changes"} {
		if left, _ := os.ReadDir(filepath.Join(w.app.Home, folder)); len(left) > 0 {
			t.Errorf("%s still holds %v", folder, left)
		}
	}
}
