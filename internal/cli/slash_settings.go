package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// chooseValue returns the value that argument names, or else the one that the user selects.
func chooseValue[T ~string](ctx context.Context, c *chat, prompt *msg.Message, argument string, values []T, details map[T]*msg.Message) (T, error) {
	var options []terminal.Option
	var names []string
	for _, value := range values {
		if strings.EqualFold(argument, string(value)) {
			return value, nil
		}
		options, names = append(options, terminal.Option{Label: string(value), Detail: c.cli.err.Text(details[value])}), append(names, string(value))
	}
	if argument != "" {
		return "", msg.New("chat.no_such_value", "{value:q} is none of: {values}.", argument, names)
	}
	at, err := c.cli.console.Select(ctx, c.cli.err.Text(prompt), options)
	return values[at], err
}

func (c *chat) switchMode(ctx context.Context, argument string) error {
	mode, err := chooseValue(ctx, c, msg.New("chat.which_mode", "Mode"), argument, []policy.Mode{policy.ModeAct, policy.ModePlan, policy.ModeAnswer}, map[policy.Mode]*msg.Message{
		policy.ModeAct:    msg.New("chat.mode_act", "change files and run commands"),
		policy.ModePlan:   msg.New("chat.mode_plan", "only read, and write a plan"),
		policy.ModeAnswer: msg.New("chat.mode_answer", "only read, and answer"),
	})
	if err != nil {
		return err
	}
	return c.change(ctx, func(p *plan) { p.mode = mode }, msg.New("chat.mode_is", "The mode is {mode}.", mode))
}

func (c *chat) switchApproval(ctx context.Context, argument string) error {
	approval, err := chooseValue(ctx, c, msg.New("chat.which_approval", "Approvals in this conversation"), argument, policy.Approvals(), map[policy.Approval]*msg.Message{
		policy.ApproveAsk:   msg.New("chat.approve_ask", "ask before each change and each command"),
		policy.ApproveEdits: msg.New("chat.approve_edits", "change files without asking; ask before each command"),
		policy.ApproveAuto:  msg.New("chat.approve_auto", "also run commands without asking, in the full sandbox"),
	})
	if err != nil {
		return err
	}
	return c.change(ctx, func(p *plan) { p.approval = approval }, msg.New("chat.approval_is", "The approval mode is {mode}.", approval))
}

func (c *chat) switchEffort(ctx context.Context, argument string) error {
	effort, err := chooseValue(ctx, c, msg.New("chat.which_effort", "Reasoning effort"), argument, llm.Efforts(), nil)
	if err != nil {
		return err
	}
	return c.change(ctx, func(p *plan) { p.choice.Effort = effort }, msg.New("chat.effort_is", "The effort is {level} from the next run, or the nearest that the model has.", effort))
}

func (c *chat) switchModel(ctx context.Context, name string) (err error) {
	current := c.plan.choice
	next := event.ModelChoice{Provider: current.Provider, BaseURL: current.BaseURL, Model: name}
	if name == "" {
		if next, err = c.cli.selectModel(ctx, current); err != nil {
			return err
		}
	}
	provider, err := c.cli.Providers.Choose(ctx, &next, event.ModelChoice{})
	if err != nil {
		return err
	}
	if next.Provider == current.Provider && next.Model == current.Model {
		next = current
	}
	return c.change(ctx, func(p *plan) { p.choice, p.provider = next, provider },
		msg.New("chat.model_is", "The model is {model} of {provider}.", terminal.Name(next.Model), next.Provider))
}

// change changes the plan, and stores it with the conversation, so that it holds after a resume and in the workbench.
func (c *chat) change(ctx context.Context, change func(*plan), done *msg.Message) error {
	p := c.plan
	c.terms.Lock()
	change(p)
	c.terms.Unlock()
	c.cli.err.Say(done)
	chosen, err := c.cli.ChosenModes(ctx, c.ID())
	if err == nil {
		err = c.cli.UpdateSettings(ctx, p.record, func(s *app.Settings) {
			s.ModelChoice, s.Mode, s.Approval = p.choice, cmp.Or(p.mode, chosen.Mode), cmp.Or(p.approval, chosen.Approval)
		})
	}
	if errors.Is(err, store.ErrNotFound) { // its first run stores it
		return nil
	}
	return err
}

func (c *chat) addFolder(ctx context.Context, argument string) error {
	name, writes := strings.CutPrefix(argument, "--write ")
	if name = strings.Trim(strings.TrimSpace(name), `"'`); name == "" {
		return msg.New("chat.which_folder", "Name the folder, as in /add-dir ../shared.")
	}
	p := *c.plan
	check, list, done := realFolder, &p.added, msg.New("chat.folder_readable", "The model can read {folder}.", name)
	if writes {
		check, list, done = c.cli.WritableFolder, &p.writable, msg.New("chat.folder_writable", "The model can change {folder}, with undo.", name)
	}
	dir, err := check(c.cli.pathFrom(p.workspace, name))
	if err != nil {
		return err
	}
	if _, err := c.cli.Worktree(ctx, c.ID()); writes && err == nil {
		return msg.New("chat.worktree_only", "A conversation in a worktree changes nothing outside it.")
	}
	*list = append(slices.Clip(*list), dir)
	if err := c.SetFolders(ctx, p.added, p.writable); err != nil {
		return err
	}
	c.plan.added, c.plan.writable = p.added, p.writable
	c.cli.err.Say(done)
	return nil
}
