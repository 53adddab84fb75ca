// Package prompt decides what a model is sent.
//
// The system prompt and the tool list are fixed for a conversation, and
// whatever changes later arrives as a context update in a message. So each request extends
// the one before, which providers' caches and signed reasoning depend on. Only
// a compaction, or a batch clearing of old results, starts a new prefix.
package prompt

import (
	"fmt"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
)

// Transcript is a conversation as its model sees it, derived from its events.
type Transcript struct {
	prefix   *event.Prefix
	messages []*llm.Message
	// updates holds the latest context update on each topic.
	updates map[string]*event.ContextUpdate
	// summary is the latest compaction's, and digests is 1 if the first message stands in for older ones.
	summary string
	digests int
	kept    preserved
	calls   exchanges
	size    windowUsage
	// withheld holds, in parts, what a small model was not sent of long results.
	withheld []string
}

// NewTranscript returns the transcript of an empty conversation.
func NewTranscript() *Transcript {
	return &Transcript{updates: map[string]*event.ContextUpdate{}, calls: newExchanges()}
}

// Request returns the next request. Update's events must have been observed.
// Until a compaction or a clearing, later calls return the same messages, and more.
func (t *Transcript) Request() llm.Request {
	request := llm.Request{System: t.prefix.System, Tools: t.prefix.Tools, Messages: t.messages}
	if t.prefix.Instructions != "" {
		request.System += "\nFollow these instructions from the user's files:\n\n" + t.prefix.Instructions
	}
	return request
}

// Observe takes the conversation's next event into account.
func (t *Transcript) Observe(data event.Payload) {
	switch data := data.(type) {
	case *event.Prefix:
		t.prefix, t.messages = data, afterNewPrefix(t.messages)
		t.updates[topicInstructions] = &event.ContextUpdate{Text: instructionsUpdate(data.Instructions)}
		t.measure()
	case *event.ContextUpdate:
		t.updates[data.Topic] = data
		t.user(llm.Text(fromAmbit(data.Text)))
	case *event.UserMessage:
		t.kept.asked(data, t.user(messageParts(data)...))
	case *event.Reply:
		t.add(data.Message)
		t.calls.replied(data.Message)
	case *event.Decision:
		t.calls.decided(data)
	case *event.ToolFinished:
		result := &llm.Result{CallID: data.Call, Text: t.fitted(data.Result.Text), Images: data.Result.Images, IsError: data.Result.IsError}
		t.add(resultMessage(t.calls.finished(data, result)))
	case *event.Hooked:
		t.hooked(data)
	case *event.Compacted:
		t.compacted(data)
	case *event.Cleared:
		t.cleared(data)
	}
	t.kept.observe(data)
	t.size.observe(data)
}

// afterNewPrefix marks the replies that were made under an earlier one.
func afterNewPrefix(messages []*llm.Message) []*llm.Message {
	messages = slices.Clone(messages)
	for i, message := range messages {
		if message.Role == llm.Assistant && !message.PrefixChanged {
			moved := *message
			moved.PrefixChanged = true
			messages[i] = &moved
		}
	}
	return messages
}

func (t *Transcript) add(message *llm.Message) {
	t.messages = append(t.messages, message)
	t.size.estimate += message.Tokens()
}

func (t *Transcript) user(parts ...llm.Part) *llm.Message {
	message := &llm.Message{Role: llm.User, Parts: parts}
	t.add(message)
	return message
}

// measure estimates the size anew, after a change that is no addition.
func (t *Transcript) measure() {
	if t.prefix != nil {
		t.size.estimate, t.size.excess = t.Request().Tokens(), 0
	}
}

func (t *Transcript) hooked(hooked *event.Hooked) {
	switch {
	case hooked.Agent != "":
	case hooked.Blocked && hooked.Event == "UserPromptSubmit":
		refused := t.kept.dropLastRequest()
		t.messages = slices.DeleteFunc(slices.Clone(t.messages), func(message *llm.Message) bool { return message == refused })
		t.measure()
	case hooked.Blocked && hooked.Event == "PreToolUse": // the call's result says so
	case hooked.Text != "":
		t.user(llm.Text(fmt.Sprintf("<hook event=%q>\n%s\n</hook>", hooked.Event, hooked.Text)))
	}
}

func fromAmbit(text string) string { return "<ambit>" + text + "</ambit>" }

const attachmentTag = "<attachment "

func attachmentText(attachment event.Attachment, text string) string {
	attributes := fmt.Sprintf("name=%q", attachment.Name)
	if attachment.File != "" {
		attributes += fmt.Sprintf(" file=%q", attachment.File)
	}
	return attachmentTag + attributes + ">\n" + text + "\n</attachment>"
}

func messageParts(message *event.UserMessage) []llm.Part {
	var parts []llm.Part
	for _, attachment := range message.Attachments {
		if attachment.Image != nil {
			parts = append(parts, llm.Part{Kind: llm.KindImage, Image: attachment.Image})
		} else {
			parts = append(parts, llm.Text(attachmentText(attachment, attachment.Text)))
		}
	}
	if message.Text != "" {
		parts = append(parts, llm.Text(message.Text))
	}
	return parts
}
