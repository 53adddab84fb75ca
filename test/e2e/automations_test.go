//go:build unix

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/testenv"
	"ambit/internal/workspace/dirfd"
)

// withAutomation saves a provider, trusts the repository, and adds an automation named job there.
func (u *user) withAutomation(flags ...string) outcome {
	u.Helper()
	u.ambit("provider", "add", "fake", "--protocol", "chat", "--base-url", u.model.URL("chat"), "--model", "test-model").want(0)
	u.ambit("trust", "--approve", "auto").want(0)
	return u.ambit(append([]string{"automation", "add", "job", "Do the job.", "--workspace", "."}, flags...)...).want(0)
}

// after returns the word that was printed after a text.
func (o outcome) after(text string) string {
	o.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(text) + ` +(\S+)`).FindStringSubmatch(o.stdout + o.stderr)
	if found == nil {
		o.Fatalf("no %q in:\n%s%s", text, o.stdout, o.stderr)
	}
	return found[1]
}

func TestApprovalWaitsAcrossAKillAndALockedVault(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "approved")), say("Written."))
	u.withAutomation()
	u.unset("AMBIT_API_KEY")
	u.model.RequireKey(dummyKey)
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	w.call("POST /vault/unlock", `{"passphrase":"dummy phrase"}`)
	w.call("PUT /providers/fake", `{"key":"`+dummyKey+`"}`)
	u.ambit("automation", "run", "job").want(4, "parked") // the server does it: this process could not get the key
	_ = w.end(syscall.SIGKILL)

	w, link = u.startWorkbench("serve")
	w.signIn(link)
	ticket := u.ambit("automation", "inbox").want(0, "“job” has been waiting", "+approved").after("automation approve")
	u.ambit("automation", "approve", ticket).want(4, "the vault is locked")
	u.has(files{"a.txt": ""})
	w.call("POST /vault/unlock", `{"passphrase":"dummy phrase"}`)
	u.ambit("automation", "approve", ticket).want(0, "Written.", "finished")
	u.ambit("automation", "approve", ticket).want(1, "no longer waiting")
	u.has(files{"a.txt": "approved"})
	u.eachRequestExtendsTheLast()
	u.ambit("automation", "notices").want(0, "waits for your approval", "while the vault is locked")
	w.watch("?after=0")("(manual) finished")
	u.ambit("audit").want(0, "(manual) parked: approval", "(manual) finished")
	u.ambit("undo").want(0)
	u.has(files{"a.txt": ""})
}

func TestAParkedRunIsAnsweredByItsID(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "1")), calls(write("b.txt", "2")), calls(write("c.txt", "3")), say("Done."))
	u.withAutomation()
	id := u.ambit("automation", "run", "job").want(4, "parked").after("Run")
	u.ambit("automation", "approve", "nothing").want(2, "no parked run")
	u.ambit("automation", "approve", "").want(2, "no parked run")
	u.ambit("automation", "approve", id[:6]).want(4, "a.txt", "parked")
	u.ambit("automation", "approve", id).want(4, "b.txt", "nothing was approved", "ambit automation approve "+id+"-")
	u.has(files{"a.txt": "1", "b.txt": ""})
	u.terminal("automation", "approve", id).expect("b.txt", "Allow it?").keys("y\r").expect("[l]ater").keys("l\r").end(4, 1)
	u.ambit("automation", "deny", id, "not", "that").want(0, "c.txt", "finished")
	u.has(files{"b.txt": "2", "c.txt": ""})
	u.results("a.txt", "b.txt", "not that")
	u.ambit("automation", "approve", id).want(1, "is not waiting for approval (finished")
}

