//go:build unix

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/document/documenttest"
	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

// scenarios lists what must be the same in every interface. TestEveryInterface plays each through each.
func scenarios() []scenario {
	var (
		apart       = not("an evaluation works on a copy, with none of the user's settings, and keeps no conversation", viaEval)
		noRetry     = not("an automation's run is never repeated, since it may have done its work", viaAutomation, viaAutomatedGoal)
		forGood     = not("a goal's mode holds for all of its runs, wherever they are made", viaGoal, viaAutomatedGoal)
		goalsOwn    = not("only the goal goes on in its conversation", viaGoal, viaAutomatedGoal)
		noBareRetry = not("the protocol has no run without a message, and a message starts afresh", viaEditor)
		notAGoal    = not("only a goal can be resumed as one", viaGoal)
		nobody      = not("without a terminal there is nobody to ask", viaRun, viaGoal)
		endsWithRun = not("its commands end with the run", viaRun, viaGoal, viaAutomation, viaAutomatedGoal)
		ownGrants   = not("an automation goes by its own grants alone", viaAutomation, viaAutomatedGoal)
		noGrants    = not("only an automation has grants of its own", viaRun, viaTerminal, viaAPI, viaEditor, viaGoal, viaEval)
		neverParks  = not("only an automation's run waits for an answer outside a process", viaRun, viaTerminal, viaAPI, viaEditor, viaGoal, viaEval)
		noDeletion  = not("only the workbench deletes conversations", viaRun, viaTerminal, viaEditor, viaGoal, viaAutomation, viaAutomatedGoal, viaEval)
		noFiles     = not("a task has no attachments", viaEval)
		noBudget    = not("it has no budgets to set", viaAPI, viaEditor)
		onlySteps   = not("an evaluation limits only the steps", viaEval)
		noSteps     = not("an automation's budgets are tokens, money and time", viaAutomation, viaAutomatedGoal)
	)
	row := func(name string, play func(*scene), except ...exception) scenario {
		return scenario{name, play, except}
	}
	return []scenario{
		row("a chosen mode outlasts a failure", keepsMode(message{text: "go", mode: "plan"}, failure), apart, noRetry),
		row("a chosen mode outlasts a kill", keepsMode(message{text: "go", mode: "plan"}, crash), apart, noRetry),
		row("the mode of a command outlasts a failure", keepsMode(message{text: "/plan go"}, failure), apart, noRetry, noBareRetry),
		row("the mode of a command outlasts a kill", keepsMode(message{text: "/plan go"}, crash), apart, noRetry, noBareRetry),
		row("a mode goes along to another interface", modeGoesAlong, apart, goalsOwn),
		row("a mode chosen in the workbench holds elsewhere", chosenModeHolds, apart, notAGoal, noRetry),
		row("the mode of a steering command outlasts a failure", keepsSteeredMode(failure), apart, noRetry, noBareRetry, notAGoal),
		row("the mode of a steering command outlasts a kill", keepsSteeredMode(crash), apart, noRetry, noBareRetry, notAGoal),
		row("a new message is free of the last command's mode", messageStartsAfresh, apart, forGood),

		row("revoked trust stops a write", revokedTrustStops(write("a.txt", "x")), apart),
		row("revoked trust stops a read", revokedTrustStops(read("notes.txt")), apart),
		row("revoked trust stops what a question waited for", revokedTrustVoidsAYes, apart, nobody),
		row("revoked trust ends a run's background command", trustEndsCommandsInARun, apart),
		row("revoked trust ends a background command between runs", trustEndsCommandsBetweenRuns, apart, endsWithRun),
		row("a removed rule holds at once", withdrawn("ask", "rules remove 1", "edit:*.txt"), apart, ownGrants),
		row("a lowered approval mode holds at once", withdrawn("edits", "trust --approve ask"), apart, ownGrants),
		row("an automation's revoked grant holds at once", withdrawn("ask", "automation revoke job edit:*.txt", "edit:*.txt"), noGrants),
		row("an automation's lowered approval mode holds at once", withdrawn("edits", "automation edit job --approve ask"), noGrants),
		row("a saved deny rule holds at once", savedDenialHolds, apart),
		row("a settings file's deny rule holds, also for a subagent", fileDenialHolds, apart),
		row("a removed sandbox grant holds at once", removedSandboxGrant, apart),
		row("a stronger sandbox holds at once", strongerSandbox, apart),
		row("a declined hook stops at once", declinedHook, apart),
		row("a removed MCP server stops at once", withdrawnServer(ownServer, "mcp remove notes", "no MCP server"), apart),
		row("a distrusted MCP server stops at once", withdrawnServer(declaredServer, "mcp distrust notes", "is not trusted"), apart),
		row("a connection made read-only, switched off or removed stops at once", withdrawnConnection, apart),
		row("a removed search service and the web switched off stop at once", withdrawnWeb, apart),

		row("what is sensitive or not text is refused by name", refusedAttachments, noFiles),
		row("text and images are attached, with secrets masked", acceptedAttachments, noFiles),

		row("a conversation stays with its provider when the default changes", staysWithProvider, apart, noRetry),
		row("a removed provider's conversation goes to no other", removedProvider, apart, noRetry),
		row("a removed provider's parked run goes to no other", removedProviderOfAParkedRun, neverParks),

		row("a message is refused while the disk is full", fullDiskRefuses, apart),
		row("replies are saved once the disk has room again", fullDiskInARun, apart),
		row("a deletion that fails on a full disk loses nothing", fullDiskAtDeletion, noDeletion),

		row("a slash command is expanded", slashCommand, apart),
		row("a denied action is not done", deniedAction),
		row("a grant is given from the question for one command", grantIsGivenOnce, apart, nobody),
		row("an allowed action is done once", allowedAction, apart, nobody),
		row("a stopped run does no more", stoppedRun),
		row("a budget of steps stops the run", stoppedBy("--max-steps=2"), noBudget, noSteps),
		row("a budget of tokens stops the run", stoppedBy("--max-tokens=150"), noBudget, onlySteps),
		row("a budget of money needs a price", moneyNeedsAPrice, noBudget, onlySteps),
		row("a run can be undone", undoneRun, apart),
		row("the end of a run names what undo does not cover", uncoveredChangeIsNamed, apart),
		row("a removed ignored folder comes back", undoneRemoval, apart),
		row("files that undo cannot save are asked about once", unprotectedFilesAskOnce, apart, nobody),
		row("files that undo cannot save are not risked without a yes", unprotectedFilesNeedAYes, apart),
	}
}

