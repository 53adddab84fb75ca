// Package extension loads the user's customisations: instructions,
// skills, slash commands and subagents. Hooks and memory are subpackages.
//
// A Library reads the files anew at each call, from the user's home folder and
// from a trusted workspace. Every file goes through Read, which bounds it,
// decodes it and refuses links that lead where they may not. A file that cannot be used is
// a Problem, never an error, so the rest still load. Other agents' folders and
// names reach this package only as Roots. docs/extensions.md gives the formats.
package extension

import (
	"context"
	"errors"
	"io/fs"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// The causes of a refused request.
var (
	ErrUnknown = errors.New("there is no such extension")
	ErrExists  = errors.New("the extension exists already")
	ErrInvalid = errors.New("the extension cannot be used")
)

// OpenJournal opens the history of changes of a folder. The client may be nil.
type OpenJournal func(context.Context, *workspace.Workspace, *git.Client) (*change.Journal, error)

// Config says where a Library looks.
type Config struct {
	Store *store.Store
	// Defaults are the roots until the user sets others.
	Defaults Roots
	// Home is the user's home folder, if any, and Data the real path of Ambit's data folder.
	Home, Data string
	// Workspace and Git are nil unless there is a workspace that the user trusts.
	Workspace *workspace.Workspace
	Git       *git.Client
	Journal   OpenJournal
	// MayBePlanted, if set, keeps files of the workspace from being used.
	MayBePlanted func(name string) bool
}

// Library is the extensions of one user in one workspace. It is safe for concurrent use.
type Library struct {
	Config
	Roots Roots
}

// Open reads the user's settings, and no file. With an error, the Library has the default roots.
func Open(ctx context.Context, config Config) (*Library, error) {
	roots, err := loadRoots(ctx, config.Store, config.Defaults)
	return &Library{Config: config, Roots: roots}, err
}

// Scope says whose an extension is.
type Scope string

// The values of Scope.
const (
	ScopeBuiltIn   Scope = "builtin"
	ScopeHome      Scope = "home"
	ScopeWorkspace Scope = "workspace"
	// ScopeServer is for the prompts of MCP servers.
	ScopeServer Scope = "server"
)

// Owner is the workspace under which the user's choices about a scope are stored.
func (l *Library) Owner(scope Scope) string {
	if scope == ScopeWorkspace && l.Workspace != nil {
		return l.Workspace.Dir()
	}
	return ""
}

// Problem is a file, or a part of one, that is not used.
type Problem struct {
	Path   string
	Reason *msg.Message
	// Minor says that nothing is broken: it is overridden, or meant for another agent.
	Minor bool
}

// Message says it in a sentence.
func (p Problem) Message() *msg.Message {
	return msg.New("extension.not_used", "{path} is not used: {cause}", p.Path, p.Reason)
}

func (p Problem) String() string { return p.Message().Text }

// Problems gathers what a loader had to leave out.
type Problems []Problem

// Add notes why a file is not used, unless there is no error or no such file. It reports whether there is an error.
func (p *Problems) Add(file File, err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		*p = append(*p, Problem{Path: file.Path, Reason: msg.Of(workspace.Cause(err))})
	}
	return err != nil
}

// Summary is how many extensions of one kind there are, and what was left out.
type Summary struct {
	Kind     string
	Count    int
	Problems Problems
}

// nameSet admits things of one kind, the first of each name, up to a limit.
type nameSet struct {
	kind     string
	limit    int
	problems Problems
	names    map[string]File
	// seen holds real paths, since one file is often linked into several roots.
	seen map[string]bool
	full bool
}

func newNameSet(kind string, limit int) *nameSet {
	return &nameSet{kind: kind, limit: limit, names: map[string]File{}, seen: map[string]bool{}}
}

// read returns a file's parts, unless it is unusable, known already or past the limit.
func (r *nameSet) read(l *Library, file File, limit int) (document, bool) {
	if r.full {
		return document{}, false
	}
	resolved, err := l.RealPath(file)
	if r.problems.Add(file, err) || r.seen[resolved] {
		return document{}, false
	}
	if r.full = len(r.seen) >= r.limit; r.full {
		r.problems.Add(file, msg.New("extension.too_many", "it and any after it are past the limit of {limit} {kind}s", r.limit, r.kind))
		return document{}, false
	}
	r.seen[resolved] = true
	text, err := l.Read(file, limit)
	if r.problems.Add(file, err) {
		return document{}, false
	}
	doc, err := parseDocument(text)
	return doc, !r.problems.Add(file, err)
}

func (r *nameSet) admit(name string, file File) bool {
	first, taken := r.names[name]
	if !taken {
		r.names[name] = file
	} else if file.Scope != ScopeBuiltIn {
		r.problems = append(r.problems, Problem{file.Path, msg.New("extension.overridden", "the {kind} {name} comes from {file}", r.kind, name, first.Path), true})
	}
	return !taken
}
