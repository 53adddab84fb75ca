package command

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/tools/command/gitcopy"
	"ambit/internal/workspace"
)

// maxReleased is the size of the largest quarantined file that the user is offered.
const maxReleased = 1 << 20

// approveHeld asks once about all that a command did to what Git or later runs obey: the changes to its private copies, and what
// was quarantined. It applies them after a yes, and adds the outcome to end. It returns the files that did not become what the command made them.
func (r *Runner) approveHeld(ctx context.Context, e *execution, held []heldChanges, files []controlChange, quarantined []sandbox.Quarantined, end *exitResult) (unchanged []string) {
	held, files = splitHeld(held, files)
	for _, c := range files {
		if r.deniedByRule(c.path) {
			unchanged = append(unchanged, c.path)
		}
	}
	if len(unchanged) > 0 {
		end.warnings = append(end.warnings, msg.New("git.held_denied", "Not applied, because a rule denies it: the change to {paths}", r.named(unchanged)))
		files = slices.DeleteFunc(files, func(c controlChange) bool { return slices.Contains(unchanged, c.path) })
	}
	effects := tool.Effects{AlwaysAsks: string(policy.WhyGitControl)}
	effects.Warn(msg.New("warning.command_ended", "The command has already ended."))
	var paths []string
	describe := func(abs string, before, after gitcopy.Content) {
		name, _ := r.relative(abs)
		effects.Files, paths = append(effects.Files, r.describeControl(name, before, after)), append(paths, abs)
	}
	for _, h := range held {
		for _, c := range h.changes {
			describe(filepath.Join(h.copy.Real, c.Path), c.Before, c.After)
			effects.Warn(r.hooksTurnedOn(ctx, h.copy.Repository.Top, c)...)
		}
	}
	copied, released := len(paths)+len(files), r.releasable(quarantined, held)
	offered, kept := len(released), unchanged
	for _, item := range quarantined {
		kept = append(kept, item.From)
		if control := r.quarantinedControl(e, item); len(control) > 0 {
			files, offered = append(files, control...), offered+1
		}
	}
	for _, c := range files {
		describe(c.path, c.before, c.after)
		kept = append(kept, c.path)
	}
	for _, rel := range slices.Sorted(maps.Keys(released)) {
		describe(r.absolute(rel), gitcopy.Content{}, released[rel])
	}
	if len(paths) == 0 {
		return kept
	}
	if e.ask == nil || !e.ask(ctx, "Apply what "+e.label+" changed in protected files", effects) {
		if copied > 0 {
			end.warnings = append(end.warnings, msg.New("git.held", "Not applied without the user's approval, because Git or later runs would obey it: the change to {paths}", r.named(paths[:copied])))
		}
		return kept
	}
	failures := r.applyApproved(context.WithoutCancel(ctx), e, held, files, released, end)
	end.warnings = append(end.warnings, failures...)
	if len(failures) == 0 && offered == len(quarantined) {
		end.warnings = slices.DeleteFunc(end.warnings, func(warning *msg.Message) bool {
			return warning.Holds(&msg.Message{Code: "quarantine.created"}) || warning.Holds(&msg.Message{Code: "quarantine.appeared"})
		})
		return unchanged
	}
	return kept
}

// splitHeld moves the changes that are not in a Git folder over to files.
func splitHeld(held []heldChanges, files []controlChange) (inGit []heldChanges, _ []controlChange) {
	for _, h := range held {
		if h.copy.Repository != nil {
			inGit = append(inGit, h)
			continue
		}
		for _, c := range h.changes {
			files = append(files, controlChange{filepath.Join(h.copy.Real, c.Path), c.Before, c.After})
		}
	}
	return inGit, files
}

func (r *Runner) applyApproved(ctx context.Context, e *execution, held []heldChanges, files []controlChange, released map[string]gitcopy.Content, end *exitResult) (failures []*msg.Message) {
	for _, h := range held {
		if err := r.applyHeldToRepository(ctx, e, h); err != nil {
			failures = append(failures, gitNotApplied(h.copy.Real, err))
		}
	}
	if len(files) > 0 {
		if err := r.applyControls(ctx, e, files, end); err != nil {
			failures = append(failures, gitNotApplied(files[0].path, err))
		}
	}
	for rel, content := range released {
		if err := r.release(rel, content); err != nil {
			failures = append(failures, gitNotApplied(rel, err))
		}
	}
	return failures
}

