// Package code gives a model what language servers know: the errors that an edit has caused, and the tool symbols.
//
// A server starts on first need. It runs where commands do, but can change none of the user's
// files, sees no sensitive one and reaches no host; without such a sandbox, none is started.
// Before each use it is told what has changed on disk, whoever changed it.
//
// No record of a project's errors is kept. After an edit the server is asked for the errors. If there are
// any, it is shown the edited files as they were, and asked again: the difference is what the edit caused.
// So an edit never waits for a server before it is applied, and nobody else's change is laid to it.
package code

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"ambit/internal/edit"
	"ambit/internal/redact"
	"ambit/internal/tools/code/lsp"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
	"ambit/internal/workspace/search"
)

// timeouts bounds each kind of wait.
type timeouts struct {
	// result is how long an edit's result waits for its errors.
	result time.Duration
	// answer is how long a server may work without finishing a check or a call, after which it counts as crashed.
	answer time.Duration
	// idle is how long it outlasts its latest use.
	idle time.Duration
}

const (
	// maxCrashes is how often a server may crash before it is left alone.
	maxCrashes = 3
	maxSource  = 2 << 20
)

// Config is what the language servers of one workspace work with.
type Config struct {
	Workspace *workspace.Workspace
	Commands  *command.Runner
	Git       *git.Client
	Masker    *redact.Masker
	// Servers returns those that are installed, as Find does.
	Servers func() []Server
	// Ready, if set, waits until the workspace has its installed packages.
	Ready func()
}

// Manager holds the language servers of one conversation in one workspace. It is safe for concurrent use.
type Manager struct {
	Config
	timeouts timeouts
	finder   *search.Finder
	// lifetime ends with Close.
	lifetime context.Context
	end      context.CancelFunc
	checking sync.WaitGroup

	mu        sync.Mutex
	instances []*instance
	// checks have not been reported yet. There is at most one for each server.
	checks []*check
}

// New returns a Manager, which starts nothing until it is used.
func New(config Config) *Manager {
	m := &Manager{Config: config, finder: &search.Finder{Git: config.Git, Masker: config.Masker, Rules: config.Workspace.Rules}}
	m.timeouts = timeouts{result: 5 * time.Second, answer: 2 * time.Minute, idle: 10 * time.Minute}
	m.lifetime, m.end = context.WithCancel(context.Background())
	return m
}

// Close ends the servers. It cannot fail.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.end()
	instances := slices.Clone(m.instances)
	m.mu.Unlock()
	m.checking.Wait()
	for _, each := range instances {
		each.stopWhenFree()
	}
	return nil
}

// instanceFor returns the first of servers that takes a file and has not kept crashing, or nil.
func (m *Manager) instanceFor(servers []Server, path string) *instance {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, server := range servers {
		if !server.handles(path) {
			continue
		}
		i := slices.IndexFunc(m.instances, func(in *instance) bool {
			return in.Path == server.Path && slices.Equal(in.Argv, server.Argv) && slices.Equal(in.Extensions, server.Extensions)
		})
		if i < 0 {
			i, m.instances = len(m.instances), append(m.instances, &instance{Server: server, manager: m, turn: make(chan struct{}, 1)})
		}
		if m.instances[i].crashes.Load() < maxCrashes {
			return m.instances[i]
		}
	}
	return nil
}

// Applies reports whether an installed server has a file of its own at the top of the workspace, or one folder down.
func (m *Manager) Applies() bool {
	servers := m.Servers()
	if len(servers) == 0 {
		return false
	}
	const maxFolders = 50
	folders := []string{"."}
	for i := 0; i < min(len(folders), maxFolders); i++ {
		entries, _ := fs.ReadDir(m.Workspace.Root().FS(), folders[i]) // what cannot be listed holds nothing to work on
		for _, entry := range entries {
			name := entry.Name()
			if slices.ContainsFunc(servers, func(s Server) bool { return s.handles(name) || s.isProjectFile(name) }) {
				return true
			}
			if i == 0 && entry.IsDir() && !strings.HasPrefix(name, ".") {
				folders = append(folders, name)
			}
		}
	}
	return false
}

var (
	errOutside  = errors.New("it is outside the workspace")
	errWithheld = errors.New("it is sensitive, or a rule restricts it")
	errNotText  = errors.New("it is not UTF-8 text of at most 2 MB")
)

// resolve takes a name for a file of the workspace's own folder that may be read without approval.
func (m *Manager) resolve(name string) (workspace.Path, error) {
	path, err := m.Workspace.Resolve(name)
	switch {
	case errors.Is(err, workspace.ErrOutside) || err == nil && path.Added:
		return path, errOutside
	case err != nil:
		return path, err
	case path.Is(workspace.Sensitive) || path.Is(workspace.InGit) || m.Workspace.Rules().Unreadable().FindPath(path) != nil:
		return path, errWithheld
	}
	return path, nil
}

const byteOrderMark = "\uFEFF"

// source is a file as a server is shown it: without its byte-order mark.
type source struct {
	lsp.Text
	path workspace.Path
	mark string
}

func (m *Manager) read(name string) (source, error) {
	path, err := m.resolve(name)
	if err != nil {
		return source{}, err
	}
	file, _, err := path.Open()
	if err != nil {
		return source{path: path}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil {
		return source{}, err
	}
	if len(content) > maxSource || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return source{}, errNotText
	}
	text := strings.TrimPrefix(string(content), byteOrderMark)
	return source{Text: lsp.NewText(text), path: path, mark: string(content[:len(content)-len(text)])}, nil
}

// masked returns a text as read_file shows it. It is masked whole, since a secret may be known only by the lines before it.
func (m *Manager) masked(text lsp.Text) lsp.Text {
	return lsp.NewText(edit.Show(m.Masker.Stream(), text.String()))
}
