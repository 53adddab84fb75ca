package command

import (
	"context"
	"strings"
	"testing"
	"time"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

func eachLevel(t *testing.T, test func(*testing.T, tool.Sandbox)) {
	t.Parallel()
	for _, level := range []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced, tool.SandboxOff} {
		t.Run(string(level), func(t *testing.T) {
			t.Parallel()
			test(t, level)
		})
	}
}

// shell starts one as the first background command.
func (d *fixture) shell() {
	d.Helper()
	d.until(d.call("run_command", args{"argv": []string{"bash", "--norc"}, "env": args{"PS1": "ready> ", "HISTFILE": ""}, "terminal": true}), "ready>")
}

// enter types a line, and waits for a text.
func (d *fixture) enter(line, want string) tool.Result {
	d.Helper()
	return d.until(d.call("run_command", args{"terminal_id": 1, "stdin": line + "\n", "timeout_s": 60}), want)
}

func (d *fixture) press(keys string) tool.Result {
	d.Helper()
	return d.call("run_command", args{"terminal_id": 1, "keys": keys})
}

func TestACommandHasATerminalOfItsOwn(t *testing.T) {
	eachLevel(t, func(t *testing.T, level tool.Sandbox) {
		d := newFixture(t, testenv.Dir(t, nil), setup{level: level})
		d.shell()
		d.enter(`tty -s && tty >/dev/null && echo "$(stty size </dev/tty) $TERM" >/dev/stderr`, "30 120 xterm-256color\n")
		d.enter(`printf '\e[6n'; read -rsd R place; echo "at ${place#*;}."`, "at 1.\n")
		d.until(d.call("run_command", args{"terminal_id": 1, "stdin": "echo =한글틀", "keys": "Backspace Left 국 Enter"}), "\n=한국글\n")
		d.until(d.call("run_command", args{"terminal_id": 1, "stdin": "sh -c 'echo be$0; exec sleep 600' gun\n", "timeout_s": 1}), "begun")
		d.press("Ctrl-C")
		d.lacks(d.enter("echo status $?", "status 130").Text, "no job control")
		if shown, err := d.Runner.Output(1); err != nil || !strings.Contains(shown, "30 120") || strings.Count(shown, "status 130") != 1 {
			t.Errorf("the user is shown %q, %v", shown, err)
		}
		d.until(d.press("Ctrl-D"), "has ended")
		if _, err := d.prepare("run_command", args{"terminal_id": 1, "keys": "Enter"}); err == nil || !strings.Contains(err.Error(), "has ended: exit 0") {
			t.Errorf("got %v", err)
		}
	})
}

func TestADebuggerIsSteppedThroughAndStopped(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	d := newFixture(t, testenv.Dir(t, map[string]string{"sum.py": "total = 40\ntotal += 2\nprint(total)\n"}), setup{})
	debug := []string{"/usr/bin/python3", "-m", "pdb", "sum.py"}
	d.expect(d.call("run_command", args{"argv": []string{debug[0], "-c", "input()"}}), true, "run it with terminal: true")
	d.expect(d.call("run_command", args{"argv": debug}), false, "run it with terminal: true")
	d.lacks(d.script("echo no such file; false").Text, "terminal")
	d.until(d.call("run_command", args{"argv": debug, "tty": true}), "(Pdb)")
	d.enter("n\nn", "-> print(total)")
	answer := d.call("run_command", args{"terminal_id": 1, "stdin": "p sum(range(10**7)) + total\n", "timeout_s": 60})
	d.expect(answer, false, "49999995000042\n(Pdb)")
	d.lacks(answer.Text, "total = 40")
	d.expect(d.call("command_output", args{"id": 1}), false, "total = 40", "49999995000042")
	d.expect(d.call("stop_command", args{"id": 1}), false, "stopped after")
}

func TestGitInATerminalSaysHowToStage(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Repo(t, map[string]string{"a.txt": "old\n"}), setup{})
	testenv.Write(t, d.dir, map[string]string{"a.txt": "new\n"})
	d.shell()
	d.enter("git add -p", "Stage this hunk")
	d.enter("y", "with its answers as stdin")
	d.call("run_command", args{"script": "git add -p", "stdin": "y\n"})
	if got := testenv.Git(t, d.dir, "status", "--porcelain"); !strings.HasPrefix(got, "M  a.txt") {
		t.Errorf("got %q", got)
	}
}

func TestWhatScrollsOffIsKeptAndMasked(t *testing.T) {
	t.Parallel()
	const value = "q8Zr2LmV5xT9bN4kW7cH1pD6sJ3fY0gAeU"
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.shell()
	d.expect(d.enter("seq 3000", "\n3000\n"), false, "are kept as /kept/")
	testenv.Write(t, d.dir, map[string]string{".env": "TOKEN=" + value + "\n"})
	d.lacks(d.enter(`printf '%100s' ''; cut -d= -f2 .env; echo pri''nted`, "printed").Text, value[:8], value[len(value)-8:])
}

