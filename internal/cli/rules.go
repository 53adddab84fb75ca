package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) rulesCommand() *cobra.Command {
	var dir string
	add := cl.command("add RULE...", "Add rules for a folder", cobra.MinimumNArgs(1),
		func(ctx context.Context, args []string) error { return cl.addRules(ctx, dir, args) })
	add.Long = "Add rules for a folder. Quote each rule as one argument:\n\n" + policy.RuleForms
	rules := cl.withList("rules", "Manage the rules that allow actions without asking", func(ctx context.Context, _ []string) error { return cl.listRules(ctx, dir) },
		add, cl.command("remove ID...", "Remove rules, by the IDs that ambit rules shows", cobra.MinimumNArgs(1), cl.removeRules))
	rules.Long = "A rule lets an action run without approval in one folder. `ambit run --allow` accepts the same forms:\n\n" + policy.RuleForms
	rules.Example = "  ambit rules add 'run-prefix:go test' 'edit:docs/**'\n  ambit rules remove 1"
	workspaceFlag(rules, &dir)
	return rules
}

func (cl *commandLine) parseRules(workspace string, texts []string) ([]policy.Rule, error) {
	var rules []policy.Rule
	for _, text := range texts {
		rule, err := cl.ParseRule(workspace, text)
		if err != nil {
			return nil, exitError{exitUsage, err}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (cl *commandLine) addRules(ctx context.Context, dir string, texts []string) error {
	dir, err := realFolder(dir)
	if err != nil {
		return err
	}
	rules, err := cl.parseRules(dir, texts)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if err := cl.Store.AddRule(ctx, dir, rule.Encode(), rule.String()); err != nil {
			return err
		}
		cl.out.Line(terminal.Name(fmt.Sprintf("Allowed in %s: %s", dir, rule)))
	}
	return nil
}

func (cl *commandLine) listRules(ctx context.Context, dir string) error {
	dir, err := optionalFolder(dir)
	if err != nil {
		return err
	}
	stored, err := cl.Store.Rules(ctx, dir)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, each := range stored {
		rule := policy.DecodeRule(each.Encoded)
		rows = append(rows, []string{strconv.FormatInt(each.ID, 10), each.Workspace, rule.String(), rule.Program.Executable})
	}
	cl.table("There are no saved rules.", []string{"ID", "FOLDER", "RULE", "EXECUTABLE"}, rows)
	return nil
}

func (cl *commandLine) removeRules(ctx context.Context, ids []string) error {
	stored, err := cl.Store.Rules(ctx, "")
	if err != nil {
		return err
	}
	for _, id := range ids {
		i := slices.IndexFunc(stored, func(rule store.Rule) bool { return strconv.FormatInt(rule.ID, 10) == id })
		if i < 0 {
			return usageError("there is no rule with the ID %q; `ambit rules` lists them", id)
		}
		text := policy.DecodeRule(stored[i].Encoded).String()
		if err := cl.Store.RemoveRule(ctx, stored[i], text); err != nil {
			return err
		}
		cl.out.Line("Removed " + terminal.Name(text))
	}
	return nil
}
