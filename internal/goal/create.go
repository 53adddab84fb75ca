package goal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tools/command"
	"ambit/internal/worktree"
)

const (
	maxObjective = 64 << 10
	maxChecks    = 20
)

// ParseCommand splits a line into words as a shell would, but runs no shell.
func ParseCommand(line string) ([]string, error) {
	argv, err := proc.Split(strings.TrimSpace(line))
	if err != nil {
		return nil, invalid(msg.New("goal.check_syntax", "{cause}. For pipes, && and variables, write: sh -c '…'", err))
	}
	return argv, nil
}

// ParseChecks is ParseCommand for each line.
func ParseChecks(lines []string) ([][]string, error) {
	checks := [][]string{}
	for _, line := range lines {
		argv, err := ParseCommand(line)
		if err != nil {
			return nil, err
		}
		checks = append(checks, argv)
	}
	return checks, nil
}

// Check says what is wrong with a Spec, and fills in its model and its budget where they are left open.
func (s *Service) Check(ctx context.Context, spec *Spec) error {
	spec.Objective = strings.TrimSpace(spec.Objective)
	if spec.Budget == (budget.Amount{}) {
		spec.Budget.Tokens = DefaultTokens
	}
	if err := s.checkAttempts(ctx, spec); err != nil {
		return err
	}
	switch {
	case spec.Objective == "":
		return invalid(msg.New("goal.no_objective", "a goal needs an objective"))
	case len(spec.Objective) > maxObjective:
		return invalid(msg.New("goal.objective_too_long", "the objective is over the limit of {limit} KB; put the details in a file", maxObjective>>10))
	case spec.Worktree && len(spec.Permissions.Writable) > 0:
		return invalid(msg.New("goal.worktree_only", "a goal in a worktree changes nothing outside that, so it cannot have --write-dir"))
	case spec.Uncommitted && !spec.Worktree:
		return invalid(msg.New("goal.uncommitted_needs_worktree", "starting from uncommitted work is for a goal in a worktree; any other has that work anyway"))
	case spec.Recipe != nil && !spec.Worktree:
		return invalid(msg.New("goal.recipe_needs_worktree", "a set-up command and files to copy are for a goal in a worktree"))
	}
	if err := cmp.Or(checkAmount(spec.Budget), checkCount(spec.Checks), s.app.RequireTrust(ctx, spec.Workspace)); err != nil {
		return err
	}
	if err := spec.MayChange.Check(); err != nil {
		return invalid(err)
	}
	commands := spec.Checks
	if spec.Recipe != nil {
		if err := spec.Recipe.Check(spec.Workspace); err != nil {
			return invalid(err)
		}
		commands = append(slices.Clip(commands), spec.Recipe.Setup)
	}
	for _, argv := range commands {
		if err := s.checkProgram(argv, spec.Workspace); err != nil {
			return err
		}
	}
	return s.checkModel(ctx, &spec.Model, spec.Budget)
}

func checkCount(checks [][]string) error {
	if len(checks) > maxChecks || slices.ContainsFunc(checks, func(argv []string) bool { return len(argv) == 0 }) {
		return invalid(msg.New("goal.too_many_checks", "a goal takes up to {limit} checks, none of them empty", maxChecks))
	}
	return nil
}

