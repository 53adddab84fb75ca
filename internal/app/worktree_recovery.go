package app

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/worktree"
)

// staleWorktree is one that a killed Ambit has left.
type staleWorktree struct {
	worktreeRecord
	stored store.Worktree
}

// recovered is what became of one.
type recovered struct {
	notice *msg.Message
	// branch has a subagent's work, if it is set, and conversation is the one that started the subagent.
	branch, conversation string
}

// staleWorktrees lists those of no use to any process. A subagent's work is left for
// its own conversation, held, or for another in folder, so that the right person is told.
func (a *App) staleWorktrees(ctx context.Context, held, folder string) (stale []staleWorktree) {
	all, _ := a.Store.Worktrees(ctx) // the next call tries again
	for _, stored := range all {
		w := staleWorktree{stored: stored}
		if !stored.Temporary || json.Unmarshal(stored.Data, &w.worktreeRecord) != nil {
			continue
		}
		if _, err := os.Stat(w.Origin); err != nil {
			w.Origin = stored.Workspace // it was made from another worktree, which has gone
		}
		if stored.Conversation == held || !a.Store.ConversationLocked(stored.Conversation) && (w.Unsaved == "" || w.Origin == folder) {
			stale = append(stale, w)
		}
	}
	return stale
}

// recoverStale commits the subagents' work in stale worktrees to their branches, and removes the worktrees.
// The caller holds the lock of the conversation held. What fails is tried again at the next call.
func (a *App) recoverStale(ctx context.Context, held, folder string) (all []recovered) {
	if len(a.staleWorktrees(ctx, held, folder)) == 0 {
		return nil
	}
	lock := flock.New(filepath.Join(a.Home, "locks", "stale-worktrees"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil
	}
	defer lock.Close()
	// After one failure the rest of a repository's are left, since each may wait for the same lock of Git's.
	failed := map[string]bool{}
	for _, w := range a.staleWorktrees(ctx, held, folder) {
		outcome, err := a.saveWork(ctx, w)
		if err != nil {
			outcome.notice = msg.New("subagent.not_recovered", "A subagent was stopped, and its work is only in {folder}. Take what you need, and delete that folder. {cause}", w.Top, err)
		}
		if outcome.notice != nil {
			all = append(all, outcome)
		}
		if err != nil || failed[w.stored.Workspace] {
			continue
		}
		if err := a.removeWorktree(ctx, w.Worktree, a.WorktreeManager().HasCommits(ctx, w.Worktree)); err != nil {
			if failed[w.stored.Workspace] = true; w.Origin == folder {
				all = append(all, recovered{notice: notRemoved(w.Worktree, err)})
			}
		}
	}
	return all
}

// saveWork puts a subagent's changes on its branch. After a crash it can be called again.
func (a *App) saveWork(ctx context.Context, w staleWorktree) (out recovered, _ error) {
	if _, err := os.Lstat(w.Top); w.Unsaved == "" || os.IsNotExist(err) {
		return out, nil
	}
	// Opening the folder takes back an edit that the crash cut in half, with its temporary files. Without that, the files are still worth keeping.
	if folder, err := a.openFolderWith(ctx, a.worktreeUndoDir(w.Worktree), w.Folder(), nil, nil); err == nil {
		_ = folder.Close() // nothing was written through it
	}
	result, err := a.WorktreeManager().Result(ctx, w.Worktree)
	if err != nil {
		return out, err
	}
	if err := result.Commit(ctx, w.Unsaved+"\n"); err != nil {
		return out, err
	}
	if result.Committable() {
		out.branch, out.conversation = w.Branch, w.stored.Conversation
		out.notice = msg.New("subagent.recovered", "A subagent was stopped with Ambit. Its changes are the last commit on the branch {branch}.", w.Branch)
	}
	if leftOut := result.LeftOut(); len(leftOut) > 0 {
		stopped := cmp.Or(out.notice, msg.New("subagent.stopped", "A subagent was stopped with Ambit."))
		out.notice = msg.New("subagent.left_out", "{stopped} Left out: {files}", stopped, msg.Join("; ", leftOut...))
	}
	return out, a.saveWorktree(ctx, w.stored.Conversation, worktreeRecord{Worktree: w.Worktree}, true)
}

func notRemoved(w *worktree.Worktree, cause error) *msg.Message {
	return msg.New("subagent.not_removed", "The worktree {folder} could not be removed, and Ambit tries again later: {cause}", w.Top, cause)
}

// recoverWorktrees tells the user what a crash has left, and the model what became of its own subagents.
// A client that nobody may be watching leaves the work of other conversations to one that is watched.
func (rt *toolRuntime) recoverWorktrees(ctx context.Context, client Client) {
	folder := rt.workspace
	if client.Goal || client.Unattended {
		folder = ""
	}
	for _, each := range rt.app.recoverStale(ctx, rt.conversation.ID(), folder) {
		rt.conversation.Notify(each.notice)
		if each.conversation == rt.conversation.ID() {
			rt.conversation.Inform("stopped subagent "+each.branch, "Ambit was stopped while a subagent worked. What it had changed by then is the last commit of a branch: `git show "+each.branch+"` shows it.")
		}
	}
}

// RecoverWorktrees deals with what a crash has left of the subagents of a conversation that works
// in folder, and returns what the user must know. The caller holds the conversation's lock.
func (a *App) RecoverWorktrees(ctx context.Context, conversation, folder string) (notices []*msg.Message) {
	for _, each := range a.recoverStale(ctx, conversation, folder) {
		notices = append(notices, each.notice)
	}
	return notices
}

// DiscardSubagentWork removes the worktrees and branches of the subagents that worked for a
// conversation whose own worktree is being discarded. The caller holds the conversation's lock.
func (a *App) DiscardSubagentWork(ctx context.Context, conversation string, w *worktree.Worktree) {
	a.recoverStale(ctx, conversation, w.Folder())
	a.WorktreeManager().DeleteNestedBranches(ctx, w)
}
