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

// preserved are what compaction passes on exactly, without a model.
type preserved struct {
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

func (p *preserved) asked(message *event.UserMessage, sent *llm.Message) {
	if p.stopped {
		p.setStatus(statusUnfinished)
	}
	p.requests, p.stopped = append(p.requests, request{*message, sent, statusCurrent}), false
}

// dropLastRequest forgets the latest request, and returns its message.
func (p *preserved) dropLastRequest() *llm.Message {
	if len(p.requests) == 0 {
		return nil
	}
	last := p.requests[len(p.requests)-1]
	p.requests = p.requests[:len(p.requests)-1]
	return last.sent
}

func (p *preserved) setStatus(status string) {
	for i := len(p.requests) - 1; i >= 0 && p.requests[i].status == statusCurrent; i-- {
		p.requests[i].status = status
		if status == statusDone {
			p.requests[i].Attachments = nil
		}
	}
}

func (p *preserved) observe(data event.Payload) {
	switch data := data.(type) {
	case *event.RunStarted:
		p.replied = false
	case *event.Reply:
		p.replied, p.stopped = true, false
	case *event.RunFinished:
		if p.stopped = true; p.replied && data.Outcome == event.Finished {
			p.setStatus(statusDone)
		}
	case *event.Plan:
		p.plan = data
	case *event.ToolStarted:
		p.read = latest(p.read, data.Reads)
	case *event.ToolFinished:
		p.noteChanges(data.Result.Changes)
	}
}

func (p *preserved) noteChanges(changes []tool.FileChange) {
	for _, change := range changes[max(len(changes)-keptPaths, 0):] {
		p.changed = latest(p.changed, change.Path)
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
func (p *preserved) quoted(kept []*llm.Message, attached, earlier int) string {
	var quotes []string
	for i, r := range slices.Backward(p.requests) {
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
					text += "\n" + attachmentText(attachment, clip(attachment.Text, attached/len(r.Attachments)))
				}
			}
		}
		quotes = append(quotes, fmt.Sprintf("<request status=%q>\n%s\n</request>", r.status, text))
	}
	slices.Reverse(quotes)
	return strings.Join(quotes, "\n")
}

func (p *preserved) planText() string {
	if p.plan == nil || len(p.plan.Steps) == 0 {
		return ""
	}
	lines := []string{"<plan>"}
	for _, step := range p.plan.Steps {
		lines = append(lines, "- ("+step.Status+") "+step.Text)
	}
	return strings.Join(append(lines, "</plan>"), "\n")
}

func (p *preserved) filesText(size int) string {
	var lines []string
	if len(p.changed) > 0 {
		lines = append(lines, "Files that you changed: "+clip(strings.Join(p.changed, ", "), size))
	}
	if len(p.read) > 0 {
		lines = append(lines, "Files that you read, and must read again to know: "+clip(strings.Join(p.read, ", "), size))
	}
	return strings.Join(lines, "\n")
}
