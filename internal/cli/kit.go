package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/dialogue"
	"ambit/internal/tools/files"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/overview"
	"ambit/internal/tools/web"
)

// bench is an open conversation with its tools, in a terminal or in the workbench.
type bench struct {
	app *app
	outfit
	// added are further folders that may be read.
	added   []string
	secrets []string
	// fit, if set, changes the list of tools, as a goal does.
	fit        func([]*tool.Tool) []*tool.Tool
	extensions extensionState
	// host, if set, opens the models in this bench's stead. Commands cannot see its data either.
	host *bench
	// hidden lists further paths that commands cannot see when there is a host.
	hidden []string

	// open sets the rest; the last three only in a trusted workspace.
	workspace    string
	conversation *session.Conversation
	http         *egress.Client
	folder       *folder
	sandbox      *sandbox.Sandbox
	commands     *command.Runner
	// stopMasking ends the masking of the tokens that are renewed while the conversation is open.
	stopMasking func()
}

// outfit is all that decides which tools a conversation has.
type outfit struct {
	trusted bool
	// level is the sandbox that the user chose by name, if any.
	level  tool.Sandbox
	webOff bool
	search store.Search
	// mcp and connected are the versions of the servers and of the connections.
	mcp, connected string
}

// outfitFor returns what the user's settings give a workspace, and its approval mode.
func (a *app) outfitFor(ctx context.Context, workspace string) (outfit, policy.Approval, error) {
	c, trusted, err := a.consentFor(ctx, workspace)
	if err != nil {
		return outfit{}, "", err
	}
	settings, err := a.store.Settings(ctx)
	return outfit{trusted, c.sandbox, settings.WebOff, settings.Search, a.mcpOutfit(ctx, workspace), a.connections().Version(ctx)}, c.approval, err
}

// newBench returns a bench for a workspace as the user's settings have it. It is yet to be opened.
func (a *app) newBench(ctx context.Context, workspace string) (*bench, error) {
	b := &bench{app: a, secrets: a.providers.Secrets()}
	var err error
	b.outfit, _, err = a.outfitFor(ctx, workspace)
	return b, err
}

func (b *bench) open(ctx context.Context, config session.Config) error {
	var err error
	if b.workspace = config.Record.Workspace; b.trusted {
		if b.folder, err = b.app.openFolder(ctx, b.workspace, b.added); err != nil {
			return err
		}
	}
	config.Equip = b.equip
	if b.conversation, err = session.Open(ctx, config); err != nil {
		return errors.Join(err, b.Close())
	}
	b.stopMasking = b.app.providers.Tokens.Watch(b.conversation.Masker().Add)
	return nil
}

// Close ends the conversation's commands and gives it up.
func (b *bench) Close() error {
	var err error
	if b.conversation != nil {
		err = b.conversation.Close()
		b.stopMasking()
	}
	if b.folder != nil {
		err = errors.Join(err, b.folder.Close())
	}
	return err
}

func (b *bench) equip(ctx context.Context, c *session.Conversation) (session.Kit, error) {
	b.http = b.app.client(c.Requested)
	var kit session.Kit
	if f := b.folder; f != nil {
		b.sandbox, b.commands = b.newRunner(ctx, c, "")
		kit.Tools, kit.Applied = slices.Concat(b.fileTools(c), b.commands.Tools(), b.gitTools(c)), f.journal.Applied
		kit.Survey = &overview.Survey{Workspace: f.Workspace, Git: f.git, Environ: b.app.environ, Home: b.app.home}
		kit.Close = func() error { return errors.Join(b.commands.Close(), b.sandbox.Close()) }
	}
	extended := b.extensionTools(ctx, c)
	kit.Tools = slices.Concat(kit.Tools, b.webTools(c), dialogue.New(c), extended, b.outsideTools(ctx, c, false))
	if b.fit != nil {
		kit.Tools = b.fit(kit.Tools)
	}
	if b.folder != nil {
		// New ones, since the file tools remember what their own model has seen.
		kit.Readers = func() []*tool.Tool {
			local := slices.DeleteFunc(slices.Concat(b.fileTools(c), b.gitTools(c), extended), acts)
			return slices.Concat(local, b.webTools(c), b.outsideTools(context.WithoutCancel(ctx), c, true))
		}
	}
	return kit, nil
}

