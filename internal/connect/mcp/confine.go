package mcp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
)

// folder is the server's own. It holds its home, and it runs there when there is no workspace.
func (m *Manager) folder(s Server) string { return filepath.Join(m.config.Home, "mcp", s.id()) }

func (m *Manager) removeFolders(s Server) error {
	var err error
	for _, dir := range append(sandbox.New(sandbox.Config{Home: m.config.Home, Workspace: m.folder(s)}).Caches(), m.folder(s)) {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// reach is what a sandboxed server can get at, beyond the system, toolchains and the network.
type reach struct {
	dir            string
	reads, changes []string
}

// reachOf opens the workspace for reading, and what a definition names: a
// folder among its arguments for changing, a file with its project for reading.
func (m *Manager) reachOf(s Server, d Definition) reach {
	home := proc.Getenv(m.config.Environ, "HOME")
	r := reach{dir: cmp.Or(s.workspace, m.folder(s))}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(r.dir, path)
	}
	r.dir = absolute(d.Dir)
	for i, word := range append([]string{d.Command}, d.Args...) {
		if _, value, joined := strings.Cut(word, "="); joined {
			word = value
		}
		// A bare word such as "run" or "test" is seldom meant as the folder of that name.
		bare := word != "." && filepath.Base(word) == word
		switch info, err := os.Stat(absolute(word)); {
		case err != nil || word == "" || bare && (i == 0 || info.IsDir()):
		case info.IsDir():
			r.changes = append(r.changes, absolute(word))
		default:
			resolved, _ := filepath.EvalSymlinks(absolute(word))
			r.reads = append(r.reads, project(absolute(word), home), project(resolved, home))
		}
	}
	for _, text := range d.Grants {
		switch grant, _ := sandbox.ParseGrant(text); grant.Kind {
		case sandbox.GrantFolderRW:
			r.changes = append(r.changes, grant.Value)
		case sandbox.GrantFolder:
			r.reads = append(r.reads, grant.Value)
		}
	}
	for _, dir := range []string{s.workspace, r.dir} {
		// Opening it for reading would take back a part of what may be changed.
		if !slices.ContainsFunc(realPaths(r.changes), func(above string) bool { return extension.Within(dir, above) }) {
			r.reads = append(r.reads, dir)
		}
	}
	tidy := func(paths []string) []string {
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
			return path == "" || path == filepath.Dir(path) || path == m.folder(s)
		})
	}
	r.reads, r.changes = tidy(r.reads), tidy(r.changes)
	return r
}

// project returns the folder that holds what a program's file needs, or else the file alone. It is never the home folder.
func project(file, home string) string {
	const modules = string(filepath.Separator) + "node_modules" + string(filepath.Separator)
	if before, _, installed := strings.Cut(file, modules); installed {
		return filepath.Clean(before + modules)
	}
	for dir := filepath.Dir(file); dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc([]string{"package.json", "pyproject.toml", "requirements.txt", "pyvenv.cfg", "deno.json", "go.mod"}, func(marker string) bool {
			_, err := os.Stat(filepath.Join(dir, marker))
			return err == nil
		}) {
			return dir
		}
	}
	return file
}

func (m *Manager) sandboxConfig(s Server) (sandbox.Config, error) {
	config := sandbox.Config{Workspace: m.folder(s), Home: m.config.Home, Environ: m.config.Environ, Secrets: func() []string { return m.config.Secrets }}
	config.KeptHome = "home"
	if s.Definition.Unsandboxed {
		config.Want = tool.SandboxOff
	}
	return config, os.MkdirAll(config.Workspace, 0o700)
}

