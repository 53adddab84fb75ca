package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

const (
	recalledMessages = 200
	conversationHelp = `/new            start a new conversation
/model [NAME]   show the model, or switch to another from the same provider
/compact [WHAT] summarise the older messages; WHAT is the most important thing to keep
/undo, /redo    undo or reapply the last run's changes
/jobs           list the background commands
/stop ID        stop a background command
/forward PORT   make a port in the sandbox available to your browser
/exit           exit (or press Ctrl-D)`
	keysHelp = `Ctrl-C stops the current run. End a line with \ to continue on the next line.`
)

// converse holds a conversation. With carriesOn, it starts by carrying on with the last run. The attachments go with the first message.
func (j *job) converse(ctx context.Context, carriesOn bool, text string, attachments []event.Attachment) error {
	cl, p := j.cli, j.plan
	recent, err := cl.Store.RecentMessages(ctx, p.workspace, recalledMessages)
	if err != nil {
		return err
	}
	trust, err := cl.Trust(ctx, p.workspace)
	if err != nil {
		return err
	}
	chosen, err := cl.ChosenModes(ctx, j.ID())
	if err != nil {
		return err
	}
	slices.Reverse(recent)
	editor := terminal.NewEditor(cl.console, recent)
	cl.err.Line(fmt.Sprintf("%s in %s · mode %s · approve %s · /help",
		p.choice.Model, terminal.Name(p.workspace), cmp.Or(p.mode, chosen.Mode, policy.ModeAct), cmp.Or(p.approval, trust.Within(chosen.Approval), trust.Approval, policy.ApproveAsk)))
	for spoken := false; ctx.Err() == nil; carriesOn = false {
		if !carriesOn {
			cl.flush()
			text, err = editor.Read(ctx)
			if errors.Is(err, io.EOF) || text == "/exit" || text == "/quit" {
				if spoken {
					cl.err.Line("To continue later: ambit run --resume " + j.ID())
				}
				j.mentionWorktree(ctx)
				return ctx.Err()
			} else if err != nil {
				return err
			}
		}
		turn, stop := interruptible(ctx)
		handled, err := j.builtIn(turn, text)
		if !handled {
			if _, err = j.send(turn, text, attachments); err == nil {
				spoken, attachments = true, nil
			}
		}
		if err != nil {
			cl.err.Line(err.Error())
		}
		stop()
	}
	return ctx.Err()
}

// builtIn carries out a line that is meant for Ambit rather than for the model.
func (j *job) builtIn(ctx context.Context, line string) (handled bool, err error) {
	name, argument, _ := strings.Cut(line, " ")
	number, notNumber := strconv.Atoi(strings.TrimSpace(argument))
	switch {
	case name == "/help":
		j.cli.out.Line(strings.Join(slices.Concat([]string{conversationHelp}, j.cli.slashHelp(ctx, j.plan.workspace), []string{keysHelp}), "\n"))
	case name == "/new":
		err = j.startNew(ctx)
	case name == "/model":
		err = j.switchModel(ctx, strings.TrimSpace(argument))
	case !slices.Contains([]string{"/undo", "/redo", "/jobs", "/stop", "/forward"}, name):
		return false, nil
	case j.cli.RequireTrust(ctx, j.plan.workspace) != nil:
		err = errors.New(name + " needs a trusted folder.")
	case name == "/undo" || name == "/redo":
		err = j.cli.InFolder(ctx, j.plan.workspace, func(f *app.Folder) error {
			return j.cli.restore(ctx, f, change.Selection{}, name == "/redo")
		})
	case name == "/jobs":
		j.listJobs()
	case notNumber != nil:
		err = errors.New(name + " takes a number; see /help.")
	case name == "/stop":
		err = j.cli.StopBackground(j.ID(), number)
	default:
		var forward event.Forward
		if forward, err = j.cli.Forward(ctx, j.ID(), number); err == nil {
			j.cli.out.Line("Open " + forward.URL)
		}
	}
	return true, err
}

// startNew goes on in a new conversation, with the same flags.
func (j *job) startNew(ctx context.Context) error {
	p := *j.plan
	p.record, p.resume = store.NewConversation(j.plan.workspace), ""
	fresh, err := j.cli.start(ctx, &p)
	if err != nil {
		return err
	}
	err = j.End()
	*j = *fresh
	j.cli.err.Line("This is a new conversation.")
	return err
}

func (j *job) switchModel(ctx context.Context, model string) error {
	choice := &j.plan.choice
	if model != "" && model != choice.Model {
		next := event.ModelChoice{Provider: choice.Provider, BaseURL: choice.BaseURL, Model: model}
		if _, err := j.cli.Providers.Choose(ctx, &next, event.ModelChoice{}); err != nil {
			return err
		}
		*choice = next
	}
	j.cli.err.Line(fmt.Sprintf("The model is %s of %s. `ambit models` lists the others.", terminal.Name(choice.Model), choice.Provider))
	return nil
}

func (j *job) listJobs() {
	var rows [][]string
	for _, status := range j.cli.Background(j.ID()) {
		if status.Running {
			status.Summary = "running"
		}
		rows = append(rows, []string{strconv.Itoa(status.ID), status.Summary, status.Command})
	}
	j.cli.table("There are no background commands.", []string{"ID", "STATE", "COMMAND"}, rows)
}
