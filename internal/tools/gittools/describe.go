package gittools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// describe returns what changed in each of entries, without those in which nothing
// did. Once the diffs have come to budget bytes, the rest get only their counts.
func (t tools) describe(ctx context.Context, entries []entry, budget int) ([]tool.FileChange, error) {
	// Sensitive files go first, so that their values are masked wherever else they turn up.
	entries = slices.Concat(
		slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.sensitive() }),
		slices.DeleteFunc(slices.Clone(entries), entry.sensitive))
	stored := map[*git.Client]blobs{}
	for _, e := range entries {
		if _, open := stored[e.owner]; !open {
			stored[e.owner] = openBlobs(ctx, t.ownerOf(e), slices.DeleteFunc(slices.Clone(entries), func(other entry) bool { return other.owner != e.owner }))
			defer stored[e.owner].close()
		}
	}
	var changes []tool.FileChange
	secret := map[string]bool{}
	for _, e := range entries {
		change, err := t.describeOne(ctx, stored[e.owner], e, secret)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", shown(e.path), err)
		}
		if change.Op == tool.Modify && change.Before == change.After && e.before.mode == e.after.mode && !e.conflict {
			continue
		}
		if budget <= 0 && change.Diff != "" {
			change.Diff = ""
			change.AddNote(msg.New("note.counted", "+{added} -{removed}, not shown", change.Added, change.Removed))
		}
		budget -= len(change.Diff)
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b tool.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// withheld says that a change has a diff for which there was no room.
func withheld(change tool.FileChange) bool {
	return change.Diff == "" && change.Added+change.Removed > 0
}

// describeOne notes the sums of sensitive content in secret, and so knows it under any other name.
func (t tools) describeOne(ctx context.Context, stored blobs, e entry, secret map[string]bool) (tool.FileChange, error) {
	change := tool.FileChange{Op: e.op(), Path: e.path, From: e.from, Sensitive: e.sensitive(), ControlFile: e.is(workspace.IsControlFile)}
	change.AddNote(e.note())
	err := ctx.Err()
	if err == nil && e.after.mode == modeSubmodule && e.after.id == "" {
		e.after.id, err = t.line(ctx, "--git-dir="+filepath.Join(e.path, ".git"), "rev-parse", "HEAD")
	}
	if err != nil {
		return change, err
	}
	before, err := t.load(stored, e.path, e.before)
	if err != nil {
		return change, err
	}
	after, err := t.load(stored, e.path, e.after)
	if err != nil {
		return change, err
	}
	change.Before, change.After = before.sum, after.sum
	switch change.Sensitive = change.Sensitive || secret[before.sum] || secret[after.sum]; {
	case change.Sensitive:
		for _, file := range []content{before, after} {
			t.Masker.AddFile(file.bytes)
			secret[file.sum] = len(file.bytes) > 0
		}
		change.AddNote(msg.New("note.sensitive", "sensitive, content not shown"))
	case before.tooLarge || after.tooLarge:
		change.AddNote(msg.New("note.too_large", "over the limit of {limit} MB for a diff", maxTextBytes>>20))
	default:
		err = t.addDiff(ctx, &change, before.bytes, after.bytes, e.after.id == "")
	}
	return change, err
}

func (t tools) addDiff(ctx context.Context, change *tool.FileChange, before, after []byte, onDisk bool) error {
	old, wasText := t.masked(before)
	current, isText := t.masked(after)
	if !wasText || !isText {
		change.AddNote(msg.New("note.binary", "binary"))
		return nil
	}
	if onDisk {
		converted, err := t.asStored(ctx, change.Path, before, after)
		if err != nil {
			return err
		}
		if len(converted) != len(after) {
			current, _ = t.masked(converted)
		}
	}
	diff := edit.Unified(old, current)
	change.Diff, change.Added, change.Removed = diff.Hunks, diff.Added, diff.Removed
	return nil
}

// masked returns a file's text as read_file would show it.
func (t tools) masked(file []byte) (text string, isText bool) {
	decoded, err := edit.Decode(file, "")
	if err != nil {
		return "", false
	}
	return decoded.Shown(t.Masker), true
}

func (e entry) op() tool.Op {
	switch {
	case e.conflict:
		return tool.Modify
	case e.from != "":
		return tool.Move
	case e.before.mode == modeAbsent:
		return tool.Create
	case e.after.mode == modeAbsent:
		return tool.Delete
	}
	return tool.Modify
}

func (e entry) note() *msg.Message {
	kinds := map[string]*msg.Message{
		modeFile: msg.New("note.file", "file"), modeProgram: msg.New("note.executable", "executable"),
		modeLink: msg.New("note.link", "symbolic link"), modeSubmodule: msg.New("note.submodule", "submodule"),
	}
	before, after := kinds[e.before.mode], kinds[e.after.mode]
	switch {
	case e.conflict:
		return msg.New("note.conflict", "conflict")
	case before != nil && after != nil && before != after:
		return msg.New("note.kind_changed", "{before} to {after}", before, after)
	case e.after.mode == modeLink, e.after.mode == modeSubmodule, before == nil && e.after.mode == modeProgram:
		return after
	}
	return nil
}

// heading is the line that introduces a file's change.
func heading(change tool.FileChange) string {
	words := map[tool.Op]string{tool.Create: "added", tool.Modify: "modified", tool.Delete: "deleted", tool.Move: "renamed"}
	line := words[change.Op] + ": " + shown(change.Path)
	if change.From != "" {
		line += " (from " + shown(change.From) + ")"
	}
	if change.Note != "" {
		line += " [" + change.Note + "]"
	}
	return line
}
