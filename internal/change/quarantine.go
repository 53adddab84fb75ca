package change

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
)

// quarantine moves away what a confined command created where it may not. If
// mayBeUsers is set, the user may have made a new repository, so a harmless one stays.
func (w *writeLock) quarantine(ctx context.Context, marker *step, steps []*step, mayBeUsers bool) (warnings []*msg.Message, moved bool) {
	rules := w.data.confinement(marker.name())
	if rules == nil {
		return nil, false
	}
	h, background := fold(steps), marker.How == DuringBackground
	var names []string
	if rules.Tainted {
		names = w.newControlFiles(rules, h, background)
	}
	repositories, err := w.newRepositories(context.WithoutCancel(ctx), rules)
	if err != nil {
		warnings = append(warnings, msg.New("quarantine.unchecked", "Ambit could not look for repositories that `{command}` may have created ({cause}). Look for them before running Git here", marker.Label, err))
	}
	for _, repository := range repositories {
		controls := w.repositoryControls(repository)
		if remotes, harmless := w.isPlainRepository(ctx, repository, marker, rules); harmless && mayBeUsers {
			controls = without(controls, []string{repository, repository + "/config"})
			if news := repository + " leads to " + strings.Join(remotes, ", "); len(remotes) > 0 && !slices.Contains(rules.Spared, news) {
				rules.Spared = append(rules.Spared, news)
				_ = w.data.writeConfinement(marker.name(), rules) // at worst the user is told again
				warnings = append(warnings, msg.New("quarantine.new_repository", "The new repository {what}. It appeared after `{command}` began; if you did not make it, do not push from it", proc.EscapeInvisible(news), marker.Label))
			}
		}
		names = append(names, controls...)
	}
	var spare func(string) bool
	if background {
		spare = func(abs string) bool { return w.creditedElsewhere(h, abs) }
	}
	items := rules.Watchlist.QuarantineNew(marker.Label, spare)
	if len(names) > 0 {
		items = append(items, rules.Watchlist.Quarantine(marker.Label, w.workspace, names...)...)
	}
	return append(warnings, w.describeQuarantine(marker.Label, items, mayBeUsers)...), len(items) > 0
}

// creditedElsewhere says that the record credits a protected path to an edit or to
// another command, and not to the background command whose history this is.
func (w *writeLock) creditedElsewhere(h *history, abs string) bool {
	rel := nameIn(w.workspace, abs)
	top, _, _ := strings.Cut(rel, "/")
	return rel != "" && !workspace.InGit(rel) &&
		!slices.ContainsFunc(h.entries(), func(e entry) bool { return workspace.Under(e.Path, rel) || workspace.Under(rel, e.Path) }) &&
		!slices.ContainsFunc(msg.Texts(h.gaps), func(gap string) bool { return strings.HasPrefix(gap, top) })
}

// newControlFiles lists the control files that the command created.
func (w *writeLock) newControlFiles(rules *confinement, h *history, background bool) (names []string) {
	if !background {
		// At the top, an ignored folder counts too, of which the changes say nothing.
		entries, _ := fs.ReadDir(w.root.FS(), ".")
		for _, entry := range entries {
			if workspace.IsControlFile(entry.Name()) && !slices.Contains(rules.ControlFiles, entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	for _, e := range h.entries() {
		if e.Before.Kind == swap.Absent && workspace.IsControlFile(e.Path) && !InPackageFolder(e.Path) {
			names = append(names, e.Path)
		}
	}
	return names
}

// repositoryControls lists what must go from a new repository so that Git runs nothing there.
func (w *writeLock) repositoryControls(rel string) []string {
	if !workspace.InGit(path.Base(rel)) {
		// Its config or hooks may be a project's own folders; without HEAD it is no repository.
		return []string{path.Join(rel, "HEAD")}
	}
	if info, err := w.root.Lstat(rel); err == nil && !info.IsDir() {
		return []string{rel}
	}
	names := []string{rel + "/config", rel + "/config.worktree", rel + "/commondir", rel + "/modules", rel + "/rebase-merge"}
	hooks, err := fs.ReadDir(w.root.FS(), rel+"/hooks")
	info, _ := w.root.Lstat(rel + "/hooks")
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

func (w *writeLock) describeQuarantine(label string, items []sandbox.Quarantined, mayBeUsers bool) (warnings []*msg.Message) {
	var names, places []string
	for _, item := range items {
		name := item.From
		if rel := nameIn(w.workspace, name); rel != "" {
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
