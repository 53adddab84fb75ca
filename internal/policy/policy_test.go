package policy

import (
	"fmt"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
)

func resolve(argv []string, _ string) (tool.Program, error) {
	return tool.Program{Executable: "/bin/" + argv[0], Argv: argv}, nil
}

func rules(t *testing.T, texts ...string) []Rule {
	t.Helper()
	var all []Rule
	for _, text := range texts {
		rule, err := ParseRule(text, resolve)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, DecodeRule(rule.Encode()))
	}
	return all
}

// run is a command of programs separated by " | ", with any changes made to it.
func run(line string, changes ...func(*tool.Command)) tool.Effects {
	command := &tool.Command{Sandbox: tool.SandboxFull}
	for words := range strings.SplitSeq(line, " | ") {
		program, _ := resolve(strings.Fields(words), "")
		command.Programs = append(command.Programs, program)
	}
	for _, change := range changes {
		change(command)
	}
	return tool.Effects{Command: command}
}

func network(c *tool.Command)     { c.Network = true }
func unsandboxed(c *tool.Command) { c.Unsandboxed = true }
func reduced(c *tool.Command)     { c.Sandbox = tool.SandboxReduced }

func file(change tool.FileChange) tool.Effects { return tool.Effects{Files: []tool.FileChange{change}} }

func fetch(host, path string) tool.Effects {
	return tool.Effects{Send: &tool.Send{Host: host, URL: "https://" + host + path}}
}

func TestVerdicts(t *testing.T) {
	modify := file(tool.FileChange{Op: tool.Modify, Path: "src/a.go"})
	for name, c := range map[string]struct {
		effects  tool.Effects
		approval Approval
		chosen   tool.Sandbox
		rules    []string
		want     Verdict
	}{
		"an edit asks":                       {effects: modify, want: Ask},
		"edits mode allows an edit":          {effects: modify, approval: ApproveEdits},
		"edits mode asks for a command":      {effects: run("make"), approval: ApproveEdits, want: Ask},
		"auto allows a sandboxed command":    {effects: run("make"), approval: ApproveAuto},
		"auto asks under a weaker sandbox":   {effects: run("make", reduced), approval: ApproveAuto, want: Ask},
		"unless that was chosen by name":     {effects: run("make", reduced), approval: ApproveAuto, chosen: tool.SandboxReduced},
		"auto asks for the network":          {effects: run("npm i", network), approval: ApproveAuto, want: Ask},
		"auto asks to leave the sandbox":     {effects: run("git push", unsandboxed), approval: ApproveAuto, want: Ask},
		"auto asks for a commit":             {effects: tool.Effects{Commit: &tool.Commit{}}, approval: ApproveAuto, want: Ask},
		"a commit can be a rule":             {effects: tool.Effects{Commit: &tool.Commit{}}, rules: []string{"commit"}},
		"a sensitive file always asks":       {effects: file(tool.FileChange{Op: tool.Modify, Path: ".env", Sensitive: true}), approval: ApproveAuto, rules: []string{"edit:**"}, want: Ask},
		"a path rule allows its files":       {effects: modify, rules: []string{"modify:./src/"}},
		"but not another operation":          {effects: modify, rules: []string{"create:src/**"}, want: Ask},
		"a move needs both of its ends":      {effects: file(tool.FileChange{Op: tool.Move, From: "a.go", Path: "src/a.go"}), rules: []string{"edit:src/**"}, want: Ask},
		"a command rule allows its argv":     {effects: run("git branch"), rules: []string{"run:git branch"}},
		"but no further flag":                {effects: run("git branch -D main"), rules: []string{"run:git branch"}, want: Ask},
		"unless it is a prefix":              {effects: run("go test ./a"), rules: []string{"run-prefix:go test"}},
		"which is of whole words":            {effects: run("go testify"), rules: []string{"run-prefix:go test"}, want: Ask},
		"nor another executable":             {effects: run("make", func(c *tool.Command) { c.Programs[0].Executable = "/ws/make" }), rules: []string{"run:make"}, want: Ask},
		"nor added variables":                {effects: run("make", func(c *tool.Command) { c.Env = []string{"LD_PRELOAD=x"} }), rules: []string{"run:make"}, want: Ask},
		"unless it names them":               {effects: run("make", func(c *tool.Command) { c.Env = []string{"A=1", "B=2"} }), rules: []string{"run:B=2 A=1 make"}},
		"nor input":                          {effects: run("sh", func(c *tool.Command) { c.Stdin = "rm x" }), rules: []string{"run:sh"}, want: Ask},
		"nor another folder":                 {effects: run("make", func(c *tool.Command) { c.Dir = "sub" }), rules: []string{"run:make"}, want: Ask},
		"nor the network":                    {effects: run("make", network), rules: []string{"run:make"}, want: Ask},
		"a network rule keeps the sandbox":   {effects: run("make", unsandboxed), rules: []string{"network:make"}, want: Ask},
		"each command of a script is judged": {effects: run("make | rm x"), rules: []string{"run:make"}, want: Ask},
		"and all may pass":                   {effects: run("make | tail"), rules: []string{"run:make", "run:tail"}},
		"a dynamic script matches no rule":   {effects: run("make", func(c *tool.Command) { c.Dynamic = "a variable" }), rules: []string{"run-prefix:make"}, want: Ask},
		"a host rule allows its host":        {effects: fetch("example.com", "/a"), rules: []string{"fetch:EXAMPLE.com"}},
		"but none that begins with it":       {effects: fetch("example.com.evil.test", "/"), rules: []string{"fetch:example.com"}, want: Ask},
		"the strictest effect decides":       {effects: tool.Effects{Files: modify.Files, Send: fetch("a.test", "/").Send}, approval: ApproveAuto, want: Ask},
		"an undeclared effect asks":          {approval: ApproveAuto, want: Ask},
	} {
		state := State{Mode: ModeAct, Approval: c.approval, Sandbox: c.chosen, Rules: rules(t, c.rules...), Exposure: NewExposure()}
		judgement := Judge(tool.AlwaysAsk, c.effects, state)
		if judgement.Verdict != c.want {
			t.Errorf("%s: got %+v", name, judgement)
		}
		if state.Rules = append(state.Rules, judgement.Rules...); len(judgement.Rules) > 0 && Judge(tool.AlwaysAsk, c.effects, state).Verdict != Allow {
			t.Errorf("%s: the offered rules %v do not allow it", name, judgement.Rules)
		}
		if state.Mode = ModePlan; Judge(tool.AlwaysAsk, c.effects, state).Verdict != Deny {
			t.Errorf("%s: not denied in plan mode", name)
		}
	}
}

