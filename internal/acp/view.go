package acp

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/proc"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

const (
	// An update replaces all of a call's content, so live output is sent seldom, and only its end.
	liveInterval = 200 * time.Millisecond
	liveBytes    = 8 << 10
)

// view turns a conversation's events into updates. It is given one at a time.
type view struct {
	send func(sdk.SessionUpdate)
	cwd  string
	// actions holds what the editor has been shown, under each call that has no result yet.
	actions map[string]*action
	// streamed says that the reply in progress has been shown piece by piece.
	streamed bool
	// message identifies the reply in progress, once some of it has been shown.
	message string
}

// action is one tool call to the editor. It stands for all the calls that take effect together.
type action struct {
	id      sdk.ToolCallId
	content []sdk.ToolCallContent
	// hasDiffs says that content holds the files that change.
	hasDiffs bool
	output   string
	updated  time.Time
}

func (v *view) show(e event.Event) {
	switch data := e.Data.(type) {
	case *event.Delta:
		v.streamed = v.streamed || data.Kind != llm.DeltaCall
		v.words(string(data.Kind), data.Text)
	case *event.Reply:
		for _, part := range data.Message.Parts {
			if !v.streamed {
				v.words(string(part.Kind), part.Text)
			}
		}
		v.streamed, v.message = false, ""
	case *event.Retry:
		v.retry(data)
	case *event.Notice:
		v.notice(data.Text)
	case *event.Question:
		if data.Prompt == "" && !data.During {
			v.begin(data, sdk.ToolCallStatusPending)
		}
	case *event.ToolStarted:
		v.begin(&event.Question{Calls: data.Calls, Tool: data.Tool, Title: data.Title, Effects: data.Effects}, sdk.ToolCallStatusInProgress, v.location(data.Reads)...)
	case *event.Output:
		v.output(data)
	case *event.ToolFinished:
		v.finish(data)
	case *event.Plan:
		v.plan(data)
	case *event.Compacted:
		v.notice("The conversation was shortened for the model.")
	case *event.Hooked:
		if data.Blocked {
			v.notice("A " + data.Event + " hook objects: " + data.Text)
		}
	case *event.RunFinished:
		if data.Outcome == event.Limited {
			v.notice("Stopped: " + data.Reason + ".")
		}
		if changes := data.GitChanges(); changes != nil {
			v.notice(terminal.Name(changes.Text))
		}
		for _, caveat := range data.Caveats() {
			v.notice(terminal.Name(caveat.Text))
		}
		if len(data.Grants) > 0 {
			v.notice("The sandbox may have caused a failure. If the work needs it, run: ambit trust grant " + proc.Join(data.Grants))
		}
	}
}

// replay is show for a stored event, which the editor may never have seen.
func (v *view) replay(e event.Event) {
	if message, is := e.Data.(*event.UserMessage); is {
		lines := []string{cmp.Or(message.Command, message.Text)}
		for _, attached := range message.Attachments {
			lines = append(lines, "(attached: "+terminal.Name(attached.Name)+")")
		}
		v.send(sdk.UpdateUserMessageText(strings.Join(lines, "\n")))
	}
	v.show(e)
}

// words takes the kind of a delta or of a part, which are named alike.
func (v *view) words(kind, text string) {
	switch {
	case text == "":
	case kind == string(llm.KindText):
		update := sdk.UpdateAgentMessageText(text)
		update.AgentMessageChunk.MessageId = v.messageID()
		v.send(update)
	case kind == string(llm.KindReasoning):
		v.send(sdk.UpdateAgentThoughtText(text))
	}
}

func (v *view) messageID() *sdk.MessageId {
	if v.message == "" {
		v.message = rand.Text()
	}
	return new(sdk.MessageId(v.message))
}

// retry says that the text so far is void, since the protocol cannot take it back. The next attempt is a new message.
func (v *view) retry(retry *event.Retry) {
	text := terminal.RetryNotice(retry)
	if v.message != "" {
		text = "The unfinished reply above is dropped. " + text
	}
	v.streamed, v.message = false, ""
	v.notice(text)
}

func (v *view) notice(text string) {
	v.send(sdk.UpdateAgentMessageText("\n\n" + fenced("Ambit: "+text) + "\n\n"))
}

// begin shows an action, or moves on one that was shown when it asked.
func (v *view) begin(what *event.Question, status sdk.ToolCallStatus, places ...sdk.ToolCallLocation) {
	if asked := v.actions[what.Calls[0]]; asked != nil {
		v.send(sdk.UpdateToolCall(asked.id, sdk.WithUpdateStatus(status)))
		return
	}
	a := &action{id: sdk.ToolCallId(what.Calls[0]), content: v.describe(what), hasDiffs: len(what.Effects.Files) > 0}
	for _, call := range what.Calls {
		v.actions[call] = a
	}
	for _, file := range what.Effects.Files {
		places = append(places, v.location(file.Path)...)
	}
	v.send(sdk.StartToolCall(a.id, terminal.Name(what.Title), sdk.WithStartKind(kindOf(what.Tool)), sdk.WithStartStatus(status),
		sdk.WithStartContent(a.content), sdk.WithStartLocations(places)))
}

func (v *view) output(output *event.Output) {
	a := v.actions[output.Call]
	if a == nil {
		return
	}
	a.output += output.Text
	a.output = truncate.Tail(a.output, liveBytes)
	if time.Since(a.updated) >= liveInterval {
		a.updated = time.Now()
		v.send(sdk.UpdateToolCall(a.id, sdk.WithUpdateContent(slices.Concat(a.content, verbatim(a.output)))))
	}
}

func (v *view) finish(finished *event.ToolFinished) {
	a, result := v.actions[finished.Call], finished.Result
	delete(v.actions, finished.Call)
	switch {
	case a == nil: // it was refused before it became an action
		v.send(sdk.StartToolCall(sdk.ToolCallId(finished.Call), terminal.Name(finished.Tool), sdk.WithStartKind(kindOf(finished.Tool)),
			sdk.WithStartStatus(ended(result.IsError)), sdk.WithStartContent(verbatim(result.Text))))
	case a.id != sdk.ToolCallId(finished.Call): // it ends as the first call does
	case a.hasDiffs && !result.IsError:
		v.send(sdk.UpdateToolCall(a.id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	default:
		content := slices.Concat(a.content, verbatim(result.Text), images(result), v.diffs(result.Changes))
		v.send(sdk.UpdateToolCall(a.id, sdk.WithUpdateStatus(ended(result.IsError)), sdk.WithUpdateContent(content)))
	}
}

func ended(failed bool) sdk.ToolCallStatus {
	if failed {
		return sdk.ToolCallStatusFailed
	}
	return sdk.ToolCallStatusCompleted
}

func (v *view) plan(plan *event.Plan) {
	statuses := map[string]sdk.PlanEntryStatus{"doing": sdk.PlanEntryStatusInProgress, "done": sdk.PlanEntryStatusCompleted}
	entries := []sdk.PlanEntry{}
	for _, step := range plan.Steps {
		entries = append(entries, sdk.PlanEntry{Content: step.Text, Priority: sdk.PlanEntryPriorityMedium, Status: cmp.Or(statuses[step.Status], sdk.PlanEntryStatusPending)})
	}
	v.send(sdk.UpdatePlan(entries...))
}
