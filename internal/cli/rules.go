package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	deny := cl.command("deny RULE...", "Deny actions in a folder, whatever allows them", cobra.MinimumNArgs(1), func(ctx context.Context, args []string) error {
		for i, text := range args {
			args[i] = denyRule(text)
		}
		return cl.addRules(ctx, dir, args)
	})
	deny.Long = deny.Short + ". `ambit run --deny` accepts the same forms.\nTo be asked every time instead, use `ambit rules add ask:RULE`.\n\n" + policy.RestrictionForms
	rules := cl.withList("rules", "Manage the rules that allow or deny actions", func(ctx context.Context, _ []string) error { return cl.listRules(ctx, dir) },
		add, deny, cl.command("remove ID...", "Remove rules, by the IDs that ambit rules shows", cobra.MinimumNArgs(1), cl.removeRules))
	rules.Long = "A rule lets an action run without approval in one folder, or denies it. `ambit run --allow` accepts the same forms:\n\n" + policy.RuleForms
	rules.Example = "  ambit rules add 'run-prefix:go test' 'edit:docs/**'\n  ambit rules remove 1"
	workspaceFlag(rules, &dir)
	return rules
}

func denyRule(text string) string {
	return string(policy.KindDeny) + ":" + strings.TrimPrefix(text, string(policy.KindDeny)+":")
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
		verb := "Allowed"
		if rule.Restricts() {
			verb = "Restricted"
		}
		cl.out.Line(terminal.Name(fmt.Sprintf("%s in %s: %s", verb, dir, rule)))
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
	return cl.listFileRestrictions(ctx, dir)
}

// listFileRestrictions shows what settings files add in the folder dir, or else in the current one.
func (cl *commandLine) listFileRestrictions(ctx context.Context, dir string) error {
	dir, err := realFolder(dir)
	if err != nil {
		return err
	}
	files, problems, err := cl.FileRestrictions(ctx, dir)
	var lines []string
	for _, file := range files {
		for _, restriction := range file.Restrictions {
			if restriction.Asks {
				lines = append(lines, "Asks: "+restriction.Name)
			} else {
				lines = append(lines, "Denied: "+restriction.Name)
			}
		}
	}
	for _, line := range slices.Compact(lines) {
		cl.out.Line(terminal.Name(line))
	}
	for _, problem := range problems {
		cl.err.Line(terminal.Name(problem.String()))
	}
	return err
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