// newRunner returns a runner of commands in a sandbox of its own. apart is as in sandbox.Config.
func (b *bench) newRunner(ctx context.Context, c *session.Conversation, apart string) (*sandbox.Sandbox, *command.Runner) {
	f := b.folder
	config := b.app.sandboxConfig(ctx, f.Dir(), b.level)
	config.Added, config.Secrets, config.IsolatedDir = f.Added(), b.secrets, apart
	if b.host != nil {
		config.Hidden = append([]string{b.host.app.home}, b.hidden...)
	}
	box := sandbox.New(config)
	return box, command.New(command.Config{Workspace: f.Workspace, Sandbox: box, Journal: f.journal, Git: f.git, Masker: c.Masker(), Kept: c.Kept(), Tainted: c.Marked, Readable: b.skillFolders})
}

func (b *bench) fileTools(c *session.Conversation) []*tool.Tool {
	f := b.folder
	return files.New(files.Config{Workspace: f.Workspace, Home: b.app.home, Journal: f.journal, Masker: c.Masker(), Git: f.git, Kept: c.Kept(), Temp: b.sandbox.Temp})
}

func (b *bench) gitTools(c *session.Conversation) []*tool.Tool {
	return gittools.New(gittools.Config{Workspace: b.folder.Workspace, Git: b.folder.git, Masker: c.Masker(), Commands: b.commands})
}

func (b *bench) webTools(c *session.Conversation) []*tool.Tool {
	if b.webOff {
		return nil
	}
	config := web.Config{HTTP: b.http, Masker: c.Masker(), Sites: c}
	if search := b.search; search.Service != "" {
		config.Search = &web.Search{Service: search.Service, BaseURL: search.BaseURL, Key: func(ctx context.Context) (string, error) {
			key, err := b.app.vault.Get(ctx, searchSecret, search.BaseURL)
			c.Masker().Add(key)
			return key, err
		}}
	}
	return web.New(config)
}

// setup prepares a run in the default modes, with the extensions as they are now.
func (b *bench) setup(ctx context.Context, reach provider.Endpoint, choice event.ModelChoice) (session.Setup, error) {
	own, err := b.openModel(ctx, reach, choice)
	if err != nil {
		return session.Setup{}, err
	}
	relayToken, _ := b.app.providers.RelayTokenFor(ctx, reach.BaseURL) // unlocking the endpoint has reported a failure
	setup := session.Setup{
		Model: own.Model, Choice: own.Choice, Small: own.Small, Guided: own.Guided, Price: own.Price,
		Facts:    prompt.RunContext{Now: time.Now(), Workspace: b.workspace, Trusted: b.trusted, Mode: policy.ModeAct},
		Approval: policy.ApproveAsk,
		Sandbox:  b.level,
		Limits:   agent.Limits{MaxSteps: agent.DefaultMaxSteps},
		Secrets:  slices.Concat(b.secrets, reach.Secrets(), []string{relayToken}),
		Delegate: func(ctx context.Context, model string) (session.Delegate, error) {
			if model == "" || model == choice.Model {
				return b.openModel(ctx, reach, choice)
			}
			return b.openModel(ctx, reach, event.ModelChoice{Provider: choice.Provider, BaseURL: choice.BaseURL, Model: model})
		},
	}
	if b.folder != nil {
		setup.Facts.Added = b.folder.Added()
	}
	b.extend(ctx, &setup)
	return setup, nil
}

// openModel opens a model, with its context size and price as far as they are known.
func (b *bench) openModel(ctx context.Context, reach provider.Endpoint, choice event.ModelChoice) (session.Delegate, error) {
	if b.host != nil {
		return b.host.openModel(ctx, reach, choice)
	}
	info := b.app.providers.Describe(ctx, reach, choice)
	choice.ContextWindow = info.ContextWindow
	opened := session.Delegate{Choice: choice}
	if info.Price != nil {
		opened.Price = info.Price.Cost
	}
	var err error
	opened.Model, err = b.drive(reach, info)
	if opened = suit(opened, reach, info); choice.MaxOutput > 0 {
		opened.Model = bounded{opened.Model, choice.MaxOutput}
	}
	return opened, err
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
