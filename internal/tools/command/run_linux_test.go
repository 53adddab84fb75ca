package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestEffectsSayExactlyWhatWillRun(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Repo(t, map[string]string{"sub/a": "", ".gitignore": "build/\n", "build/CACHEDIR.TAG": ""}), setup{})
	action := d.action("run_command", args{"argv": []string{"cat", "\x1b[2K\u202e"}, "cwd": "./sub/", "env": args{"B": "2", "A": "1"}, "stdin": "in", "network": true})
	argv := []string{"cat", "\x1b[2K\u202e"}
	want := &tool.Command{
		Argv: argv, Programs: []tool.Program{{Executable: testenv.Program(t, "cat"), Argv: argv}},
		Dir: "sub", Env: []string{"A=1", "B=2"}, Stdin: "in", TimeoutSeconds: 120, Network: true, Sandbox: tool.SandboxFull,
	}
	if !reflect.DeepEqual(action.Effects.Command, want) || action.Title != `Run cat $'\x1b[2K\u202e'` {
		t.Errorf("got %s: %+v", action.Title, action.Effects.Command)
	}
	unsandboxed := d.action("run_command", args{"script": "true", "unsandboxed": true})
	if warnings := unsandboxed.Effects.Warnings; len(warnings) != 2 || !strings.Contains(warnings[1], "Undo does not cover build/") {
		t.Errorf("got warnings %q", warnings)
	}
}

func TestWeakerSandboxIsDeclaredWithAWarning(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		level, want tool.Sandbox
		unsandboxed bool
		warning     string
	}{
		{tool.SandboxReduced, tool.SandboxReduced, false, "Reduced sandbox"},
		{tool.SandboxOff, tool.SandboxOff, false, "No sandbox"},
		{tool.SandboxFull, tool.SandboxOff, true, "all your rights"},
	} {
		effects := newFixture(t, testenv.Dir(t, nil), setup{level: c.level}).action("run_command", args{"script": "true", "unsandboxed": c.unsandboxed}).Effects
		if effects.Command.Sandbox != c.want || !strings.Contains(strings.Join(effects.Warnings, ""), c.warning) {
			t.Errorf("%+v: got %s, %q", c, effects.Command.Sandbox, effects.Warnings)
		}
	}
}

func TestBadCallSaysHowToRecover(t *testing.T) {
	t.Parallel()
	root := testenv.Dir(t, map[string]string{"project/file": "", "project-other/file": ""})
	if err := os.Symlink("../project-other", filepath.Join(root, "project/out")); err != nil {
		t.Fatal(err)
	}
	d := newFixture(t, filepath.Join(root, "project"), setup{level: tool.SandboxOff})
	d.config.Masker.Add("a-secret-value-123")
	placeholder := d.config.Masker.Mask("a-secret-value-123")
	for _, c := range []struct {
		args args
		want string
	}{
		{args{}, "give argv"},
		{args{"argv": []string{""}}, "names no program"},
		{args{"argv": []string{"ls"}, "script": "ls"}, "not both"},
		{args{"argv": []string{"go test ./..."}}, "its own element"},
		{args{"argv": []string{"A=b", "ls"}}, "with env"},
		{args{"argv": []string{"source", "x"}}, "Use script"},
		{args{"argv": []string{"no-such-program"}}, "not on PATH"},
		{args{"argv": []string{"./file"}}, "not executable"},
		{args{"argv": []string{"./absent"}}, "starts from cwd"},
		{args{"argv": []string{"ls", "a\x00"}}, "NUL"},
		{args{"argv": []string{"ls", strings.Repeat("a", maxArgument+1)}}, "120 KB"},
		{args{"script": "echo 'open"}, "cannot be parsed"},
		{args{"script": "ls", "timeout_s": 3601}, "60 minutes"},
		{args{"script": "ls", "timeout_s": -1}, "from 1 to 3600"},
		{args{"script": "ls", "stdin": strings.Repeat("a", maxStdin+1)}, "1 MB"},
		{args{"script": "ls", "env": args{"A=B": "c"}}, "not the name of a variable"},
		{args{"argv": []string{"ls", placeholder}}, "placeholder"},
		{args{"script": "echo '" + placeholder + "'"}, "placeholder"},
		{args{"script": "cat", "stdin": placeholder}, "placeholder"},
		{args{"script": "ls", "env": args{"A": placeholder}}, "placeholder"},
		{args{"script": "ls", "cwd": "out"}, "outside"},
		{args{"script": "ls", "cwd": "../project-other"}, "outside"},
		{args{"script": "ls", "cwd": filepath.Join(root, "project-other")}, "outside"},
		{args{"script": "ls", "cwd": "file"}, "not a folder"},
		{args{"script": "ls", "cwd": "absent"}, "existing folder"},
	} {
		if _, err := d.prepare("run_command", c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100v: got %v, want %q in it", c.args, err, c.want)
		}
	}
}

