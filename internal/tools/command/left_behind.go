package command

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// leftBehind holds the protected files that did not follow when Git moved to another version of them, each as it was then, or nil if absent.
type leftBehind map[string]fs.FileInfo

// current forgets the files that someone has changed since, and returns the rest.
func (l leftBehind) current() (paths []string) {
	for path, was := range l {
		now, _ := os.Lstat(path) // nil stands for absent
		if was == nil && now == nil || was != nil && now != nil && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) {
			paths = append(paths, path)
		} else {
			delete(l, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// noteLeftBehind tells of the files at or beneath places that a command could not change although it changed their entries in
// the index. Later commands' Git leaves them alone, or `git commit -a` would take the change back unnoticed.
func (r *Runner) noteLeftBehind(ctx context.Context, e *execution, places []string) (warnings []*msg.Message) {
	var all []string
	for _, c := range e.gitCopies {
		if c.Repository == nil {
			continue
		}
		names, err := c.LeftBehind(ctx, beneath(c.Repository.Top, places))
		if err != nil {
			warnings = append(warnings, msg.Of(err))
		}
		for _, name := range names {
			path := filepath.Join(c.Repository.Top, name)
			r.gitCopies.behind[path], _ = os.Lstat(path) // nil stands for absent
			all = append(all, path)
		}
	}
	if rest := slices.DeleteFunc(e.process.PassedOver(), func(path string) bool { return slices.Contains(all, path) }); len(rest) > 0 {
		warnings = append(warnings, msg.New("git.passed_over", "Git could not change the protected {paths}, and went on without doing so", r.named(rest)))
	}
	if len(all) == 0 {
		return warnings
	}
	return append(warnings, msg.New("git.left_behind", "Git has moved to another version of {paths}, but the protected files on disk have not. Later commands' Git leaves that difference out of its status and commits, so a rebase that it has stopped can be continued. The user's own `git status` shows it, and they can settle it with `git restore`", r.named(all)))
}

// outOfReach lists the paths that a rule keeps from the command, and the controls of which it has no private copy.
func (e *execution) outOfReach() []string {
	return slices.DeleteFunc(slices.Concat(e.fixed, e.controls), func(path string) bool {
		return workspace.InGit(path) || underAny(path, e.lent) || targetOf(path) != path
	})
}
