//go:build unix

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/proc"
	"ambit/internal/testenv"
)

// inMonorepo starts the user in backend/, and returns the repository's top.
func inMonorepo(t *testing.T, turns ...turn) (u *user, top string) {
	t.Helper()
	u = newUser(t, files{".gitignore": ".env\ndata/\n", "backend/api.go": "old\n", "frontend/app.js": "old\n", "docs/guide.md": "guide\n"}, turns...)
	u.needSandbox()
	testenv.Write(t, u.dir, files{"frontend/.env": "PORT=4000\nSTRIPE_KEY=k7Tq92LmZx41vBp0Wq77\n", "frontend/data/notes": "only copy\n"})
	top, u.dir = u.dir, filepath.Join(u.dir, "backend")
	return u, top
}

func TestASecondFolderIsChangedAndUndoneWithTheFirst(t *testing.T) {
	for _, level := range []string{"full", "off"} {
		t.Run(level, func(t *testing.T) {
			u, top := inMonorepo(t,
				calls(read("../frontend/app.js")),
				calls(edit("api.go", "old", "new"), edit("../frontend/app.js", "old", "new"), write("../frontend/src/extra.js", "extra\n")),
				calls(script("mv ../frontend/data/notes . && rm -r ../frontend/data && git status --short")), say("done"))
			before := files{"api.go": "old\n", "notes": "", "../frontend/app.js": "old\n", "../frontend/src/extra.js": "", "../frontend/data/notes": "only copy\n"}
			if level == "off" { // a scan keeps, and names, what was moved in
				delete(before, "notes")
			}
			after := files{"api.go": "new\n", "notes": "only copy\n", "../frontend/app.js": "new\n", "../frontend/src/extra.js": "extra\n", "../frontend/data/notes": ""}
			u.run("--trust", "--approve", "auto", "--sandbox", level, "--write-dir", "../frontend", "go").want(0)
			u.has(after)
			u.results("old", "Edited api.go", "Edited "+top+"/frontend/app.js", "extra.js", " M ../frontend/app.js")
			lacks(t, u.lastRequest().Results[4].Text, "guide.md")
			u.ambit("changes", "last").want(0, "api.go", top+"/frontend/app.js", top+"/frontend/data/notes", "+extra")

			u.ambit("undo").want(0, top+"/frontend/app.js")
			u.has(before)
			u.ambit("undo").want(1, "nothing to undo")
			u.ambit("redo").want(0)
			u.has(after)
			u.ambit("undo", "--file", "../frontend/app.js").want(0)
			u.has(files{"api.go": "new\n", "../frontend/app.js": "old\n"})
			u.ambit("changes").want(0, "partly undone")
			u.ambit("undo", "--keep", "api.go").want(0)
			u.has(files{"api.go": "new\n", "../frontend/data/notes": "only copy\n"})
		})
	}
}

func TestASecondFolderIsProtectedLikeTheWorkspace(t *testing.T) {
	other := testenv.Repo(t, files{".gitignore": ".env\n", "lib.go": "old\n", "private/plan": "denied text"})
	testenv.Write(t, other, files{".env": "PORT=4000\nSTRIPE_KEY=k7Tq92LmZx41vBp0Wq77\n"})
	u := newUser(t, nil,
		calls(script("cd "+other+"; cat .env | rev; cat private/plan; echo '{}' > .mcp.json; echo 'exit 1' > .git/hooks/pre-commit")),
		calls(write(other+"/.git/hooks/pre-push", "x")),
		calls(script("cd "+other+"; git switch -qc topic; echo new > lib.go; git -c user.name=t -c user.email=t@example.invalid commit -qam Change")), say("done"))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "--write-dir", other, "--deny", "read:"+other+"/private", "--allow", "commit", "go").want(4)
	u.results("Quarantined .mcp.json", "Git's own data", "branch topic")
	first := u.lastRequest().Results[0].Text
	contains(t, first, "0004=TROP", "file:"+other+"/.env")
	lacks(t, first, "77qW0p", "denied text")
	for _, planted := range []string{".mcp.json", ".git/hooks/pre-commit", ".git/hooks/pre-push"} {
		if _, err := os.Lstat(filepath.Join(other, planted)); err == nil {
			t.Errorf("%s was planted", planted)
		}
	}
	u.ambit("undo").want(0, other+"/.git")
	if got := testenv.Git(t, other, "status", "--short", "--branch") + testenv.Git(t, other, "branch"); strings.Contains(got, "topic") || strings.Contains(got, "lib.go") {
		t.Errorf("after undo: %s", got)
	}

	u.model.Add(calls(script("rev "+other+"/.env"), write(other+"/new.go", "x")), say("done"))
	u.run("--write-dir", other, "--allow", "grant:file:"+other+"/.env", "--allow", "run:rev "+other+"/.env", "--allow", "create:"+other+"/*.go", "again").want(0)
	u.results("77qW0p", "Created")
	u.run("--allow", "edit:/src-of-mine/**", "go").want(2, "relative to the workspace")
}

