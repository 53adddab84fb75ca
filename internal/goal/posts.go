package goal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// namedPosts is how many of the latest posts a brief names.
const namedPosts = 40

// posts lists what the goal has done at connected services, and what came of each. No file
// shows that, so a run that starts afresh would do it again, and under a rule unasked.
func (w *shift) posts(ctx context.Context) (string, error) {
	var lines []string
	open := map[string]int{}
	for e, err := range w.Store.Events(ctx, store.Filter{Conversation: w.id, Types: []event.Payload{new(event.ToolStarted), new(event.ToolFinished)}}) {
		if err != nil {
			return "", err
		}
		switch data := e.Data.(type) {
		case *event.ToolStarted:
			if post := data.Effects.Post; post != nil {
				open[data.Calls[0]] = len(lines)
				lines = append(lines, fmt.Sprintf("%s, %.120q", policy.Subject(data.Effects), strings.TrimSpace(post.Title+"\n"+post.Body)))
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
