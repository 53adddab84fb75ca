package command

import (
	"context"
	"fmt"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// declareOutdated adds what a running command can do that a new one could not, since its sandbox was fixed when it started.
// The user can allow input in spite of that, unless a rule forbids it.
func (r *Runner) declareOutdated(ctx context.Context, e *execution, effects *tool.Effects) error {
	profile, err := r.config.Sandbox.Profile()
	if err != nil || e.level == tool.SandboxOff {
		return err
	}
	effects.Command.Grants = nil
	for _, grant := range e.profile.Beyond(profile) {
		effects.Command.Grants = append(effects.Command.Grants, grant.String())
		effects.Warn(describeGrant(grant))
	}
	var reasons []*msg.Message
	if !e.tainted && r.config.Tainted != nil && r.config.Tainted() {
		reasons = append(reasons, msg.New("input.before_outside", "It started before this conversation read outside content, so it can still change files that later runs obey, such as AGENTS.md."))
	}
	if e.level == tool.SandboxFull {
		exposed, err := r.exposedSince(ctx, e)
		if err != nil {
			return err
		}
		if len(exposed) > 0 {
			reasons = append(reasons, msg.New("input.unprotected", "It can reach {files}, which a new command could not.", abridged(msg.Plains(exposed))))
		}
	}
	if len(reasons) > 0 {
		effects.AlwaysAsks = string(policy.WhyOutdatedSandbox)
		effects.Warn(reasons...)
	}
	return nil
}

// exposedSince names the paths that have become hidden or protected since a command started. It fails for one that a rule denies.
func (r *Runner) exposedSince(ctx context.Context, e *execution) (names []string, _ error) {
	tree, err := r.config.Journal.Folders().Tree(ctx)
	if err != nil {
		return nil, err
	}
	var exposed []string
	add := func(path string, most sandbox.Access) {
		if e.process.Access(path) > most && !slices.Contains(exposed, path) {
			exposed = append(exposed, path)
		}
	}
	for _, rel := range tree.Unreadable {
		add(r.absolute(rel), sandbox.Hidden)
	}
	for _, rel := range tree.Unwritable {
		add(r.absolute(rel), sandbox.ReadOnly)
	}
	exposed = slices.DeleteFunc(exposed, workspace.InGit)
	if i := slices.IndexFunc(exposed, r.deniedByRule); i >= 0 {
		return nil, fmt.Errorf("this command can reach %s, which the rule %s denies, because it started earlier. Stop it and start it again",
			exposed[i], r.config.Workspace.Rules().Find(exposed[i]).Name)
	}
	hidden, _ := r.sortSensitive(ctx, tree, e.profile.Values(sandbox.GrantFile))
	own := e.secrets.written.list()
	for _, path := range hidden {
		if _, known := e.secrets.views[path]; !known && !slices.Contains(own, path) {
			add(path, sandbox.Hidden)
		}
	}
	for _, path := range exposed {
		rel, _ := r.relative(path)
		names = append(names, r.config.Masker.Mask(rel))
	}
	return names, nil
}
