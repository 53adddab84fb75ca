package app

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/document"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/dialogue"
	"ambit/internal/tools/files"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/overview"
	"ambit/internal/tools/recall"
	"ambit/internal/tools/web"
)

// newToolset makes a conversation's tools. adjust, if set, changes their list.
func (rt *toolRuntime) newToolset(ctx context.Context, c *session.Conversation, adjust func([]*tool.Tool) []*tool.Tool) session.Toolset {
	rt.http = rt.app.Providers.Client(func(_ context.Context, r egress.Record) { c.Requested((*event.Request)(&r)) })
	var set session.Toolset
	extended := rt.extensionTools(c)
	if rt.scratch {
		set = rt.scratchToolset(ctx, c)
	} else if f := rt.folder; f != nil {
		if rt.commands == nil {
			rt.sandbox, rt.commands = rt.newRunner(ctx, c, "")
			rt.code = rt.newCodeManager(ctx, c)
		}
		if rt.browser == nil {
			rt.browser = rt.newBrowser(c)
		}
		set.NewErrors = rt.code.NewErrors
		set.Tools, set.Applied = slices.Concat(rt.withSymbols(rt.fileTools(c), false), rt.commands.Tools(), rt.gitTools(c)), f.Journal.Applied
		set.Tools = append(set.Tools, rt.browser.Tool())
		set.EndRun = rt.app.MCP().EndRun
		set.Replied = func(text string) { rt.keepAnswerFiles(c, text) }
		set.Overview = &overview.Survey{Workspace: f.Workspace, Git: f.Git, Environ: rt.app.Environ, Home: rt.app.Home}
		set.Close = func() error {
			return errors.Join(rt.browser.Close(), rt.code.Close(), rt.commands.Close(), rt.sandbox.Close())
		}
		// New ones, since the file tools remember what their own model has seen.
		set.Readers = func() []*tool.Tool {
			local := slices.DeleteFunc(slices.Concat(rt.withSymbols(rt.fileTools(c), true), rt.gitTools(c), extended), acts)
			return slices.Concat(local, rt.commands.ReadOnlyTools(context.WithoutCancel(ctx)), rt.webTools(c), rt.outsideTools(context.WithoutCancel(ctx), c, true))
		}
	}
	set.Tools = slices.Concat(set.Tools, rt.webTools(c), dialogue.New(c), extended, rt.recallTools(c), rt.outsideTools(ctx, c, false))
	if rt.schedules {
		set.Tools = append(set.Tools, rt.scheduleTool(c))
	}
	if adjust != nil {
		set.Tools = adjust(set.Tools)
	}
	return set
}

// scheduleTool is always listed in a conversation without a workspace, and in others once it applies.
func (rt *toolRuntime) scheduleTool(c *session.Conversation) *tool.Tool {
	t := rt.app.config.ScheduleTool(rt.app, c.ID())
	if rt.workspace == "" {
		t.Applies = nil
	}
	return t
}

// newRunner returns a runner of commands in a sandbox of its own. isolatedDir is as in sandbox.Config.
func (rt *toolRuntime) newRunner(ctx context.Context, c *session.Conversation, isolatedDir string) (*sandbox.Sandbox, *command.Runner) {
	f := rt.folder
	config := rt.app.sandboxConfig(f.Dir(), rt.level)
	config.Added, config.Writable, config.IsolatedDir = f.Added(), f.Writable(), isolatedDir
	config.Secrets = func() []string { return *rt.secrets.Load() }
	// The sandbox outlives the call that makes it.
	config.Profile = func() (sandbox.Profile, error) { return rt.profile(context.WithoutCancel(ctx), c) }
	box := sandbox.New(config)
	return box, command.New(command.Config{
		Workspace: f.Workspace, Sandbox: box, Journal: f.Journal, Git: f.Git, HTTP: rt.http,
		Masker: c.Masker(), Kept: c.Kept(), Tainted: c.Tainted, OnlyReads: c.OnlyReads, Readable: rt.skillFolders, ReadOnlyGit: rt.inWorktree,
	})
}

// checkLevel fails once the user has given the folder a stronger sandbox than the one that its commands would get.
func (rt *toolRuntime) checkLevel(ctx context.Context) error {
	if !rt.levelOfFolder || rt.level != tool.SandboxOff && rt.level != tool.SandboxReduced {
		return nil
	}
	trust, err := rt.app.Trust(ctx, rt.workspace)
	if err == nil && trust.Sandbox != rt.level && trust.Sandbox != tool.SandboxOff {
		return errors.New("the user has chosen a stronger sandbox, which this run cannot switch to. Stop, and say what is left")
	}
	return err
}

func (rt *toolRuntime) fileTools(c *session.Conversation) []*tool.Tool {
	return files.New(rt.fileConfig(c))
}

func (rt *toolRuntime) fileConfig(c *session.Conversation) files.Config {
	f := rt.folder
	return files.Config{
		Workspace: f.Workspace, Home: rt.app.Home, Journal: f.Journal, Masker: c.Masker(), Git: f.Git, Kept: c.Kept(), Temp: rt.sandbox.Temp,
		Disclosure: rt.commands.Disclosure(), Check: rt.checkGranted, BeforeChange: rt.code.BeforeChange,
	}
}

func (rt *toolRuntime) gitTools(c *session.Conversation) []*tool.Tool {
	tools := gittools.New(gittools.Config{Workspace: rt.folder.Workspace, Git: rt.folder.Git, Masker: c.Masker(), Commands: rt.commands})
	if rt.inWorktree {
		return slices.DeleteFunc(tools, acts) // a commit would write to the Git folder that a worktree shares with the user
	}
	return tools
}

func (rt *toolRuntime) recallTools(c *session.Conversation) []*tool.Tool {
	if !rt.recalls {
		return nil
	}
	return []*tool.Tool{recall.New(recall.Config{
		Store: rt.app.Store, Masker: c.Masker(), Scope: store.Scope{Workspace: rt.workspace, Except: c.ID()},
		Hosted: func() bool { return provider.Hosted(c.Model().BaseURL) },
	})}
}

func (rt *toolRuntime) webTools(c *session.Conversation) []*tool.Tool {
	if rt.webOff {
		return nil
	}
	config := web.Config{HTTP: rt.http, Masker: c.Masker(), Sites: c, Documents: document.NewReader(rt.app.Home)}
	if search := rt.search; search.Service != "" {
		config.Search = &web.Search{Service: search.Service, BaseURL: search.BaseURL, Key: func(ctx context.Context) (string, error) {
			if !search.HasKey { // it was imported
				return "", nil
			}
			key, err := rt.app.Providers.Vault.Get(ctx, endpoint.SearchSecret, search.BaseURL)
			c.Masker().Add(key)
			return key, err
		}}
	}
	config.Provider = c
	tools := web.New(config)
	for i, t := range tools {
		tools[i] = t.While(func(ctx context.Context) error { return rt.checkWeb(ctx, t) })
	}
	return tools
}

// checkWeb fails once the user has taken back what a web tool was made with.
func (rt *toolRuntime) checkWeb(ctx context.Context, t *tool.Tool) error {
	settings, err := rt.app.Store.Settings(ctx)
	switch {
	case err != nil:
		return err
	case settings.WebOff:
		return errors.New("the user has switched the web off. Go on without it")
	case t.Name == "web_search" && (settings.Search != rt.search || t.NeedsProviderSearch && settings.ProviderSearchOff):
		return errors.New("the user has removed or changed the search service. Go on without searching")
	}
	return nil
}
