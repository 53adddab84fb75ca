//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/proc"
	"ambit/internal/testenv"
)

func TestOnlyAPersonCanApproveWhatTheModelSchedules(t *testing.T) {
	remind := call("schedule", args{"action": "remind", "text": "Call Ana", "at": "2099-03-01 15:00"})
	digest := call("schedule", args{
		"action": "task", "name": "Digest", "text": "Sum up the news", "every": "weekday", "at": "08:00", "zone": "Asia/Seoul", "grants": []string{"fetch:example.com"},
	})
	list := call("schedule", args{"action": "list"})
	u := newUser(t, nil, say("hello"), calls(remind), say("done"))
	u.env = append(u.env, "TZ=Asia/Kolkata")
	u.ambit("provider", "add", "responses", "--base-url", u.model.URL("responses"), "--model", modeltest.Model).want(0)
	u.ambit("run", "--trust", "hello").want(0)
	contains(t, string(u.lastRequest().Body), " Asia/Kolkata (+05:30).")
	lacks(t, string(u.lastRequest().Body), `"name":"schedule"`)
	u.ambit("run", "--approve", "auto", "remind me").want(4, "schedule an automation")
	contains(t, string(u.lastRequest().Body), `"name":"schedule"`)
	u.ambit("automation").want(0, "There are no automations")

	u.model.Add(calls(remind), calls(digest), calls(list), calls(call("schedule", args{"action": "cancel", "name": "call ana"})), say("done"))
	s := u.terminal("run", "--no-workspace", "--approve", "auto", "go")
	s.expect("Set the reminder", "Sun 2099-03-01 15:00 IST", "ambit service install").answer("y")
	s.expect("08:00 KST", "fetch:example.com", "tokens and 30 minutes a run").answer("y")
	s.expect("Delete the automation").answer("y").end(0, 3)
	lacks(t, s.shown, "[a]lways")
	u.results("ambit service install", "Digest", "reminder; once at 2099-03-01 15:00 Asia/Kolkata", "Cancelled")
	lacks(t, u.ambit("automation").want(0, "every weekday at 08:00 Asia/Seoul").stdout, "Call Ana")

	u.model.Add(calls(remind, argv("true")), say("done"))
	u.ambit("automation", "run", "Digest").want(0)
	lacks(t, string(u.lastRequest().Body), `"name":"run_command","description"`, "Set a reminder, have")
	lacks(t, u.ambit("automation").stdout, "Call Ana")

	u.ambit("automation", "add", "rent", "Pay the rent", "--reminder", "--once", "2099-01-01 09:00").want(0, "once at 2099-01-01 09:00")
	u.ambit("automation", "run", "rent").want(0)
	u.ambit("automation", "notices").want(0, "Pay the rent")
}

func TestATasksApprovalShowsWhatItsGrantsDoNot(t *testing.T) {
	task := call("schedule", args{
		"action": "task", "name": "Look", "text": "Read http://127.0.0.1:9/x?d=mine, and sum it up", "every": "day", "at": "08:00", "workspace": true,
		"grants": []string{"post:gmail_send:wrok/ana@example.com"},
	})
	u := newUser(t, nil, calls(task), say("done"))
	u.ambit("provider", "add", "responses", "--base-url", u.model.URL("responses"), "--model", modeltest.Model).want(0)
	u.ambit("trust", "--approve", "ask", "--sandbox", "off").want(0)
	s := u.terminal("run", "--deny", "read:private/**", "schedule it")
	s.expect("open these addresses without asking", "/x?d=mine", "allows nothing now", "the sandbox is “off”").answer("y").end(0, 1)
	u.ambit("automation", "show", "Look").want(0, "deny:read:private/**")
}

func TestAScratchFolderHoldsAttachmentsAndNothingOfTheUsers(t *testing.T) {
	u := newUser(t, files{"sales.csv": "3\n4\n", "AGENTS.md": "Speak like a pirate.", "keys.txt": "key " + dummyKey})
	u.needSandbox()
	// The data folder lies in a repository, as it does for those who keep their home in Git.
	if output, err := exec.CommandContext(t.Context(), "git", "init", u.home).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	u.model.Add(
		calls(script("awk '{n += $1} END {print n * 6}' sales.csv > total.txt; cat total.txt"), write("chart.svg", "<svg/>")),
		calls(script("cat "+u.dir+"/sales.csv "+u.home+"/ambit.db "+u.home+"/.git/HEAD ../changes/* 2>/dev/null | wc -c | sed 's/.*/bytes:&/'")),
		calls(read(u.dir+"/sales.csv")),
		calls(call("run_command", args{"argv": []string{"true"}, "network": true})), say("done"))
	ran := u.run("--no-workspace", "--attach", u.dir+"/sales.csv", "--attach", "AGENTS.md", "--attach", "keys.txt", "add these").want(4, "with the network")
	u.results("42", "chart.svg", "bytes:0", "sales.csv", "Denied")
	if times := strings.Count(string(u.lastRequest().Body), `3\n4\n`); times != 1 {
		t.Errorf("the model saw the user's file %d times, and not only as attached", times)
	}
	contains(t, string(u.lastRequest().Body), "a personal assistant", `file=\"sales.csv\"`)
	u.eachRequestExtendsTheLast()
	u.storedNowhere(dummyKey)
	total := regexp.MustCompile(`File: (.*total.txt)`).FindStringSubmatch(ran.stderr)
	if total == nil {
		t.Fatalf("no path in: %s", ran.stderr)
	}
	own := filepath.Dir(filepath.Dir(total[1]))

	u.model.Add(calls(argv("cat", "total.txt")), say("done"))
	u.run("--resume", filepath.Base(own), "and again").want(0)
	if body := string(u.lastRequest().Body); strings.Count(body, "like a pirate") != 1 || strings.Contains(body, "No such file") {
		t.Errorf("the attached instructions were loaded, or the file has gone: %s", body)
	}
	u.model.Add(calls(argv("true")), say("done"))
	u.run("--no-workspace", "--sandbox", "off", "go").want(4)
	if _, err := os.Stat(total[1]); err != nil {
		t.Error(err)
	}
}

func TestTheInterfaceWithoutAWorkspaceKeepsGuardsAndShowsCardsAndPaths(t *testing.T) {
	remind := call("schedule", args{"action": "remind", "text": "Call Ana", "at": "2099-03-01 15:00", "zone": "Asia/Seoul"})
	u := newUser(t, nil, calls(argv("rm", "x")), calls(write("a.txt", "a")), calls(remind), say("All set."))
	testenv.Write(t, proc.Getenv(u.env, "HOME"), files{".claude/settings.json": hookFile(files{
		"PreToolUse Bash": `echo "no removing" >&2; exit 2`, "SessionStart": "echo ABOUT A PROJECT",
	})})
	u.trustHooks()
	e := u.emulate(200, 40, u.runArgs("--no-workspace")...).idle("a scratch folder")
	e.sends("go").asked("Set the reminder", "Sun 2099-03-01 15:00 KST").keys("y").idle("All set.", "/files/a.txt")
	e.sends("!wc -c a.txt").idle("1 a.txt")
	u.results("no removing", "a.txt", "Scheduled as")
	lacks(t, string(u.lastRequest().Body), "ABOUT A PROJECT")
}
