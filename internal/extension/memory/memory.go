// Package memory keeps memory.md, which is sent to the model in every conversation.
//
// The user may edit the file by hand. A change through Ambit is bound to the
// content that it was made from, and goes through a journal, so it can be undone.
package memory

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/edit"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

const (
	fileName = "memory.md"
	// MaxSize bounds what conversations are told. A file that grew past it by hand can be edited up to maxEdited.
	MaxSize   = 32 << 10
	maxEdited = 1 << 20
)

// Memory is the file in the data folder of a Library, as a Masker shows it.
type Memory struct {
	Library *extension.Library
	Masker  *redact.Masker
}

// File names it.
func (m Memory) File() extension.File {
	return extension.File{Scope: extension.ScopeHome, Path: filepath.ToSlash(filepath.Join(m.Library.Data, fileName))}
}

// PromptText returns what conversations are told, before it is masked.
func (m Memory) PromptText() (text string, problems extension.Problems) {
	text, err := m.Library.Read(m.File(), MaxSize)
	problems.Add(m.File(), err)
	return text, problems
}

func (m Memory) content() ([]byte, *edit.Text, error) {
	var text *edit.Text
	content, err := m.Library.Bytes(m.File(), maxEdited)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		text, err = edit.Decode(content, "")
	}
	if err != nil {
		return nil, nil, msg.New("extension.unusable", "{name} cannot be used: {cause}", m.File().Path, workspace.Cause(err)).Wrapping(extension.ErrInvalid)
	}
	return content, text, nil
}

// Source returns the text for editing, and its revision.
func (m Memory) Source() (text, revision string, _ error) {
	content, decoded, err := m.content()
	if err != nil {
		return "", "", err
	}
	return decoded.Shown(m.Masker), extension.Revision(content), nil
}

// Save replaces what Source gave.
func (m Memory) Save(ctx context.Context, edited, revision string) error {
	before, _, err := m.content()
	if err != nil {
		return err
	}
	after, err := extension.Rewrite(before, m.Masker, edited, revision)
	if err != nil {
		return err
	}
	c, err := m.change(before, after)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	return m.Apply(ctx, c, "", "Edited by you")
}

// Change is a change that has not been made.
type Change struct {
	tool.MemoryChange
	before, after []byte
}

// Propose drafts replacing old with text, or without old, adding text as lines at the end.
func (m Memory) Propose(old, text string) (Change, error) {
	before, decoded, err := m.content()
	if err != nil {
		return Change{}, err
	}
	if m.Masker.HoldsSecret(text) {
		return Change{}, msg.New("memory.secret", "the text holds what looks like a secret, and the memory does not keep secrets")
	}
	if old != "" {
		decoded, _, err = decoded.Apply(m.Masker, edit.Edit{Old: old, New: text})
	} else if text = strings.TrimSpace(text); text == "" {
		err = msg.New("memory.empty", "there is no text to add")
	} else {
		shown := decoded.Shown(m.Masker)
		if shown != "" && !strings.HasSuffix(shown, "\n") {
			shown += "\n"
		}
		decoded, err = decoded.Rewrite(m.Masker, strings.ReplaceAll(shown+text+"\n", "\r\n", "\n"))
	}
	if err != nil {
		return Change{}, err
	}
	return m.change(before, decoded.Bytes())
}

func (m Memory) change(before, after []byte) (Change, error) {
	if len(after) > max(MaxSize, len(before)) {
		return Change{}, msg.New("memory.too_large", "the memory would be over its limit of {limit} KB, so shorten the text", MaxSize>>10).Wrapping(extension.ErrInvalid)
	}
	file := change.Describe(fileName, change.Version{Exists: before != nil, Content: before}, change.Version{Exists: true, Content: after}, m.Masker.Mask)
	held, kept := notes(before), notes(after)
	whole := len(held) > 0 && !slices.ContainsFunc(held, func(note string) bool { return slices.Contains(kept, note) })
	return Change{tool.MemoryChange{File: file, Whole: whole}, before, after}, nil
}

// notes lists the lines that say something, so that keeping a heading or a rule does not count as keeping anything.
func notes(content []byte) []string {
	text, _ := extension.Text(content) // it has been decoded before
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "#") || strings.Trim(line, " \t-*_=`") == ""
	})
}

// Apply makes a change, unless the file has changed since. Each is undone by itself.
func (m Memory) Apply(ctx context.Context, c Change, conversation, title string) error {
	return m.inJournal(ctx, func(journal *change.Journal, name string) error {
		proposal := change.NewProposal(journal)
		now, err := proposal.Read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !slices.Equal(now, c.before) {
			return msg.New("memory.stale", "the memory has changed in the meantime, so nothing was saved").Wrapping(change.ErrStale)
		}
		if err := proposal.Write(name, c.after); err != nil {
			return err
		}
		return journal.Apply(ctx, change.Origin{Conversation: conversation, Run: store.NewID(), Title: title}, proposal)
	})
}

// inJournal opens the history of the folder in which the file really is, since it may be a link.
func (m Memory) inJournal(ctx context.Context, do func(journal *change.Journal, name string) error) error {
	resolved, err := m.Library.RealPath(m.File())
	if errors.Is(err, fs.ErrNotExist) {
		resolved = filepath.FromSlash(m.File().Path)
	} else if err != nil {
		return err
	}
	folder, err := workspace.Open(filepath.Dir(resolved))
	if err != nil {
		return err
	}
	defer folder.Close()
	journal, err := m.Library.Journal(ctx, folder, nil)
	if err != nil {
		return err
	}
	return do(journal, filepath.Base(resolved))
}

// HistoryEntry is a change that was made.
type HistoryEntry struct {
	change.Run
	File tool.FileChange
}

// History lists the latest changes, newest first.
func (m Memory) History(ctx context.Context) (all []HistoryEntry, _ error) {
	const most = 100
	err := m.inJournal(ctx, func(journal *change.Journal, name string) error {
		runs, err := journal.Runs(ctx)
		for _, run := range runs[:min(most, len(runs))] {
			detail, _ := journal.Show(ctx, run.ID, m.Masker.Mask) // one whose data is gone cannot be undone either
			if i := slices.IndexFunc(detail.Files, func(file change.File) bool { return file.Path == name }); i >= 0 {
				all = append(all, HistoryEntry{run, detail.Files[i].FileChange})
			}
		}
		return err
	})
	return all, err
}

// Restore reverts the latest change that is still in effect, or redoes the last one that was reverted.
func (m Memory) Restore(ctx context.Context, redo bool) (run change.Run, _ error) {
	err := m.inJournal(ctx, func(journal *change.Journal, name string) error {
		restore, verb := journal.Undo, msg.New("undo.undo", "undo")
		if redo {
			restore, verb = journal.Redo, msg.New("undo.redo", "redo")
		}
		report, err := restore(ctx, change.Selection{Paths: []string{name}})
		switch run = report.Run; {
		case errors.Is(err, change.ErrNothingToDo):
			return msg.New("memory.nothing", "there is nothing to {direction} in the memory", verb).Wrapping(change.ErrNothingToDo)
		case err == nil && len(report.Conflicts) > 0:
			return msg.New("memory.edited", "the memory has changed in the meantime: it was edited by hand, so it is left alone").Wrapping(change.ErrStale)
		}
		return err
	})
	return run, err
}
