// Package files has the tools that read, list, search and change a workspace's files.
//
// The changing tools of one reply share a draft, which wraps a change.Proposal:
// later calls see earlier ones, and nothing is written until its Action runs.
//
// The tools remember what the model has seen of each file: its revision, and a
// hash of each line shown. Replacing a whole file needs a read of its current
// revision, and of every line that goes. An edit to a file that has changed since
// applies only to lines that the model has seen as they are, in a read, a search or
// an error, unless the conversation's own commands made the change. That record is
// rebuilt from the results' ResumeState on a resume.
//
// A sensitive file is read only by a call that declared it. Until then, staging
// an edit to it gives the same answer whatever it holds.
package files

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"ambit/internal/change"
	"ambit/internal/kept"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
	"ambit/internal/workspace/git"
	"ambit/internal/workspace/search"
)

// maxOutput is the most that a result holds, less room for the notes at its end.
const maxOutput = 64<<10 - 2<<10

// resultLimit returns the most that a call's result holds.
func resultLimit(call tool.Invocation) int {
	return min(cmp.Or(call.ResultLimit, maxOutput), maxOutput)
}

// Config is what the tools of one conversation work with.
type Config struct {
	Workspace *workspace.Workspace
	Journal   *change.Journal
	Masker    *redact.Masker
	// Disclosure, if set, hears what the model writes to sensitive files.
	Disclosure *disclosure.Record
	// Git may be nil.
	Git *git.Client
	// Home is Ambit's data folder, if any. It has copies of sensitive files, so
	// it stays closed even where it lies inside the workspace or an added folder.
	Home string
	// Kept, if set, holds the conversation's long texts.
	Kept *kept.Store
	// Temp, if set, returns the commands' temporary folder and its name to them, or nil if there is none yet.
	Temp func() (*os.Root, string)
	// Check, if set, fails once the user has taken back one of the folders.
	Check func(context.Context) error
	// BeforeChange, if set, is told of changes just before they are made. What it returns is called if they were.
	BeforeChange func([]tool.FileChange) (applied func())
}

// toolset is the state that the tools of one conversation share.
type toolset struct {
	Config
	seen   *tracker
	finder func() *search.Finder
}

func newToolset(config Config) *toolset {
	t := &toolset{Config: config, seen: newTracker()}
	t.finder = sync.OnceValue(func() *search.Finder {
		return &search.Finder{Git: t.Git, Masker: t.Masker, SensitiveDir: t.home(), Rules: t.Workspace.Rules}
	})
	return t
}

// New returns read_file, list_files, search, edit_file, write_file, delete_file, move_file and apply_patch.
func New(config Config) []*tool.Tool {
	t := newToolset(config)
	spec := func(consent tool.Consent, name, aliases, description string) tool.Spec {
		return tool.Spec{Name: name, Aliases: aliases, Description: description, Connection: tool.ConnectionWorkspace, Consent: consent}
	}
	tools := []*tool.Tool{
		tool.New(spec(tool.PreApproved, "read_file", "read view view_file open_file",
			"Read text, PDF, Office or notebook in numbered lines, or an image."), t.prepareRead),
		tool.New(spec(tool.PreApproved, "list_files", "ls glob list_dir list_directory",
			"List files recursively; ignored folders only as path."), t.prepareList),
		tool.New(spec(tool.PreApproved, "search", "grep grep_search search_file_content",
			"Find lines by RE2 pattern. Skips ignored files unless named as path."), t.prepareSearch),
		tool.NewDrafted(spec(tool.AlwaysAsk, "edit_file", "edit multi_edit str_replace replace",
			"Replace text in a file. A [REDACTED-n] left in its place keeps its secret."), t, stageEdit),
		tool.NewDrafted(spec(tool.AlwaysAsk, "write_file", "write create_file write_to_file",
			"Create a file and its folders, or replace one you read."), t, stageWrite),
		tool.NewDrafted(spec(tool.AlwaysAsk, "delete_file", "remove_file", "Delete a file or folder."), t, stageDelete),
		tool.NewDrafted(spec(tool.AlwaysAsk, "move_file", "rename_file", "Move or rename a file or folder."), t, stageMove),
	}
	for _, each := range tools {
		each.OnResume = t.seen.restore
		if each.Consent == tool.PreApproved {
			each.Retention = tool.Repeatable
		}
	}
	tools[0].OnFilesChanged, tools[0].OnRewind = t.seen.changed, t.seen.forget
	for i, each := range tools {
		if t.Check != nil && each.Prepare != nil {
			tools[i] = each.While(t.Check)
		}
	}
	patch := t.patchTool()
	patch.OnResume = t.seen.recallPatch
	return append(tools, patch)
}

// home returns the real path of Home, with slashes, or nothing if no tool could reach it anyway.
func (t *toolset) home() string {
	if t.Home == "" {
		return ""
	}
	home, _ := t.Workspace.Resolve(t.Home) // empty on failure
	return filepath.ToSlash(home.Abs)
}

// resolve is Resolve for something that is to be read.
func (t *toolset) resolve(name string) (workspace.Path, error) {
	if path, mounted, err := t.resolveMounted(name); mounted {
		return path, err
	}
	path, err := t.Workspace.Resolve(name)
	if err == nil && t.finder().InSensitiveDir(path.Abs) {
		err = fmt.Errorf("%s is in Ambit's own data folder, which no tool may use. Work with other files", display(name))
	}
	if err == nil {
		err = t.checkReadable(path)
	}
	return path, err
}

// display quotes a name that could pass for several lines or for other text.
func display(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// realName tells the model a file's name if it is not the one that it gave.
func realName(path workspace.Path) string {
	switch {
	case path.Lookalike:
		return "[The real name is " + display(path.Name()) + ", that is " + strconv.QuoteToASCII(path.Name()) + ".]\n"
	case path.Via != "":
		return "[" + display(path.Via) + " leads to " + display(path.Name()) + ".]\n"
	}
	return ""
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