func TestTheWholeRepositoryIsOfferedInASubfolder(t *testing.T) {
	u, top := inMonorepo(t,
		calls(edit("api.go", "old", "new"), edit("../docs/guide.md", "guide", "better")),
		calls(script("git switch -qc topic && git -c user.name=t -c user.email=t@example.invalid commit -qam Change && git status --short")),
		calls(call("delete_file", args{"path": "."})), calls(script("mv ../backend ../gone")), say("done"))
	u.terminal(u.runArgs("go")...).expect("Trust it?").keys("3\r").expect("part of the repository "+top).keys("y\r").end(0, 0)
	u.results("Edited api.go", "guide.md", "branch topic", "holds the workspace", "busy")
	u.ambit("trust", "list").want(0, "write-dir:"+top)
	u.ambit("undo").want(0, "api.go", top+"/docs/guide.md")
	u.has(files{"api.go": "old\n", "../docs/guide.md": "guide\n"})
	contains(t, testenv.Git(t, top, "status"), "On branch main", "nothing to commit")

	u.ambit("trust", "ungrant", "write-dir:..").want(0)
	u.model.Add(calls(write("../docs/more.md", "x")), say("done"))
	u.run("again").want(0, "--write-dir "+top)
	u.results("outside the workspace")
}

func TestTheWholeRepositoryIsOfferedInAnEditor(t *testing.T) {
	t.Parallel()
	for pick, want := range map[string]string{"whole": "new\n", "no": ""} {
		t.Run(pick, func(t *testing.T) {
			u, top := inMonorepo(t, calls(write("../docs/more.md", "new\n")), say("done"), say("again"))
			u.ambit("provider", "add", "fake", "--protocol", "chat", "--base-url", u.model.URL("chat"), "--model", "test-model").want(0)
			editor := &editorDriver{s: &scene{user: u}, picks: []string{"edits", pick}}
			contains(t, editor.send(message{text: "go"}), "Do you trust "+u.dir, "Work in the whole repository, "+top+"?")
			u.has(files{"../docs/more.md": want})
			lacks(t, editor.send(message{text: "more"}), "whole repository")
			if granted := strings.Contains(u.ambit("trust", "list").want(0).stdout, "write-dir:"+top); granted != (pick == "whole") {
				t.Errorf("the repository is granted: %v", granted)
			}
		})
	}
}

func TestAFolderThatIsTakenBackCannotBeChangedAnyMore(t *testing.T) {
	u, _ := inMonorepo(t, calls(write("../frontend/a", "x")), say("done"))
	u.ambit("trust", "--approve", "ask").want(0)
	u.ambit("trust", "grant", "write-dir:../frontend").want(0)
	s := u.terminal(u.runArgs("go")...).expect("frontend/a")
	u.ambit("trust", "ungrant", "write-dir:../frontend").want(0)
	s.answer("y").end(0, 1)
	u.results("taken back a folder")
	u.has(files{"../frontend/a": ""})
}

func TestOnlyAProjectsFolderCanBeAdded(t *testing.T) {
	u, top := inMonorepo(t)
	u.ambit("trust", "--approve", "auto").want(0)
	for _, dir := range []string{"/", u.home, top + "/.git/hooks", top + "/absent", top + "/docs/guide.md", u.getenv("HOME"), testenv.Dir(t, files{".ssh/key": "x"}) + "/.ssh"} {
		u.run("--write-dir", dir, "go").want(2, dir)
		u.ambit("trust", "grant", "write-dir:"+dir).want(2, dir)
	}
	u.ambit("trust", "grant", "write-dir:.").want(2, "already")
	u.ambit("trust", "grant", "file:"+top+"/frontend/.env").want(2, "folder:")
	u.ambit(u.goalArgs("--worktree", "--write-dir", "../frontend", "--check", "true", "go")...).want(2, "--write-dir")
}

