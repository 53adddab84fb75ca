package cli

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/egress"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/files"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/web"
)

// equipment puts together the tools of one conversation.
type equipment struct {
	app *app
	// folder is nil unless there is a trusted workspace.
	folder *folder
	// level is the sandbox that the user chose by name, if any.
	level   tool.Sandbox
	secrets []string

	// equip sets these; the last two only with a folder.
	http     *egress.Client
	sandbox  *sandbox.Sandbox
	commands *command.Runner
}

func (e *equipment) equip(ctx context.Context, c *session.Conversation) (session.Kit, error) {
	e.http = client(c.Requested)
	webTools, err := e.webTools(ctx, c)
	if e.folder == nil || err != nil {
		return session.Kit{Tools: webTools}, err
	}
	f := e.folder
	config := e.app.sandboxConfig(ctx, f.Dir(), e.level)
	config.Added, config.Secrets = f.Added(), e.secrets
	e.sandbox = sandbox.New(config)
	e.commands = command.New(command.Config{Workspace: f.Workspace, Sandbox: e.sandbox, Journal: f.journal, Git: f.git, Masker: c.Masker(), Marked: c.Marked})
	return session.Kit{
		Tools: slices.Concat(
			files.New(files.Config{Workspace: f.Workspace, Home: e.app.home, Journal: f.journal, Masker: c.Masker(), Git: f.git}),
			e.commands.Tools(),
			gittools.New(gittools.Config{Workspace: f.Workspace, Git: f.git, Masker: c.Masker(), Commands: e.commands}),
			webTools,
		),
		Applied: f.journal.Applied,
		Close:   func() error { return errors.Join(e.commands.Close(), e.sandbox.Close()) },
	}, nil
}

func (e *equipment) webTools(ctx context.Context, c *session.Conversation) ([]*tool.Tool, error) {
	settings, err := e.app.store.Settings(ctx)
	if err != nil || settings.WebOff {
		return nil, err
	}
	config := web.Config{HTTP: e.http, Masker: c.Masker(), Typed: c.Typed}
	if search := settings.Search; search.Service != "" {
		config.Search = &web.Search{Service: search.Service, BaseURL: search.BaseURL, Key: func(ctx context.Context) (string, error) {
			key, err := e.app.vault.Get(ctx, searchSecret, search.BaseURL)
			c.Masker().Add(key)
			return key, err
		}}
	}
	return web.New(config), nil
}

func (a *app) sandboxConfig(ctx context.Context, dir string, level tool.Sandbox) sandbox.Config {
	ctx = context.WithoutCancel(ctx) // the sandbox outlives the call that makes it
	return sandbox.Config{
		Want: level, Workspace: dir, Home: a.home, Environ: a.environ, Secrets: a.providers.Secrets(),
		Profile: func() (sandbox.Profile, error) {
			grants, err := a.store.Grants(ctx, dir)
			if err != nil {
				return sandbox.Profile{}, err
			}
			return sandbox.NewProfile(grants)
		},
	}
}
