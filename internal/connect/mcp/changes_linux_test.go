package mcp

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// undoRig is a rig whose workspace has a journal, and a server "s" that can change it.
type undoRig struct {
	*rig
	journal *change.Journal
}

func newUndoRig(t *testing.T, unsandboxed bool) undoRig {
	r := undoRig{rig: newRig(t, func(config *Config) {
		config.OpenJournal = func(_ context.Context, dir string) (*change.Journal, io.Closer, error) {
			w, err := workspace.Open(dir)
			if err != nil {
				return nil, nil, err
			}
			journal, err := change.Open(change.Config{Dir: filepath.Join(config.Home, "changes"), Workspace: w})
			return journal, w, err
		}
	})}
	testenv.Write(t, r.dir, texts{"keeper.db": "old", "notes": "mine", ".gitignore": "data/\n", "data/only": "copy"})
	journal, opened, err := r.m.config.OpenJournal(t.Context(), r.dir)
	r.must(err)
	t.Cleanup(func() { r.must(opened.Close()) })
	r.journal = journal
	d := r.child("keeper", ".")
	d.Unsandboxed = unsandboxed
	s := r.add("s", d)
	if !unsandboxed && !r.m.sandboxOf(t.Context(), s).intercepts {
		testenv.Missing(t, "a seccomp listener")
	}
	return r
}

func (r undoRig) callAs(in tool.Invocation, name, text string) (tool.Result, error) {
	action, err := r.m.tool(r.server("s"), Tool{Name: name}, redact.New(nil)).Prepare(r.Context(), string(withText(text)))
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(r.Context(), in)
}

// changes calls a tool for a run, and checks what its result lists.
func (r undoRig) changes(run, name, text string, want ...string) tool.Result {
	r.Helper()
	result, err := r.callAs(tool.Invocation{Conversation: run, Run: run}, name, text)
	if err != nil {
		r.Error(err)
	}
	r.lists(result.Changes, want...)
	return result
}

func (r undoRig) lists(changes []tool.FileChange, want ...string) {
	r.Helper()
	var got []string
	for _, c := range changes {
		got = append(got, c.Path)
	}
	if !slices.Equal(got, want) {
		r.Errorf("changed %v, want %v", got, want)
	}
}

// undoes checks the files after a run is undone, where "" stands for none.
func (r undoRig) undoes(run string, want texts) {
	r.Helper()
	report, err := r.journal.Undo(r.Context(), change.Selection{Run: run})
	if r.must(err); len(report.Conflicts) > 0 {
		r.Errorf("conflicts: %v", report.Conflicts)
	}
	for name, content := range want {
		if got, _ := os.ReadFile(filepath.Join(r.dir, name)); string(got) != content {
			r.Errorf("after undoing %s, %s holds %q, want %q", run, name, got, content)
		}
	}
}

func TestAServersChangesJoinTheRunThatCalledIt(t *testing.T) {
	for name, unsandboxed := range map[string]bool{"intercepted": false, "scanned": true} {
		t.Run(name, func(t *testing.T) {
			r := newUndoRig(t, unsandboxed)
			r.has(r.changes("first", "shell", "echo x > notes; rm data/only", "data/only", "notes").Text, "[Changed: data/only (deleted), notes]")
			var calls sync.WaitGroup
			for _, run := range []string{"a", "b"} {
				calls.Go(func() { r.changes(run, "shell", "echo made > "+run, run) })
			}
			calls.Wait()
			r.changes("idle", "shell", "cat notes")
			r.undoes("a", texts{"a": "", "b": "made\n", "notes": "x\n"})
			r.undoes("first", texts{"notes": "mine", "data/only": "copy"})
		})
	}
}

func TestWritesToAFileThatAServerKeepsOpenAreUndone(t *testing.T) {
	r := newUndoRig(t, false)
	r.changes("first", "store", "one", "keeper.db")
	r.changes("second", "store", "two", "keeper.db")
	r.m.stop(r.server("s"))
	r.undoes("second", texts{"keeper.db": "one"})
	r.undoes("first", texts{"keeper.db": "old"})
}