func TestInputIsUndoneWithTheRunThatTypedIt(t *testing.T) {
	eachLevel(t, func(t *testing.T, level tool.Sandbox) {
		d := newFixture(t, testenv.Dir(t, map[string]string{"a.txt": "old\n", "b.txt": "old\n", "log.txt": "old\n"}), setup{level: level})
		before := tree(t, d.dir)
		d.shell()
		first := d.enter("echo one > a.txt; exec 3<> log.txt; echo one >&3; echo do''ne", "done")
		d.expect(first, false, "Changed: a.txt")
		between := tree(t, d.dir)

		d.in.Run = "later"
		second := d.enter("echo two > a.txt; rm b.txt; echo two >&3; echo ag''ain", "again")
		d.expect(second, false, "b.txt (deleted)")
		d.lacks(d.call("stop_command", args{"id": 1}).Text, "b.txt")
		for _, step := range []struct {
			run  string
			want map[string]string
		}{{"later", between}, {"run", before}} {
			// Not confirmed, since the changes are known to be the command's.
			d.restores(func(ctx context.Context, _ change.Selection) (change.Report, error) {
				return d.config.Journal.Undo(ctx, change.Selection{Run: step.run})
			}, step.want)
		}
	})
}

func TestInputAfterAMessageIsUndoneApartFromInputBeforeIt(t *testing.T) {
	eachLevel(t, func(t *testing.T, level tool.Sandbox) {
		d := newFixture(t, testenv.Dir(t, map[string]string{"a.txt": "old\n"}), setup{level: level})
		d.shell()
		d.enter("echo one > a.txt; echo do''ne", "done")
		between := tree(t, d.dir)
		d.in.LastMessage = time.Now()
		d.enter("echo two | tee a.txt b.txt; echo ag''ain", "again")
		d.StopAfter(d.in.LastMessage)
		d.restores(func(ctx context.Context, _ change.Selection) (change.Report, error) {
			return d.config.Journal.Undo(ctx, change.Selection{Run: "run", Since: change.PositionAt(d.in.LastMessage)})
		}, between)
	})
}

func TestALaterRunDoesNotLetACommandKeepWhatItPlanted(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.shell()
	d.enter("git init -q sub; mkdir .assistant; touch .assistant/hooks.json; echo ma''de", "made")
	d.in.Run = "later"
	d.enter("touch sub/.git/hooks/pre-commit; echo ho''oked", "hooked")
	d.expect(d.call("stop_command", args{"id": 1}), false, "Quarantined")
	if d.exists(".assistant/hooks.json") || d.exists("sub/.git/hooks/pre-commit") {
		t.Error("a planted file is still there")
	}
}

func TestInputDeclaresWhatANewCommandCouldNotDo(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{"private/plan.txt": "x"}), setup{})
	d.grant("env:KEPT", "env:GONE")
	d.shell()
	input := args{"terminal_id": 1, "stdin": "sh\n"}
	declares := func(asks bool, warning string) *tool.Command {
		t.Helper()
		effects := d.action("run_command", input).Effects
		if (effects.AlwaysAsks != "") != asks || !strings.Contains(strings.Join(effects.Warnings, " "), warning) {
			t.Fatalf("got %+v", effects)
		}
		return effects.Command
	}
	d.enter("echo OWN=1 > .env.local; echo ma''de", "made")
	d.call("run_command", args{"terminal_id": 1, "stdin": "git pu"})
	if command := declares(false, ""); command.Argv[0] != "bash" || command.Input.Earlier != "git pu" || command.Grants != nil {
		t.Errorf("got %+v with %+v", command, command.Input)
	}
	d.grant("env:KEPT")
	if grants := declares(false, "GONE").Grants; len(grants) != 1 {
		t.Errorf("got %v", grants)
	}
	d.tainted.Store(true)
	declares(true, "before this conversation read outside content")
	d.tainted.Store(false)
	testenv.Write(t, d.dir, map[string]string{".env": "TOKEN=x\n"})
	declares(true, "It can reach .env,")
	d.config.Workspace.SetRules(workspace.PathRules{workspace.PathRule{Name: "deny:read:private", Unreadable: true}.Matching(d.dir, "private")})
	if _, err := d.prepare("run_command", input); err == nil || !strings.Contains(err.Error(), "deny:read:private") {
		t.Errorf("got %v", err)
	}
}

func TestInputThatCannotBeTypedIsRefused(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.until(d.call("run_command", args{"script": "stty raw -echo; echo deaf; sleep 600", "terminal": true}), "deaf")
	d.begin("sleep 600")
	for want, arguments := range map[string]args{
		"has no terminal":         {"terminal_id": 2, "stdin": "x"},
		"no background command 3": {"terminal_id": 3, "stdin": "x"},
		"give only stdin":         {"terminal_id": 1, "stdin": "x", "unsandboxed": true},
		"use command_output":      {"terminal_id": 1},
		`no key "Entre"`:          {"terminal_id": 1, "keys": []string{"Down", "Entre"}},
		"at most 64 KB":           {"terminal_id": 1, "stdin": strings.Repeat("x", maxTyped+1)},
		"and no input":            {"script": "cat", "terminal": true, "stdin": "x"},
	} {
		if _, err := d.prepare("run_command", arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := d.action("run_command", args{"terminal_id": 1, "stdin": strings.Repeat("x", maxTyped)}).Run(t.Context(), d.in)
	if err == nil || !strings.Contains(err.Error(), "stopped reading") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkInput times a line typed into a shell, from the call to its result.
func BenchmarkInput(b *testing.B) {
	d := newFixture(b, testenv.Dir(b, nil), setup{})
	d.shell()
	for b.Loop() {
		d.enter("echo $((6*7))", "42")
	}
}
