package session

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

const (
	// proseEndings are those of files whose changes no check would notice.
	proseEndings = ".md .mdx .markdown .txt .rst .adoc .org .csv .log .png .jpg .jpeg .gif .svg .pdf"
	proseNames   = "license licence notice authors readme changelog codeowners .gitignore .gitattributes .editorconfig"
	// filePrograms change or show files without running them.
	filePrograms = "sed awk perl patch tee cat echo printf cp mv rm mkdir touch cd chmod ln " +
		"ls diff grep rg find head tail wc pwd stat file tree nl sort uniq cut"
	// gitViews are the subcommands of Git that only show files.
	gitViews = "diff status log show grep"
)

// uncheckedChanges follows whether a model has changed code and run nothing since.
type uncheckedChanges struct {
	pending bool
	// settled says that it has been reminded, or that the user has refused it a command.
	settled bool
}

// observe takes the result of an action that ran.
func (u *uncheckedChanges) observe(effects tool.Effects, result tool.Result) {
	if command := effects.Command; command != nil && !runsNoCode(command) || effects.Browser != nil && effects.Browser.Host == "" {
		u.pending = false
		return
	}
	u.pending = u.pending || slices.ContainsFunc(result.Changes, isCode)
}

func runsNoCode(command *tool.Command) bool {
	return len(command.Programs) > 0 && !slices.ContainsFunc(command.Programs, func(program tool.Program) bool {
		argv := program.Argv
		if len(argv) > 1 && path.Base(argv[0]) == "git" {
			return !slices.Contains(strings.Fields(gitViews), argv[1])
		}
		return len(argv) > 0 && !slices.Contains(strings.Fields(filePrograms), path.Base(argv[0]))
	})
}

func isCode(change tool.FileChange) bool {
	name := strings.ToLower(path.Base(change.Path))
	return !slices.Contains(strings.Fields(proseEndings), path.Ext(name)) && !slices.Contains(strings.Fields(proseNames), name)
}

// remindOfCheck tells a model, once in a run, that it is ending on code which it has not run.
// That takes a project with a known check, which it may run or ask to.
func (a *actor) remindOfCheck(ctx context.Context) bool {
	overview := a.conversation.toolset.Overview
	if !a.unchecked.pending || a.unchecked.settled || a.agent != "" || a.guide != nil || a.setup.Checked || overview == nil {
		return false
	}
	check := overview.TestCommand(ctx)
	if check == "" || !a.mayRun(ctx, check) {
		return false
	}
	a.unchecked.settled = true
	a.record(&event.ContextUpdate{Topic: "unchecked", Text: "You have changed code and run nothing since. Check the change now, for example with `" +
		a.conversation.masker.Mask(check) + "`, unless the user does not want that. Then give your whole answer again, with what you ran and what it showed."})
	return true
}

// mayRun reports whether the gate would allow a script, or has somebody to ask about it.
func (a *actor) mayRun(ctx context.Context, script string) bool {
	i := slices.IndexFunc(a.tools, func(t *tool.Tool) bool { return t.Name == "run_command" })
	if i < 0 {
		return false
	}
	arguments, _ := json.Marshal(map[string]string{"script": script}) // a string always encodes
	action, err := a.tools[i].Prepare(ctx, string(arguments))
	if err != nil || action.Effects.Command.ReadOnly {
		return false
	}
	judgement, err := a.judge(ctx, a.tools[i].Consent, action.Effects)
	unattended := a.setup.Limits.RetryForever
	verdict := a.restrict(judgement, actionOf(agent.Step{Tool: a.tools[i], Action: action})).Verdict
	return err == nil && (verdict == policy.Allow || verdict == policy.Ask && a.setup.Approver != nil && !unattended)
}