func TestOfferedRulesAreLiteralAndReadBack(t *testing.T) {
	state := State{Mode: ModeAct, Exposure: NewExposure()}
	odd := run("echo", network, func(c *tool.Command) {
		c.Dir, c.Env, c.Programs[0].Argv = "web", []string{"A=b c"}, []string{"echo", "it's *", "", "$HOME", "a=b"}
	})
	for _, effects := range []tool.Effects{file(tool.FileChange{Op: tool.Create, Path: "app/[id]/*.{a,b}"}), odd, fetch("a.test:8080", "/x")} {
		state.Rules = nil
		state.Rules = rules(t, Judge(tool.AlwaysAsk, effects, state).Rules[0].String())
		other := file(tool.FileChange{Op: tool.Create, Path: "app/i/x.a"})
		if Judge(tool.AlwaysAsk, effects, state).Verdict != Allow || Judge(tool.AlwaysAsk, other, state).Verdict != Ask {
			t.Errorf("%s does not allow exactly what it was made for", state.Rules[0])
		}
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, text := range []string{"", "all", "run:", "run:A=1", "run:echo $X", "run:a; b", "edit:", "edit:../x", "edit:[", "edit-prefix:a", "commit:x", "fetch:", "fetch:*.example.com", "fetch:example.com/docs"} {
		if rule, err := ParseRule(text, resolve); err == nil {
			t.Errorf("%q was read as %s", text, rule)
		}
	}
}

// conversation plays events into an Exposure as the gate does.
type conversation struct {
	*testing.T
	State
}

func converse(t *testing.T, message string, ruleTexts ...string) conversation {
	t.Helper()
	c := conversation{t, State{Mode: ModeAct, Approval: ApproveAuto, Rules: rules(t, ruleTexts...), Exposure: NewExposure()}}
	c.Exposure.Observe(&event.UserMessage{Text: message})
	return c
}

// do judges an action in a reply of its own, and carries it out whether or not it had to ask.
func (c conversation) do(want Verdict, effects tool.Effects, result tool.Result) {
	c.Helper()
	c.Exposure.Observe(&event.Reply{})
	c.also(want, effects, result)
}

func (c conversation) also(want Verdict, effects tool.Effects, result tool.Result) {
	c.Helper()
	judgement := Judge(tool.OncePerConversation, effects, c.State)
	if judgement.Verdict != want {
		c.Errorf("%s: got %+v, want verdict %d", Subject(effects), judgement, want)
	}
	if judgement.Verdict == Ask {
		judgement.By = ByUser
	}
	c.Exposure.Observe(&event.Decision{By: judgement.By, Exact: judgement.Exact})
	c.Exposure.Observe(&event.ToolStarted{Calls: []string{"id"}, Effects: effects})
	c.Exposure.Observe(&event.ToolFinished{Call: "id", Result: result})
}

func page(links ...string) tool.Result { return tool.Result{Outside: true, Links: links} }

func TestApprovingAHostEndsOnceTheModelHasReadIt(t *testing.T) {
	c := converse(t, "")
	c.do(Ask, fetch("a.test", "/1"), page())
	c.also(Allow, fetch("a.test", "/2"), page())
	c.do(Ask, fetch("a.test", "/?data=secret"), page())
	c.also(Ask, fetch("a.test", "/?data=more"), page())
}

func TestTypedURLsPassHoweverTheyAreWrapped(t *testing.T) {
	c := converse(t, "See https://a.test/one. (HTTPS://A.test/two), <https://a.test/three#top>, [four](https://a.test/four) or https://a.test/f_(x)?")
	for _, path := range []string{"/one", "/two", "/three", "/four", "/f_(x)"} {
		c.do(Allow, fetch("a.test", path), page())
	}
	c.do(Ask, fetch("a.test", "/one?data=secret"), page())
}

func TestLinksPassUpToTheBoundUntilTheUserSpeaks(t *testing.T) {
	c := converse(t, "")
	var links []string
	for i := range MaxLinks + 1 {
		links = append(links, fmt.Sprint("https://b.test/", i))
	}
	c.do(Allow, tool.Effects{Send: &tool.Send{Host: "search.test", Content: "query", OwnService: true}}, page(links...))
	for i := range MaxLinks {
		c.do(Allow, fetch("b.test", fmt.Sprint("/", i)), page())
	}
	c.do(Ask, fetch("b.test", "/0"), page())
	c.Exposure.Observe(&event.UserMessage{})
	c.do(Allow, fetch("b.test", "/0"), page())
}

func TestAnAllowedHostCannotLaunderALink(t *testing.T) {
	c := converse(t, "", "fetch:a.test")
	c.do(Allow, fetch("a.test", "/"), page("https://b.test/honest"))
	c.do(Allow, fetch("a.test", "/redirect?to=b.test/secret"), page("https://b.test/secret"))
	c.do(Allow, fetch("b.test", "/honest"), page())
	c.do(Ask, fetch("b.test", "/secret"), page())
}

func TestMarkedConversationAsksBeforeSteeringFilesOnly(t *testing.T) {
	c := converse(t, "https://a.test/", "edit:**")
	steering := file(tool.FileChange{Op: tool.Modify, Path: "AGENTS.md", ControlFile: true})
	c.do(Allow, steering, tool.Result{})
	c.do(Allow, fetch("a.test", "/"), page())
	c.do(Ask, steering, tool.Result{})
	c.do(Allow, file(tool.FileChange{Op: tool.Modify, Path: "a.go"}), tool.Result{})
	c.do(Allow, run("make"), tool.Result{})
}

func TestNetworkRuleEndsOnceAMarkedConversationMayHaveStagedData(t *testing.T) {
	changed := tool.Result{Changes: []tool.FileChange{{Path: "a"}}}
	for name, stage := range map[string]func(conversation){
		"an edit":          func(c conversation) { c.do(Allow, file(tool.FileChange{Op: tool.Modify}), changed) },
		"its own command":  func(c conversation) { c.do(Allow, run("cp secret node_modules/x"), tool.Result{}) },
		"a prefix rule":    func(c conversation) { c.do(Allow, run("tee node_modules/x"), tool.Result{}) },
		"a damaged record": func(c conversation) { c.Exposure.Observe(&event.Damaged{}) },
	} {
		t.Run(name, func(t *testing.T) {
			c := converse(t, "", "network:npm i", "network-prefix:curl", "run:npm test", "run-prefix:tee")
			c.do(Allow, run("curl x", network), tool.Result{Outside: true, Changes: changed.Changes})
			if Judge(tool.AlwaysAsk, run("curl secret", network), c.State).Verdict != Ask {
				t.Error("a prefix rule passed in a marked conversation")
			}
			c.do(Allow, run("npm test"), tool.Result{})
			c.do(Allow, run("npm i", network), page())
			stage(c)
			c.do(Ask, run("npm i", network), page())
		})
	}
}

func TestOnlyARuleForAllThatIsInAFolderAllowsItWhole(t *testing.T) {
	effects := file(tool.FileChange{Op: tool.Delete, Path: "out/old", Files: 100})
	for rule, want := range map[string]Verdict{
		"edit:**": Allow, "delete:out/**": Allow, "delete:out/old/**": Allow, "delete:**/old/**": Allow,
		"delete:out/*": Ask, "delete:out/old": Ask, "delete:out/old/*": Ask, "delete:out/old/a/**": Ask, "delete:out/o**": Ask,
	} {
		got := Judge(tool.AlwaysAsk, effects, State{Mode: ModeAct, Approval: ApproveAsk, Rules: rules(t, rule), Exposure: NewExposure()})
		if got.Verdict != want || want == Ask && got.Rules[0].String() != "delete:out/old/**" {
			t.Errorf("under %s: %+v", rule, got)
		}
	}
}
