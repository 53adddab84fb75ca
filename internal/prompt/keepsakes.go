package prompt

import (
	"fmt"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

// keptPaths is how many of the files last read, and last changed, a digest names.
const keptPaths = 40

// keepsakes are what compaction passes on exactly, without a model.
type keepsakes struct {
	requests      []request
	plan          *event.Plan
	read, changed []string
	// replied says that the model has spoken in this run, and stopped that a run has ended since the latest request.
	replied, stopped bool
}

// request is a message of the user's.
type request struct {
	event.UserMessage
	// sent is its place in the transcript, while it has one.
	sent   *llm.Message
	status string
}

const (
	statusCurrent    = "current"
	statusDone       = "done"
	statusUnfinished = "left unfinished"
)

func (k *keepsakes) asked(message *event.UserMessage, sent *llm.Message) {
	if k.stopped {
		k.settle(statusUnfinished)
	}
	k.requests, k.stopped = append(k.requests, request{*message, sent, statusCurrent}), false
}

// takeBack forgets the latest request, and returns its message.
func (k *keepsakes) takeBack() *llm.Message {
	if len(k.requests) == 0 {
		return nil
	}
	last := k.requests[len(k.requests)-1]
	k.requests = k.requests[:len(k.requests)-1]
	return last.sent
}

func (k *keepsakes) settle(status string) {
	for i := len(k.requests) - 1; i >= 0 && k.requests[i].status == statusCurrent; i-- {
		k.requests[i].status = status
		if status == statusDone {
			k.requests[i].Attachments = nil
		}
	}
}

func (k *keepsakes) observe(data event.Payload) {
	switch data := data.(type) {
	case *event.RunStarted:
		k.replied = false
	case *event.Reply:
		k.replied, k.stopped = true, false
	case *event.RunFinished:
		if k.stopped = true; k.replied && data.Outcome == event.Finished {
			k.settle(statusDone)
		}
	case *event.Plan:
		k.plan = data
	case *event.ToolStarted:
		k.read = latest(k.read, data.Reads)
	case *event.ToolFinished:
		k.noteChanges(data.Result.Changes)
	}
}

func (k *keepsakes) noteChanges(changes []tool.FileChange) {
	for _, change := range changes[max(len(changes)-keptPaths, 0):] {
		k.changed = latest(k.changed, change.Path)
	}
}

// latest moves a path to the end of a list of the latest few.
func latest(paths []string, path string) []string {
	if path == "" || path == "." {
		return paths
	}
	paths = append(slices.DeleteFunc(paths, func(other string) bool { return other == path }), path)
	return paths[max(len(paths)-keptPaths, 0):]
}

// quoted returns the user's messages that are not among those kept: the current
// ones whole, their attachments within attached bytes, and as many of the latest others as fit in earlier bytes.
func (k *keepsakes) quoted(kept []*llm.Message, attached, earlier int) string {
	var quotes []string
	for i, r := range slices.Backward(k.requests) {
		if slices.Contains(kept, r.sent) {
			continue
		}
		text := r.Text
		if r.status != statusCurrent {
			if text = clip(text, max(earlier, 0)); earlier < len(text) || earlier <= 0 {
				quotes = append(quotes, fmt.Sprintf("(%d earlier messages of the user's are left out.)", i+1))
				break
			}
			earlier -= len(text) + len(`<request status="done"></request>`)
		} else {
			for _, attachment := range r.Attachments {
				if attachment.Image == nil {
					text += "\n" + attachmentText(attachment.Name, clip(attachment.Text, attached/len(r.Attachments)))
				}
			}
		}
		quotes = append(quotes, fmt.Sprintf("<request status=%q>\n%s\n</request>", r.status, text))
	}
	slices.Reverse(quotes)
	return strings.Join(quotes, "\n")
}

func (k *keepsakes) planText() string {
	if k.plan == nil || len(k.plan.Steps) == 0 {
		return ""
	}
	lines := []string{"<plan>"}
	for _, step := range k.plan.Steps {
		lines = append(lines, "- ("+step.Status+") "+step.Text)
	}
	return strings.Join(append(lines, "</plan>"), "\n")
}

func (k *keepsakes) filesText(size int) string {
	var lines []string
	if len(k.changed) > 0 {
		lines = append(lines, "Files that you changed: "+clip(strings.Join(k.changed, ", "), size))
	}
	if len(k.read) > 0 {
		lines = append(lines, "Files that you read, and must read again to know: "+clip(strings.Join(k.read, ", "), size))
	}
	return strings.Join(lines, "\n")
}
