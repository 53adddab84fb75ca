package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

const (
	recalledMessages = 200
	conversationHelp = `/new            start a new conversation
/model [NAME]   show the model, or switch to another of this provider's
/compact [WHAT] shorten what the model is sent, keeping WHAT above all
/undo, /redo    take back, or restore, the last run's changes
/jobs           list the background commands
/stop ID        stop one
/forward PORT   open a port of the commands' loopback to your browser
/exit           leave (or Ctrl-D)`
	keysHelp = `Ctrl-C stops the work under way. End a line with \ to add another.`
)

// converse holds a conversation, starting with message if that has text.
func (j *job) converse(ctx context.Context, message event.UserMessage) error {
	a := j.app
	recent, err := a.store.RecentMessages(ctx, j.workspace, recalledMessages)
	if err != nil {
		return err
	}
	slices.Reverse(recent)
	editor := terminal.NewEditor(a.console, recent)
	a.err.Line(fmt.Sprintf("%s in %s · mode %s · approve %s · /help", j.plan.choice.Model, terminal.Name(j.workspace), j.plan.mode, j.plan.approval))
	for spoken := false; ctx.Err() == nil; {
		if message.Text == "" {
			a.flush()
			if message.Text, err = editor.Read(ctx); errors.Is(err, io.EOF) || message.Text == "/exit" || message.Text == "/quit" {
				if spoken {
					a.err.Line("To come back: ambit run --resume " + j.conversation.ID())
				}
				return ctx.Err()
			} else if err != nil {
				return err
			}
		}
		turn, stop := interruptible(ctx)
		handled, err := j.builtIn(turn, message.Text)
		if !handled {
			_, err = j.send(turn, message)
			spoken, message.Attachments = true, nil
		}
		if err != nil {
			a.err.Line(err.Error())
		}
		stop()
		message.Text = ""
	}
	return ctx.Err()
}

// builtIn carries out a line that is meant for Ambit rather than for the model.
func (j *job) builtIn(ctx context.Context, line string) (handled bool, err error) {
	name, argument, _ := strings.Cut(line, " ")
	number, notNumber := strconv.Atoi(strings.TrimSpace(argument))
	switch {
	case name == "/help":
		j.app.out.Line(strings.Join(slices.Concat([]string{conversationHelp}, j.app.slashHelp(ctx, j.workspace), []string{keysHelp}), "\n"))
	case name == "/new":
		err = j.renew(ctx)
	case name == "/model":
		err = j.switchModel(ctx, strings.TrimSpace(argument))
	case !slices.Contains([]string{"/undo", "/redo", "/jobs", "/stop", "/forward"}, name):
		return false, nil
	case j.folder == nil:
		err = errors.New(name + " needs a trusted folder.")
	case name == "/undo" || name == "/redo":
		err = j.app.restore(ctx, j.folder, change.Selection{}, name == "/redo")
	case name == "/jobs":
		j.listJobs()
	case notNumber != nil:
		err = errors.New(name + " takes a number; see /help.")
	case name == "/stop":
		err = j.StopBackground(number)
	default:
		var url string
		if url, err = j.Forward(ctx, number); err == nil {
			j.app.out.Line("Open " + url)
		}
	}
	return true, err
}

// renew goes on in a new conversation, with the same flags.
func (j *job) renew(ctx context.Context) error {
	p := *j.plan
	p.record, p.resume = store.NewConversation(j.workspace), ""
	fresh, err := j.app.start(ctx, &p)
	if err != nil {
		return err
	}
	err, *j = j.Close(), *fresh
	j.app.err.Line("This is a new conversation.")
	return err
}

func (j *job) switchModel(ctx context.Context, model string) error {
	choice := &j.plan.choice
	if model != "" && model != choice.Model {
		next := event.ModelChoice{Provider: choice.Provider, BaseURL: choice.BaseURL, Model: model}
		if _, err := j.app.providers.Choose(ctx, &next, event.ModelChoice{}); err != nil {
			return err
		}
		*choice = next
	}
	j.app.err.Line(fmt.Sprintf("The model is %s of %s. `ambit models` lists the others.", terminal.Name(choice.Model), choice.Provider))
	return nil
}

func (j *job) listJobs() {
	var rows [][]string
	for _, status := range j.Background() {
		if status.Running {
			status.Summary = "running"
		}
		rows = append(rows, []string{strconv.Itoa(status.ID), status.Summary, status.Command})
	}
	j.app.table("There are no background commands.", []string{"ID", "STATE", "COMMAND"}, rows)
}
