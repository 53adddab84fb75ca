package small

import (
	"slices"
	"strconv"

	"ambit/internal/llm"
)

// scene is a request, the calls that serve it, and the answer.
type scene struct {
	request string
	steps   []step
	answer  string
}

type step struct{ tool, arguments, result string }

func scenes() []scene {
	return []scene{
		{"Make tea cost 4 in menu.txt.", []step{
			{"read_file", `{"path": "menu.txt"}`, "1\tcoffee: 3\n2\ttea: 3"},
			{"edit_file", `{"path": "menu.txt", "old": "tea: 3", "new": "tea: 4"}`, "Edited menu.txt."},
		}, "Done."},
		{"Where is the logo styled?", []step{{"search", `{"pattern": "logo"}`, "site.css:2:.logo { color: red }"}}, "In site.css."},
		{"When do we close? See hours.md.", []step{{"read_file", `{"path": "hours.md"}`, "1\topen 9\n2\tclose 17"}}, "At 17."},
	}
}

// example returns the scenes that need no other tools than these.
func example(tools []string) (messages []*llm.Message) {
	add := func(role llm.Role, part llm.Part) {
		messages = append(messages, &llm.Message{Role: role, Parts: []llm.Part{part}})
	}
	for _, scene := range scenes() {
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
	if messages != nil {
		add(llm.User, llm.Text("<ambit>Those were examples. The real work starts here, with other files.</ambit>"))
	}
	return messages
}
