package command

import (
	"strings"
	"testing"
	"time"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

// until reads the first background command's output until it holds a text.
func (d *fixture) until(result tool.Result, want string) tool.Result {
	d.Helper()
	for running := true; !strings.Contains(result.Text, want); running = result.Waiting {
		if !running {
			d.Fatalf("it ended without %q:\n%s", want, result.Text)
		}
		result = d.call("command_output", args{"id": 1, "wait_s": 60})
	}
	return result
}

func (d *fixture) begin(script string) tool.Result {
	d.Helper()
	return d.call("run_command", args{"script": script, "background": true})
}

func TestBackgroundCommandIsReadAndStopped(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.until(d.begin(`mkfifo "$TMPDIR/orders"; echo ready; read order <"$TMPDIR/orders"; touch made; echo "got $order"; sleep 600`), "ready\n")
	if idle := d.call("command_output", args{"id": 1}); !idle.Waiting || !strings.Contains(idle.Text, "no new output") {
		t.Fatalf("got %+v", idle)
	}
	d.script(`echo build >"$TMPDIR/orders"`)
	d.lacks(d.until(tool.Result{}, "got build").Text, "ready\n")
	if list := d.Background(); len(list) != 1 || !list[0].Running || !strings.HasPrefix(list[0].Command, "mkfifo") {
		t.Fatalf("got %+v", list)
	}
	if seen, err := d.Runner.Output(1); err != nil || seen != "ready\ngot build\n" {
		t.Fatalf("the user is shown %q, %v", seen, err)
	}
	d.expect(d.call("stop_command", args{"id": 1}), false, "stopped after", "has ended")
	if again := d.call("command_output", args{"id": 1, "wait_s": 60}); again.Waiting || d.Background()[0].Running {
		t.Fatalf("got %+v", again)
	}
	if _, err := d.prepare("stop_command", args{"id": 2}); err == nil || !strings.Contains(err.Error(), "there are 1 (mkfifo") {
		t.Fatalf("got %v", err)
	}
}

func TestBackgroundCommandThatFailsSaysSo(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	result := d.until(d.call("run_command", args{"script": "touch made; exit 4", "background": true, "network": true}), "has ended")
	d.expect(result, true, "exit 4", "made (new)")
	if !result.Outside || len(result.Changes) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestCloseEndsBackgroundCommandsAndRecordsTheirWork(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.until(d.begin("touch made .mcp.json; echo ready; sleep 600"), "ready\n")
	if err := d.Close(); err == nil || !strings.Contains(err.Error(), "Quarantined .mcp.json") || d.Background()[0].Running {
		t.Fatalf("got %v", err)
	}
	if _, err := d.config.Journal.Undo(t.Context(), change.Selection{Confirmed: true}); err != nil || d.exists("made") {
		t.Fatalf("undo gave %v", err)
	}
}

func TestApprovedWorkIsNotBlamedOnABackgroundCommand(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.begin("sleep 600")
	edit := change.NewProposal(d.config.Journal)
	if err := edit.Write(".mcp.json", []byte("{}")); err != nil {
		t.Fatal(err)
	}
	if err := d.config.Journal.Apply(t.Context(), change.Origin{Run: "run", Call: "edit"}, edit); err != nil {
		t.Fatal(err)
	}
	d.expect(d.call("run_command", args{"script": "git init -q", "unsandboxed": true}), false)
	if err := d.Stop(1); err != nil || !d.exists(".mcp.json") || !d.exists(".git/config") {
		t.Fatalf("got %v, or the files were quarantined", err)
	}
}

func TestTooManyBackgroundCommandsNameTheLimit(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{level: tool.SandboxOff})
	for range maxBackground {
		d.begin("sleep 600")
	}
	if _, err := d.prepare("run_command", args{"script": "sleep 600", "background": true}); err == nil || !strings.Contains(err.Error(), "8 background commands") {
		t.Fatalf("got %v", err)
	}
}

func TestUnsandboxedCommandWaitsUntilAPlantingIsHeardOf(t *testing.T) {
	t.Parallel()
	for _, ended := range []bool{false, true} {
		d := newFixture(t, testenv.Dir(t, nil), setup{})
		d.until(d.begin("touch .mcp.json; echo ready; sleep 600"), "ready\n")
		if ended {
			d.background.list()[0].stop()
		}
		push := args{"script": "test ! -e .mcp.json", "unsandboxed": true}
		if _, err := d.action("run_command", push).Run(t.Context(), d.in); err == nil || !strings.Contains(err.Error(), "not run: Quarantined .mcp.json") {
			t.Fatalf("got %v", err)
		}
		d.expect(d.call("run_command", push), false)
		d.call("stop_command", args{"id": 1})
	}
}

func TestModelIsToldOfEndsThatNoResultReported(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{level: tool.SandboxOff})
	results := []tool.Result{d.begin("sleep 601"), d.begin("sleep 602"), d.begin("until [ -e go ]; do sleep 0.01; done; exit 3"), d.begin("sleep 604")}
	results = append(results, d.call("stop_command", args{"id": 2}))
	if err := d.Stop(1); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, d.dir, map[string]string{"go": "1"})
	<-d.background.list()[2].done
	updates := d.Tools()[0].Updates()
	if len(updates) != 2 || updates["background command 1"] != "The user stopped background command 1 (sleep 601)." || !strings.Contains(updates["background command 3"], "exit 3") {
		t.Errorf("got %q", updates)
	}

	resumed := newFixture(t, testenv.Dir(t, nil), setup{level: tool.SandboxOff})
	for _, result := range results {
		resumed.Tools()[0].OnResume(result)
	}
	resumed.expect(resumed.begin("sleep 605"), false, "Background command 5 is running")
	if updates = resumed.Tools()[0].Updates(); len(updates) != 3 || !strings.Contains(updates["background command 4"], "(sleep 604) is no longer running") {
		t.Errorf("after a resume: %q", updates)
	}
}

func TestOnlyLaterBackgroundCommandsAreDropped(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.begin("sleep 601")
	since := time.Now()
	for result := d.begin("touch .mcp.json; echo ready; sleep 602"); !strings.Contains(result.Text, "ready\n"); {
		result = d.call("command_output", args{"id": 2, "wait_s": 60})
	}
	warnings := d.DropAfter(since)
	if list := d.Background(); len(list) != 1 || !list[0].Running || len(warnings) != 1 || d.exists(".mcp.json") {
		t.Errorf("got %+v and the warnings %q", list, warnings)
	}
}
