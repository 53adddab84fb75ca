package gitcopy

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/workspace/git"
)

// keptBranches begins the names of the branches that Keep makes.
const keptBranches = "ambit-kept/"

// Work is what a command has committed and stashed in one repository.
type Work struct {
	// Worktree is a working tree of the repository, and gitDir its real Git folder.
	Worktree string
	gitDir   string
	// commits are those that the changed refs name, and stashes the new lines of the stash's list, oldest first.
	commits, stashes []string
}

var (
	// namesCommits matches the files that keep commits from being pruned, except those of a remote's.
	namesCommits = lazyRegexp(`^(?:HEAD|packed-refs|refs/(?:heads|tags|notes)/.+|MERGE_AUTOSTASH|rebase-(?:merge|apply)/autostash)$`)
	namedCommit  = lazyRegexp(`(?m)^([0-9a-f]{40}(?:[0-9a-f]{24})?)(?: refs/(?:heads|tags|notes)/.+)?$`)
	stashEntry   = lazyRegexp(`^[0-9a-f]{40,64} ([0-9a-f]{40,64}) [^\t]*\t([^\x00]*)$`)
)

// findWork reads it from the changed files, since Git must not run in the Copy.
func (r *reviewer) findWork() {
	for _, change := range r.changed {
		gitDir, name := r.locate(change.Path)
		if name != stashLog && !namesCommits().MatchString(name) {
			continue
		}
		if parent, isWorktree := r.parentOf(gitDir); isWorktree {
			gitDir = parent
		}
		content, err := readFile(r.root, change.Path, maxFile)
		worktree := r.worktreeOf(gitDir)
		if err != nil || worktree == "" {
			continue
		}
		at := slices.IndexFunc(r.Work, func(w Work) bool { return w.Worktree == worktree })
		if at < 0 {
			at, r.Work = len(r.Work), append(r.Work, Work{Worktree: worktree, gitDir: filepath.Join(r.Real, gitDir)})
		}
		work := &r.Work[at]
		if name == stashLog {
			work.stashes = newStashes(string(content), r.stashes[change.Path])
			continue
		}
		for _, match := range namedCommit().FindAllSubmatch(content, -1) {
			work.commits = append(work.commits, string(match[1]))
		}
	}
}

// newStashes returns the lines of a stash's list whose commits another list does not have.
func newStashes(list, other string) []string {
	return slices.DeleteFunc(strings.Split(list, "\n"), func(line string) bool {
		entry := stashEntry().FindStringSubmatch(line)
		return entry == nil || strings.Contains(other, " "+entry[1]+" ")
	})
}

// Keep is for Work whose refs were not all applied. It adds the stash entries to the real stash, and gives
// each line of commits that nothing leads to a branch. It returns sentences that name them.
func (c *Copy) Keep(ctx context.Context, work Work) (told []*msg.Message, err error) {
	client := c.Repository.Client.In(work.Worktree)
	present, _ := os.ReadFile(path.Join(work.gitDir, stashLog)) // there may be no stash
	for _, line := range newStashes(strings.Join(work.stashes, "\n"), string(present)) {
		entry := stashEntry().FindStringSubmatch(line)
		if _, failed := client.Output(ctx, "update-ref", "--create-reflog", "-m", entry[2], "refs/stash", entry[1]); failed != nil {
			err = errors.Join(err, failed)
			continue
		}
		told = append(told, msg.New("git.stash_kept", "The stash entry {commit:.10s} that it made was added to the stash in {path}", entry[1], work.Worktree))
	}
	tips, failed := unreachableTips(ctx, client, work.commits)
	err = errors.Join(err, failed)
	for _, tip := range tips {
		branch := keptBranches + tip[:10]
		if _, failed := client.Output(ctx, "update-ref", "-m", "ambit: kept", "refs/heads/"+branch, tip, ""); failed != nil {
			err = errors.Join(err, failed)
			continue
		}
		told = append(told, msg.New("git.commits_kept", "The commits that it made were kept on the new branch {branch} in {path}", branch, work.Worktree))
	}
	return told, err
}

// unreachableTips returns the fewest commits that lead to all those which no ref leads to.
func unreachableTips(ctx context.Context, client *git.Client, commits []string) (tips []string, _ error) {
	if len(commits) == 0 {
		return nil, nil
	}
	var listing strings.Builder
	err := client.Run(ctx, strings.NewReader(strings.Join(commits, "\n")+"\n"), &listing, "rev-list", "--topo-order", "--parents", "--ignore-missing", "--stdin", "--not", "--all")
	isParent := map[string]bool{}
	for line := range strings.Lines(listing.String()) {
		ids := strings.Fields(line)
		if !isParent[ids[0]] {
			tips = append(tips, ids[0])
		}
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return tips, err
}
