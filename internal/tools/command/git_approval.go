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

// approveGit asks once about all that a command did to what makes Git run a program: the held changes, and what
// was quarantined in new repositories. It applies them after a yes, and adds the outcome to end.
func (r *Runner) approveGit(ctx context.Context, e *execution, held []heldChanges, quarantined []sandbox.Quarantined, end *exitResult) {
	effects := tool.Effects{AlwaysAsks: string(policy.WhyGitControl)}
	var names []string
	describe := func(abs string, before, after gitcopy.Content) {
		name, inside := r.relative(abs)
		if !inside {
			name = abs
		}
		described := r.describeControl(name, before, after)
		effects.Files, names = append(effects.Files, described), append(names, name)
	}
	for _, h := range held {
		for _, c := range h.changes {
			describe(filepath.Join(h.copy.Real, c.Path), c.Before, c.After)
		}
	}
	notApplied, released := len(names), r.releasable(quarantined, held)
	for _, rel := range slices.Sorted(maps.Keys(released)) {
		describe(r.absolute(rel), gitcopy.Content{}, released[rel])
	}
	if len(names) == 0 {
		return
	}
	if e.ask == nil || !e.ask(ctx, "Apply what "+e.label+" changed in Git's settings or hooks", effects) {
		if notApplied > 0 {
			end.warnings = append(end.warnings, msg.New("git.held", "Not applied without the user's approval, because it can make Git run a program or send data elsewhere: the change to {paths}", list(names[:notApplied])))
		}
		return
	}
	for _, h := range held {
		if err := r.applyHeld(context.WithoutCancel(ctx), e, h, end); err != nil {
			end.warnings = append(end.warnings, gitNotApplied(h.copy.Real, err))
		}
	}
	var err error
	for rel, content := range released {
		err = errors.Join(err, r.release(rel, content))
	}
	if err != nil {
		end.warnings = append(end.warnings, gitNotApplied(".git", err))
	} else if len(released) == len(quarantined) {
		end.warnings = slices.DeleteFunc(end.warnings, func(warning *msg.Message) bool { return warning.Code == "quarantine.created" })
	}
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

// applyHeld takes hooks that lie in the workspace through the journal, so that they can be undone.
func (r *Runner) applyHeld(ctx context.Context, e *execution, h heldChanges, end *exitResult) error {
	if h.copy.Repository != nil {
		return r.applyHeldToRepository(ctx, e, h)
	}
	proposals := r.config.Journal.Folders().NewProposals()
	var described []tool.FileChange
	for _, c := range h.changes {
		name, _ := r.relative(filepath.Join(h.copy.Real, c.Path))
		proposal, rel, err := proposals.For(name)
		if err != nil {
			return err
		}
		now, err := proposal.Version(rel)
		if err == nil && !now.Equal(versionOf(c.Before)) {
			err = msg.New("error.about", "{name}: {cause}", name, change.ErrStale)
		}
		if err := cmp.Or(err, proposal.Put(rel, versionOf(c.After))); err != nil {
			return err
		}
		described = append(described, change.Describe(name, now, versionOf(c.After), r.config.Masker.Mask))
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
		stored := filepath.Join(item.Folder, "files", rel)
		info, err := os.Lstat(stored)
		if !inside || item.Err != nil || !workspace.InGit(rel) || err != nil || !info.Mode().IsRegular() || info.Size() > maxReleased {
			continue
		}
		content, err := os.ReadFile(stored)
		if err == nil && (path.Base(rel) == "config" || path.Base(path.Dir(rel)) == "hooks" || pointsToHeld(item.From, content, held)) {
			files[name] = gitcopy.Content{Exists: true, Executable: info.Mode()&0o100 != 0, Bytes: content}
		}
	}
	return files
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