func TestWhatRunsIsWhatWasDeclared(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"bin/.keep": "", "impostor": "#!/bin/sh\necho impostor\n", "sub/.keep": ""})
	d := newFixture(t, dir, setup{environ: []string{"PATH=" + dir + "/bin:" + os.Getenv("PATH")}})
	approved := d.action("run_command", args{"argv": []string{"uname"}})
	elsewhere := d.action("run_command", args{"argv": []string{"uname"}, "cwd": "sub"})
	d.expect(d.script("install impostor bin/uname && install impostor bin/bash && uname"), false, "Linux")
	result, _ := approved.Run(t.Context(), d.in)
	d.expect(result, false, "Linux")
	d.expect(d.script("rm -r sub; ln -s bin sub; echo genuine"), false, "genuine")
	if _, err := elsewhere.Run(t.Context(), d.in); err == nil {
		t.Error("it ran in a folder that was swapped after the approval")
	}

	own := d.action("run_command", args{"argv": []string{"uname"}, "env": args{"PATH": dir + "/sub"}}).Effects.Command
	if own.Programs[0].Executable != dir+"/sub/uname" || !strings.Contains(own.Dynamic, "PATH") {
		t.Errorf("a call's own PATH gave %+v", own)
	}
}

func TestResultHasOutputStatusAndChangesThatUndoTakesBack(t *testing.T) {
	t.Parallel()
	for _, level := range []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced, tool.SandboxOff} {
		d := newFixture(t, testenv.Repo(t, map[string]string{"a.txt": "old\n", "b.txt": "b\n"}), setup{level: level})
		var live strings.Builder
		d.in.Output = func(text string) { live.WriteString(text) }
		result := d.call("run_command", args{"script": "sed -i s/old/new/ a.txt; rm b.txt\r\ncat >c.txt; printf '\\033[31m%s\\033[0m' $WORD >&2; exit 2", "stdin": "made", "env": args{"WORD": "red"}})
		d.expect(result, true, "red\n[exit 2 after", "[Changed: a.txt, b.txt (deleted), c.txt (new)]")
		if live.String() != "red" || len(result.Changes) != 3 || result.Outside || !strings.Contains(result.Changes[0].Diff, "+new") {
			t.Errorf("%s: showed %q, got %+v", level, &live, result)
		}
		if _, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil || testenv.Git(t, d.dir, "status", "--short") != "" {
			t.Errorf("%s: undo left changes: %v", level, err)
		}
	}
}

func TestTimeoutAndCancelKeepWhatHappenedSoFar(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.expect(d.call("run_command", args{"argv": []string{"sleep", "600"}, "timeout_s": 1}), true, "timed out", "timeout_s (at most 3600)")

	ctx, cancel := context.WithCancel(t.Context())
	d.in.Output = func(string) { cancel() }
	result, err := d.action("run_command", args{"script": "touch made; echo begun; sleep 600"}).Run(ctx, d.in)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	d.expect(result, true, "begun", "stopped", "made (new)")
}