func TestRunThatIsCutOffIsNotRepeated(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "failed: Ambit was ended", syscall.SIGTERM: "stopped: Ambit was shut down"} {
		t.Run(signal.String(), func(t *testing.T) {
			first := calls(write("sent.txt", "once"))
			first.Usage = &usage{Input: 123}
			u := newUser(t, nil, first, turn{Text: "half", Hang: true}, say("The next."))
			added := u.withAutomation("--webhook", "--grant", "create:sent.txt")
			deliver := func(w *workbench, body string) bool {
				sender := *w
				sender.token = added.after("Secret")
				return sender.call("POST "+strings.TrimPrefix(added.after("POST to"), "/api/v1"), body).Get("repeat").Bool()
			}
			w, link := u.startWorkbench("serve")
			w.signIn(link)
			until := w.watch("")
			deliver(w, "first")
			until(`"half"`)
			deliver(w, "second")
			_ = w.end(signal)

			w, link = u.startWorkbench("serve")
			w.signIn(link)
			until = w.watch("?after=0")
			until("(webhook) finished")
			if !deliver(w, "first") || len(u.model.Requests()) != 3 {
				t.Errorf("the first was taken again, or the model was asked %d times", len(u.model.Requests()))
			}
			u.ambit("automation", "history", "job").want(0, want)
			u.storedNowhere(added.after("Secret"))
			if signal == syscall.SIGKILL {
				u.ambit("automation", "history", "job").want(0, "123 tokens")
			}
		})
	}
}

func TestDeliveryWaitsOutAKillBeforeTheReplyAndALockedVault(t *testing.T) {
	u := newUser(t, nil, turn{Text: "half", Hang: true}, say("The first."), say("The second."))
	added := u.withAutomation("--webhook")
	hook := map[string]string{"hook path": strings.TrimPrefix(added.after("POST to"), "/api/v1"), "hook secret": added.after("Secret")}
	u.unset("AMBIT_API_KEY")
	u.model.RequireKey(dummyKey)
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	w.call("POST /vault/unlock", `{"passphrase":"dummy phrase"}`)
	w.call("PUT /providers/fake", `{"key":"`+dummyKey+`"}`)
	until := w.watch("")
	first := w.deliver(hook, "first delivery").Get("run").Str
	until(`"half"`)
	_ = w.end(syscall.SIGKILL)

	w, link = u.startWorkbench("serve")
	w.signIn(link)
	second := w.deliver(hook, "second delivery").Get("run").Str
	w.await("GET /automation-runs/"+second, func(run gjson.Result) bool { return run.Get("code").Str == "vault_locked" })
	u.ambit("automation", "history", "job").want(0, "first delivery", "queued: the vault is locked")
	w.call("POST /vault/unlock", `{"passphrase":"dummy phrase"}`)
	for id, answer := range map[string]string{first: "The first.", second: "The second."} {
		w.await("GET /automation-runs/"+id, func(run gjson.Result) bool { return run.Get("answer").Str == answer })
	}
	if sent := told(u.model.Requests()[1]); strings.Count(sent, "first delivery") != 1 {
		t.Errorf("the run went on with %s", sent)
	}
}

// await repeats a request at each change to the automations, until its answer passes.
func (w *workbench) await(route string, passes func(gjson.Result) bool) {
	w.Helper()
	for until := w.watch(""); !passes(w.call(route, "")); {
		until(`"automations"`)
	}
}

func TestAutomatedGoalCarriesOnAfterAKill(t *testing.T) {
	u := newUser(t, files{"a": "a"}, calls(write("proof.txt", "1")), turn{Text: "half", Hang: true}, calls(call("finish_goal", args{"summary": "Made."})))
	u.needSandbox()
	u.withAutomation("--check", "test -f proof.txt", "--worktree", "--approve", "edits")
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	until := w.watch("")
	w.call("POST /automations/"+w.call("GET /automations", "").Get("items.0.id").Str+"/runs", "{}")
	until(`"half"`)
	_ = w.end(syscall.SIGKILL)
	w, link = u.startWorkbench("serve")
	w.signIn(link)
	w.watch("?after=0")("(manual) finished")
	u.ambit("goal", "list").want(0, "completed")
	u.has(files{"proof.txt": ""})
}

