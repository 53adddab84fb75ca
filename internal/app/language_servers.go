package app

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/code"
)

// languageServers returns those that are installed and switched on, for a workspace and its further writable folders.
func (a *App) languageServers(ctx context.Context, dir string, writable []string) []code.Server {
	chosen, err := a.Store.LanguageServers(ctx)
	if err != nil || chosen.Off {
		return nil
	}
	var own []code.Server
	for _, s := range chosen.Own {
		own = append(own, code.Server{Name: s.Name, Argv: s.Argv, Extensions: s.Extensions})
	}
	return code.Find(own, a.Environ, dir, append([]string{dir}, writable...))
}

// newCodeManager needs the runtime's commands.
func (rt *toolRuntime) newCodeManager(ctx context.Context, c *session.Conversation) *code.Manager {
	f := rt.folder
	return code.New(code.Config{Workspace: f.Workspace, Commands: rt.commands, Git: f.Git, Masker: c.Masker(), Servers: func() []code.Server {
		if !sandbox.MayEnforceReadOnly(rt.level) {
			return nil
		}
		return rt.app.languageServers(context.WithoutCancel(ctx), f.Dir(), f.Writable())
	}})
}

// withSymbols adds that tool to the file tools, where a language server applies.
func (rt *toolRuntime) withSymbols(fileTools []*tool.Tool, onlyReads bool) []*tool.Tool {
	switch {
	case !rt.code.Applies():
		return fileTools
	case onlyReads:
		return append(fileTools, rt.code.Reader())
	}
	return append(fileTools, rt.code.Tool(fileTools))
}

// AddLanguageServer saves a server of the user's, in place of any of that name.
func (a *App) AddLanguageServer(ctx context.Context, server store.LanguageServer) error {
	for i, extension := range server.Extensions {
		server.Extensions[i] = "." + strings.TrimLeft(extension, "*.")
	}
	if len(server.Extensions) == 0 || slices.ContainsFunc(server.Extensions, func(e string) bool { return e == "." || strings.ContainsAny(e[1:], "./* ") }) {
		return msg.New("code.no_extensions", "say which files the server takes by their extensions, as in --files c,h")
	}
	return a.Store.UpdateLanguageServers(ctx, "language server "+server.Name+" added: "+proc.Join(server.Argv), func(all *store.LanguageServers) error {
		all.Remove(server.Name)
		all.Own = append(all.Own, server)
		return nil
	})
}

// RemoveLanguageServer forgets a server of the user's.
func (a *App) RemoveLanguageServer(ctx context.Context, name string) error {
	return a.Store.UpdateLanguageServers(ctx, "language server "+name+" removed", func(all *store.LanguageServers) error {
		if !all.Remove(name) {
			return msg.New("code.no_such_server", "you have added no language server named {name:q}", name)
		}
		return nil
	})
}

// SwitchLanguageServers lets them be started, or not.
func (a *App) SwitchLanguageServers(ctx context.Context, on bool) error {
	what := "language servers switched off"
	if on {
		what = "language servers switched on"
	}
	return a.Store.UpdateLanguageServers(ctx, what, func(all *store.LanguageServers) error {
		all.Off = !on
		return nil
	})
}

// LanguageServerFindings says which are found for the folder dir. It starts none.
func (a *App) LanguageServerFindings(ctx context.Context, dir string) (findings []sandbox.Finding) {
	name := msg.New("doctor.language_servers", "language servers")
	chosen, err := a.Store.LanguageServers(ctx)
	if err != nil {
		return []sandbox.Finding{{Name: name, Detail: msg.Of(err)}}
	}
	if chosen.Off {
		return []sandbox.Finding{{Name: name, OK: true, Detail: msg.New("doctor.servers_off", "switched off"), Aside: "`ambit lsp on`"}}
	}
	found := a.languageServers(ctx, dir, nil)
	for _, s := range found {
		findings = append(findings, sandbox.Finding{Name: msg.Plain(s.Name), OK: true, Detail: msg.New("doctor.language_server", "{path}, for {files}", s.Path, strings.Join(s.Extensions, " "))})
	}
	for _, s := range chosen.Own {
		if !slices.ContainsFunc(found, func(other code.Server) bool { return other.Name == s.Name }) {
			findings = append(findings, sandbox.Finding{Name: msg.Plain(s.Name), Detail: msg.New("doctor.server_missing", "{program} is not found", s.Argv[0])})
		}
	}
	if len(findings) == 0 {
		return []sandbox.Finding{{Name: name, OK: true, Detail: msg.New("doctor.no_servers", "none is on PATH, so an edit's result does not show the errors that it causes")}}
	}
	box := sandbox.New(a.sandboxConfig(dir, ""))
	defer box.Close()
	if !box.EnforcesReadOnly(ctx) {
		findings = append(findings, sandbox.Finding{Name: name, Detail: msg.New("doctor.servers_unconfined", "not used, since they need the full sandbox on Linux")})
	}
	return findings
}