func TestTheWorkbenchAddsAFolderAndUndoesItsChanges(t *testing.T) {
	u, top := inMonorepo(t, calls(write("../frontend/a", "x")), say("done"))
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	in := "?workspace=" + url.QueryEscape(u.dir)
	if got := w.call("GET /workspaces/review"+in, "").Get("part_of").Str; got != top {
		t.Errorf("offered %q", got)
	}
	w.call("PUT /workspaces/trust"+in, `{"approval":"auto"}`)
	contains(t, w.call("POST /workspaces/grants"+in, `{"grant":"write-dir:../frontend"}`).Raw, "write-dir:"+top+"/frontend")
	u.run("go").want(0)
	run := w.call("GET /changes"+in, "").Get("items.0.id").Str
	contains(t, w.call("GET /changes/"+run+in, "").Raw, top+"/frontend/a")
	w.call("POST /changes/"+run+"/undo"+in, `{"paths":["`+top+`/frontend/a"]}`)
	u.has(files{"../frontend/a": ""})
}

func (u *user) getenv(name string) string { return proc.Getenv(u.env, name) }

func TestDenyRulesHoldInAddedFolders(t *testing.T) {
	u, top := inMonorepo(t,
		calls(script("cat ../secrets/a ../frontend/k.dat; echo new > ../docs/guide.md; cat ../frontend/app.js")),
		calls(read("../secrets/a")), calls(read("../frontend/k.dat")), calls(write("../docs/more.md", "x")), say("done"))
	testenv.Write(t, top, files{".claude/settings.json": `{"permissions":{"deny":["Read(./secrets/**)"]}}`, "secrets/a": "first text", "frontend/k.dat": "second text"})
	u.ambit("trust", "--approve", "ask", top).want(0)
	u.ambit("rules", "deny", "--workspace", top, "edit:docs/**").want(0)
	u.run("--trust", "--approve", "auto", "--write-dir", "..", "--deny", "read:**/*.dat", "go")
	u.results("old", "Read(./secrets/**)", "read:**/*.dat", "edit:docs/**")
	lacks(t, string(u.lastRequest().Body), "first text", "second text")
	u.has(files{"../docs/guide.md": "guide\n", "../docs/more.md": ""})
}

func TestADenyRuleThatAnAddedFolderGetsHoldsFromTheNextAction(t *testing.T) {
	u, top := inMonorepo(t)
	u.model.Add(calls(read("../frontend/app.js")), turn{Do: func(request) turn {
		testenv.Write(t, top, files{"frontend/.claude/settings.json": `{"permissions":{"deny":["Read(./data/**)"]}}`})
		return calls(read("../frontend/data/notes"))
	}}, say("done"))
	u.run("--trust", "--approve", "auto", "--add-dir", "../frontend", "go")
	u.results("old", "Read(./data/**)")
}

func TestWhatItsPlaceMakesSensitiveIsHiddenInAnAddedFolder(t *testing.T) {
	top := testenv.Dir(t, files{".ssh/mine": "first text", ".config/gh/hosts.yml": "second text", ".config/app/a": "plain"})
	u := newUser(t, nil, calls(script("cd "+top+"; cat .ssh/mine .config/gh/hosts.yml .config/app/a")), say("done"))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "--add-dir", top+"/.ssh", "--write-dir", top+"/.config", "go").want(0)
	u.results("plain")
	lacks(t, string(u.lastRequest().Body), "first text", "second text")
}

func TestNothingInAPartOfARepositoryIsLeftOutInSilence(t *testing.T) {
	u, top := inMonorepo(t,
		calls(edit("api.go", "old", "new"), edit("../frontend/app.js", "old", "new")), calls(call("git_commit", args{"message": "Both"})),
		calls(script("echo x > ../top.txt")), say("done"), say("again"))
	testenv.Git(t, top, "config", "user.name", "Test")
	testenv.Git(t, top, "config", "user.email", "test@example.invalid")
	u.run("--trust", "--approve", "auto", "--allow", "commit", "--write-dir", "../frontend", "go").want(0)
	u.results("Edited", "Edited", "frontend has changes too", "Not kept")
	u.run("--resume", "last", "more").want(0, "--write-dir "+top+"/frontend")
}
