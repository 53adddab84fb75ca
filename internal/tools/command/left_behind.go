package command

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// leftBehind is a folder with a record for each protected file that did not follow when Git moved to another version of it.
// It outlasts the conversation, as that difference does.
type leftBehind string

// stampOf tells whether a file has been changed, made or removed.
func stampOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return "absent"
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}

func (l leftBehind) add(path string) error {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(l), fmt.Sprintf("%x", sha256.Sum256([]byte(path)))), []byte(stampOf(path)+"\n"+path), 0o600)
}

// LeftBehind lists the protected files that differ from Git's version only because a change to them
// was not applied, by their absolute paths. It forgets those that someone has changed since.
func (r *Runner) LeftBehind() (paths []string) {
	dir := string(r.leftBehind)
	records, _ := os.ReadDir(dir) // most workspaces have none
	for _, record := range records {
		content, _ := os.ReadFile(filepath.Join(dir, record.Name())) // it is being written, or has just been forgotten
		if stamp, path, whole := strings.Cut(string(content), "\n"); whole && stamp == stampOf(path) {
			paths = append(paths, path)
		} else if whole {
			_ = os.Remove(filepath.Join(dir, record.Name())) // it no longer counts either way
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
			if err := r.leftBehind.add(path); err != nil {
				warnings = append(warnings, msg.Of(err))
			}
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