// confine returns the sandbox for one start of the server, and its command without the program's path.
func (in *instance) confine() (*sandbox.Sandbox, sandbox.Command, error) {
	d := in.definition
	r := in.reachOf(in.server, d)
	start := sandbox.Command{
		Cmd:     proc.Cmd{Argv: append([]string{d.Command}, d.Args...), Dir: r.dir, Env: pairs(d.Env, "=")},
		Network: true, Unsandboxed: d.Unsandboxed,
	}
	config, err := in.sandboxConfig(in.server)
	if err != nil {
		return nil, start, err
	}
	if _, err := os.Stat(r.dir); err != nil {
		return nil, start, msg.New("mcp.bad_folder", "its folder {folder} cannot be used: {cause}", r.dir, workspace.Cause(err))
	}
	grants := slices.Clone(d.Grants)
	for _, dir := range r.changes {
		grants = append(grants, sandbox.Grant{Kind: sandbox.GrantFolderRW, Value: dir}.String())
	}
	profile, err := sandbox.NewProfile(grants)
	if !d.Unsandboxed {
		// A walk does not enter a link, so it starts where that leads.
		changes, granted := realPaths(r.changes), realPaths(slices.Concat(profile.Values(sandbox.GrantFolder), profile.Values(sandbox.GrantFolderRW)))
		start.ReadOnly = command.ControlFilesUnder(changes)
		start.Hidden = slices.DeleteFunc(command.SensitiveUnder(slices.Concat(realPaths(r.reads), changes)), func(path string) bool {
			return slices.ContainsFunc(profile.Values(sandbox.GrantFile), func(rel string) bool { return path == filepath.Join(in.server.workspace, rel) }) ||
				slices.Contains(granted, path)
		})
	}
	config.Added, config.Profile = r.reads, func() (sandbox.Profile, error) { return profile, nil }
	return sandbox.New(config), start, err
}

// realPaths leaves out what does not exist.
func realPaths(paths []string) (all []string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			all = append(all, resolved)
		}
	}
	return all
}

// Warnings names the promises that Ambit cannot keep for a server. It does not start it.
func (m *Manager) Warnings(ctx context.Context, s Server) []*msg.Message {
	if s.Definition.Command == "" || s.State == Invalid {
		return nil
	}
	var warnings []*msg.Message
	d := m.withoutSecrets(s)
	switch m.level(ctx, s) {
	case tool.SandboxOff:
		return []*msg.Message{msg.New("mcp.unsandboxed", "This server runs outside the sandbox: it can do all that you can. Undo covers only what it changes in the workspace during a call.")}
	case tool.SandboxReduced:
		warnings = append(warnings, msg.New("mcp.reduced_sandbox", "The sandbox is reduced here: this server can read the secrets in the folders that it reaches."))
	}
	outside := slices.DeleteFunc(m.reachOf(s, d).changes, func(dir string) bool {
		resolved, err := filepath.EvalSymlinks(dir)
		return err == nil && s.workspace != "" && extension.Within(resolved, s.workspace)
	})
	if len(outside) > 0 {
		warnings = append(warnings, msg.New("mcp.changes_files", "This server can change files in {folders}, and undo covers only the workspace.", outside))
	}
	if covered := m.coverageOf(ctx, s, d); covered == byScan {
		warnings = append(warnings, msg.New("mcp.changes_in_calls", "This server can change files in the workspace, and undo covers that only during a call."))
	} else if covered == byInterception {
		warnings = append(warnings, msg.New("mcp.changes_workspace", "This server can change files in the workspace. Undo covers that."))
	}
	return warnings
}

// withoutSecrets fills in the variables that can be shown, and so needs no vault.
func (m *Manager) withoutSecrets(s Server) Definition {
	return m.filled(s.Definition, func(name string) string {
		if value := m.getenv(s, name); !isSecret(name, value) {
			return value
		}
		return ""
	})
}

// sandboxKind is what a server's sandbox can do.
type sandboxKind struct {
	level      tool.Sandbox
	intercepts bool
}

func (m *Manager) level(ctx context.Context, s Server) tool.Sandbox { return m.sandboxOf(ctx, s).level }

// sandboxOf returns the one that a server gets. The best that works is found once.
func (m *Manager) sandboxOf(ctx context.Context, s Server) sandboxKind {
	if s.Definition.Unsandboxed {
		return sandboxKind{level: tool.SandboxOff}
	}
	if known := m.best.Load(); known != nil {
		return *known
	}
	config, err := m.sandboxConfig(s)
	box := sandbox.New(config)
	defer box.Close()
	level, _, failed := box.Level(ctx)
	if err != nil || failed != nil {
		return sandboxKind{level: tool.SandboxOff}
	}
	best := sandboxKind{level, box.Intercepts(ctx)}
	m.best.Store(&best)
	return best
}