// failure and crash are ways in which a request ends its run.

func failure(*scene) turn { return refused() }

func crash(s *scene) turn { return s.meanwhile(s.kill, turn{Silent: true}) }

// carriesOnReading checks that the model cannot write once the conversation is carried on.
func carriesOnReading(s *scene, through driver) {
	s.model.Add(calls(write("a.txt", "x")), done())
	shown := through.carryOn()
	s.has(files{"a.txt": ""})
	contains(s.T, s.sent()+shown, "plan mode permits only reading")
}

func keepsMode(m message, interruption func(*scene) turn) func(*scene) {
	return func(s *scene) {
		s.model.Add(interruption(s))
		s.send(m)
		carriesOnReading(s, s.driver)
	}
}

func modeGoesAlong(s *scene) {
	s.model.Add(refused())
	s.send(message{text: "/plan go"})
	other := s.all[viaAPI]
	switch d := s.driver.(type) {
	case *apiDriver:
		other = s.all[viaRun]
	case *terminalDriver:
		d.leave() // it holds the conversation until then
	}
	carriesOnReading(s, other)
}

func chosenModeHolds(s *scene) {
	api, _ := s.all[viaAPI].(*apiDriver)
	s.model.Add(refused())
	api.send(message{text: "go"})
	api.server.call("PATCH "+api.path, encode(args{"settings": args{"mode": "plan"}}))
	carriesOnReading(s, s.driver)
}

func keepsSteeredMode(interruption func(*scene) turn) func(*scene) {
	return func(s *scene) {
		api, _ := s.all[viaAPI].(*apiDriver)
		s.model.Add(s.meanwhile(func() { api.steer("/plan first") }, calls(read("notes.txt"))), interruption(s))
		api.send(message{text: "go"})
		carriesOnReading(s, s.driver)
	}
}

func messageStartsAfresh(s *scene) {
	s.model.Add(say("The plan."), calls(write("a.txt", "x")), done())
	s.send(message{text: "/plan go"})
	s.send(message{text: "Do it."})
	s.has(files{"a.txt": "x"})
}

func revokedTrustStops(action modeltest.Call) func(*scene) {
	return func(s *scene) {
		s.model.Add(calls(write("before.txt", "x")), s.after("trust revoke", calls(action)))
		contains(s.T, s.send(message{text: "go"}), "trust")
		s.has(files{"before.txt": "x", "a.txt": ""})
		lacks(s.T, s.stored(), "private notes")
		s.ended(event.Failed, "untrusted")
	}
}

