package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/browser"
	"ambit/internal/tools/code"
	"ambit/internal/tools/command"
)

// toolConfig is all that decides which tools a conversation has.
type toolConfig struct {
	folderConfig
	webOff bool
	search store.Search
	// recalls says that the model may read earlier conversations. Work that nobody watches may not.
	recalls bool
	// mcp and connections are the versions of the servers and of the connections.
	mcp, connections string
}

// folderConfig is the part of it that commands depend on. When that changes, the conversation is opened anew.
type folderConfig struct {
	trusted bool
	// scratch says that the conversation has a scratch folder in place of a workspace.
	scratch bool
	// level is the sandbox that the user chose by name, if any.
	level tool.Sandbox
	// levelOfFolder says that the level is the folder's, and not the client's.
	levelOfFolder bool
	// added and writable are the client's further folders, and granted the writable ones of the workspace.
	added, writable, granted folderList
}

// folderList holds paths as one text, so that it can be compared.
type folderList string

func listFolders(paths []string) folderList { return folderList(strings.Join(paths, "\x00")) }

func (l folderList) paths() []string {
	return strings.FieldsFunc(string(l), func(c rune) bool { return c == 0 })
}

func (a *App) toolConfig(ctx context.Context, record store.Conversation, client Client) (toolConfig, error) {
	workspace := record.Workspace
	trust, err := a.Trust(ctx, workspace)
	if err != nil {
		return toolConfig{}, err
	}
	granted, err := a.grantedFolders(ctx, workspace)
	if err != nil {
		return toolConfig{}, err
	}
	settings, err := a.Store.Settings(ctx)
	return toolConfig{
		folderConfig: folderConfig{
			trusted: trust.Trusted(), level: cmp.Or(client.Sandbox, trust.Sandbox), levelOfFolder: client.Sandbox == "",
			scratch: hasScratch(record) && !client.Unattended, // an automation may do only what it was granted
			added:   listFolders(client.Added), writable: listFolders(client.Writable), granted: listFolders(granted),
		},
		webOff: settings.WebOff, search: settings.Search, recalls: !client.Unattended && !client.Goal,
		mcp: a.mcpVersion(ctx, workspace), connections: a.Connections().Version(ctx),
	}, err
}

// toolRuntime is an open conversation with its tools and their processes.
type toolRuntime struct {
	app *App
	toolConfig
	workspace    string
	conversation *session.Conversation
	http         *egress.Client
	extensions   extensionState
	permissions  seenPermissions
	// secrets are the credentials of the environment, and of the latest run.
	secrets atomic.Pointer[[]string]
	// inWorktree says that the workspace is one of Ambit's worktrees.
	inWorktree bool
	// merging is held while a subagent's result is put into the workspace.
	merging sync.RWMutex
	// stale says that it must not be used for another run.
	stale bool
	// stopMasking ends the masking of the tokens that are renewed while the conversation is open.
	stopMasking func()
	// answerFiles holds the temporary files that replies have named, each with the version that was last copied.
	answerFiles map[string]string
	// stopFinding, if set, ends findRepository and waits for it.
	stopFinding func()

	// schedules says that the model may propose automations.
	schedules bool

	// These are nil unless the workspace is trusted. A scratch folder has the first three.
	folder   *Folder
	sandbox  *sandbox.Sandbox
	commands *command.Runner
	browser  *browser.Browser
	code     *code.Manager
}

func (a *App) openRuntime(ctx context.Context, record store.Conversation, config toolConfig, client Client, publish func(event.Event)) (_ *toolRuntime, err error) {
	rt := &toolRuntime{app: a, toolConfig: config, workspace: record.Workspace, answerFiles: map[string]string{}}
	rt.extensions.told = new(sync.Map)
	rt.secrets.Store(new(a.Providers.Secrets()))
	if rt.trusted {
		source, err := a.Store.SourceWorkspace(ctx, rt.workspace)
		if err != nil {
			return nil, err
		}
		rt.inWorktree = source != rt.workspace
		if rt.folder, err = a.openFolder(ctx, rt.workspace, client.Added, slices.Concat(client.Writable, config.granted.paths())); err != nil {
			return nil, err
		}
		if record.Created.IsZero() {
			rt.findRepository(ctx)
		}
	}
	if rt.scratch {
		if rt.folder, err = a.openScratch(ctx, record.ID); err != nil {
			return nil, err
		}
	}
	rt.schedules = a.config.ScheduleTool != nil && !client.Unattended && !client.Goal
	newToolset := func(ctx context.Context, c *session.Conversation) session.Toolset {
		return rt.newToolset(ctx, c, client.Tools)
	}
	if rt.conversation, err = session.Open(ctx, session.Config{Store: a.Store, Record: record, Publish: publish, NewToolset: newToolset}); err != nil {
		return nil, errors.Join(err, rt.close())
	}
	rt.recoverWorktrees(ctx, client)
	rt.stopMasking = a.Providers.Tokens.Watch(rt.conversation.Masker().Add)
	return rt, nil
}

// findRepository has Git describe the repository in the background, since a first request would otherwise wait for that.
// The client keeps the answer only while Git's files stay the same.
func (rt *toolRuntime) findRepository(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var finding sync.WaitGroup
	finding.Go(func() { _, _ = rt.folder.Git.Repo(ctx) }) // whoever needs it asks again, and gets the error
	rt.stopFinding = func() {
		cancel()
		finding.Wait()
	}
}

// close ends the conversation's commands and gives it up.
func (rt *toolRuntime) close() error {
	var err error
	if rt.stopFinding != nil {
		rt.stopFinding()
	}
	if rt.conversation != nil {
		err = rt.conversation.Close()
		rt.stopMasking()
	}
	if rt.folder != nil {
		err = errors.Join(err, rt.folder.Close())
	}
	return err
}

// background lists the commands that run beside the conversation, and those that have ended. rt may be nil.
func (rt *toolRuntime) background() (all []event.Background) {
	if rt == nil || rt.commands == nil {
		return nil
	}
	for _, status := range rt.commands.Background() {
		all = append(all, event.Background(status))
	}
	return all
}

func (rt *toolRuntime) hasRunningCommand() bool {
	return slices.ContainsFunc(rt.background(), func(command event.Background) bool { return command.Running })
}
