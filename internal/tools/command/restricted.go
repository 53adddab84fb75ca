package command

import (
	"io/fs"
	"path/filepath"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// guardRestricted hides the paths that rules keep from being read, and protects those kept from being changed. No grant opens them.
func (r *Runner) guardRestricted(e *execution, tree change.Tree, guard *sandbox.Guard) {
	rules := r.config.Workspace.Rules()
	if len(rules) == 0 || e.level == tool.SandboxOff {
		return
	}
	add := func(path string, unreadable bool) {
		switch {
		case workspace.InGit(filepath.ToSlash(path)): // Git's folders have a protection of their own
		case unreadable:
			guard.Hidden, e.fixed = append(guard.Hidden, path), append(e.fixed, path)
		case r.deniedByRule(path):
			guard.ReadOnly, e.fixed = append(guard.ReadOnly, path), append(e.fixed, path)
		default:
			guard.ReadOnly, e.controls = append(guard.ReadOnly, path), append(e.controls, path)
		}
	}
	for _, rel := range tree.Unreadable {
		add(r.absolute(rel), true)
	}
	for _, rel := range tree.Unwritable {
		add(r.absolute(rel), false)
	}
	outside := slices.Concat(r.config.Workspace.Added(), guard.ReadablePaths, e.profile.Values(sandbox.GrantFolder), e.profile.Values(sandbox.GrantFolderRW))
	for _, rule := range rules {
		for _, path := range rule.Shallow() {
			add(path, rule.Unreadable)
		}
		for _, dir := range outside {
			if target, err := filepath.EvalSymlinks(dir); err == nil && rule.Reaches(target) {
				walk(target, func(path string, _ fs.DirEntry) bool {
					covered := rule.Covers(path)
					if covered {
						add(path, rule.Unreadable)
					}
					return !covered
				})
			}
		}
	}
	// Not even the public values of a denied file are shown.
	unreadable := rules.Unreadable()
	for path := range guard.StandIns {
		if unreadable.Find(path) != nil {
			delete(guard.StandIns, path)
			delete(e.secrets.views, path)
		}
	}
}

// deniedByRule says that not even the user's approval lets a path be changed.
func (r *Runner) deniedByRule(path string) bool {
	rule := r.config.Workspace.Rules().Find(path)
	return rule != nil && !rule.Asks
}

// restrictionWarnings says where the sandbox cannot enforce the rules about paths.
func (r *Runner) restrictionWarnings(declared *tool.Command) []*msg.Message {
	denies := func(rule workspace.PathRule) bool { return !rule.Asks }
	if declared.Sandbox == tool.SandboxFull || !slices.ContainsFunc(r.config.Workspace.Rules(), denies) {
		return nil
	}
	return []*msg.Message{msg.New("warning.rules_not_enforced", "Without the full sandbox, it can reach the paths that your rules deny.")}
}

// restricted explains a failure that names a path which a rule covers, and reports whether this is one.
func (x *explanation) restricted(path string) bool {
	rule := x.runner.config.Workspace.Rules().Find(path)
	if rule == nil {
		return false
	}
	rel, _ := x.runner.relative(path)
	switch access := x.process.Access(path); {
	case access == sandbox.Writable:
	case rule.Unreadable:
		x.note("%s is hidden from commands by the rule %s. Do not work around it", rel, rule.Name)
	case x.signs.unwritable.MatchString(x.text):
		x.note("%s is read-only to commands under the rule %s. Do not work around it", rel, rule.Name)
	}
	return true
}
