package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/extension/hook"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
	"ambit/internal/worktree"
)

// subagentWorktree is the worktree of a subagent that writes, with its tools and their processes.
type subagentWorktree struct {
	parent, own *toolRuntime
	manager     worktree.Manager
	worktree    *worktree.Worktree
	title       string
	// dependencies waits until those are copied, and stopCopying cuts that short.
	dependencies func() error
	stopCopying  context.CancelFunc
}

// openWorktree makes one from the workspace's files as they are. hooks may be nil.
func (rt *toolRuntime) openWorktree(ctx context.Context, c controls, hooks session.Hooks, title string) (*session.Worktree, error) {
	terms, err := c.currentTerms(ctx)
	if err != nil {
		return nil, err
	}
	s := &subagentWorktree{parent: rt, manager: rt.app.WorktreeManager(terms.Allow...), title: title}
	if s.worktree, err = s.manager.Plan(ctx, rt.workspace, store.NewID(), title); err != nil {
		return nil, err
	}
	s.worktree.Uncommitted = true
	// It is stored first, so that it is found after a crash.
	if err := rt.app.saveWorktree(ctx, rt.conversation.ID(), worktreeRecord{Worktree: s.worktree}, true); err != nil {
		return nil, err
	}
	opened, err := s.open(ctx, c, hooks)
	if err != nil {
		s.endProcesses()
		return nil, errors.Join(err, rt.app.removeWorktree(context.WithoutCancel(ctx), s.worktree, false))
	}
	return opened, nil
}

func (s *subagentWorktree) open(ctx context.Context, c controls, hooks session.Hooks) (_ *session.Worktree, err error) {
	parent, conversation := s.parent, s.parent.conversation
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	if err := parent.app.saveWorktree(ctx, conversation.ID(), worktreeRecord{s.worktree, s.title}, true); err != nil {
		return nil, err
	}
	own := &toolRuntime{app: parent.app, toolConfig: parent.toolConfig, workspace: s.worktree.Folder(), conversation: conversation, http: parent.http, inWorktree: true}
	own.writable, own.granted = "", ""
	own.secrets.Store(parent.secrets.Load())
	own.extensions.library, own.extensions.skills = parent.extensions.current()
	own.extensions.guarding, own.extensions.told, own.permissions.files = parent.extensions.guardFiles(), parent.extensions.told, parent.permissions.add(nil)
	readable := slices.Concat(parent.folder.Added(), parent.folder.Writable())
	if own.folder, err = parent.app.openFolderWith(ctx, parent.app.worktreeUndoDir(s.worktree), own.workspace, readable, nil); err != nil {
		return nil, err
	}
	own.sandbox, own.commands = own.newRunner(context.WithoutCancel(ctx), conversation, "")
	own.code = own.newCodeManager(ctx, conversation)
	own.code.Ready = s.awaitDependencies
	s.own = own
	opened := &session.Worktree{Dir: own.workspace, Added: own.folder.Added(), Tools: s.tools(ctx), NewErrors: own.code.NewErrors, Close: s.close}
	opened.Refresh = func(ctx context.Context) error {
		terms, err := c.currentTerms(ctx)
		if err == nil {
			_, err = own.restrictions(ctx, terms.Allow)
		}
		return err
	}
	if runner, has := hooks.(*hook.Runner); has {
		l, _ := parent.app.library(ctx, own.folder.Workspace, own.folder.Git) // the user has been told if the default roots are used
		opened.Hooks = &hook.Runner{Library: l, Hooks: runner.Hooks, Exec: func(ctx context.Context, in tool.Invocation, job hook.Job) (hook.Output, error) {
			s.awaitDependencies()
			return own.commands.Hook(ctx, in, job)
		}}
	}
	return opened, opened.Refresh(ctx)
}

// start does not copy the files while another subagent's result is being put among them.
func (s *subagentWorktree) start(ctx context.Context) error {
	s.parent.merging.RLock()
	defer s.parent.merging.RUnlock()
	ctx, s.stopCopying = context.WithCancel(ctx)
	prepared, wait, err := s.manager.Start(ctx, *s.worktree)
	if err == nil {
		s.worktree, s.dependencies = prepared, wait
	}
	return err
}

// awaitDependencies lets commands go on without those that cannot be copied, since they can be installed.
func (s *subagentWorktree) awaitDependencies() {
	if err := s.dependencies(); err != nil && !errors.Is(err, context.Canceled) {
		s.parent.notifyOnce(msg.Of(err))
	}
}

