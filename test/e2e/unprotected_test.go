//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/change"
	"ambit/internal/change/clone"
	"ambit/internal/testenv"
)

// writeHuge makes a file that is too large to copy. It takes no room.
func (u *user) writeHuge(name string) {
	testenv.Write(u, u.dir, files{name: ""})
	path := filepath.Join(u.dir, name)
	file, err := os.Open(path)
	if err != nil {
		u.Fatal(err)
	}
	defer file.Close()
	if clone.Possible(file, u.dir) {
		u.Skip("this file system has clones, which protect a file of any size")
	}
	if err := os.Truncate(path, 2*change.DefaultQuota); err != nil {
		u.Fatal(err)
	}
}

// scanned is a command that is never intercepted.
func scanned(argv ...string) turn {
	return calls(call("run_command", args{"argv": argv, "unsandboxed": true}))
}

func unprotectedFilesAskOnce(s *scene) {
	testenv.Write(s, s.dir, files{".gitignore": "data/\n"})
	s.writeHuge("data/huge")
	s.allow("unsandboxed:echo first", "unsandboxed:echo second")
	s.decide = func() bool { return true }
	s.model.Add(scanned("echo", "first"), scanned("echo", "second"), done())
	s.send(message{text: "go"})
	s.asked(3)
	s.results("first", "second")
	if s.questions != 1 {
		s.Errorf("%d questions, want 1", s.questions)
	}
	listing := []string{"rules"}
	if _, automated := s.driver.(*automationDriver); automated {
		listing = []string{"automation", "show", "job"}
	}
	contains(s.T, s.ambit(listing...).want(0).stdout, "no-undo:data")
}

func unprotectedFilesNeedAYes(s *scene) {
	s.writeHuge("huge")
	s.allow("unsandboxed:rm huge")
	s.model.Add(scanned("rm", "huge"), done())
	s.send(message{text: "go"})
	s.results("Denied")
	_, err := os.Stat(filepath.Join(s.dir, "huge"))
	s.must(err)
}

func TestAScriptIsToldTheRuleForWhatUndoCannotSave(t *testing.T) {
	u := newUser(t, files{".gitignore": "data/\n", "data/note": "only copy"})
	u.writeHuge("data/huge")
	run := func(more ...string) outcome {
		u.model.Add(calls(script("rm -r data")), say("Done."))
		return u.run(append([]string{"go", "--trust", "--approve=auto", "--sandbox=off"}, more...)...)
	}
	run().want(4, "allow with --allow no-undo:data")
	u.results("with these rules: no-undo:data")
	u.has(files{"data/note": "only copy"})

	u.writeHuge("video")
	run("--allow=no-undo:data").want(4, "allow with --allow no-undo:video")
	run("--allow=no-undo:.").want(0, "Undo cannot save all of data/ (too much to copy), video", "not covered by undo: data/huge")
	u.ambit("undo").want(0)
	u.has(files{"data/note": "only copy"})
}

func TestAGoalsChecksNeedAYesForWhatUndoCannotSave(t *testing.T) {
	u := newUser(t, nil)
	u.writeHuge("huge")
	finish := calls(call("finish_goal", args{"summary": "Done."}))
	u.model.Add(finish, say("It was denied."))
	got := u.goal("--sandbox=off", "--check", "touch checked", "A task")
	contains(t, got.stderr+got.stdout, "Resume with --allow no-undo:huge")
	if _, err := os.Stat(filepath.Join(u.dir, "checked")); err == nil {
		t.Error("the check ran")
	}
	u.model.Add(finish)
	u.ambit("goal", "resume", "--allow", "no-undo:huge").want(0)
}

func TestACommitNeedsAYesForWhatUndoCannotSaveOnlyIfItRunsHooks(t *testing.T) {
	u := newUser(t, files{".gitignore": "huge\n"})
	testenv.Git(t, u.dir, "init", "--quiet")
	testenv.Git(t, u.dir, "config", "user.name", "Test")
	testenv.Git(t, u.dir, "config", "user.email", "test@example.com")
	u.writeHuge("huge")
	commit := func(name string) outcome {
		testenv.Write(t, u.dir, files{name: "1"})
		u.model.Add(calls(call("git_commit", args{"message": "Add a file", "paths": []string{name}})), say("Done."))
		return u.run("go", "--trust", "--sandbox=off", "--allow=commit")
	}
	commit("a").want(0)
	u.results("Committed")
	testenv.Write(t, u.dir, files{".git/hooks/pre-commit": "#!/bin/sh\nrm huge\n"})
	if err := os.Chmod(filepath.Join(u.dir, ".git/hooks/pre-commit"), 0o700); err != nil {
		t.Fatal(err)
	}
	commit("b").want(4, "allow with --allow no-undo:huge")
}

func TestAFileThatTheDiskCannotHoldACopyOfIsListedAndAskedAbout(t *testing.T) {
	u := newUser(t, nil)
	u.smallDisk()
	run := func(turns ...turn) outcome {
		u.model.Add(append(turns, say("Done."))...)
		return u.run("go", "--workspace", u.dir, "--trust", "--approve=auto", "--sandbox=off")
	}
	run(calls(script("head -c 6000000 /dev/urandom > large"))).want(0, "1 file changed: large")
	remove := calls(script("rm large"))
	run(remove, remove).want(4, "there is no copy of large", "allow with --allow no-undo:large")
}
