package small

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/llm"
)

// maxReminder is how many characters of a request are repeated.
const maxReminder = 240

// Coach returns a model that is first shown examples of work, and is reminded
// of the request after each step. A small model whose template has no tools
// otherwise answers without looking, and forgets the question once it has looked.
func Coach(model llm.Model) llm.Model { return &coach{model: model} }

// coach keeps the messages that it adds, since a driver knows them by pointer.
type coach struct {
	model llm.Model
	// example was made for the tools of these names.
	example   []*llm.Message
	tools     []string
	reminders map[string]*llm.Message
}

func (c *coach) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	var tools []string
	for _, t := range request.Tools {
		tools = append(tools, t.Name)
	}
	if !slices.Equal(tools, c.tools) {
		c.tools, c.example = tools, example(tools)
	}
	request.Messages = c.reminded(slices.Concat(c.example, request.Messages))
	return c.model.Stream(ctx, request, emit)
}

// reminded adds a reminder after the last result of each step.
func (c *coach) reminded(messages []*llm.Message) (all []*llm.Message) {
	isResult := func(message *llm.Message) bool { return len(message.Parts) > 0 && message.Parts[0].Result != nil }
	asked := ""
	for i, message := range messages {
		for _, part := range message.Parts {
			// All that is not the user's own words comes in tags.
			if message.Role == llm.User && part.Kind == llm.KindText && !strings.HasPrefix(part.Text, "<") {
				asked = extension.Clip(part.Text, maxReminder)
			}
		}
		all = append(all, message)
		if asked != "" && isResult(message) && (i+1 == len(messages) || !isResult(messages[i+1])) {
			all = append(all, c.reminder(asked))
		}
	}
	return all
}

func (c *coach) reminder(asked string) *llm.Message {
	if c.reminders == nil {
		c.reminders = map[string]*llm.Message{}
	}
	if c.reminders[asked] == nil {
		c.reminders[asked] = &llm.Message{Role: llm.User, Parts: []llm.Part{llm.Text("Given that, answer or take the next step: " + asked)}}
	}
	return c.reminders[asked]
}
