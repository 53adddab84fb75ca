package app

import (
	"context"
	"slices"
	"sync"

	"ambit/internal/extension"
	"ambit/internal/policy"
	"ambit/internal/workspace"
)

// FileRestrictions returns the restrictions that settings files make in the folder dir. One of its own files counts only if it is trusted.
func (a *App) FileRestrictions(ctx context.Context, dir string) (all []extension.Permissions, problems extension.Problems, _ error) {
	err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
		all, problems = l.Permissions()
		return nil
	})
	return all, problems, err
}

// restrictions joins those that are saved for a library's folder dir, those of its settings files, and those given.
// seen is nil outside a conversation.
func (a *App) restrictions(ctx context.Context, l *extension.Library, dir string, given policy.Restrictions, seen *seenPermissions) (policy.Restrictions, extension.Problems, error) {
	if seen == nil {
		seen = new(seenPermissions)
	}
	files, problems := l.Permissions()
	source, saved, err := a.savedRestrictions(ctx, dir)
	if err == nil && source != dir && l.Workspace != nil {
		// A worktree lacks the files that Git ignores, such as local settings.
		var more []extension.Permissions
		more, err = seen.elsewhere.permissions(l, source)
		files = append(files, more...)
	}
	files = seen.add(files)
	all := slices.Concat(given, saved)
	all = append(all, restrictionsIn(files)...)
	if err == nil && l.Workspace != nil {
		var further policy.Restrictions
		further, err = a.addedRestrictions(ctx, l, all.AtAnyDepth(), &seen.elsewhere)
		all = append(all, further...)
	}
	return all.In(dir, source, a.UserHome()), problems, err
}

// addedRestrictions returns those on the paths of a library's added folders: what would hold if a run were started
// in each, and the workspace's that hold at any depth. Reading them needs no trust, since they grant nothing.
func (a *App) addedRestrictions(ctx context.Context, l *extension.Library, anywhere policy.Restrictions, settings *settingsCache) (all policy.Restrictions, _ error) {
	for _, dir := range slices.Concat(l.Workspace.Writable(), l.Workspace.Added()) {
		_, own, err := a.savedRestrictions(ctx, dir)
		if err != nil {
			return nil, err
		}
		files, err := settings.permissions(l, dir)
		if err != nil {
			continue // nothing can be read there
		}
		all = append(all, slices.Concat(anywhere, own, restrictionsIn(files)).From(dir)...)
	}
	return all, nil
}

// savedRestrictions also returns the workspace of which dir is one of Ambit's worktrees, or else dir.
func (a *App) savedRestrictions(ctx context.Context, dir string) (source string, _ policy.Restrictions, err error) {
	if dir == "" {
		return "", nil, nil
	}
	if source, err = a.Store.SourceWorkspace(ctx, dir); err != nil {
		return dir, nil, err
	}
	stored, err := a.Store.Rules(ctx, dir)
	var rules []policy.Rule
	for _, rule := range stored {
		rules = append(rules, policy.DecodeRule(rule.Encoded))
	}
	return source, policy.RestrictionsOf(rules), err
}

func restrictionsIn(files []extension.Permissions) (all policy.Restrictions) {
	for _, file := range files {
		all = append(append(all, file.Restrictions...), askToChange(file.File))
	}
	return all
}

// askToChange keeps a model from lifting what a file says.
func askToChange(file extension.File) policy.Restriction {
	return policy.Restriction{Name: "that protects " + file.Path, Asks: true, Kind: policy.KindEdit, Pattern: workspace.EscapePattern(file.Path)}
}

// unreadablePaths returns the rules against reading that hold in the folder dir outside a run, with those given.
func (a *App) unreadablePaths(ctx context.Context, dir string, given []policy.Rule) (rules workspace.PathRules, _ error) {
	err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
		all, _, err := a.restrictions(ctx, l, dir, policy.RestrictionsOf(given), nil)
		rules = all.Paths().Unreadable()
		return err
	})
	return rules, err
}

// seenPermissions holds what settings files have said during a run, so that changing one lifts nothing while that lasts.
type seenPermissions struct {
	mutex sync.Mutex
	files []extension.Permissions
	// elsewhere holds what those of other folders than the workspace say now.
	elsewhere settingsCache
}

// add returns the files as they are now, and as they have been.
func (s *seenPermissions) add(now []extension.Permissions) []extension.Permissions {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, file := range now {
		same := func(seen extension.Permissions) bool {
			return seen.File == file.File && slices.EqualFunc(seen.Restrictions, file.Restrictions, func(a, b policy.Restriction) bool {
				return a.Name == b.Name && a.Asks == b.Asks
			})
		}
		if !slices.ContainsFunc(s.files, same) {
			s.files = append(s.files, file)
		}
	}
	return slices.Clone(s.files)
}

// forgetUnless starts afresh, except with the files for which keep holds.
func (s *seenPermissions) forgetUnless(keep func(path string) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files = slices.DeleteFunc(s.files, func(file extension.Permissions) bool { return !keep(file.Path) })
}

// restrictions reads them anew, and has the workspace's tools follow those about paths.
func (rt *toolRuntime) restrictions(ctx context.Context, given []policy.Rule) (policy.Restrictions, error) {
	l, _ := rt.app.library(ctx, rt.trustedFolder().Workspace, nil) // loadExtensions tells the user if the default roots are used
	own := policy.RestrictionsOf(given)
	for _, file := range rt.extensions.guardFiles() {
		own = append(own, askToChange(file))
	}
	dir := rt.workspace
	if rt.scratch {
		dir = rt.folder.Dir()
	}
	all, problems, err := rt.app.restrictions(ctx, l, dir, own, &rt.permissions)
	if err != nil {
		return nil, err
	}
	rt.notifyOfProblems(problems)
	if rt.folder != nil {
		rt.folder.SetRules(all.Paths())
	}
	return all, nil
}

// restrictingTexts lists the rules that restrict, as they are written.
func restrictingTexts(rules []policy.Rule) (texts []string) {
	for _, rule := range rules {
		if rule.Restricts() {
			texts = append(texts, rule.String())
		}
	}
	return texts
}

// keepRestrictions gives a run that carries on the restrictions that the last one was given.
func (h *Handle) keepRestrictions(ctx context.Context, request *Request) error {
	if request.Message != nil || request.SameTask || request.ReviseTerms != nil {
		return nil
	}
	last, _, err := h.live.app.LastRun(ctx, h.ID())
	if err != nil {
		return err
	}
	rules := slices.Clone(request.Terms.Allow)
	for _, text := range last.Restrictions {
		rule, err := h.live.app.ParseRule(h.record.Workspace, text)
		if err != nil {
			return err
		}
		if !slices.Contains(restrictingTexts(rules), text) {
			rules = append(rules, rule)
		}
	}
	request.Terms.Allow = rules
	return nil
}

// restrict sets a run's restrictions up, and reads them for the first time.
func (rt *toolRuntime) restrict(ctx context.Context, c controls) (read func(context.Context) (policy.Restrictions, error), _ error) {
	// What the conversation itself has taken out of a file goes on holding for it.
	rt.permissions.forgetUnless(rt.conversation.HasChanged)
	read = func(ctx context.Context) (policy.Restrictions, error) {
		terms, err := c.currentTerms(ctx)
		if err != nil {
			return nil, err
		}
		return rt.restrictions(ctx, terms.Allow)
	}
	_, err := read(ctx)
	return read, err
}