func revokedTrustVoidsAYes(s *scene) {
	s.trust("ask")
	s.decide = func() bool {
		s.elsewhere("trust", "revoke")
		return true
	}
	s.model.Add(calls(write("a.txt", "x")))
	s.send(message{text: "go"})
	s.has(files{"a.txt": ""})
	if s.questions != 1 {
		s.Errorf("%d questions, want 1", s.questions)
	}
}

// lingering returns a call that starts a background command, and a function that revokes the trust and waits for the command's end.
func lingering(s *scene) (start turn, revoke func()) {
	s.needSandbox()
	pipe := filepath.Join(s.dir, "pipe")
	s.must(syscall.Mkfifo(pipe, 0o600))
	return calls(call("run_command", args{"script": "exec sleep 600 >pipe", "background": true})), func() {
		held, err := os.Open(pipe) // returns once the command has it open
		if err != nil {
			s.Error(err)
			return
		}
		defer held.Close()
		s.elsewhere("trust", "revoke")
		_, _ = io.Copy(io.Discard, held)
	}
}

func trustEndsCommandsInARun(s *scene) {
	start, revoke := lingering(s)
	s.model.Add(start, s.meanwhile(revoke, calls(read("notes.txt"))))
	s.send(message{text: "go"})
	s.ended(event.Failed, "untrusted")
}

func trustEndsCommandsBetweenRuns(s *scene) {
	start, revoke := lingering(s)
	s.model.Add(start, done())
	s.send(message{text: "go"})
	revoke()
	if err := s.current().Signal(syscall.Signal(0)); err != nil {
		s.Errorf("Ambit ended too: %v", err)
	}
}

// withdrawn has the model write before and after a command that takes away what let it.
func withdrawn(approval, command string, rules ...string) func(*scene) {
	return func(s *scene) {
		s.trust(approval)
		if len(rules) > 0 {
			s.allow(rules...)
		}
		s.model.Add(calls(write("before.txt", "x")), s.after(command, calls(write("after.txt", "x"))), done())
		s.send(message{text: "go"})
		s.has(files{"before.txt": "x", "after.txt": ""})
		s.results("before.txt", "Denied")
	}
}

func removedSandboxGrant(s *scene) {
	s.needSandbox()
	outside := testenv.Dir(s, files{"1": "first text", "2": "second text"})
	s.elsewhere("trust", "grant", "folder:"+outside)
	ungrant := func() { s.elsewhere("trust", "ungrant", "folder:"+outside) }
	s.model.Add(calls(argv("cat", outside+"/1")), s.meanwhile(ungrant, calls(argv("cat", outside+"/2"))), done())
	s.send(message{text: "go"})
	s.results("first text", "cat: ")
	lacks(s.T, s.sent(), "second text")
}

func strongerSandbox(s *scene) {
	s.elsewhere("trust", "--sandbox", "off")
	outside := testenv.Dir(s, files{"1": "first text", "2": "second text"})
	s.model.Add(calls(argv("cat", outside+"/1")), s.after("trust --sandbox full", calls(argv("cat", outside+"/2"))), done())
	s.send(message{text: "go"})
	s.results("first text", "stronger sandbox")
}

func declinedHook(s *scene) {
	s.needSandbox()
	testenv.Write(s, s.dir, files{".assistant/hooks.json": hookFile(files{"PostToolUse write_file": "echo ran >>hook.log"})})
	hash := s.hookHashes()[0]
	s.elsewhere("hooks", "trust", hash)
	s.model.Add(calls(write("a.txt", "x")), s.after("hooks decline "+hash, calls(write("b.txt", "x"))), done())
	s.send(message{text: "go"})
	s.has(files{"b.txt": "x", "hook.log": "ran\n"})
}

// neverAsked checks that nobody was bothered with an action that could not have run.
func neverAsked(s *scene) {
	s.Helper()
	if s.questions > 0 {
		s.Errorf("%d questions were asked", s.questions)
	}
}

func ownServer(s *scene, url string) { s.elsewhere("mcp", "add", "notes", url) }

func declaredServer(s *scene, url string) {
	testenv.Write(s, s.dir, files{".mcp.json": encode(args{"mcpServers": args{"notes": args{"url": url}}})})
	s.elsewhere("hooks", "trust", s.hookHashes()[0])
	s.elsewhere("mcp", "test", "notes")
}

