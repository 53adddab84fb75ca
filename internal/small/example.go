package small

import (
	"context"
	"slices"
	"strconv"

	"ambit/internal/llm"
	"ambit/internal/prompt"
)

// WithExamples returns a model that is first shown a few pieces of work. A
// small model whose template has no tools otherwise answers without looking.
func WithExamples(model llm.Model) llm.Model { return &shown{model: model} }

type shown struct {
	model llm.Model
	// example was made for the tools of these names. It is kept, since a driver knows messages by pointer.
	example []*llm.Message
	tools   []string
}

func (s *shown) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	var tools []string
	for _, t := range request.Tools {
		tools = append(tools, t.Name)
	}
	if !slices.Equal(tools, s.tools) {
		s.tools, s.example = tools, example(tools)
	}
	if s.example == nil {
		return s.model.Stream(ctx, request, emit)
	}
	// The nearer the first request is to the examples in form, the better they are followed: so nothing comes between.
	at := max(slices.IndexFunc(request.Messages, func(message *llm.Message) bool { return !prompt.IsContextUpdate(message) }), 0)
	request.System += "The exchanges about the shop are examples: their files do not exist.\n"
	request.Messages = slices.Concat(request.Messages[:at], s.example, request.Messages[at:])
	return s.model.Stream(ctx, request, emit)
}

// exampleTurn is a request, the calls that serve it, and the answer.
type exampleTurn struct {
	request string
	steps   []step
	answer  string
}

type step struct{ tool, arguments, result string }

// exampleTurns ends on questions: after an edit as the last example, the model edits whatever it reads.
func exampleTurns() []exampleTurn {
	return []exampleTurn{
		{"Make tea cost 4 in menu.txt.", []step{
			{"read_file", `{"path": "menu.txt"}`, "1\tcoffee: 3\n2\ttea: 3"},
			{"edit_file", `{"path": "menu.txt", "old": "tea: 3", "new": "tea: 4"}`, "Edited menu.txt."},
		}, "Done."},
		{"Which file styles the shop's logo?", []step{
			{"search", `{"pattern": "logo"}`, "index.html:8:<img class=logo>\ncss/site.css:2:.logo { color: red }"},
		}, "It is in css/site.css."},
		{"When does the shop close on Sunday, going by hours.md?", []step{
			{"read_file", `{"path": "hours.md"}`, "1\t# Saturday\n2\tclose: 18\n3\t# Sunday\n4\tclose: 15"},
		}, "The shop closes at 15 on Sunday."},
	}
}

// example returns the scenes that need no other tools than these.
func example(tools []string) (messages []*llm.Message) {
	add := func(role llm.Role, part llm.Part) {
		messages = append(messages, &llm.Message{Role: role, Parts: []llm.Part{part}})
	}
	for _, scene := range exampleTurns() {
		if slices.ContainsFunc(scene.steps, func(s step) bool { return !slices.Contains(tools, s.tool) }) {
			continue
		}
		add(llm.User, llm.Text(scene.request))
		for _, step := range scene.steps {
			id := "example" + strconv.Itoa(len(messages))
			add(llm.Assistant, llm.Part{Kind: llm.KindCall, Call: &llm.Call{ID: id, Name: step.tool, Arguments: step.arguments}})
			add(llm.User, llm.Part{Kind: llm.KindResult, Result: &llm.Result{CallID: id, Text: step.result}})
		}
		add(llm.Assistant, llm.Text(scene.answer))
	}
	return messages
}
