package automation

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ambit/internal/app"
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/webhook"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/policy"
)

const (
	maxName        = 80
	maxInstruction = 100 << 10
)

// checkDraft says what is wrong with a draft, if anything, and fills in its defaults.
func (s *Service) checkDraft(ctx context.Context, d *Draft) error {
	d.Name, d.Approval = strings.TrimSpace(d.Name), cmp.Or(d.Approval, policy.ApproveAsk)
	if d.Name == "" || utf8.RuneCountInString(d.Name) > maxName || strings.ContainsFunc(d.Name, unicode.IsControl) {
		return invalid(msg.New("automation.name", "an automation needs a name of one line and at most {limit} characters", maxName))
	}
	if slices.ContainsFunc(s.App.Providers.Secrets(), func(secret string) bool { return secret != "" && strings.Contains(d.Instruction, secret) }) {
		return invalid(msg.New("automation.holds_credential", "the instruction holds one of Ambit's own credentials, which would be stored as plain text; leave that out"))
	}
	if !slices.Contains(policy.Approvals(), d.Approval) {
		return invalid(msg.New("automation.approval", "the approval mode is ask, edits or auto, not {approval:q}", d.Approval))
	}
	if d.Reminder && (len(d.Grants) > 0 || d.Approval != policy.ApproveAsk) {
		return errNotOnlyText
	}
	if err := s.check(ctx, &d.Definition); err != nil || d.Goal == nil {
		return err
	}
	spec, err := d.spec()
	if err == nil {
		err = s.Goals.Check(ctx, &spec)
	}
	if errors.As(err, new(goal.Invalid)) {
		return Invalid{err}
	}
	return err
}

// check is made again before each attempt, since trust, providers and prices change, and an imported definition may hold anything.
func (s *Service) check(ctx context.Context, d *Definition) error {
	if d.Instruction = strings.TrimSpace(d.Instruction); d.Instruction == "" || len(d.Instruction) > maxInstruction {
		return invalid(msg.New("automation.instruction", "an automation needs an instruction, of at most {limit} KB", maxInstruction>>10))
	}
	if d.Reminder {
		return d.checkReminder()
	}
	if d.Workspace == "" && (d.Goal != nil || d.Trigger.Kind == Files) {
		return invalid(msg.New("automation.needs_workspace", "a goal, and a trigger on files, need a workspace"))
	}
	if err := cmp.Or(d.Trigger.check(), d.checkBudgets(), s.checkWorkspace(ctx, d)); err != nil {
		return err
	}
	choice := d.Model.choice()
	err := s.App.ChooseModel(ctx, &choice, d.PerRun.Cost > 0 || d.PerDay.Cost > 0)
	if errors.Is(err, app.ErrNoPrice) {
		return Invalid{err}
	} else if err == nil {
		d.Model.Provider, d.Model.Model = choice.Provider, choice.Model
	}
	return err
}

func (s *Service) checkWorkspace(ctx context.Context, d *Definition) error {
	if d.Workspace == "" {
		return nil
	}
	if !filepath.IsAbs(d.Workspace) {
		return invalid(msg.New("automation.workspace_relative", "the workspace must be an absolute path, not {workspace:q}", d.Workspace))
	}
	dir, err := app.RealFolder(d.Workspace)
	if err != nil {
		return Invalid{err}
	}
	d.Workspace = dir
	return s.App.RequireTrust(ctx, dir)
}

func (t *Trigger) check() (err error) {
	if (t.Schedule != nil) != (t.Kind == Schedule) || (t.Files != nil) != (t.Kind == Files) || (t.Connection != nil) != (t.Kind == Connection) ||
		t.Auth != "" && t.Kind != Webhook {
		return invalid(msg.New("automation.trigger_settings", "a trigger of the kind {kind:q} needs its own settings, and takes no other kind's", t.Kind))
	}
	switch t.Kind {
	case Manual:
	case Schedule:
		_, err = schedule.Parse(*t.Schedule)
	case Files:
		err = t.Files.Check()
	case Connection:
		err = t.Connection.check()
	case Webhook:
		if t.Auth = cmp.Or(t.Auth, webhook.Bearer); t.Auth != webhook.Bearer && t.Auth != webhook.Signed {
			err = msg.New("automation.webhook_auth", "a webhook's auth is bearer or hmac, not {auth:q}", t.Auth)
		}
	default:
		err = msg.New("automation.trigger_kind", "a trigger is manual, schedule, files, webhook or connection, not {kind:q}", t.Kind)
	}
	if err != nil {
		return Invalid{err}
	}
	return nil
}

// String says the trigger in a few words.
func (t Trigger) String() string {
	switch {
	case t.Schedule != nil:
		return t.Schedule.String()
	case t.Files != nil:
		return "files " + strings.Join(t.Files.Patterns, " ")
	case t.Connection != nil:
		return t.Connection.String()
	}
	return t.Kind
}
