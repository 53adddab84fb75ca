package app

import (
	"context"

	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/extension/memory"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// defaultRoots is the one place that names another agent's files and tools.
func defaultRoots() extension.Roots {
	return extension.Roots{
		Instructions: []string{"CLAUDE.md", ".claude/CLAUDE.md", "~/.claude/CLAUDE.md"},
		Skills:       []string{".claude/skills", "~/.claude/skills"},
		Commands:     []string{".claude/commands", "~/.claude/commands"},
		Agents:       []string{".claude/agents", "~/.claude/agents"},
		Hooks:        []string{".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"},
		Permissions:  []string{".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json", "~/.claude/settings.local.json"},
		Variables:    []string{"CLAUDE_PROJECT_DIR"},
		Models:       map[string]string{"haiku": "", "sonnet": "", "opus": "", "fable": ""},
		Tools: map[string]string{
			"Bash": "run_command", "Read": "read_file", "Write": "write_file", "Edit": "edit_file", "MultiEdit": "edit_file",
			"Grep": "search", "Glob": "list_files", "WebFetch": "web_fetch", "WebSearch": "web_search",
			"Skill": "skill", "Task": "delegate", "Agent": "delegate",
		},
	}
}

// library opens the user's extensions, and those of a trusted workspace if one is given.
func (a *App) library(ctx context.Context, w *workspace.Workspace, client *git.Client) (*extension.Library, error) {
	return extension.Open(ctx, extension.Config{Store: a.Store, Defaults: defaultRoots(), Home: a.UserHome(), Data: a.Home, Workspace: w, Git: client, Journal: a.openJournal})
}

// InLibrary runs do with the user's extensions, and those of the folder dir if it is trusted.
func (a *App) InLibrary(ctx context.Context, dir string, do func(*extension.Library) error) error {
	var (
		w      *workspace.Workspace
		client *git.Client
	)
	trust, err := a.Trust(ctx, dir)
	if err != nil {
		return err
	}
	if trust.Trusted() {
		if w, err = workspace.Open(dir); err != nil {
			return err
		}
		defer w.Close()
		client = git.New(w.Dir(), a.Environ)
	}
	l, err := a.library(ctx, w, client)
	if err != nil {
		return err
	}
	return do(l)
}

// SlashCommands lists the commands that Compose expands, MCP servers' prompts among them.
func (a *App) SlashCommands(ctx context.Context, l *extension.Library) ([]extension.Command, extension.Problems) {
	return l.Commands(ctx, a.serverPrompts(ctx, l.Owner(extension.ScopeWorkspace)), a.Masker().Mask)
}

// ExtensionSummaries loads every kind of extension.
func (a *App) ExtensionSummaries(ctx context.Context, l *extension.Library) []extension.Summary {
	instructions, instructionProblems := l.AllInstructions(ctx)
	remembered, memoryProblems := memory.Memory{Library: l}.PromptText()
	skills, skillProblems := l.Skills(ctx)
	commands, commandProblems := a.SlashCommands(ctx, l)
	agents, agentProblems := l.Subagents(skills, "")
	hooks, hookProblems := hook.Load(l)
	_, permissionProblems := l.Permissions()
	hookProblems = append(hookProblems, permissionProblems...) // they are in the same files
	return []extension.Summary{
		{Kind: "instructions", Count: len(instructions), Problems: instructionProblems},
		{Kind: "memory", Count: min(len(remembered), 1), Problems: memoryProblems},
		{Kind: "skills", Count: len(skills), Problems: skillProblems},
		{Kind: "commands", Count: len(commands), Problems: commandProblems},
		{Kind: "agents", Count: len(agents), Problems: agentProblems},
		{Kind: "hooks", Count: len(hooks), Problems: hookProblems},
	}
}

// Runnables lists the hooks and the declared MCP servers, which run only once the user trusts them.
func (a *App) Runnables(ctx context.Context, l *extension.Library) (all []extension.Runnable, _ extension.Problems) {
	hooks, problems := hook.Load(l)
	for _, h := range hooks {
		all = append(all, h.Runnable)
	}
	servers, serverProblems := a.declaredServers(ctx, l)
	return append(all, servers...), append(problems, serverProblems...)
}