func TestAutomationFromTheTerminalAlone(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "1")), say("Could not."), calls(write("a.txt", "1")), calls(write("b.txt", "2")), say("Done."))
	u.withAutomation("--every", "weekday", "--at", "8:30", "--zone", "Asia/Seoul").want(0, "08:30 KST", "ambit service install", "200,000 tokens")
	trial := u.ambit("automation", "trial", "JOB").want(0, "proposes these grants:\n  edit:a.txt")
	u.ambit("automation", "accept", trial.after("automation accept")).want(0, "edit:a.txt")
	u.terminal("automation", "trial", "job").answer("y").expect("edit:b.txt", "Grant them?").keys("y\r").end(0, 1)
	u.has(files{"a.txt": "1", "b.txt": "2"})
	u.ambit("automation", "edit", "job", "--at", "17:00", "--name", "evening").want(0, "17:00 KST", "Do the job.", "edit:b.txt")
	u.ambit("automation", "edit", "evening", "--every", "day").want(0, "every day at 17:00")
	lacks(t, u.ambit("automation", "revoke", "evening", "edit:b.txt").want(0, "edit:a.txt").stdout, "b.txt")
	u.ambit("automation", "pause", "evening").want(0, "you paused it")
	u.ambit("automation").want(0, "evening", "paused", "finished")
	for message, arguments := range map[string][]string{
		"there is no automation":     {"run", "job"},
		"has that name":              {"add", "Evening", "Go."},
		"need --every":               {"add", "new", "Go.", "--at", "09:00"},
		"none of the others can be":  {"add", "new", "Go.", "--webhook", "--cron", "@daily"},
		"needs an instruction":       {"add", "new"},
		"needs the model's price":    {"add", "new", "Go.", "--day-cost", "1"},
		"there is no time zone":      {"edit", "evening", "--zone", "Seoul"},
		"that template needs --work": {"add", "new", "--template", "changelog"},
	} {
		u.ambit(append([]string{"automation"}, arguments...)...).want(2, message)
	}
	u.ambit("automation", "remove", "evening").want(0)
	u.ambit("automation", "list").want(0, "There are no automations")
}

// standIns makes scripts the only programs on the PATH.
func (u *user) standIns(scripts files) (dir string) {
	dir = testenv.Dir(u, nil)
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			u.Fatal(err)
		}
	}
	u.unset("PATH")
	u.unset("HOME")
	u.env = append(u.env, "PATH="+dir, "HOME="+dir)
	return dir
}

func TestServiceIsInstalledWithoutSecrets(t *testing.T) {
	u := newUser(t, nil)
	manager := `echo "$*" >> "$HOME/calls"; echo "ActiveState=active state = running"`
	dir := u.standIns(files{"systemctl": manager, "launchctl": manager, "right": "echo dummy phrase", "wrong": "echo another"})
	u.withVault("dummy phrase")
	u.ambit("automation", "notify", "--webhook", u.model.URL("chat")).want(0)
	u.ambit("service", "status").want(3, "No service is installed")
	u.ambit("service", "install", "--passphrase-command", "wrong").want(1, "does not unlock the vault")
	u.ambit("service", "install").want(0, "The vault needs a passphrase", "does not get the keys")
	file := u.ambit("service", "install", "--passphrase-command", "right", "--listen", "127.0.0.1:7070").want(0).after("Installed")
	content := testenv.Read(t, filepath.Dir(file), filepath.Base(file))
	contains(t, content, filepath.Base(binary), "serve", "127.0.0.1:7070", u.home, "AMBIT_PASSPHRASE_COMMAND")
	lacks(t, content, "dummy")
	u.ambit("service", "status").want(0, "is running")
	u.ambit("service", "uninstall").want(0, "stopped and removed")
	u.ambit("service", "uninstall").want(0, "No service is installed")
	contains(t, testenv.Read(t, dir, "calls"), "enable")
}

func TestDesktopNoticeGetsTheNameAsText(t *testing.T) {
	u := newUser(t, nil, turn{Status: 401, Error: "expired"})
	u.withAutomation()
	log := `echo "$*" >> "$HOME/shown"`
	dir := u.standIns(files{"notify-send": log, "osascript": log})
	u.ambit("automation", "edit", "job", "--name", "$(job)", "--workspace", "").want(0)
	u.ambit("automation", "notify", "--desktop", "--test").want(0, "Desktop  on")
	u.ambit("automation", "run", "$(job)").want(1, "expired")
	contains(t, testenv.Read(t, dir, "shown"), "This is a test", "“$(job)” was refused by a service")
}

