package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/extension"
	"ambit/internal/terminal"
)

func (cl *commandLine) skillsCommand() *cobra.Command {
	var (
		e             = &extensionCommand{cli: cl}
		home, replace bool
	)
	scope := func() extension.Scope {
		if home {
			return extension.ScopeHome
		}
		return extension.ScopeWorkspace
	}
	one := func(use, short string, do func(context.Context, *extension.Library, extension.Skill) error) *cobra.Command {
		return e.sub(use, short, cobra.ExactArgs(1), func(ctx context.Context, l *extension.Library, args []string) error {
			skill, err := l.Skill(ctx, args[0])
			if err != nil {
				return fmt.Errorf("%w; `ambit skills` lists them", err)
			}
			return do(ctx, l, skill)
		})
	}
	create := e.sub("new NAME DESCRIPTION", "Create a skill, reading its instructions from standard input", cobra.ExactArgs(2), func(ctx context.Context, l *extension.Library, args []string) error {
		return cl.createSkill(ctx, l, scope(), args[0], args[1])
	})
	take := e.sub("import FOLDER|ZIP", "Import one or more skills from a folder or a zip archive", cobra.ExactArgs(1), func(ctx context.Context, l *extension.Library, args []string) error {
		return cl.importSkills(ctx, l, extension.Import{Scope: scope(), Path: args[0], Replace: replace})
	})
	take.Flags().BoolVar(&replace, "replace", false, "overwrite skills with the same names")
	for _, command := range []*cobra.Command{create, take} {
		command.Flags().BoolVar(&home, "home", false, "save in your home folder, for use in every workspace")
	}
	var output string
	export := one("export NAME", "Export a skill as a zip archive", func(_ context.Context, l *extension.Library, skill extension.Skill) error {
		return cl.exportSkill(l, skill, cmp.Or(output, skill.Name+".zip"))
	})
	export.Flags().StringVarP(&output, "output", "o", "", "the `file` to create (default: NAME.zip)")
	return e.list("skills", "List, create, import, export and disable skills", cl.listSkills, create, take, export,
		one("show NAME", "Print a skill's SKILL.md", cl.showSkill),
		one("disable NAME", "Hide a skill from the model and from the slash commands", cl.switchSkill(true, "Disabled")),
		one("enable NAME", "Enable a disabled skill", cl.switchSkill(false, "Enabled")),
		one("delete NAME", "Delete a skill's folder; ambit undo restores it", cl.deleteSkill))
}

func (cl *commandLine) listSkills(ctx context.Context, l *extension.Library) (extension.Problems, error) {
	all, problems := l.Skills(ctx)
	var rows [][]string
	for _, skill := range all {
		state := "on"
		if skill.Disabled {
			state = "disabled"
		} else if !skill.ForModel {
			state = "by hand"
		}
		rows = append(rows, []string{skill.Name, state, skill.Path, brief(skill.Description)})
	}
	cl.table("There are no skills. `ambit skills new` creates one.", []string{"NAME", "STATE", "FILE", "DESCRIPTION"}, rows)
	return problems, nil
}

func (cl *commandLine) showSkill(_ context.Context, l *extension.Library, skill extension.Skill) error {
	text, err := l.SkillText(skill)
	if err == nil {
		cl.out.Line(cl.Masker().Mask(text))
	}
	return err
}

func (cl *commandLine) createSkill(ctx context.Context, l *extension.Library, scope extension.Scope, name, description string) error {
	piped, err := cl.piped(ctx)
	if err != nil {
		return err
	}
	body, err := extension.Text(piped)
	if err != nil {
		return usageError("standard input cannot be used: %w", err)
	}
	if err := l.CreateSkill(ctx, scope, name, description, body); err != nil {
		return err
	}
	skill, err := l.Skill(ctx, name)
	if err == nil {
		cl.out.Line("Created " + terminal.Name(skill.Path))
	}
	return err
}

func (cl *commandLine) importSkills(ctx context.Context, l *extension.Library, in extension.Import) error {
	names, left, err := l.ImportSkills(ctx, in)
	if errors.Is(err, extension.ErrExists) {
		return fmt.Errorf("%w. To do that, give --replace", err)
	} else if err != nil {
		return err
	}
	cl.out.Line(fmt.Sprintf("Imported %s: %s", terminal.Count(len(names), "skill"), strings.Join(names, ", ")))
	cl.reportSkipped(left)
	return nil
}

func (cl *commandLine) exportSkill(l *extension.Library, skill extension.Skill, name string) error {
	archive, err := l.Export(skill)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(archive)
	if err = errors.Join(err, file.Close()); err == nil {
		cl.out.Line("Wrote " + terminal.Name(name))
	}
	return err
}

func (cl *commandLine) switchSkill(disabled bool, did string) func(context.Context, *extension.Library, extension.Skill) error {
	return func(ctx context.Context, l *extension.Library, skill extension.Skill) error {
		err := l.DisableSkill(ctx, skill, disabled)
		if err == nil {
			cl.out.Line(did + " " + skill.Name)
		}
		return err
	}
}

func (cl *commandLine) deleteSkill(ctx context.Context, l *extension.Library, skill extension.Skill) error {
	dir, err := l.DeleteSkill(ctx, skill)
	if err == nil {
		cl.out.Line(fmt.Sprintf("Deleted %s. To get it back: ambit undo --workspace %s", skill.Name, terminal.Name(dir)))
	}
	return err
}
