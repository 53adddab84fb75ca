package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/document"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/redact"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// A conversation without a workspace has a scratch folder, in which its file tools and commands work.
// It is no workspace: nothing in it is loaded as an instruction or a setting, and it has no saved rules or grants.
// Its journal lies beside it, so that deleting the conversation leaves no copy of its files.

// abandonedAfter is the age at which a scratch folder whose conversation was never saved is removed.
const abandonedAfter = 7 * 24 * time.Hour

// ErrNoScratch refuses to hand over a file of a conversation that has a workspace.
var ErrNoScratch = msg.New("app.no_scratch", "only the files of a conversation without a workspace can be downloaded").Wrapping(store.ErrNotFound)

func (a *App) scratchRoot() string { return filepath.Join(a.Home, "scratch") }

// ScratchDir returns where a conversation's scratch folder is, or would be.
func (a *App) ScratchDir(id string) string { return filepath.Join(a.scratchRoot(), id, "files") }

// inScratch reports whether an absolute path with slashes lies in some conversation's scratch folder.
func (a *App) inScratch(abs string) bool {
	rest, found := strings.CutPrefix(abs, filepath.ToSlash(a.scratchRoot())+"/")
	_, rest, _ = strings.Cut(rest, "/")
	return found && strings.HasPrefix(rest, "files/")
}

// plainID guards against the ID of an imported conversation, which could be any text.
func plainID(id string) bool { return filepath.Base(id) == id && filepath.IsLocal(id) && id != "." }

func hasScratch(record store.Conversation) bool { return record.Workspace == "" && plainID(record.ID) }

func (a *App) openScratch(ctx context.Context, id string) (*Folder, error) {
	dir := a.ScratchDir(id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, notAccepted(err)
	}
	w, err := OpenWorkspace(dir)
	if err != nil {
		return nil, err
	}
	// A repository around the data folder, such as one for the user's home, must not be opened to commands.
	const ceiling = "GIT_CEILING_DIRECTORIES="
	environ := slices.DeleteFunc(slices.Clone(a.Environ), func(pair string) bool { return strings.HasPrefix(pair, ceiling) })
	f := &Folder{Workspace: w, Git: git.New(w.Dir(), append(environ, ceiling+filepath.Dir(w.Dir())))}
	if f.Journal, err = a.openJournalIn(ctx, filepath.Join(filepath.Dir(dir), "changes"), w, f.Git); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return f, nil
}

// scratchToolset has the tools for files and commands, without those for code.
func (rt *toolRuntime) scratchToolset(ctx context.Context, c *session.Conversation) session.Toolset {
	if rt.commands == nil {
		rt.sandbox, rt.commands = rt.newRunner(ctx, c, "")
	}
	config := rt.fileConfig(c)
	config.BeforeChange = nil // there is no language server
	return session.Toolset{
		Tools: slices.Concat(files.New(config), rt.commands.Tools()), Applied: rt.folder.Journal.Applied,
		Close: func() error { return errors.Join(rt.commands.Close(), rt.sandbox.Close()) },
	}
}

// scratchTrust lets work in a scratch folder go unasked. Commands still ask unless they have the full sandbox.
func scratchTrust(chosen tool.Sandbox) Trust {
	if chosen == "" || chosen == tool.SandboxFull {
		return Trust{Approval: policy.ApproveAuto}
	}
	return Trust{Approval: policy.ApproveEdits}
}

// original is the file that an attachment was made from.
type original struct {
	// attachment is the place of the first attachment that it gave.
	attachment int
	content    []byte
}

// saveOriginals puts attached files into a conversation's scratch folder, less Ambit's own credentials.
func (a *App) saveOriginals(id string, attached []event.Attachment, originals []original, masker *redact.Masker) error {
	if err := os.MkdirAll(a.ScratchDir(id), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(a.ScratchDir(id))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, each := range originals {
		first, content := &attached[each.attachment], each.content
		if first.Image == nil && masker.HoldsAdded(string(content)) {
			if document.IsPDFOrOffice(first.Name, content) {
				continue // masking would break it
			}
			content = []byte(masker.MaskAdded(string(content)))
		}
		name, err := writeNew(root, plainName(first.Name), content)
		if err != nil {
			return err
		}
		if name != first.Name {
			first.File = name
		}
	}
	return nil
}

// plainName makes of an attachment's name one that every system takes for a file.
func plainName(name string) string {
	const longest = 60 // characters, of up to four bytes
	letters := []rune(strings.Map(func(c rune) rune {
		if c < ' ' || strings.ContainsRune(`<>:"|?*`, c) {
			return '_'
		}
		return c
	}, path.Base(strings.ReplaceAll(name, `\`, "/"))))
	if name = string(letters[max(len(letters)-longest, 0):]); !plainID(name) {
		return "attachment"
	}
	return name
}

// writeNew numbers the name if another file has it, so that it replaces nothing and follows no link.
func writeNew(root *os.Root, wanted string, content []byte) (string, error) {
	name, extension := wanted, path.Ext(wanted)
	for n := 2; ; n++ {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.Write(content)
			if err = errors.Join(err, file.Close()); err != nil {
				_ = root.Remove(name) // the first failure is the one to report
			}
			return name, err
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if holds(root, name, content) { // as when a message is sent again
			return name, nil
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
}

func holds(root *os.Root, name string, content []byte) bool {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	existing, err := root.ReadFile(name)
	return err == nil && bytes.Equal(existing, content)
}

// shownScratch returns the scratch folder of a conversation that has one by now, and else nothing.
func (a *App) shownScratch(record store.Conversation) string {
	if _, err := os.Stat(a.ScratchDir(record.ID)); err != nil || !hasScratch(record) {
		return ""
	}
	return a.ScratchDir(record.ID)
}

// OpenScratchFile opens a file of a conversation's scratch folder, unless it is sensitive.
func (a *App) OpenScratchFile(record store.Conversation, name string) (*os.File, error) {
	dir := a.shownScratch(record)
	if dir == "" {
		return nil, ErrNoScratch
	}
	w, err := OpenWorkspace(dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	found, err := a.Resolve(w, name, false)
	if err != nil {
		return nil, err
	}
	file, _, err := found.Open()
	if err != nil {
		return nil, FileError{name, err}
	}
	return file, nil
}

// deleteScratch removes a conversation's scratch folder, if it has one, with its journal and its sandbox's data.
func (a *App) deleteScratch(id string) error {
	if _, err := os.Lstat(filepath.Join(a.scratchRoot(), id)); err != nil || !plainID(id) {
		return nil //nolint:nilerr // there is none
	}
	dir := a.ScratchDir(id)
	err := workspace.RemoveTree(filepath.Dir(a.Caches(dir)[0]))
	if err = errors.Join(err, workspace.RemoveTree(filepath.Dir(dir))); err != nil {
		return msg.New("app.scratch_not_deleted", "the conversation's scratch folder cannot be deleted: {cause}", err)
	}
	return nil
}

// DropAbandonedScratch removes the old scratch folders of conversations that were never saved.
func (a *App) DropAbandonedScratch(ctx context.Context) (err error) {
	entries, _ := os.ReadDir(a.scratchRoot()) // there need be none
	for _, entry := range entries {
		if info, gone := entry.Info(); gone != nil || time.Since(info.ModTime()) < abandonedAfter {
			continue
		}
		if _, missing := a.Store.ConversationByID(ctx, entry.Name()); errors.Is(missing, store.ErrNotFound) && !a.Store.ConversationLocked(entry.Name()) {
			err = errors.Join(err, a.deleteScratch(entry.Name()))
		}
	}
	return err
}
