package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/extension/memory"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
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
func (a *app) library(ctx context.Context, w *workspace.Workspace, client *git.Client) (*extension.Library, error) {
	home := cmp.Or(a.userHome, a.getenv("HOME"))
	if home == "" {
		home, _ = os.UserHomeDir() // without one, there is nothing of the user's own
	}
	return extension.Open(ctx, extension.Config{Store: a.store, Defaults: defaultRoots(), Home: home, Data: a.home, Workspace: w, Git: client, Journal: a.Journal})
}

// InLibrary implements server.Machine.
func (a *app) InLibrary(ctx context.Context, dir string, do func(*extension.Library) error) error {
	var (
		w      *workspace.Workspace
		client *git.Client
	)
	_, trusted, err := a.consentFor(ctx, dir)
	if err != nil {
		return err
	}
	if trusted {
		if w, err = workspace.Open(dir); err != nil {
			return err
		}
		defer w.Close()
		client = git.New(w.Dir(), a.environ)
	}
	l, err := a.library(ctx, w, client)
	if err != nil {
		return err
	}
	return do(l)
}

// masker hides secrets outside any conversation.
func (a *app) masker() *redact.Masker {
	masker := redact.New(nil)
	masker.Add(a.providers.Secrets()...)
	return masker
}

// SlashCommands implements server.Machine.
func (a *app) SlashCommands(ctx context.Context, l *extension.Library) ([]extension.Command, extension.Problems) {
	var prompts []extension.Command
	for _, p := range a.serverPrompts(ctx, l.Owner(extension.ScopeWorkspace)) {
		prompts = append(prompts, extension.Command{
			File: extension.File{Scope: extension.ScopeServer, Path: "an MCP server"}, Kind: extension.KindPrompt,
			Name: p.Name, Description: p.Description, ArgumentHint: p.ArgumentHint, Expand: p.Expand,
		})
	}
	return l.Commands(ctx, prompts, a.masker().Mask)
}

// Expand turns a message that starts with a slash command into what the model is sent. Any other stays as it is.
func (a *app) Expand(ctx context.Context, workspace string, message event.UserMessage) (event.UserMessage, error) {
	if _, _, invoked := extension.ParseSlashCommand(message.Text); !invoked {
		return message, nil
	}
	err := a.InLibrary(ctx, workspace, func(l *extension.Library) (err error) {
		commands, problems := a.SlashCommands(ctx, l)
		message, err = extension.Expand(ctx, commands, problems, message)
		return err
	})
	return message, asUsage(err)
}

// asUsage gives a refusal of what the user typed its exit status.
func asUsage(err error) error {
	if slices.ContainsFunc([]error{extension.ErrCommand, extension.ErrInvalid, extension.ErrUnknown}, func(cause error) bool { return errors.Is(err, cause) }) {
		return exitError{exitUsage, err}
	}
	return err
}

// slashHelp lists the commands that Expand knows, a line each.
func (a *app) slashHelp(ctx context.Context, workspace string) (lines []string) {
	err := a.InLibrary(ctx, workspace, func(l *extension.Library) error {
		commands, _ := a.SlashCommands(ctx, l)
		for _, c := range commands {
			if c.Kind != extension.KindAction {
				lines = append(lines, terminal.Name(fmt.Sprintf("%-15s %s", strings.TrimSpace("/"+c.Name+" "+c.ArgumentHint), brief(c.Description))))
			}
		}
		return nil
	})
	if err != nil {
		return []string{"The other commands cannot be listed: " + err.Error()}
	}
	return lines
}

// brief fits a description on a line.
func brief(description string) string { return truncate.End(description, 70) }

// Survey implements server.Machine.
func (a *app) Survey(ctx context.Context, l *extension.Library) []extension.Summary {
	instructions, instructionProblems := l.AllInstructions(ctx)
	remembered, memoryProblems := memory.Memory{Library: l}.PromptText()
	skills, skillProblems := l.Skills(ctx)
	commands, commandProblems := a.SlashCommands(ctx, l)
	agents, agentProblems := l.Subagents(skills, "")
	hooks, hookProblems := hook.Load(l)
	return []extension.Summary{
		{Kind: "instructions", Count: len(instructions), Problems: instructionProblems},
		{Kind: "memory", Count: min(len(remembered), 1), Problems: memoryProblems},
		{Kind: "skills", Count: len(skills), Problems: skillProblems},
		{Kind: "commands", Count: len(commands), Problems: commandProblems},
		{Kind: "agents", Count: len(agents), Problems: agentProblems},
		{Kind: "hooks", Count: len(hooks), Problems: hookProblems},
	}
}

func (a *app) extensionFindings(ctx context.Context, dir string) (findings []sandbox.Finding) {
	err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
		var counts []string
		for _, tally := range a.Survey(ctx, l) {
			counts = append(counts, fmt.Sprintf("%s %d", tally.Kind, tally.Count))
			for _, problem := range tally.Problems {
				findings = append(findings, sandbox.Finding{Name: tally.Kind, OK: problem.Minor, Detail: terminal.Name(problem.String())})
			}
		}
		summary := sandbox.Finding{Name: "extensions", OK: true, Detail: strings.Join(counts, ", ")}
		if l.Workspace == nil {
			summary.Detail += " (none from " + cmp.Or(dir, "a folder") + ", which is not trusted)"
		}
		findings = slices.Insert(findings, 0, summary)
		hooks, _ := hook.Load(l)
		standing, err := l.TrustStates(ctx)
		for _, h := range hooks {
			if err == nil && standing(h.Runnable) == extension.Unreviewed {
				findings = append(findings, sandbox.Finding{Name: "hooks", Detail: terminal.Name(untrusted(h.Runnable)), Fix: "read it with `ambit hooks`, then: ambit hooks trust " + h.Hash})
			}
		}
		return err
	})
	if err != nil {
		findings = append(findings, sandbox.Finding{Name: "extensions", Detail: err.Error()})
	}
	return findings
}
