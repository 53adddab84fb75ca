package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/extension"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

type libraryAction func(ctx context.Context, l *extension.Library, args []string) error

// extensionCommand builds a command about one kind of extension, and holds its --workspace.
type extensionCommand struct {
	cli *commandLine
	dir string
}

func (e *extensionCommand) in(do libraryAction) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		dir, err := realFolder(e.dir)
		if err != nil {
			return err
		}
		return e.cli.InLibrary(ctx, dir, func(l *extension.Library) error { return do(ctx, l, args) })
	}
}

func (e *extensionCommand) sub(use, short string, args cobra.PositionalArgs, do libraryAction) *cobra.Command {
	return e.cli.command(use, short, args, e.in(do))
}

// list makes the command itself, which prints what is in force and then what is not.
func (e *extensionCommand) list(use, short string, show func(context.Context, *extension.Library) (extension.Problems, error), subcommands ...*cobra.Command) *cobra.Command {
	cl := e.cli
	command := cl.withList(use, short, e.in(func(ctx context.Context, l *extension.Library, _ []string) error {
		problems, err := show(ctx, l)
		if cl.reportSkipped(problems); l.Workspace == nil {
			cl.err.Line("Nothing is loaded from this folder, because it is not trusted. To trust it, run `ambit trust`.")
		}
		return err
	}), subcommands...)
	workspaceFlag(command, &e.dir)
	return command
}

func (cl *commandLine) reportSkipped(problems extension.Problems) {
	cl.out.Flush()
	for _, problem := range problems {
		cl.err.Line(terminal.Name(problem.String()))
	}
}

func (cl *commandLine) extensionCommands() []*cobra.Command {
	e := &extensionCommand{cli: cl}
	return []*cobra.Command{
		e.list("instructions", "List the instruction files, such as AGENTS.md, that the model follows", cl.listInstructions,
			e.sub("show", "Print the instructions as the model sees them", cobra.NoArgs, cl.showInstructions)),
		cl.skillsCommand(),
		e.list("commands", "List the slash commands", cl.listSlashCommands),
		e.list("agents", "List the subagents", cl.listSubagents),
		cl.hooksCommand(), cl.memoryCommand(), cl.rootsCommand(),
	}
}

func source(file extension.File) string {
	if file.Scope == extension.ScopeBuiltIn {
		return "built in"
	}
	return file.Path
}

func (cl *commandLine) listInstructions(ctx context.Context, l *extension.Library) (extension.Problems, error) {
	all, problems := l.AllInstructions(ctx)
	var rows [][]string
	for _, each := range all {
		holds := "in this workspace"
		if each.Scope == extension.ScopeHome {
			holds = "everywhere"
		}
		if each.Folder != "" {
			holds = "under " + each.Folder + "/"
		}
		rows = append(rows, []string{each.Path, holds, terminal.Count(strings.Count(each.Text, "\n")+1, "line")})
	}
	cl.table("There are no instructions. /init writes an AGENTS.md.", []string{"FILE", "HOLDS", "SIZE"}, rows)
	return problems, nil
}

func (cl *commandLine) showInstructions(ctx context.Context, l *extension.Library, _ []string) error {
	all, problems := l.AllInstructions(ctx)
	for _, each := range all {
		cl.out.Line(cl.Masker().Mask(each.String()) + "\n")
	}
	cl.reportSkipped(problems)
	return nil
}

func (cl *commandLine) listSlashCommands(ctx context.Context, l *extension.Library) (extension.Problems, error) {
	all, problems := cl.SlashCommands(ctx, l)
	var rows [][]string
	for _, c := range all {
		rows = append(rows, []string{truncate.End(strings.TrimSpace("/"+c.Name+" "+c.ArgumentHint), 80), source(c.File), brief(c.Description)})
	}
	cl.table("", []string{"COMMAND", "FROM", "DESCRIPTION"}, rows)
	return problems, nil
}

func (cl *commandLine) listSubagents(ctx context.Context, l *extension.Library) (extension.Problems, error) {
	skills, _ := l.Skills(ctx)
	all, problems := l.Subagents(skills, "")
	var rows [][]string
	for _, each := range all {
		tools := "all read-only tools"
		if each.Tools != nil {
			tools = cmp.Or(strings.Join(each.Tools, ","), "none")
		}
		rows = append(rows, []string{each.Name, source(each.File), cmp.Or(each.Model, "inherit"), tools, brief(each.Description)})
	}
	cl.table("", []string{"NAME", "FROM", "MODEL", "TOOLS", "DESCRIPTION"}, rows)
	return problems, nil
}

func (cl *commandLine) rootsCommand() *cobra.Command {
	e := &extensionCommand{cli: cl}
	edit := func(add bool) libraryAction {
		return func(ctx context.Context, l *extension.Library, args []string) error {
			for _, entry := range args[1:] {
				if rest, expanded := strings.CutPrefix(entry, l.Home+"/"); expanded && l.Home != "" {
					entry = "~/" + rest // as it was before the shell saw it
				}
				if err := l.Roots.Edit(args[0], entry, add); err != nil {
					return err
				}
			}
			if err := l.SaveRoots(ctx, &l.Roots); err != nil {
				return err
			}
			return cl.listRoots(ctx, l, nil)
		}
	}
	add := e.sub("add KIND ENTRY...", "Add locations to look in, or aliases for tools and models", cobra.MinimumNArgs(2), edit(true))
	add.Example = "  ambit roots add skills .codex/skills ~/.codex/skills\n  ambit roots add tools Shell=run_command\n  ambit roots add models haiku=my-small-model"
	return cl.withList("roots", "Choose where Ambit looks for other agents' skills, commands and hooks", e.in(cl.listRoots), add,
		e.sub("remove KIND ENTRY...", "Remove locations or aliases", cobra.MinimumNArgs(2), edit(false)),
		e.sub("reset", "Restore the default locations and aliases", cobra.NoArgs, func(ctx context.Context, l *extension.Library, _ []string) error {
			if err := l.SaveRoots(ctx, nil); err != nil {
				return err
			}
			l.Roots = l.Defaults
			return cl.listRoots(ctx, l, nil)
		}))
}

func (cl *commandLine) listRoots(_ context.Context, l *extension.Library, _ []string) error {
	entries := map[string][]string{}
	for kind, list := range l.Roots.Lists() {
		entries[kind] = *list
	}
	for kind, names := range l.Roots.Names() {
		entries[kind] = nil
		for _, name := range slices.Sorted(maps.Keys(names)) {
			entries[kind] = append(entries[kind], fmt.Sprintf("%s=%s", name, names[name]))
		}
	}
	var rows [][]string
	for _, kind := range slices.Sorted(maps.Keys(entries)) {
		rows = append(rows, []string{kind, strings.Join(entries[kind], " ")})
	}
	cl.table("", []string{"KIND", "ENTRIES"}, rows)
	return nil
}

// brief fits a description on a line.
func brief(description string) string { return truncate.End(description, 70) }
