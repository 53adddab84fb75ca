//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/proc"
	"ambit/internal/testenv"
)

func granted(text string, grants ...string) modeltest.Call {
	return call("run_command", args{"script": text, "grants": grants})
}

func grantIsGivenOnce(s *scene) {
	s.needSandbox()
	s.trust("auto")
	outside := testenv.Dir(s, files{"1": "first text", "2": "second text"})
	s.decide = func() bool { return true }
	s.model.Add(calls(granted("cat "+outside+"/1", "folder:"+outside)), calls(argv("cat", outside+"/2")), done())
	s.send(message{text: "go"})
	s.results("first text", `grants: ["folder:`+outside+`"]`)
	lacks(s.T, s.sent(), "second text")
	if s.questions != 1 {
		s.Errorf("%d questions were asked", s.questions)
	}
}

func TestAGrantNeedsAYesAndTheSummaryNamesAFlagThatWorks(t *testing.T) {
	ask := calls(granted("echo got-${#TEAM_NAME}", "env:TEAM_NAME"))
	u := newUser(t, nil, ask, say("1"), ask, calls(script("echo again-${#TEAM_NAME}")), say("2"), ask, say("3"))
	u.needSandbox()
	u.env = append(u.env, "TEAM_NAME=orange")
	u.run("--trust", "--approve", "auto", "go").want(4, "(allow with --allow grant:env:TEAM_NAME)")
	u.run("--approve", "auto", "--allow", "grant:env:TEAM_NAME", "go").want(0)
	u.results("got-6", "again-6")
	u.ambit("trust", "grant", "env:TEAM_NAME").want(0)
	u.run("--approve", "auto", "--deny", "grant:env:*", "go").want(0)
	u.results("Denied by the rule deny:grant:env:*")
}

func TestAGrantLastsAsLongAsTheAnswerSays(t *testing.T) {
	u := newUser(t, nil, calls(granted("true", "env:FIRST_NAME")), calls(granted("echo", "env:LAST_NAME")), calls(script("echo ${#FIRST_NAME}-${#LAST_NAME}")), say("1"),
		calls(script("echo ${#FIRST_NAME}-${#LAST_NAME}")), say("2"))
	u.needSandbox()
	u.env = append(u.env, "FIRST_NAME=orange", "LAST_NAME=pear")
	u.ambit("trust", "--approve", "auto").want(0)
	u.terminal(u.runArgs("go")...).expect("It asks for your variable FIRST_NAME.").answer("c").answer("a").end(0, 2)
	u.results("exit 0", "exit 0", "6-4")
	u.ambit("trust", "list").want(0, "env:LAST_NAME")
	u.run("again").want(0)
	u.results("0-4")
}

func TestABlockedGoalsAdviceWorksWhenFollowedWithoutBubblewrap(t *testing.T) {
	work := calls(script("echo made > out.txt"))
	u := newUser(t, nil, work, say("stuck"), work, calls(call("finish_goal", args{"summary": "made"})), say("done"))
	programs := testenv.Dir(t, nil)
	for _, name := range []string{"bash", "git", "test"} {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(programs, name)); err != nil {
			t.Fatal(err)
		}
	}
	u.unset("PATH")
	u.env = append(u.env, "PATH="+programs)
	if strings.Contains(u.ambit("doctor").stdout, "ok  Sandbox full") {
		t.Skip("the full sandbox needs no bubblewrap here")
	}
	last := u.ambit(u.goalArgs("--approve", "ask", "--check", "test -f out.txt", "Make it")...)
	for _, flag := range []string{"--sandbox", "--approve auto"} {
		advice := regexp.MustCompile(`To continue: ambit (.*` + flag + `.*)`).FindStringSubmatch(last.stderr + last.stdout)
		if advice == nil {
			t.Fatal(last.stderr, last.stdout)
		}
		words, err := proc.Split(advice[1])
		if err != nil {
			t.Fatal(err)
		}
		last = u.ambit(words...)
	}
	last.want(0)
	u.has(files{"out.txt": "made\n"})
}

func TestAReadOnlyCommandChangesNothingAndReachesNoServer(t *testing.T) {
	u := newUser(t, files{"a.txt": "alpha\n"})
	u.needSandbox()
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") })
	address, _ := url.Parse(server.URL)
	outside := testenv.Dir(t, files{"kept": "kept"})
	u.ambit("trust", "--approve", "auto").want(0)
	u.ambit("trust", "grant", "folder-rw:"+outside, "port:"+address.Port()).want(0)
	attempts := "cat a.txt; git log --oneline | wc -l; echo t > $TMPDIR/t && echo temp-works; rm a.txt; touch b.txt; git branch other; rm " + outside + "/kept; " +
		"echo GET / > /dev/tcp/127.0.0.1/" + address.Port() + " && echo connected-$?; echo proxy-${HTTPS_PROXY:-none}"
	u.model.Add(calls(script(attempts)), calls(call("run_command", args{"script": "true", "network": true})), calls(call("run_command", args{"script": "true", "unsandboxed": true})), say("the plan"))
	u.run("--mode", "plan", "--allow", "unsandboxed:true", "go").want(0)
	u.results("alpha\n1\ntemp-works", "plan mode permits only reading", "plan mode permits only reading")
	contains(t, u.lastRequest().Results[0].Text, "proxy-none")
	lacks(t, u.lastRequest().Results[0].Text, "connected-0")

	u.model.Add(calls(call("delegate", args{"agent": "explorer", "task": "look"})), calls(script(attempts)), say("report"), say("done"))
	u.run("go").want(0)
	requests := u.model.Requests()
	contains(t, requests[len(requests)-2].Results[0].Text, "temp-works", "Read-only file system")

	u.model.Add(calls(script("cat a.txt")), say("without it"))
	u.run("--mode", "answer", "--approve", "ask", "go").want(0)
	u.results("needs the user's approval")

	u.has(files{"a.txt": "alpha\n", "b.txt": "", ".git/refs/heads/other": ""})
	u.dir = outside
	u.has(files{"kept": "kept"})
}