// checkProgram catches a mistyped name before a budget is spent on it. A path may be one that the goal is to create.
func (s *Service) checkProgram(argv []string, dir string) error {
	if len(argv) == 0 || strings.ContainsAny(argv[0], `/\`) && !strings.Contains(argv[0], "=") {
		return nil
	}
	if _, err := command.Resolve(argv, dir, s.app.Environ); err == nil {
		return nil
	}
	if strings.Contains(argv[0], "=") {
		return invalid(msg.New("goal.check_sets_variable", "{word} is not a program. To set a variable, write: env {command}", proc.Join(argv[:1]), proc.Join(argv)))
	}
	return invalid(msg.New("goal.check_not_on_path", "there is no program {program} on the PATH, so `{command}` could never run", proc.Join(argv[:1]), proc.Join(argv)))
}

func (s *Service) checkModel(ctx context.Context, model *event.ModelChoice, limit budget.Amount) error {
	return s.app.ChooseModel(ctx, model, limit.Cost > 0)
}

// Create saves a goal, or a group of attempts. Serve starts on it, unless it is paused or an automation's.
func (s *Service) Create(ctx context.Context, spec Spec) (Goal, error) {
	if err := s.Check(ctx, &spec); err != nil {
		return Goal{}, err
	}
	if err := s.expand(ctx, &spec); err != nil {
		return Goal{}, err
	}
	id, now := cmp.Or(spec.ID, store.NewID()), time.Now()
	goals := make([]store.NewGoal, spec.Attempts)
	for i := range goals {
		if spec.ID = id; spec.Attempts > 1 {
			spec.ID = attemptID(id, i+1)
		}
		if len(spec.Models) > 0 {
			spec.Model = spec.Models[i%len(spec.Models)]
		}
		var err error
		if goals[i], err = s.newGoal(ctx, spec, now); err != nil {
			return Goal{}, err
		}
	}
	if err := s.store.CreateGoals(ctx, goals); err != nil {
		return Goal{}, err
	}
	var records []store.Goal
	for _, g := range goals {
		records = append(records, g.Goal)
	}
	return pick(id, decodeAll(id, records))
}

func (s *Service) newGoal(ctx context.Context, spec Spec, now time.Time) (store.NewGoal, error) {
	conversation := store.NewConversation(spec.Workspace)
	conversation.ID = spec.ID
	masker := s.masker(conversation)
	d := draft{Goal: Goal{
		ID: conversation.ID, Workspace: spec.Workspace, Permissions: spec.Permissions, Created: now, Updated: now,
		Objective: masker.MaskOnly(spec.Objective, s.app.Providers.Secrets()), Checks: spec.Checks, Model: spec.Model, Budget: spec.Budget, Automation: spec.Automation,
	}}
	d.NoReviewer, d.MayChange = spec.NoReviewer, spec.MayChange
	attachments := slices.Clone(spec.Attachments)
	for i := range attachments {
		attachments[i].Text = masker.Mask(attachments[i].Text)
	}
	d.entries = []Entry{{Kind: kindAttachments, Attachments: attachments}, d.sample()}
	if d.State = Paused; !spec.Paused {
		d.setState(Active, "", nil)
	}
	if spec.Worktree {
		if err := s.planWorktree(ctx, &d.Goal, spec.Recipe, spec.Uncommitted); err != nil {
			return store.NewGoal{}, err
		}
	}
	// An automation's is archived, so that its runs do not crowd out the user's own conversations.
	conversation.Workspace, conversation.Title, conversation.Archived = d.Folder(), title(d.Goal, masker), spec.Automation != ""
	if _, number := d.Group(); spec.Attempts > 1 {
		d.Attempt = &Attempt{Compare: spec.Compare}
		conversation.Title = fmt.Sprintf("%d/%d %s", number, spec.Attempts, conversation.Title)
	}
	encoded, err := d.encode()
	return store.NewGoal{GoalChange: encoded, Conversation: conversation, Settings: d.runSettings()}, err
}

// expand replaces an objective that is a slash command with the command's text and mode.
func (s *Service) expand(ctx context.Context, spec *Spec) error {
	message, err := s.app.Compose(ctx, spec.Workspace, spec.Objective, spec.Attachments)
	if err != nil {
		return invalid(err)
	}
	spec.Objective, spec.Attachments = message.Text, message.Attachments
	spec.Permissions.Mode = cmp.Or(policy.Mode(message.Mode), spec.Permissions.Mode)
	return nil
}

func title(g Goal, masker *redact.Masker) string {
	g.Objective = masker.Mask(g.Objective)
	return g.Title()
}

func (g Goal) runSettings() store.RunSettings {
	return store.RunSettings{ModelChoice: g.Model, Mode: string(g.Permissions.Mode), Approval: string(g.Permissions.Approval)}
}

func (s *Service) masker(conversation store.Conversation) *redact.Masker {
	masker := redact.New(conversation.MaskKey)
	masker.Add(s.app.Providers.Secrets()...)
	return masker
}

func (s *Service) planWorktree(ctx context.Context, g *Goal, given *worktree.Recipe, uncommitted bool) (err error) {
	if origin, err := s.store.SourceWorkspace(ctx, g.Workspace); err != nil || origin != g.Workspace {
		return cmp.Or(err, invalid(msg.New("goal.nested_worktree", "{workspace} is a worktree already; start the goal in {origin}", g.Workspace, origin)))
	}
	if g.Worktree, err = s.worktrees.Plan(ctx, g.Workspace, g.ID, g.Title()); err != nil {
		return invalid(err)
	}
	g.Worktree.Uncommitted = uncommitted
	if given != nil {
		g.Worktree.Recipe = *given
		encoded, _ := json.Marshal(given) // strings always encode
		return s.store.SaveWorktreeRecipe(ctx, g.Workspace, encoded)
	}
	if g.Worktree.Recipe, err = s.Recipe(ctx, g.Workspace); err != nil {
		return err
	}
	if err := g.Worktree.Recipe.Check(g.Workspace); err != nil {
		return invalid(msg.New("goal.remembered_recipe", "{cause}. That is remembered from an earlier goal; name the files to copy again", err))
	}
	return nil
}

// Recipe returns how a workspace's worktrees are prepared: as the last goal that was given a Recipe said.
func (s *Service) Recipe(ctx context.Context, workspace string) (recipe worktree.Recipe, _ error) {
	encoded, err := s.store.WorktreeRecipe(ctx, workspace)
	if errors.Is(err, store.ErrNotFound) {
		return recipe, nil
	} else if err != nil {
		return recipe, err
	}
	return recipe, json.Unmarshal(encoded, &recipe)
}
