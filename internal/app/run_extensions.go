package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/extension/memory"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/tool"
	memorytool "ambit/internal/tools/memory"
	"ambit/internal/tools/skills"
)

// extensionState is what an open conversation keeps of its extensions.
type extensionState struct {
	mutex sync.Mutex
	// library and skills are those of the latest run.
	library *extension.Library
	skills  []extension.Skill
	// guarding lists the files that hold its PreToolUse hooks.
	guarding []extension.File
	// told holds the notices that the user has had in this conversation.
	told *sync.Map
}

func (s *extensionState) current() (*extension.Library, []extension.Skill) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.library, s.skills
}

func (s *extensionState) guardFiles() []extension.File {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.guarding
}

func (s *extensionState) setGuardFiles(hooks []hook.Hook) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.guarding = nil
	for _, h := range hooks {
		if h.Event == hook.PreToolUse && !slices.Contains(s.guarding, h.File) {
			s.guarding = append(s.guarding, h.File)
		}
	}
}

// extensionTools returns the tools for skills and memory.
func (rt *toolRuntime) extensionTools(c *session.Conversation) []*tool.Tool {
	current := func() []extension.Skill {
		_, all := rt.extensions.current()
		return all
	}
	skill := skills.New(current, c.Masker())
	skill.Applies = func(tool.Cue) bool { return len(current()) > 0 }
	return []*tool.Tool{
		skill,
		memorytool.New(func() memory.Memory {
			l, _ := rt.extensions.current()
			return memory.Memory{Library: l, Masker: c.Masker()}
		}),
	}
}

// skillFolders lists what commands may read outside the workspace, so that they can run skills' scripts.
func (rt *toolRuntime) skillFolders() []string {
	l, all := rt.extensions.current()
	if l == nil {
		return nil
	}
	return l.SkillFolders(all)
}

// trustedFolder returns the folder whose extensions count, which is empty unless there is a trusted workspace.
func (rt *toolRuntime) trustedFolder() *Folder {
	if !rt.trusted {
		return &Folder{}
	}
	return rt.folder
}

// loadExtensions gives a run its instructions, memory, skills, subagents and hooks, as they are now.
func (rt *toolRuntime) loadExtensions(ctx context.Context, setup *session.Setup) error {
	f := rt.trustedFolder()
	if f.Journal != nil {
		if err := rt.quarantinePlanted(ctx); err != nil {
			return err
		}
	}
	l, err := rt.app.library(ctx, f.Workspace, f.Git)
	if err != nil {
		rt.notifyOnce(msg.New("extension.default_roots", "The default roots are used, because yours cannot be read: {cause}", err))
	}
	if f.Journal != nil {
		l.MayBePlanted = f.Journal.Folders().MayBePlanted
	}
	instructions, instructionProblems := l.Instructions()
	remembered, memoryProblems := memory.Memory{Library: l}.PromptText()
	all, skillProblems := l.Skills(ctx)
	agents, agentProblems := l.Subagents(all, setup.Model.Choice.Model)
	hooks, hookProblems := hook.Load(l)
	servers, serverProblems := rt.app.declaredServers(ctx, l)
	rt.notifyOfProblems(slices.Concat(instructionProblems, memoryProblems, skillProblems, agentProblems, hookProblems, serverProblems))
	rt.extensions.mutex.Lock()
	rt.extensions.library, rt.extensions.skills = l, all
	rt.extensions.mutex.Unlock()

	var texts []string
	for _, each := range instructions {
		texts = append(texts, each.String())
	}
	setup.Context.Instructions = strings.Join(texts, "\n\n")
	if remembered != "" {
		setup.Context.PinnedContext = append(setup.Context.PinnedContext, event.ContextUpdate{Topic: "memory", Text: "The user's memory.md:\n\n" + remembered})
	}
	if listing := extension.SkillListing(all, setup.Model.Choice.ContextWindow); listing != "" {
		setup.Context.PinnedContext = append(setup.Context.PinnedContext, event.ContextUpdate{Topic: "skills", Text: listing})
	}
	setup.Skills = all
	setup.Agents = extension.SubagentListing(agents, setup.Model.Choice.ContextWindow)
	setup.Nested = func(path string) (updates []event.ContextUpdate) {
		nested, problems := l.Nested(path)
		if len(nested) > 0 && !rt.conversation.Tainted() {
			if err := rt.quarantinePlanted(rt.app.life); err != nil {
				rt.notifyOnce(msg.Of(err))
				return nil
			}
			nested, problems = l.Nested(path)
		}
		rt.notifyOfProblems(problems)
		for _, each := range nested {
			updates = append(updates, event.ContextUpdate{Topic: each.Folder, Text: each.String()})
		}
		return updates
	}
	if hooks, err = rt.trustedHooks(ctx, l, hooks, hookProblems, servers); err != nil {
		return msg.New("hook.trust_unreadable", "the record of which hooks you trust cannot be read: {cause}", err)
	}
	rt.extensions.setGuardFiles(hooks)
	if rt.scratch { // the others are about a project
		hooks = slices.DeleteFunc(hooks, func(h hook.Hook) bool { return h.Event != hook.PreToolUse })
	}
	if len(hooks) > 0 && rt.commands == nil {
		rt.notifyOnce(msg.New("hook.needs_trust", "Your hooks do not run here, because they need the sandbox of a trusted folder."))
	} else if len(hooks) > 0 {
		setup.Hooks = &hook.Runner{Library: l, Dir: rt.folder.Dir(), Hooks: hooks, Exec: rt.commands.Hook}
	}
	return nil
}