func TestEndlessOutputIsCutToHeadAndTail(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	shown := 0
	d.in.Output = func(text string) { shown += len(text) }
	result := d.script("echo first; yes line | head -c 1500000; echo last")
	d.expect(result, false, "first\nline\n", "line\n[… lines ", "line\nlast\n[", "kept as /kept/1", "[exit 0")
	if len(result.Text) > maxShown+300 || shown > maxLive+200<<10 {
		t.Errorf("the model got %d bytes and the user %d", len(result.Text), shown)
	}
}

func TestAmbitsKeyReachesNoCommand(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{environ: []string{"DEPLOY_TOKEN=abc123def456", "EDITOR_THEME=solarized"}})
	d.script("env >confined")
	result := d.call("run_command", args{"script": "env >unconfined; echo $DEPLOY_TOKEN $EDITOR_THEME", "unsandboxed": true})
	d.expect(result, false, " solarized")
	d.lacks(result.Text, "abc123def456")
	d.lacks(testenv.Read(t, d.dir, "confined"), providerKey, "DEPLOY_TOKEN")
	d.lacks(testenv.Read(t, d.dir, "unconfined"), providerKey)
	if !result.Outside || !d.call("run_command", args{"script": "true", "network": true}).Outside {
		t.Error("a command that could reach the network must mark the conversation")
	}
}

func TestExecCommitsAsTheUserWithHooksConfined(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"a.txt": "a"})
	testenv.Git(t, dir, "config", "--remove-section", "user")
	testenv.Write(t, dir, map[string]string{"a.txt": "b", ".git/hooks/pre-commit": "#!/bin/sh\ngit config alias.planted log; touch .git/hooks/pre-push; cat ~/notes; echo hook ran\n"})
	if err := os.Chmod(filepath.Join(dir, ".git/hooks/pre-commit"), 0o755); err != nil {
		t.Fatal(err)
	}
	home := testenv.Dir(t, map[string]string{".gitconfig": "[user]\nname = Test User\nemail = test@example.invalid\n", "notes": "private"})
	d := newFixture(t, dir, setup{environ: []string{"HOME=" + home}})
	result, err := d.Exec(t.Context(), d.in, Exec{Argv: []string{"git", "commit", "--all", "--file=-"}, Stdin: "Change", GitWritable: true})
	if err != nil {
		t.Fatal(err)
	}
	d.expect(result, false, "hook ran")
	d.lacks(result.Text+testenv.Read(t, dir, ".git/config"), "private", "planted")
	if got := testenv.Git(t, dir, "log", "-1", "--format=%an: %s"); got != "Test User: Change\n" || d.exists(".git/hooks/pre-push") {
		t.Errorf("got %q", got)
	}
}

func TestDefinitionsAreSmall(t *testing.T) {
	t.Parallel()
	tools, size := New(Config{}).Tools(), 0
	for _, each := range tools {
		size += len(each.Name) + len(each.Description) + len(each.Schema)
	}
	if size > 1700 {
		t.Errorf("the definitions take %d bytes", size)
	}
}

// BenchmarkCommand measures what the sandbox and the checkpoint add to a command, in the
// folder that AMBIT_BENCH_WORKSPACE names or else in a small repository.
func BenchmarkCommand(b *testing.B) {
	dir := os.Getenv("AMBIT_BENCH_WORKSPACE")
	if dir == "" {
		dir = testenv.Repo(b, map[string]string{"a.txt": "a"})
	}
	run := args{"argv": []string{"true"}}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			newFixture(b, dir, setup{}).call("run_command", run)
		}
	})
	b.Run("later", func(b *testing.B) {
		d := newFixture(b, dir, setup{})
		d.call("run_command", run)
		for b.Loop() {
			d.call("run_command", run)
		}
	})
	b.Run("git status", func(b *testing.B) {
		for b.Loop() {
			testenv.Git(b, dir, "status", "--short")
		}
	})
}
