package app

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/dialogue"
	"ambit/internal/tools/files"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/overview"
	"ambit/internal/tools/web"
)

// newToolset makes a conversation's tools. adjust, if set, changes their list.
func (rt *toolRuntime) newToolset(ctx context.Context, c *session.Conversation, adjust func([]*tool.Tool) []*tool.Tool) session.Toolset {
	rt.http = rt.app.Providers.Client(func(_ context.Context, r egress.Record) { c.Requested((*event.Request)(&r)) })
	var set session.Toolset
	extended := rt.extensionTools(c)
	if f := rt.folder; f != nil {
		rt.sandbox, rt.commands = rt.newRunner(ctx, c, "")
		set.Tools, set.Applied = slices.Concat(rt.fileTools(c), rt.commands.Tools(), rt.gitTools(c)), f.Journal.Applied
		set.Overview = &overview.Survey{Workspace: f.Workspace, Git: f.Git, Environ: rt.app.Environ, Home: rt.app.Home}
		set.Close = func() error { return errors.Join(rt.commands.Close(), rt.sandbox.Close()) }
		// New ones, since the file tools remember what their own model has seen.
		set.Readers = func() []*tool.Tool {
			local := slices.DeleteFunc(slices.Concat(rt.fileTools(c), rt.gitTools(c), extended), acts)
			return slices.Concat(local, rt.webTools(c), rt.outsideTools(context.WithoutCancel(ctx), c, true))
		}
	}
	set.Tools = slices.Concat(set.Tools, rt.webTools(c), dialogue.New(c), extended, rt.outsideTools(ctx, c, false))
	if adjust != nil {
		set.Tools = adjust(set.Tools)
	}
	return set
}

// newRunner returns a runner of commands in a sandbox of its own. isolatedDir is as in sandbox.Config.
func (rt *toolRuntime) newRunner(ctx context.Context, c *session.Conversation, isolatedDir string) (*sandbox.Sandbox, *command.Runner) {
	f := rt.folder
	config := rt.app.sandboxConfig(ctx, f.Dir(), rt.level)
	config.Added, config.IsolatedDir = f.Added(), isolatedDir
	config.Secrets = func() []string { return *rt.secrets.Load() }
	box := sandbox.New(config)
	return box, command.New(command.Config{
		Workspace: f.Workspace, Sandbox: box, Journal: f.Journal, Git: f.Git,
		Masker: c.Masker(), Kept: c.Kept(), Tainted: c.Tainted, Readable: rt.skillFolders,
	})
}

func (rt *toolRuntime) fileTools(c *session.Conversation) []*tool.Tool {
	f := rt.folder
	return files.New(files.Config{Workspace: f.Workspace, Home: rt.app.Home, Journal: f.Journal, Masker: c.Masker(), Git: f.Git, Kept: c.Kept(), Temp: rt.sandbox.Temp})
}

func (rt *toolRuntime) gitTools(c *session.Conversation) []*tool.Tool {
	return gittools.New(gittools.Config{Workspace: rt.folder.Workspace, Git: rt.folder.Git, Masker: c.Masker(), Commands: rt.commands})
}

func (rt *toolRuntime) webTools(c *session.Conversation) []*tool.Tool {
	if rt.webOff {
		return nil
	}
	config := web.Config{HTTP: rt.http, Masker: c.Masker(), Sites: c}
	if search := rt.search; search.Service != "" {
		config.Search = &web.Search{Service: search.Service, BaseURL: search.BaseURL, Key: func(ctx context.Context) (string, error) {
			key, err := rt.app.Providers.Vault.Get(ctx, endpoint.SearchSecret, search.BaseURL)
			c.Masker().Add(key)
			return key, err
		}}
	}
	return web.New(config)
}
