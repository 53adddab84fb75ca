package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
)

// Replay shows a stored event, making up for the live ones that are not stored.
func (d *Display) Replay(e event.Event) {
	switch data := e.Data.(type) {
	case *event.RunStarted:
		d.activity.line(plain, "")
		d.activity.line(dim, fmt.Sprintf("Run %s · %s · %s", e.Run, e.Time.Format(time.DateTime), data.Model))
	case *event.UserMessage:
		for _, attachment := range data.Attachments {
			d.activity.line(dim, "> (attached: "+Name(attachment.Name)+")")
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
		d.activity.line(red, fmt.Sprintf("Record %d (%s) is damaged: %s", e.Seq, data.Was, data.Problem))
	}
	d.Show(e)
}

func (d *Display) replayOutput(finished *event.ToolFinished) {
	if action := d.running[finished.Call]; action != nil && action.Effects.Command != nil && finished.Result.Summary != "" {
		d.output(&event.Output{Call: finished.Call, Text: strings.TrimSpace(finished.Result.Text)})
	}
}