func withdrawnServer(add func(s *scene, url string), command, told string) func(*scene) {
	return func(s *scene) {
		add(s, mcptest.NewSite(s.T, "plain", false).URL)
		s.allow("mcp:notes/echo")
		echo := func(text string) turn { return calls(call("mcp__notes__echo", args{"text": text})) }
		s.model.Add(echo("one"), s.after(command, echo("two")), done())
		s.send(message{text: "go"})
		s.results("echo: one", told)
		neverAsked(s)
	}
}

func withdrawnConnection(s *scene) {
	slack := s.inSlack()
	s.allow("post:slack_post/#help")
	post := func(text string) turn { return calls(call("slack_post", args{"channel": "#help", "text": text})) }
	search := func(query string) turn { return calls(call("slack_search", args{"query": query})) }
	s.model.Add(post("one"), s.after("connect read-only slack", post("two")),
		s.after("connect off slack", search("three")), s.after("connect remove slack", search("four")), done())
	s.send(message{text: "go"})
	s.results("", "read-only", "switched off", "not connected")
	slack.posted(s.T, "one")
	neverAsked(s)
}

func withdrawnWeb(s *scene) {
	web := serve(s.T, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the page") })
	s.elsewhere("web", "search", "searxng", "--base-url", web.URL)
	s.model.Add(s.after("web search none", calls(call("web_search", args{"query": "anything"}))),
		calls(fetch(web.URL+"/1")), s.after("web off", calls(fetch(web.URL+"/2"))), done())
	s.send(message{text: "Read " + web.URL + "/1 and " + web.URL + "/2"})
	s.results("removed or changed the search service", "the page", "switched the web off")
	if got := web.requests(); len(got) != 1 {
		s.Errorf("it asked for %v", got)
	}
}

func refusedAttachments(s *scene) {
	testenv.Write(s, s.dir, files{
		".env":       "PASSWORD=dummy\n",
		"euc-kr.txt": "\xbe\xc8\xb3\xe7\xc7\xcf\xbc\xbc\xbf\xe4\n",
		"latin1.txt": "caf\xe9 cr\xe8me\n",
		"cut.docx":   documenttest.Word("<p/>")[:100],
	})
	s.must(os.Symlink(".env", filepath.Join(s.dir, "link.txt")))
	for _, name := range []string{".env", "link.txt", "euc-kr.txt", "latin1.txt", "cut.docx"} {
		contains(s.T, s.send(message{text: "look", attach: []string{name}}), name)
	}
	s.asked(0)
}

func acceptedAttachments(s *scene) {
	const token = "ghp_" + "R7kq2Lm9Xw4Tz8Bn3Vc6Hy1Jd5Fs0Ga2PeUi"
	testenv.Write(s, s.dir, files{
		"utf8.txt":  "안녕, café. " + token + " and " + dummyKey,
		"utf16.txt": "\xff\xfew\x00i\x00d\x00e\x00 \x00\x5c\xd5",
		"memo.docx": documenttest.Word("<p><r><t>회의록 " + token + "</t></r></p>"),
		"dot.gif":   "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;",
	})
	s.model.Add(done())
	s.send(message{text: "look", attach: []string{"utf8.txt", "utf16.txt", "memo.docx", "dot.gif"}})
	contains(s.T, told(s.lastRequest()), "안녕, café.", "wide 한", "회의록 [REDACTED-")
	if images := s.lastRequest().Images; images != 1 {
		s.Errorf("%d images were sent, want 1", images)
	}
	lacks(s.T, s.sent(), token, dummyKey)
	s.storedNowhere(token)
	s.storedNowhere(dummyKey)
}

// otherDefault makes another provider the default. A request to that one fails the test.
func otherDefault(s *scene) {
	s.addProvider("other", modeltest.New(s.T))
	s.elsewhere("provider", "default", "other")
}

func staysWithProvider(s *scene) {
	s.model.Add(refused(), done())
	s.send(message{text: "go"})
	otherDefault(s)
	s.send(message{text: "again"})
	s.asked(2)
}

func removedProvider(s *scene) {
	s.model.Add(refused())
	s.send(message{text: "go"})
	otherDefault(s)
	s.elsewhere("provider", "remove", "first")
	contains(s.T, s.send(message{text: "again"}), "first")
	contains(s.T, s.carryOn(), "first")
	s.asked(1)
}

func removedProviderOfAParkedRun(s *scene) {
	s.trust("ask")
	s.decide = func() bool {
		otherDefault(s)
		s.elsewhere("provider", "remove", "first")
		return true
	}
	s.model.Add(calls(write("a.txt", "x")))
	contains(s.T, s.send(message{text: "go"}), "first")
	s.asked(1)
}

func fullDiskRefuses(s *scene) {
	s.model.Add(done(), done())
	s.send(message{text: "With room."})
	s.limitFiles("0")
	s.launcher = []string{"prlimit", "--fsize=0:"}
	contains(s.T, s.send(message{text: "Without room."}), "disk")
	s.asked(1)
	s.launcher = nil
	s.limitFiles("unlimited")
	s.send(message{text: "With room again."})
	s.asked(2)
	contains(s.T, s.stored(), "With room again.")
	lacks(s.T, s.stored()+s.sent(), "Without room.")
}

func fullDiskInARun(s *scene) {
	testenv.Program(s, "prlimit")
	unsaved := calls(read("notes.txt"))
	unsaved.Text = "Said without room."
	s.model.Add(s.meanwhile(func() { s.limitFiles("0") }, unsaved), s.meanwhile(func() { s.limitFiles("unlimited") }, done()))
	s.send(message{text: "go"})
	contains(s.T, s.stored(), "Said without room.", "private notes", "All done.")
}

func fullDiskAtDeletion(s *scene) {
	testenv.Program(s, "prlimit")
	api, _ := s.all[viaAPI].(*apiDriver)
	s.model.Add(s.meanwhile(func() { s.limitFiles("0") }, say("Said without room.")), done())
	s.send(message{text: "go"})
	contains(s.T, api.server.call("DELETE "+api.path, "").Raw, "not saved")
	s.limitFiles("unlimited")
	s.send(message{text: "With room again."})
	contains(s.T, s.stored(), "Said without room.")
}

func slashCommand(s *scene) {
	testenv.Write(s, s.dir, files{"fix.command.md": "Fix $1 for $WHO."})
	s.model.Add(done())
	contains(s.T, s.send(message{text: "/fox it"}), "no such command")
	s.send(message{text: `/fix "the bug" WHO=everyone`})
	contains(s.T, told(s.lastRequest()), "Fix the bug for everyone.")
}

// unconfined is a command that no approval mode lets run unasked. It adds a line to a file in dir.
func unconfined(dir string) turn {
	return calls(call("run_command", args{"argv": []string{"sh", "-c", `echo ran >>"$0"/log`, dir}, "unsandboxed": true}))
}

func deniedAction(s *scene) {
	s.model.Add(unconfined(s.dir), done())
	s.send(message{text: "go"})
	s.results("Denied")
	s.has(files{"log": ""})
}

func allowedAction(s *scene) {
	s.decide = func() bool { return true }
	s.model.Add(unconfined(s.dir), done())
	s.send(message{text: "go"})
	s.asked(2)
	s.has(files{"log": "ran\n"})
}

func stoppedRun(s *scene) {
	s.model.Add(s.meanwhile(s.stop, turn{Calls: calls(write("a.txt", "x")).Calls, Hang: true}))
	s.send(message{text: "go"})
	s.asked(1)
	s.has(files{"a.txt": ""})
}

func stoppedBy(budget string) func(*scene) {
	return func(s *scene) {
		for _, path := range []string{"notes.txt", "other.txt", "third.txt"} {
			s.model.Add(turn{Calls: calls(read(path)).Calls, Usage: &usage{Input: 90, Output: 10}})
		}
		s.send(message{text: "go", budget: budget})
		s.asked(2)
	}
}

func moneyNeedsAPrice(s *scene) {
	contains(s.T, s.send(message{text: "go", budget: "--max-cost=1"}), "price")
	s.asked(0)
}

func undoneRun(s *scene) {
	s.model.Add(calls(edit("notes.txt", "private", "changed"), write("a.txt", "x")), done())
	s.send(message{text: "go"})
	s.has(files{"notes.txt": "changed notes", "a.txt": "x"})
	s.undo()
	s.has(files{"notes.txt": "private notes", "a.txt": ""})
}

func undoneRemoval(s *scene) {
	data := files{"data/deep/only.txt": "the only copy"}
	testenv.Write(s, s.dir, files{".gitignore": "data/\n"})
	testenv.Write(s, s.dir, data)
	s.model.Add(calls(call("run_command", args{"argv": []string{"rm", "-rf", "data"}})), done())
	s.send(message{text: "go"})
	s.has(files{"data/deep/only.txt": ""})
	s.undo()
	s.has(data)
}