func TestChangesBetweenCallsJoinTheLastCallersRunAndTheUsersDoNot(t *testing.T) {
	r := newUndoRig(t, false)
	for _, name := range []string{"start", "done"} {
		r.must(syscall.Mkfifo(filepath.Join(r.dir, name), 0o600))
	}
	r.changes("first", "shell", "(cat start; rm -r data; cat done) >/dev/null 2>&1 &")
	testenv.Write(t, r.dir, texts{"notes": "saved meanwhile"})
	for _, name := range []string{"start", "done"} {
		r.must(os.WriteFile(filepath.Join(r.dir, name), nil, 0o600)) // it waits for cat
	}
	r.changes("second", "shell", "true")
	r.lists(r.m.EndRun("second").Changes)
	r.lists(r.m.EndRun("first").Changes, "data/only")
	r.undoes("first", texts{"data/only": "copy", "notes": "saved meanwhile"})
}

func TestChangesAtAServersStartJoinTheRunThatStartedItOrOneOfTheirOwn(t *testing.T) {
	r := newUndoRig(t, false)
	r.m.config.ProbeTimeout = r.m.config.StartTimeout
	r.must(os.Remove(filepath.Join(r.dir, "keeper.db")))
	r.m.discover(t.Context(), r.dir, tool.Invocation{Run: "search"}, redact.New(nil))
	r.lists(r.m.EndRun("search").Changes, "keeper.db")
	r.m.stop(r.server("s"))

	r.must(os.Remove(filepath.Join(r.dir, "keeper.db")))
	r.must(r.m.Test(t.Context(), r.server("s")))
	r.m.stop(r.server("s"))
	if runs, err := r.journal.Runs(t.Context()); err != nil || len(runs) != 2 || runs[0].Title != "MCP server s" {
		t.Errorf("the runs are %+v (%v)", runs, err)
	}
}

func TestAServerDestroysWhatCannotBeSavedOnlyIfTheUserAgrees(t *testing.T) {
	r := newUndoRig(t, false)
	huge := filepath.Join(r.dir, "data", "only")
	r.must(os.Truncate(huge, change.DefaultQuota+1))
	for _, allowed := range []bool{false, true} {
		in := tool.Invocation{Run: "run", ConfirmLoss: func(_ context.Context, first *msg.Message) bool {
			return allowed && strings.Contains(first.Text, "data/only")
		}}
		result, err := r.callAs(in, "shell", "echo x > data/only")
		r.must(err)
		if info, err := os.Stat(huge); err != nil || (info.Size() == 2) != allowed || (len(result.Uncovered) > 0) != allowed {
			t.Errorf("allowed: %v; got %v, %v, and %+v", allowed, info, err, result)
		}
	}
}

func TestAScannedCallDeclaresWhatUndoCannotSave(t *testing.T) {
	r := newUndoRig(t, true)
	r.must(os.Truncate(filepath.Join(r.dir, "notes"), change.DefaultQuota+1))
	coverage, err := r.journal.Coverage(t.Context())
	r.must(err)
	action, err := r.m.tool(r.server("s"), Tool{Name: "shell"}, redact.New(nil)).Prepare(t.Context(), "{}")
	r.must(err)
	// Where the file system has clones, that is nothing.
	if got := action.Effects.Unprotected; len(got) != len(coverage.Unprotected) || len(got) > 0 && got[0].Path != "notes" {
		t.Errorf("it declares %+v, of %+v", got, coverage.Unprotected)
	}
}

func TestAServerThatCannotChangeTheWorkspaceOpensNoJournal(t *testing.T) {
	r := newUndoRig(t, false)
	r.add("s", r.child("plain", testenv.Dir(t, nil)))
	r.has(r.changes("run", "echo", "hi").Text, "echo: hi")
	if recorders := r.m.allRecorders(); len(recorders) > 0 {
		t.Errorf("it has %d recorders", len(recorders))
	}
}
