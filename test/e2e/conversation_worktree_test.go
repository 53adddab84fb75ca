//go:build unix

package e2e

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestAConversationWorksInAWorktreeUntilThatIsApplied(t *testing.T) {
	u := newUser(t, project(), calls(read("draft.txt"), mend()), say("Mended."))
	u.keepWorktrees()
	testenv.Write(t, u.dir, files{"draft.txt": "uncommitted\n"})
	before := u.checkout()
	u.run("--worktree", "go").want(2, "not trusted")
	lacks(t, u.run("--worktree", "--trust", "--approve", "edits", "Mend the answer").want(0, "ambit worktree diff").stderr, "ambit undo")
	u.results("uncommitted", "")
	lacks(t, strings.Join(u.lastRequest().Tools, " "), "git_commit")
	u.model.Add(calls(write("new.txt", "new\n")), say("Added."))
	u.run("--resume", "last", "--approve", "edits", "more").want(0)
	if u.checkout() != before {
		t.Fatal("the checkout has changed")
	}
	id := strings.Fields(u.ambit("worktree").want(0, "Mend the answer").stdout)[0]
	lacks(t, u.ambit("worktree", "diff").want(0, "+42", "new.txt").stdout, "draft.txt")

	testenv.Write(t, u.dir, files{"answer.txt": "mine\n"})
	u.ambit("worktree", "apply").want(1, "answer.txt", "same lines")
	testenv.Write(t, u.dir, files{"answer.txt": "41\n"})
	u.ambit("worktree", "apply").want(0, "ambit undo")
	u.has(files{"answer.txt": "42\n", "new.txt": "new\n"})
	u.noWorktreeIsLeft(0)
	u.ambit("worktree", "diff", id).want(2, "no worktree")
	u.ambit("undo").want(0)
	u.has(files{"answer.txt": "41\n", "new.txt": "", "draft.txt": "uncommitted\n"})

	u.model.Add(calls(write("later.txt", "x")), say("Here."))
	u.run("--resume", id, "--approve", "edits", "go on").want(0)
	contains(t, told(u.lastRequest()), "has applied the changes", "The workspace is "+u.dir)
	u.has(files{"later.txt": "x"})
}

func TestAConversationsWorktreeIsKeptOrDiscarded(t *testing.T) {
	u := newUser(t, project(), say("Nothing to do."), calls(mend()), say("Mended."))
	u.keepWorktrees()
	u.run("--worktree", "--trust", "Look").want(0)
	u.ambit("worktree", "keep").want(1, "nothing to keep")
	u.ambit("worktree", "discard", "last").want(0)
	u.noWorktreeIsLeft(0)
	u.run("--worktree", "--approve", "edits", "Mend the answer").want(0)
	u.ambit("worktree", "keep").want(0, "ambit/mend-the-answer")
	u.noWorktreeIsLeft(1)
	u.has(files{"answer.txt": "41\n"})
	contains(t, testenv.Git(t, u.dir, "log", "--patch", "--branches=ambit/*", "--not", "HEAD"), "Mend the answer", "+42")
	u.run("--worktree", "--resume", "last", "again").want(2, "new conversation")
}

func TestUndoAfterWorkInAWorktreeLeavesTheFoldersOlderRunAlone(t *testing.T) {
	u := newUser(t, project(), calls(write("older.txt", "1")), say("Written."), calls(mend()), say("Mended."), say("An answer."),
		calls(write("newer.txt", "2")), say("Written."))
	u.keepWorktrees()
	u.run("--trust", "--approve", "edits", "Write").want(0)
	there := u.run("--worktree", "--approve", "edits", "Mend the answer").want(0).after("Working in the worktree")
	u.ambit("undo").want(1, "Mend the answer", "ambit undo --workspace "+there, "ambit worktree discard")
	u.run("Only a question").want(0)
	u.ambit("undo", "--file", "older.txt").want(1, "in a worktree")
	u.ambit("undo", "--workspace", there).want(0, "answer.txt")

	u.run("--approve", "edits", "Write more").want(0)
	u.ambit("undo").want(0, "newer.txt")
	older := u.ambit("undo").want(1, "in a worktree").after("in this folder: ambit undo")
	u.has(files{"older.txt": "1", "newer.txt": ""})
	u.ambit("undo", older).want(0, "older.txt")
}

func TestUndoAfterAGoalInAWorktreeLeavesTheFoldersOlderRunAlone(t *testing.T) {
	u := newUser(t, project(), calls(write("older.txt", "1")), say("Written."), calls(mend()), calls(finish("Mended.")))
	u.needSandbox()
	u.keepWorktrees()
	u.run("--trust", "--approve", "edits", "Write").want(0)
	u.goal("--worktree", "--may-change", "answer.txt", "--check", "grep -q 42 answer.txt", "Mend the answer").want(0)
	u.ambit("undo").want(1, "in a worktree")
	u.ambit("goal", "apply").want(0)
	u.ambit("undo").want(0, "answer.txt")
	u.ambit("undo").want(0, "older.txt")
}
