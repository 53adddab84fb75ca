package change

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
)

// quarantine moves away what a confined command created where it may not, and returns that.
// A new repository that is harmless stays. It needs no lock.
func (j *Journal) quarantine(ctx context.Context, marker *step, authors authorship) (warnings []*msg.Message, moved []sandbox.Quarantined) {
	rules := j.data.confinement(marker.name())
	if rules == nil {
		return nil, nil
	}
	ctx = context.WithoutCancel(ctx)
	mayBeUsers := false
	authorOf := func(rel string) author {
		made := authors.of(rel)
		mayBeUsers = mayBeUsers || made == unclear
		return made
	}
	repositories, err := j.newRepositories(ctx, rules)
	var names []string
	if rules.Tainted && err == nil {
		names, err = j.newControlFiles(ctx, rules, authors.created())
		names = slices.DeleteFunc(names, func(rel string) bool { return authorOf(rel) == someoneElse })
	}
	if err != nil {
		warnings = append(warnings, msg.New("quarantine.unchecked", "Ambit could not look for repositories that `{command}` may have created ({cause}). Look for them before running Git here", marker.Label, err))
	}
	for _, repository := range repositories {
		controls := j.repositoryControls(repository)
		made := authorOf(repository)
		if !workspace.InGit(repository) {
			made = authorOf(controls[0])
		}
		if made == someoneElse {
			continue
		}
		if remotes, harmless := j.isPlainRepository(ctx, repository, marker, rules); harmless {
			controls = without(controls, []string{repository, repository + "/config"})
			if news := repository + " leads to " + strings.Join(remotes, ", "); len(remotes) > 0 && !slices.Contains(rules.Spared, news) {
				rules.Spared = append(rules.Spared, news)
				_ = j.data.writeConfinement(marker.name(), rules) // at worst the user is told again
				warnings = append(warnings, msg.New("quarantine.new_repository", "The new repository {what}. It appeared after `{command}` began; if you did not make it, do not push from it", proc.EscapeInvisible(news), marker.Label))
			}
		}
		if workspace.InGit(repository) && !j.hasSafeIndex(ctx, repository) {
			controls = append(controls, repository+"/index")
		}
		names = append(names, controls...)
	}
	items := rules.Watchlist.QuarantineNew(marker.Label, func(abs string) bool {
		// A protected link that is gone is put back, whoever removed it.
		_, err := os.Lstat(abs)
		return !errors.Is(err, fs.ErrNotExist) && authorOf(nameIn(j.workspace, abs)) == someoneElse
	})
	if len(names) > 0 {
		items = append(items, rules.Watchlist.Quarantine(marker.Label, j.workspace, names...)...)
	}
	return append(warnings, j.describeQuarantine(marker.Label, items, mayBeUsers)...), items
}

// newControlFiles lists the control files that have appeared where there were none, and those among the created paths.
func (j *Journal) newControlFiles(ctx context.Context, rules *confinement, created []string) ([]string, error) {
	tree, err := j.Tree(ctx)
	names := slices.DeleteFunc(without(pathsOf(tree.ControlFiles), rules.ControlFiles), func(rel string) bool {
		return slices.ContainsFunc(slices.Concat(rules.Unlisted, rules.Locked), func(folder string) bool { return beneath(rel, folder) })
	})
	for _, rel := range created {
		if workspace.IsControlFile(rel) && !InPackageFolder(rel) && !slices.Contains(names, rel) {
			names = append(names, rel)
		}
	}
	return names, err
}

// hasSafeIndex says that restoring files from a new repository's index would write only to its working tree.
func (j *Journal) hasSafeIndex(ctx context.Context, repository string) bool {
	if _, err := j.root.Lstat(repository + "/index"); err != nil || j.git == nil {
		return true
	}
	index, err := j.git.In(filepath.Join(j.workspace, path.Dir(repository))).ListIndex(ctx)
	return err == nil && index.Check() == nil
}

// repositoryControls lists what must go from a new repository so that Git runs nothing there.
func (j *Journal) repositoryControls(rel string) []string {
	if !workspace.InGit(path.Base(rel)) {
		// Its config or hooks may be a project's own folders; without HEAD it is no repository.
		return []string{path.Join(rel, "HEAD")}
	}
	if info, err := j.root.Lstat(rel); err == nil && !info.IsDir() {
		return []string{rel}
	}
	names := []string{rel + "/config", rel + "/config.worktree", rel + "/commondir", rel + "/modules", rel + "/rebase-merge", rel + "/rebase-apply", rel + "/sequencer"}
	hooks, err := fs.ReadDir(j.root.FS(), rel+"/hooks")
	info, _ := j.root.Lstat(rel + "/hooks")
	if err != nil || info == nil || !info.IsDir() {
		return append(names, rel+"/hooks")
	}
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			names = append(names, rel+"/hooks/"+hook.Name())
		}
	}
	return names
}

func (j *Journal) describeQuarantine(label string, items []sandbox.Quarantined, mayBeUsers bool) (warnings []*msg.Message) {
	var names, places []string
	for _, item := range items {
		name := item.From
		if rel := nameIn(j.workspace, name); rel != "" {
			name = rel
		}
		name = strings.ReplaceAll(proc.EscapeInvisible(name), "\n", `\n`)
		if item.Err != nil {
			warnings = append(warnings, msg.New("quarantine.failed", "`{command}` changed the protected path {path}, which could not be put right ({cause}). Look at it before running Git or Ambit here",
				label, name, workspace.Cause(item.Err)))
			continue
		}
		names = append(names, name)
		places = append(places, without([]string{item.Folder}, places)...)
	}
	if len(names) == 0 {
		return warnings
	}
	if mayBeUsers {
		return append(warnings, msg.New("quarantine.appeared", "Quarantined {paths}: it appeared after `{command}` began, and Git or a later run would obey it. If the user made it, they can move it back from {folder}", enumerate(names), label, enumerate(places)))
	}
	return append(warnings, msg.New("quarantine.created", "Quarantined {paths}: `{command}` created what Git or a later run would obey, which commands may not. It is now in {folder}. If it is wanted, use the file tools, or unsandboxed for Git", enumerate(names), label, enumerate(places)))
}
