package history

import (
	"fmt"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// Markdown returns what an event adds to an exported conversation, which may be
// nothing. Opening the export loads nothing from anywhere: all that the user,
// the model or a tool wrote stands in code blocks.
func Markdown(e event.Event) string {
	switch data := e.Data.(type) {
	case *event.RunStarted:
		return fmt.Sprintf("## Run %s, %s\n\n", e.Run, e.Time.Format(time.RFC3339)) + fenced("", "model: "+data.Model)
	case *event.UserMessage:
		parts := []string{"### User\n\n", fenced("", data.Text)}
		for _, attachment := range data.Attachments {
			parts = append(parts, "Attached:\n\n", fenced("", attachment.Name+"\n"+attachment.Text))
		}
		return strings.Join(parts, "")
	case *event.Reply:
		if text := data.Message.Text(); text != "" {
			return "### Assistant\n\n" + fenced("markdown", text)
		}
	case *event.ToolStarted:
		if c := data.Effects.Command; c != nil && c.Input != nil {
			return "#### Input\n\n" + fenced("", c.Input.Text+strings.Join(c.Input.Keys, " "))
		} else if c != nil {
			return "#### Command\n\n" + fenced("sh", c.Script+proc.Join(c.Argv))
		}
		return "#### Action\n\n" + fenced("", data.Title)
	case *event.ToolFinished:
		return fenced("", data.Result.Text) + diffs(data.Result.Changes)
	case *event.RunFinished:
		if data.Outcome != event.Finished {
			return "The run did not finish:\n\n" + fenced("", data.Reason)
		}
	case *event.Plan:
		var steps []string
		for _, step := range data.Steps {
			steps = append(steps, step.Status+": "+step.Text)
		}
		return "#### Plan\n\n" + fenced("", strings.Join(steps, "\n"))
	case *event.Question:
		return fenced("", data.Prompt)
	case *event.Hooked:
		return "#### Hook\n\n" + fenced("", data.Event+"\n"+data.Text) + diffs(data.Changes)
	case *event.Compacted:
		return "The model's context was shortened here.\n\n" + fenced("", data.Summary)
	case *event.Damaged:
		return fmt.Sprintf("Record %d is damaged.\n\n", e.Seq)
	}
	return ""
}

func diffs(files []tool.FileChange) string {
	var text strings.Builder
	for _, file := range files {
		text.WriteString(fenced("diff", fmt.Sprintf("%s %s\n%s", file.Op, file.Path, file.Diff)))
	}
	return text.String()
}

// fenced returns a code block that text cannot end.
func fenced(language, text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}
