package terminal

import (
	"cmp"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Replay shows a stored event, making up for the live ones that are not stored.
func (d *Display) Replay(e event.Event) {
	switch data := e.Data.(type) {
	case *event.RunStarted:
		d.activity.line(plain, "")
		d.activity.say(dim, msg.New("replay.run", "Run {id} · {time} · {model}", e.Run, e.Time.Format(time.DateTime), data.Model))
	case *event.UserMessage:
		for _, attachment := range data.Attachments {
			d.activity.say(dim, msg.New("replay.attached", "> (attached: {name})", Name(attachment.Name)))
		}
		d.activity.block(bold, "> ", cmp.Or(data.Command, data.Text))
	case *event.Reply:
		d.delta(&event.Delta{Kind: llm.DeltaText, Text: data.Message.Text()})
	case *event.Question:
		d.activity.block(bold, "  │ ", data.Prompt)
		return // an action is shown when it starts
	case *event.ToolFinished:
		d.replayOutput(data)
	case *event.Damaged:
		d.activity.say(red, msg.New("replay.damaged", "Record {number} ({type}) is damaged: {problem}", e.Seq, data.Was, data.Problem))
	}
	d.Show(e)
}

func (d *Display) replayOutput(finished *event.ToolFinished) {
	if action := d.running[finished.Call]; action != nil && action.Effects.Command != nil && finished.Result.Summary != "" {
		d.output(&event.Output{Call: finished.Call, Text: strings.TrimSpace(finished.Result.Text)})
	}
}
