package command

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// vouched lists the repositories that commands made with the user's leave to run
// unconfined, which a background command's end must not take for its own.
type vouched struct {
	mu    sync.Mutex
	paths []string
}

func (v *vouched) add(paths []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.paths = append(v.paths, paths...)
}

func (v *vouched) has(path string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Contains(v.paths, path)
}

// quarantine moves away what a confined command created where it may not.
func (r *Runner) quarantine(ctx context.Context, e *execution, outcome change.Outcome, end *ending) {
	names := r.plantedSteering(e, outcome.Changes)
	for _, repository := range outcome.NewGit {
		if !e.background || !r.vouched.has(repository) {
			names = append(names, r.repositoryControls(repository)...)
		}
	}
	// The record has the files being created, so it needs their removal too.
	if len(names) > 0 || slices.ContainsFunc(outcome.Changes, func(c tool.FileChange) bool { return r.nearProtected(e, c.Path) }) {
		if checkpoint, err := r.config.Journal.Begin(ctx, e.origin, change.Command{Label: e.label}); err == nil {
			defer func() {
				removal, _ := checkpoint.Finish(ctx, r.config.Masker.Mask) // on failure, the next turn finds it
				end.changes = slices.DeleteFunc(end.changes, func(made tool.FileChange) bool {
					return slices.ContainsFunc(removal.Changes, func(undone tool.FileChange) bool { return undone.Path == made.Path })
				})
			}()
		}
	}
	moved := e.process.Sweep(e.label, r.spare(e, outcome))
	if len(names) > 0 {
		moved = append(moved, r.config.Sandbox.Quarantine(e.label, r.config.Workspace.Dir(), names...)...)
	}
	end.warnings = append(end.warnings, r.describeQuarantine(e, moved)...)
}

func related(a, b string) bool { return workspace.Under(a, b) || workspace.Under(b, a) }

// nearProtected reports whether a path is, holds or lies in one that the command had to leave alone.
func (r *Runner) nearProtected(e *execution, rel string) bool {
	return slices.ContainsFunc(append([]string{e.guard.Hooks}, e.guard.ReadOnly...), func(abs string) bool {
		protected, inside := r.relative(abs)
		return inside && related(strings.TrimSuffix(rel, "/"), protected)
	})
}

// spare picks out the protected paths that appeared while a background command
// ran, but that the record credits to an edit or to another command.
func (r *Runner) spare(e *execution, outcome change.Outcome) func(string) bool {
	if !e.background {
		return nil
	}
	return func(abs string) bool {
		rel, inside := r.relative(abs)
		top, _, _ := strings.Cut(rel, "/")
		return inside && !workspace.InGit(rel) &&
			!slices.ContainsFunc(outcome.Changes, func(c tool.FileChange) bool { return related(strings.TrimSuffix(c.Path, "/"), rel) }) &&
			!slices.ContainsFunc(outcome.Uncovered, func(gap string) bool { return strings.HasPrefix(gap, top) })
	}
}

// plantedSteering lists the new files that would steer later runs, in a marked conversation.
func (r *Runner) plantedSteering(e *execution, changes []tool.FileChange) []string {
	if !e.marked {
		return nil
	}
	var names []string
	if !e.background {
		// At the top, an ignored folder counts too, of which the changes say nothing.
		entries, _ := os.ReadDir(r.config.Workspace.Dir())
		for _, entry := range entries {
			known := func(before change.TreeEntry) bool { return before.Path == entry.Name() }
			if workspace.Steers(entry.Name()) && !slices.ContainsFunc(e.checkpoint.Tree().Steering, known) {
				names = append(names, entry.Name())
			}
		}
	}
	for _, c := range changes {
		if (c.Op == tool.Create || c.Op == tool.Move) && workspace.Steers(c.Path) {
			names = append(names, strings.TrimSuffix(c.Path, "/"))
		}
	}
	return names
}

// repositoryControls lists what must go from a new repository so that Git runs nothing there.
func (r *Runner) repositoryControls(rel string) []string {
	if !workspace.InGit(path.Base(rel)) {
		// Its config or hooks may be a project's own folders; without HEAD it is no repository.
		return []string{path.Join(rel, "HEAD")}
	}
	if info, err := os.Lstat(r.absolute(rel)); err == nil && !info.IsDir() {
		return []string{rel}
	}
	names := []string{rel + "/config", rel + "/config.worktree", rel + "/commondir", rel + "/modules", rel + "/rebase-merge"}
	hooks, err := os.ReadDir(r.absolute(rel + "/hooks"))
	info, _ := os.Lstat(r.absolute(rel + "/hooks"))
	if err != nil || info == nil || !info.IsDir() {
		return append(names, rel+"/hooks")
	}
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			names = append(names, rel+"/hooks/"+hook.Name())
		}
	}
	return names
}

func (r *Runner) describeQuarantine(e *execution, moved []sandbox.Quarantined) []string {
	var warnings, names, places []string
	for _, item := range moved {
		if item.Err != nil {
			warnings = append(warnings, fmt.Sprintf("`%s` changed the protected path %s, which could not be put right (%v). Look at it before running Git or Ambit here",
				e.label, r.shown(item.From), workspace.Cause(item.Err)))
			continue
		}
		names = append(names, r.shown(item.From))
		if !slices.Contains(places, item.Folder) {
			places = append(places, item.Folder)
		}
	}
	if len(names) > 0 {
		warnings = append(warnings, fmt.Sprintf("Quarantined %s: `%s` created what Git or a later run would obey, which commands may not. It is now in %s. If it is wanted, use the file tools, or unsandboxed for Git",
			list(names), e.label, list(places)))
	}
	return warnings
}