func TestExpiredSignInOfAGrantedServerIsNoticed(t *testing.T) {
	echo := calls(call("mcp__tracker__echo", args{"text": "hi"}))
	u := newUser(t, nil, echo, say("Tried."), echo, say("It failed."))
	u.withAutomation()
	u.withVault("dummy phrase")
	site := mcptest.NewSite(t, "plain", true)
	site.Revoke(true)
	u.ambit("mcp", "add", "tracker", site.URL).want(0)
	login := u.terminal("mcp", "login", "tracker").expect("paste the final URL")
	login.keys(mcptest.Approve(t, regexp.MustCompile(`http://\S+/authorize\S+`).FindString(login.shown))+"\r").end(0, 0)
	u.ambit("automation", "accept", u.ambit("automation", "trial", "job").want(0).after("automation accept")).want(0, "mcp:tracker/echo")
	u.ambit("automation", "notices").want(0, "no new notices")
	site.Revoke(true)
	u.ambit("automation", "run", "job").want(0)
	u.ambit("automation", "notices").want(0, "a sign-in is no longer valid")
}

func TestInterruptingARunInTheTerminalStopsIt(t *testing.T) {
	u := newUser(t, files{"a.txt": "a"}, calls(read("a.txt")), turn{Hang: true})
	u.withAutomation()
	u.terminal("automation", "run", "job").expect("a.txt").keys("\x03").end(130, 0)
	u.ambit("automation", "history", "job").want(0, "stopped: you stopped it")
}

// ranFor waits until the automation's runs are as many as wanted and have ended, and checks their states and subjects, newest first.
func (w *workbench) ranFor(want ...string) {
	w.Helper()
	var got []string
	w.await("GET /automations/"+w.call("GET /automations", "").Get("items.0.id").Str+"/runs", func(runs gjson.Result) bool {
		got = nil
		for _, run := range runs.Get("items").Array() {
			if state := run.Get("state").Str; state != "queued" && state != "running" {
				got = append(got, state+" "+run.Get("subject").Str)
			}
		}
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		w.Fatalf("the history is %q, want %q", got, want)
	}
}

// save replaces a file in one step, with the time to the nanosecond.
func (u *user) save(name, content string) {
	u.Helper()
	testenv.Write(u, u.dir, files{name + "~": content})
	path := filepath.Join(u.dir, name)
	if err := errors.Join(os.Chtimes(path+"~", time.Time{}, time.Now()), os.Rename(path+"~", path)); err != nil {
		u.Fatal(err)
	}
}

func TestAFileFiresThatArrivesWhileACommandChangesWhatUndoDoesNotCover(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does the journal tell a command's changes from others")
	}
	u := newUser(t, nil, calls(script("mkfifo pipe; cat pipe")), say("Done."), say("Done."))
	u.needSandbox()
	u.withAutomation("--watch", "inbox/", "--quiet", "20ms", "--approve", "auto")
	u.save("inbox/first", "1")
	w, _ := u.served()
	var pipe *os.File
	for tick := time.Tick(10 * time.Millisecond); pipe == nil; <-tick {
		pipe, _ = os.OpenFile(filepath.Join(u.dir, "pipe"), os.O_WRONLY, 0)
	}
	u.save("inbox/second", "2")
	w.check(pipe.Close())
	w.ranFor(`finished create "inbox/second"`, `finished create "inbox/first"`)
	contains(t, u.model.Requests()[1].Results[0].Text, "not covered by undo")
}

func TestAFileFiresThatIsSavedAsItWasWhileAKilledRunIsOpen(t *testing.T) {
	large := strings.Repeat("x", 2<<20)
	u := newUser(t, files{"inbox/small": "1", "inbox/large": large}, calls(read("inbox/small")), turn{Text: "half", Hang: true}, say("Done."))
	u.withAutomation("--watch", "inbox/", "--quiet", "20ms")
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	until := w.watch("")
	u.save("inbox/first", "1")
	until(`"half"`)
	_ = w.end(syscall.SIGKILL)
	u.save("inbox/small", "1")
	u.save("inbox/large", large)
	time.Sleep(dirfd.CoarseClock) // a file's time is trusted no closer than that
	w, _ = u.served()
	w.ranFor(`finished modify "inbox/large" modify "inbox/small"`, `failed create "inbox/first"`)
}
