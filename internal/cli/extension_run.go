package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/extension/memory"
	"ambit/internal/session"
	"ambit/internal/tool"
	memorytool "ambit/internal/tools/memory"
	"ambit/internal/tools/skills"
)

// extensionState is what a bench keeps of its extensions.
type extensionState struct {
	mutex sync.Mutex
	// library and skills are those of the latest run.
	library *extension.Library
	skills  []extension.Skill
	// told holds the notices that the user has had in this conversation.
	told sync.Map
}

func (s *extensionState) current() (*extension.Library, []extension.Skill) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.library, s.skills
}

// extensionTools returns the tools for skills and memory.
func (b *bench) extensionTools(_ context.Context, c *session.Conversation) []*tool.Tool {
	return []*tool.Tool{
		skills.New(func() []extension.Skill {
			_, all := b.extensions.current()
			return all
		}, c.Masker()),
		memorytool.New(func() memory.Memory {
			l, _ := b.extensions.current()
			return memory.Memory{Library: l, Masker: c.Masker()}
		}),
	}
}

// skillFolders lists what commands may read outside the workspace, so that they can run skills' scripts.
func (b *bench) skillFolders() []string {
	l, all := b.extensions.current()
	if l == nil {
		return nil
	}
	return l.SkillFolders(all)
}

// extend gives a run its instructions, memory, skills, subagents and hooks, as they are now.
func (b *bench) extend(ctx context.Context, setup *session.Setup) {
	f := b.folder
	if f == nil {
		f = &folder{}
	}
	l, err := b.app.library(ctx, f.Workspace, f.git)
	if err != nil {
		b.tellOnce("The default roots are used, because yours cannot be read: " + err.Error())
	}
	instructions, instructionProblems := l.Instructions()
	remembered, memoryProblems := memory.Memory{Library: l}.PromptText()
	all, skillProblems := l.Skills(ctx)
	agents, agentProblems := l.Subagents(all, setup.Choice.Model)
	hooks, hookProblems := hook.Load(l)
	servers, serverProblems := b.app.declaredServers(ctx, l)
	b.tellProblems(slices.Concat(instructionProblems, memoryProblems, skillProblems, agentProblems, hookProblems, serverProblems))
	b.extensions.mutex.Lock()
	b.extensions.library, b.extensions.skills = l, all
	b.extensions.mutex.Unlock()

	var texts []string
	for _, each := range instructions {
		texts = append(texts, each.String())
	}
	setup.Facts.Instructions = strings.Join(texts, "\n\n")
	if remembered != "" {
		setup.Facts.PinnedContext = append(setup.Facts.PinnedContext, event.ContextUpdate{Topic: "memory", Text: "The user's memory.md:\n\n" + remembered})
	}
	if catalogue := extension.SkillListing(all, setup.Choice.ContextWindow); catalogue != "" {
		setup.Facts.PinnedContext = append(setup.Facts.PinnedContext, event.ContextUpdate{Topic: "skills", Text: catalogue})
	}
	setup.Skills = all
	setup.Agents = extension.SubagentListing(agents, setup.Choice.ContextWindow)
	setup.Nested = func(path string) (news []event.ContextUpdate) {
		nested, problems := l.Nested(path)
		b.tellProblems(problems)
		for _, each := range nested {
			news = append(news, event.ContextUpdate{Topic: each.Folder, Text: each.String()})
		}
		return news
	}
	if hooks := b.trustedHooks(ctx, l, hooks, servers); len(hooks) > 0 && b.commands == nil {
		b.tellOnce("Your hooks do not run here, because they need the sandbox of a trusted folder.")
	} else if len(hooks) > 0 {
		setup.Hooks = &hook.Runner{Library: l, Hooks: hooks, Exec: b.commands.Hook}
	}
}

// trustedHooks also tells the user of the hooks and servers that wait for an answer.
func (b *bench) trustedHooks(ctx context.Context, l *extension.Library, hooks []hook.Hook, servers []extension.Runnable) (trusted []hook.Hook) {
	if len(hooks)+len(servers) == 0 {
		return nil
	}
	standing, err := l.TrustStates(ctx)
	if err != nil {
		b.tellOnce("No hook runs, because your answers about them cannot be read: " + err.Error())
		return nil
	}
	var all []extension.Runnable
	for _, h := range hooks {
		if all = append(all, h.Runnable); standing(h.Runnable) == extension.Trusted && !slices.ContainsFunc(trusted, func(other hook.Hook) bool { return other.Hash == h.Hash }) {
			trusted = append(trusted, h)
		}
	}
	var waiting []string
	for _, r := range append(all, servers...) {
		if standing(r) == extension.Unreviewed {
			waiting = append(waiting, fmt.Sprintf("%s (%s, %s)", r.Name, r.Path, r.Hash))
		}
	}
	b.tellFew("These hooks or MCP servers do not run, because they are new or have changed: %s. Review them with `ambit hooks` or in the workbench.", waiting)
	return trusted
}

func (b *bench) tellProblems(problems extension.Problems) {
	var unused []string
	for _, problem := range problems {
		if !problem.Minor {
			unused = append(unused, fmt.Sprintf("%s (%s)", problem.Path, problem.Reason))
		}
	}
	b.tellFew("Not used: %s. `ambit doctor` lists all that is not used.", unused)
}

// tellFew gives a notice with the first few of some items, if there are any.
func (b *bench) tellFew(format string, items []string) {
	const few = 4
	if len(items) > few {
		items = append(items[:few], "…")
	}
	if len(items) > 0 {
		b.tellOnce(fmt.Sprintf(format, strings.Join(items, "; ")))
	}
}

func (b *bench) tellOnce(notice string) {
	if _, known := b.extensions.told.LoadOrStore(notice, true); !known {
		b.conversation.Notify(notice)
	}
}
