// Package prompt decides what a model is sent.
//
// The system prompt and the tool list are fixed for a conversation, and
// whatever changes later arrives as news in a message. So each request extends
// the one before, which providers' caches and signed reasoning depend on.
package prompt

import (
	"bytes"
	_ "embed"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

//go:embed system.md
var system string

const topicInstructions = "instructions"

// Facts is how things stand at the start of a run.
type Facts struct {
	Now time.Time
	// Workspace is empty for a conversation without one.
	Workspace string
	Trusted   bool
	Added     []string
	Mode      policy.Mode
	// Instructions is the text of the workspace's AGENTS.md.
	Instructions string
}

// Transcript is a conversation as its model sees it, derived from its events.
type Transcript struct {
	prefix   *event.Prefix
	messages []*llm.Message
	// told holds the latest news on each topic.
	told map[string]string
}

// NewTranscript returns the transcript of an empty conversation.
func NewTranscript() *Transcript { return &Transcript{told: map[string]string{}} }

// Messages returns the history. Later calls return the same messages, and more.
func (t *Transcript) Messages() []*llm.Message { return t.messages }

// Request returns what every request starts with. Update's events must have been observed.
func (t *Transcript) Request() llm.Request {
	request := llm.Request{System: t.prefix.System, Tools: t.prefix.Tools}
	if t.prefix.Instructions != "" {
		request.System += "\nThe workspace's AGENTS.md gives these instructions:\n\n" + t.prefix.Instructions
	}
	return request
}

// Observe takes the conversation's next event into account.
func (t *Transcript) Observe(data event.Payload) {
	switch data := data.(type) {
	case *event.Prefix:
		t.prefix = data
		t.told[topicInstructions] = instructionsNews(data.Instructions)
	case *event.News:
		t.told[data.Topic] = data.Text
		t.user(llm.Text("<ambit>" + data.Text + "</ambit>"))
	case *event.UserMessage:
		t.user(messageParts(data)...)
	case *event.Reply:
		t.messages = append(t.messages, data.Message)
	case *event.ToolFinished:
		result := data.Result
		t.user(llm.Part{Kind: llm.KindResult, Result: &llm.Result{CallID: data.Call, Text: result.Text, Images: result.Images, IsError: result.IsError}})
	}
}

func (t *Transcript) user(parts ...llm.Part) {
	t.messages = append(t.messages, &llm.Message{Role: llm.User, Parts: parts})
}

func messageParts(message *event.UserMessage) []llm.Part {
	var parts []llm.Part
	for _, attachment := range message.Attachments {
		if attachment.Image != nil {
			parts = append(parts, llm.Part{Kind: llm.KindImage, Image: attachment.Image})
		} else {
			parts = append(parts, llm.Text(fmt.Sprintf("<attachment name=%q>\n%s\n</attachment>", attachment.Name, attachment.Text)))
		}
	}
	if message.Text != "" {
		parts = append(parts, llm.Text(message.Text))
	}
	return parts
}

// Update returns the events that bring the model up to date: a new prefix if
// the tools have changed, and news of whatever else has.
func (t *Transcript) Update(facts Facts, tools []*tool.Tool) []event.Payload {
	var (
		updates     []event.Payload
		definitions []llm.Tool
	)
	for _, each := range tools {
		definitions = append(definitions, each.Definition())
	}
	news := []*event.News{{Topic: "situation", Text: situation(facts)}}
	if t.prefix == nil || !slices.EqualFunc(t.prefix.Tools, definitions, sameTool) {
		updates = append(updates, &event.Prefix{System: system, Instructions: facts.Instructions, Tools: definitions})
	} else {
		news = append(news, &event.News{Topic: topicInstructions, Text: instructionsNews(facts.Instructions)})
	}
	for _, item := range news {
		if t.told[item.Topic] != item.Text {
			updates = append(updates, item)
		}
	}
	return updates
}

func sameTool(a, b llm.Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

func instructionsNews(instructions string) string {
	if instructions == "" {
		return "The workspace's AGENTS.md no longer applies."
	}
	return "The workspace's AGENTS.md now reads:\n\n" + instructions
}

func situation(facts Facts) string {
	lines := []string{fmt.Sprintf("Today is %s. The system is %s.", facts.Now.Format("Monday, 2006-01-02"), runtime.GOOS)}
	switch {
	case facts.Workspace == "":
		lines = append(lines, "There is no workspace, so you have no file or command tools.")
	case !facts.Trusted:
		lines = append(lines, "The user has not trusted the current folder, so you have no file or command tools. If the task needs them, say so: `ambit trust` trusts it.")
	default:
		lines = append(lines, "The workspace is "+facts.Workspace)
		if len(facts.Added) > 0 {
			lines = append(lines, "You can also read, by absolute path: "+strings.Join(facts.Added, ", "))
		}
	}
	switch facts.Mode {
	case policy.ModeAnswer:
		lines = append(lines, "Mode: answer. You can only read. Answer the question; changes and commands will be denied.")
	case policy.ModePlan:
		lines = append(lines, "Mode: plan. You can only read. Investigate, then reply with a concrete plan; changes and commands will be denied.")
	case policy.ModeAct:
		lines = append(lines, "Mode: act.")
	}
	return strings.Join(lines, "\n")
}

// Nudge returns what lets a run carry on without a message: nothing, unless the model spoke last.
func (t *Transcript) Nudge() []event.Payload {
	if len(t.messages) > 0 && t.messages[len(t.messages)-1].Role == llm.User {
		return nil
	}
	return []event.Payload{&event.News{Topic: "resumed", Text: "The user asks you to carry on from where you stopped."}}
}

// RestoredNews tells the model that the user undid, or redid, its changes to these files.
func RestoredNews(restored *event.Restored) *event.News {
	verb := "undid"
	if restored.Redo {
		verb = "redid"
	}
	const shown = 30
	files := restored.Files
	if len(files) > shown {
		files = append(files[:shown:shown], fmt.Sprintf("and %d more", len(files)-shown))
	}
	return &event.News{Topic: "restored", Text: fmt.Sprintf("The user %s your changes to: %s. Read these again before relying on them.", verb, strings.Join(files, ", "))}
}