// quarantinePlanted comes before instructions are read. A command that outside content steered may
// have created some and still be running, in this conversation or another.
func (rt *toolRuntime) quarantinePlanted(ctx context.Context) error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	warnings, err := rt.folder.Journal.Folders().QuarantineTainted(ctx)
	for _, warning := range warnings {
		rt.conversation.Notify(warning)
	}
	if err != nil {
		return msg.New("extension.unchecked", "the folder's instructions were not read, because a running command may have written them: {cause}", err)
	}
	return nil
}

// trustedHooks also tells the user of the hooks and servers that wait for an answer.
func (rt *toolRuntime) trustedHooks(ctx context.Context, l *extension.Library, hooks []hook.Hook, problems extension.Problems, servers []extension.Runnable) ([]hook.Hook, error) {
	trustState, err := l.TrustStates(ctx)
	if err != nil {
		return nil, err
	}
	trusted, notices, err := hook.ChangedGuards(ctx, l, hooks, problems, trustState)
	for _, notice := range notices {
		rt.notifyOnce(notice)
	}
	var all []extension.Runnable
	for _, h := range hooks {
		if all = append(all, h.Runnable); trustState(h.Runnable) == extension.Trusted && !slices.ContainsFunc(trusted, func(other hook.Hook) bool { return other.Hash == h.Hash }) {
			trusted = append(trusted, h)
		}
	}
	var waiting []string
	for _, r := range append(all, servers...) {
		if trustState(r) == extension.Unreviewed {
			waiting = append(waiting, fmt.Sprintf("%s (%s, %s)", r.Name, r.Path, r.Hash))
		}
	}
	if len(waiting) > 0 {
		rt.notifyOnce(msg.New("extension.waiting", "These hooks or MCP servers do not run, because they are new or have changed: {list}. Review them with `ambit hooks` or in the workbench.", firstFew(msg.Plains(waiting), namedProblems)))
	}
	return trusted, err
}

func (rt *toolRuntime) notifyOfProblems(problems extension.Problems) {
	var unused []*msg.Message
	for _, problem := range problems {
		if !problem.Minor {
			unused = append(unused, msg.New("path.why", "{path} ({why})", problem.Path, problem.Reason))
		}
	}
	if len(unused) > 0 {
		rt.notifyOnce(msg.New("extension.unused", "Not used: {list}. `ambit doctor` lists all that is not used.", firstFew(unused, namedProblems)))
	}
}

// namedProblems is how many items a notice lists.
const namedProblems = 4

func firstFew(items []*msg.Message, few int) *msg.Message {
	if len(items) > few {
		items = append(items[:few], msg.Plain("…"))
	}
	return msg.Join("; ", items...)
}

func (rt *toolRuntime) notifyOnce(notice *msg.Message) {
	if _, known := rt.extensions.told.LoadOrStore(notice.Text, true); !known {
		rt.conversation.Notify(notice)
	}
}