// describeControl also shows the diff of Git's configuration, which is sensitive, but without the settings that stay.
func (r *Runner) describeControl(name string, before, after gitcopy.Content) tool.FileChange {
	described := change.Describe(name, versionOf(before), versionOf(after), r.config.Masker.Mask)
	described.ControlFile = true
	if !described.Sensitive || !workspace.InGit(filepath.ToSlash(name)) {
		return described
	}
	differing := func(content, other gitcopy.Content) change.Version {
		others := strings.SplitAfter(string(other.Bytes), "\n")
		lines := slices.DeleteFunc(strings.SplitAfter(string(content.Bytes), "\n"), func(line string) bool {
			return !strings.Contains(line, "[") && slices.Contains(others, line)
		})
		content.Bytes = []byte(strings.Join(lines, ""))
		return versionOf(content)
	}
	shown := change.Describe("config", differing(before, after), differing(after, before), r.config.Masker.Mask)
	if shown.Diff == "" { // lines have only moved
		shown = change.Describe("config", versionOf(before), versionOf(after), r.config.Masker.Mask)
	}
	described.Diff, described.Added, described.Removed, described.Sensitive = shown.Diff, shown.Added, shown.Removed, false
	described.AddNote(shown.NoteMsg)
	return described
}

func versionOf(c gitcopy.Content) change.Version {
	return change.Version{Exists: c.Exists, Link: c.Link, Executable: c.Executable, Content: c.Bytes}
}

// applyControls goes through the journal, so that the changes can be undone.
func (r *Runner) applyControls(ctx context.Context, e *execution, files []controlChange, end *exitResult) error {
	proposals := r.config.Journal.Folders().NewProposals()
	var described []tool.FileChange
	for _, c := range files {
		name, _ := r.relative(c.path)
		proposal, rel, err := proposals.For(name)
		if err != nil {
			return err
		}
		now, err := proposal.Version(rel)
		if err == nil && !now.Equal(versionOf(c.before)) {
			err = msg.New("error.about", "{name}: {cause}", name, change.ErrStale)
		}
		if err := cmp.Or(err, proposal.Put(rel, versionOf(c.after))); err != nil {
			return err
		}
		described = append(described, change.Describe(name, now, versionOf(c.after), r.config.Masker.Mask))
	}
	err := proposals.Apply(ctx, e.origin)
	if err == nil {
		end.changes = append(end.changes, described...)
	}
	return err
}

// applyHeldToRepository needs a checkpoint of its own, since the command's has ended. A held rebase list is part of what undo compares.
func (r *Runner) applyHeldToRepository(ctx context.Context, e *execution, h heldChanges) error {
	checkpoint, err := r.config.Journal.Folders().Begin(ctx, e.origin, change.Command{Label: e.label, Intercepted: true, Unguarded: true})
	if err != nil {
		return err
	}
	err = applyRecorded(ctx, checkpoint, h.copy, h.changes, true)
	_, unfinished := checkpoint.Finish(ctx, r.config.Masker.Mask)
	return cmp.Or(err, unfinished)
}

// releasable reads, by their names, the settings and hooks that were taken out of new repositories.
// The user must see all that an approved file makes Git obey, so a pointer counts only if its submodule's settings are held too.
func (r *Runner) releasable(quarantined []sandbox.Quarantined, held []heldChanges) map[string]gitcopy.Content {
	files := map[string]gitcopy.Content{}
	for _, item := range quarantined {
		name, inside := r.relative(item.From)
		_, rel, _ := r.config.Journal.Folders().Root(name)
		if !inside || item.Err != nil || !workspace.InGit(rel) {
			continue
		}
		content, ok := readQuarantined(item.Stored)
		if ok && (path.Base(rel) == "config" || path.Base(path.Dir(rel)) == "hooks" || pointsToHeld(item.From, content.Bytes, held)) {
			files[name] = content
		}
	}
	return files
}

// readQuarantined reads only a regular file that is small enough to be offered.
func readQuarantined(stored string) (_ gitcopy.Content, ok bool) {
	info, err := os.Lstat(stored)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxReleased {
		return gitcopy.Content{}, false
	}
	content, err := os.ReadFile(stored)
	return gitcopy.Content{Exists: true, Executable: info.Mode()&0o100 != 0, Bytes: content}, err == nil
}

func pointsToHeld(file string, content []byte, held []heldChanges) bool {
	return slices.ContainsFunc(held, func(h heldChanges) bool {
		return slices.ContainsFunc(h.changes, func(c gitcopy.Change) bool {
			way, _ := filepath.Rel(filepath.Dir(file), filepath.Join(h.copy.Real, path.Dir(c.Path)))
			return h.copy.Repository != nil && path.Base(c.Path) == "config" && !c.Before.Exists && string(content) == "gitdir: "+way+"\n"
		})
	})
}

func (r *Runner) release(name string, content gitcopy.Content) error {
	mode := fs.FileMode(0o666)
	if content.Executable {
		mode = 0o777
	}
	root, rel, err := r.config.Journal.Folders().Root(name)
	if err != nil {
		return err
	}
	file, err := root.OpenFile(rel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content.Bytes)
	return errors.Join(err, file.Close())
}
