package goal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/store"
)

// namedPosts is how many of the latest posts a brief names.
const namedPosts = 40

// posts lists what the goal has done at connected services, and what came of each. No file
// shows that, so a run that starts afresh would do it again, and under a rule unasked.
// It quotes the model's own calls, since a Post may hold what others wrote, such as the subject of a reply.
func (w *worker) posts(ctx context.Context) (string, error) {
	var lines []string
	open, arguments := map[string]int{}, map[string]string{}
	for e, err := range w.store.Events(ctx, store.Filter{Conversation: w.id, Types: []event.Payload{new(event.Reply), new(event.ToolStarted), new(event.ToolFinished)}}) {
		if err != nil {
			return "", err
		}
		switch data := e.Data.(type) {
		case *event.Reply:
			clear(arguments)
			for _, part := range data.Message.Parts {
				if part.Call != nil {
					arguments[part.Call.ID] = part.Call.Arguments
				}
			}
		case *event.ToolStarted:
			if data.Effects.Post != nil {
				open[data.Calls[0]] = len(lines)
				lines = append(lines, fmt.Sprintf("%s %.400s", data.Tool, strings.Join(strings.Fields(arguments[data.Calls[0]]), " ")))
			}
		case *event.ToolFinished:
			if i, is := open[data.Call]; is {
				lines[i] += fmt.Sprintf(", with the result %.400q", data.Result.Text)
				delete(open, data.Call)
			}
		}
	}
	if earlier := len(lines) - namedPosts; earlier > 0 {
		lines = slices.Replace(lines, 0, earlier, fmt.Sprintf("%d earlier ones, and then", earlier))
	}
	return strings.Join(lines, "\n"), nil
}
