package command

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/tools/command/gitcopy"
	"ambit/internal/workspace/git"
)

// hooksRunBy returns the hooks that a Git command may run.
func hooksRunBy(command string) []string {
	const commit = " pre-commit prepare-commit-msg commit-msg post-commit post-rewrite"
	const merge = " pre-merge-commit prepare-commit-msg commit-msg post-merge"
	const rebase = " pre-rebase post-checkout" + commit
	hooks := map[string]string{
		"push": " pre-push", "fetch": " ", "commit": commit, "cherry-pick": commit, "revert": commit, "merge": merge, "rebase": rebase, "pull": merge + rebase,
		"checkout": " post-checkout", "switch": " post-checkout", "am": " applypatch-msg pre-applypatch post-applypatch",
	}[command]
	if hooks == "" {
		return nil
	}
	return strings.Fields("reference-transaction" + hooks)
}

// hookWarnings names the hooks that the Git commands among a command's programs would run outside the sandbox.
func (r *Runner) hookWarnings(ctx context.Context, declared *tool.Command, dir string) []*msg.Message {
	if declared.Sandbox != tool.SandboxOff || r.config.Git == nil {
		return nil
	}
	var hooks []string
	for _, program := range declared.Programs {
		if strings.TrimSuffix(filepath.Base(program.Executable), ".exe") != "git" {
			continue
		}
		var names []string
		for _, word := range program.Argv {
			names = append(names, hooksRunBy(word)...)
		}
		repo, err := r.config.Git.In(dir).Repo(ctx)
		if err != nil {
			continue
		}
		for _, hook := range repo.Hooks() {
			if slices.Contains(names, filepath.Base(hook)) && !slices.Contains(hooks, hook) {
				hooks = append(hooks, hook)
			}
		}
	}
	if len(hooks) == 0 {
		return nil
	}
	return []*msg.Message{msg.New("warning.runs_hooks", "Git may run these hooks, and the project's code that they call, outside the sandbox: {hooks}.", r.named(hooks))}
}

// hooksTurnedOn names the hooks that are already in the folder to which a held change of a repository's settings leads Git.
func (r *Runner) hooksTurnedOn(ctx context.Context, top string, c gitcopy.Change) []*msg.Message {
	if !strings.HasPrefix(path.Base(c.Path), "config") || !bytes.Contains(bytes.ToLower(c.After.Bytes), []byte("hookspath")) {
		return nil
	}
	client := r.config.Git.In(top)
	dir := client.HooksDirIn(ctx, c.After.Bytes)
	hooks := git.Repo{HooksDir: dir}.Hooks()
	if len(hooks) == 0 || dir == client.HooksDirIn(ctx, c.Before.Bytes) {
		return nil
	}
	return []*msg.Message{msg.New("warning.turns_on_hooks", "It turns on these hooks, which your own Git will run: {hooks}.", r.named(hooks))}
}

// named lists absolute paths as the user knows them.
func (r *Runner) named(paths []string) *msg.Message {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i], _ = r.relative(path)
	}
	return abridged(msg.Plains(names))
}
