//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestSuiteThatNeedsEnvAndADatabasePassesOnceItsProfileIsGranted(t *testing.T) {
	const password = "s3cret-database-password"
	u := newUser(t, files{".gitignore": ".env\n", "test.sh": `set -e; . ./.env; echo "using $DB_PASSWORD"; curl -gsSf "$(cat url)/$DB_PASSWORD"`})
	u.needSandbox()
	testenv.Program(t, "curl")
	database := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/"+password {
			_, _ = io.WriteString(w, "PASS")
		}
	})
	address, _ := url.Parse(database.URL)
	testenv.Write(t, u.dir, files{".env": "DB_PASSWORD=" + password + "\n", "url": database.URL})

	u.model.Add(calls(argv("sh", "test.sh")), say("it fails"))
	u.run("--trust", "--approve", "auto", "test").want(0, "ambit trust grant", "port:"+address.Port())
	if len(database.requests()) > 0 {
		t.Fatal("the database was reached without a grant")
	}

	u.ambit("trust", "grant", "file:.env", "port:"+address.Port()).want(0)
	u.ambit("trust", "list").want(0, "file:.env")
	u.model.Add(calls(argv("sh", "test.sh")), say("it passes"))
	got := u.run("--approve", "auto", "test").want(0)
	u.results("PASS")
	lacks(t, string(u.lastRequest().Body)+got.stderr, password)
}

func TestBranchCommitAndPushTakeTwoApprovals(t *testing.T) {
	u := newUser(t, failingProject(),
		calls(edit("add.sh", "$1 - $2", "$1 + $2")),
		calls(call("git_commit", args{"message": "Mend the sign", "branch": "fix"})),
		calls(call("run_command", args{"argv": []string{"git", "push", "origin", "fix"}, "unsandboxed": true})), say("pushed"))
	u.needSandbox()
	remote := testenv.Dir(t, nil)
	testenv.Git(t, remote, "init", "--bare", "--quiet")
	testenv.Git(t, u.dir, "remote", "add", "origin", remote)

	s := u.terminal(u.runArgs("--trust", "--approve", "auto", "fix it and push")...)
	s.expect("Commit on fix, a new branch", "Mend the sign", "sandbox: full").answer("y")
	s.expect("$ git push origin fix", "Outside the sandbox", "Changed so far: add.sh").answer("y").end(0, 2)
	contains(t, testenv.Git(t, remote, "log", "--format=%s", "fix"), "Mend the sign")

	u.ambit("changes", "last").want(0, ".git", "+branch fix: ")
	u.ambit("undo").want(0, "Restored in Git: HEAD, the index.", "branch fix was pushed")
	contains(t, testenv.Git(t, u.dir, "branch"), "  fix\n* main")
	u.has(files{"add.sh": broken})
}

func TestWhatACommandDoesIsShownAndUndoneFileByFile(t *testing.T) {
	before := files{"src/a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "made.txt": ""}
	u := newUser(t, files{"src/a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"},
		calls(script("rm -rf src; echo B > b.txt; echo C > c.txt; echo new > made.txt")), say("done"))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "go").want(0, "Changed during a command", "+B", "4 files changed")
	u.ambit("changes", "last").want(0, "changed during a command", "-a")

	u.ambit("undo", "--file", "b.txt").want(0)
	u.has(files{"b.txt": "b\n", "c.txt": "C\n"})
	testenv.Write(t, u.dir, files{"c.txt": "mine\n"})
	u.ambit("undo").want(1, "Conflict, left alone: c.txt")
	before["c.txt"] = "mine\n"
	u.has(before)
}

func TestAutoAsksWhereTheFullSandboxIsMissing(t *testing.T) {
	work := []turn{calls(argv("/bin/echo", "ran")), say("done")}
	u := newUser(t, nil, append(work, work...)...)
	u.needSandbox()
	u.unset("PATH")
	u.env = append(u.env, "PATH="+testenv.Dir(t, nil))
	if strings.Contains(u.ambit("doctor").stdout, "ok  Sandbox full") {
		t.Skip("the full sandbox needs nothing on PATH here")
	}
	u.ambit("doctor").want(0, "no  Sandbox full", "bubblewrap")
	u.run("--trust", "--approve", "auto", "go").want(4, "--sandbox reduced")
	u.run("--approve", "auto", "--sandbox", "reduced", "go").want(0, "leak guard does not cover", "sandbox: reduced")
	u.results("ran")
}

func TestBackgroundServerIsListedForwardedAndEndedWithAmbit(t *testing.T) {
	u := newUser(t, files{"index.html": "served"})
	u.needSandbox()
	testenv.Program(t, "perl")
	const server = `use IO::Socket; $| = 1; $s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1:8123") or die; print "ready\n";
		while ($c = $s->accept) { while (<$c>) { last unless /\S/ } print $c "HTTP/1.0 200 OK\r\n\r\nserved"; close $c }`
	var wait func(request) turn
	wait = func(r request) turn {
		if strings.Contains(r.Results[len(r.Results)-1].Text, "ready") {
			return say("it is up")
		}
		u.model.Add(turn{Do: wait})
		return calls(call("command_output", args{"id": 1, "wait_s": 30}))
	}
	u.model.Add(calls(call("run_command", args{"argv": []string{"perl", "-e", server}, "background": true})), turn{Do: wait})

	s := u.dumbTerminal("--trust", "--approve", "auto")
	s.prompted().keys("serve\r").expect("Tokens").prompted().keys("/jobs\r").expect("running")
	s.prompted().keys("/forward 8123\r").expect("Open ").prompted()
	address := regexp.MustCompile(`Open (http\S+)`).FindStringSubmatch(s.shown)[1]
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "served" {
		t.Errorf("got %q", body)
	}
	s.keys("\x04").end(0, 0)
}

func TestModelIsToldOfBackgroundCommandsThatTheUserOrAnExitEnded(t *testing.T) {
	serve := func(script string) turn {
		return calls(call("run_command", args{"script": script, "background": true}))
	}
	u := newUser(t, nil, serve("sleep 601"), serve("sleep 602"), say("Both are up."), say("One is down."), serve("sleep 603"), say("Up again."))
	u.needSandbox()
	s := u.dumbTerminal("--trust", "--approve", "auto")
	s.prompted().keys("serve\r").expect("Tokens").prompted().keys("/stop 1\r")
	s.prompted().keys("are they up?\r").expect("Tokens").prompted().keys("\x04").end(0, 0)
	contains(t, string(u.lastRequest().Body), "The user stopped background command 1 (sleep 601).")
	lacks(t, string(u.lastRequest().Body), "no longer running")

	u.run("--resume", "last", "--approve", "auto", "start it again").want(0)
	contains(t, string(u.lastRequest().Body), "background command 2 (sleep 602) is no longer running", "Background command 3 is running")
	lacks(t, string(u.lastRequest().Body), "(sleep 601) is no longer running")
	u.eachRequestExtendsTheLast()
}