func (s *subagentWorktree) tools(ctx context.Context) []*tool.Tool {
	own, c := s.own, s.own.conversation
	commands := own.commands.Tools()
	for i, t := range commands {
		commands[i] = t.While(func(context.Context) error {
			s.awaitDependencies()
			return nil
		})
	}
	reading := slices.DeleteFunc(own.extensionTools(c), acts)
	return slices.Concat(own.withSymbols(own.fileTools(c), false), commands, own.gitTools(c), reading, own.webTools(c), own.outsideTools(context.WithoutCancel(ctx), c, true))
}

func (s *subagentWorktree) endProcesses() {
	if s.stopCopying(); s.dependencies != nil {
		_ = s.dependencies() // nothing needs them any more
	}
	if own := s.own; own != nil {
		if err := errors.Join(own.code.Close(), own.commands.Close(), own.sandbox.Close(), own.folder.Close()); err != nil {
			s.parent.conversation.Notify(msg.Of(err))
		}
	}
}

// close implements session.Worktree.Close.
func (s *subagentWorktree) close(ctx context.Context, in tool.Invocation, complete bool) (out tool.Result, err error) {
	s.endProcesses()
	lasting := context.WithoutCancel(ctx)
	result, err := s.manager.Result(lasting, s.worktree)
	if err != nil {
		return out, fmt.Errorf("Its changes cannot be read, and are only in %s: %w. Do the task yourself, and tell the user.", s.worktree.Folder(), err)
	}
	changed := len(result.Differences) > 0
	if !changed {
		out.Text = "[It changed no file.]"
	} else if complete {
		out, err = s.apply(ctx, in, result)
	}
	keep := changed && (!complete || err != nil)
	if keep {
		if failed := result.Commit(lasting, s.title+"\n"); failed != nil {
			return out, errors.Join(err, fmt.Errorf("Its changes are only in %s: %w. Tell the user.", s.worktree.Folder(), failed))
		}
		keep, out.Text = result.Committable(), "[None of its changes is applied.]"
	}
	if keep {
		in.Notice(msg.New("subagent.kept", "A subagent's changes were not applied. They are the last commit on the branch {branch}.", s.worktree.Branch))
		out.Text = fmt.Sprintf("[None of its changes is applied. They are kept as the last commit of a branch: `git show %s` shows them.]", s.worktree.Branch)
	}
	for _, what := range result.LeftOut() {
		out.Text += "\n[Left out: " + what.Text + "]"
	}
	failed := s.parent.app.saveWorktree(lasting, s.parent.conversation.ID(), worktreeRecord{Worktree: s.worktree}, true)
	if failed == nil {
		failed = s.parent.app.removeWorktree(lasting, s.worktree, keep)
	}
	if failed != nil {
		in.Notice(notRemoved(s.worktree, failed))
	}
	return out, err
}

// apply takes the result through the gate as one change of the run's.
func (s *subagentWorktree) apply(ctx context.Context, in tool.Invocation, result *worktree.Result) (tool.Result, error) {
	s.parent.merging.Lock()
	defer s.parent.merging.Unlock()
	var applied worktree.Applied
	action, err := files.Propose(ctx, s.parent.fileConfig(s.parent.conversation), func(proposal *change.Proposal) (err error) {
		applied, err = result.Stage(ctx, proposal)
		return err
	})
	if conflicts, is := errors.AsType[worktree.Conflicts](err); is {
		return tool.Result{}, fmt.Errorf("%w. Make its changes yourself, on the files as they are now", msg.New("subagent.conflicts", "the subagent's changes conflict: {conflicts}", msg.Join("; ", conflicts.Lines()...)))
	} else if err != nil {
		return tool.Result{}, err
	}
	if len(applied.Files) == 0 {
		return tool.Result{Text: "[The workspace has its changes already.]"}, nil
	}
	if !in.Ask(ctx, "Apply the subagent's result: "+action.Title, action.Effects) {
		return tool.Result{}, msg.New("subagent.not_allowed", "applying the subagent's changes was not allowed")
	}
	out, err := action.Run(ctx, in)
	out.Text = "[Its changes are applied to: " + firstFew(msg.Plains(applied.Files), namedChanges).Text + "]"
	if len(applied.Merged) > 0 {
		out.Text += "\n[Merged with other changes, and not checked since: " + strings.Join(applied.Merged, ", ") + "]"
	}
	return out, err
}

// namedChanges is how many of a subagent's changed files the model is told of.
const namedChanges = 50

// worktreeUndoDir is the undo folder for the work in a subagent's worktree. It goes with that.
func (a *App) worktreeUndoDir(w *worktree.Worktree) string {
	return filepath.Join(a.Home, "subagents", filepath.Base(w.Top))
}
