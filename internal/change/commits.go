package change

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/msg"
)

// head is the commit that was checked out when a run first wrote, or empty.
func (j *Journal) head(ctx context.Context, run string) string {
	j.mu.Lock()
	last := j.lastHead
	j.mu.Unlock()
	if last.run != run {
		last.run, last.commit = run, j.currentCommit(ctx)
		j.mu.Lock()
		j.lastHead = last
		j.mu.Unlock()
	}
	return last.commit
}

func (j *Journal) currentCommit(ctx context.Context) string {
	if j.git == nil {
		return ""
	}
	output, err := j.git.Output(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

// commitNote tells of a commit, made since the run began, that holds some of the restored paths.
func (j *Journal) commitNote(ctx context.Context, since string, restored []string) []*msg.Message {
	now := j.currentCommit(ctx)
	if now == "" || now == since {
		return nil
	}
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", since, now}
	if since == "" {
		args = []string{"ls-tree", "-r", "-z", "--name-only", now}
	}
	output, err := j.git.Output(ctx, args...)
	committed := strings.Split(string(output), "\x00")
	slices.Sort(committed)
	touched := func(path string) bool { _, found := slices.BinarySearch(committed, path); return found }
	if err == nil && !slices.ContainsFunc(restored, touched) {
		return nil
	}
	return []*msg.Message{msg.New("undo.commit_remains", "In Git, commit {id:.10s} remains, and the restored files show as uncommitted changes.", now)}
}
