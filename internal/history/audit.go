// Package history turns the event log into what people read afterwards: the
// audit trail, conversations as Markdown, and search snippets. It also undoes runs.
package history

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// A longer argument of a command is more likely content than a name, so the audit trail leaves it out.
const longestArgument = 60

// Entry is one line of the audit trail. It holds no content and no secret.
type Entry struct {
	Seq          int64     `json:"seq"`
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation,omitempty"`
	Run          string    `json:"run,omitempty"`
	// Kind is allowed, denied, change, command, request, undo, redo, setting, automation or damaged.
	Kind string `json:"kind"`
	What string `json:"what"`
}

// Audit yields the audit trail of the events that pass filter, in its order.
func Audit(ctx context.Context, records *store.Store, filter store.Filter) iter.Seq2[Entry, error] {
	filter.Types = []event.Payload{
		new(event.Decision), new(event.ToolStarted), new(event.ToolFinished),
		new(event.Request), new(event.Restored), new(event.Configured), new(event.Hooked),
	}
	masker := redact.New(nil)
	return func(yield func(Entry, error) bool) {
		for e, err := range records.Events(ctx, filter) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			kind, lines := audited(e.Data)
			for _, line := range lines {
				if !yield(Entry{e.Seq, e.Time, e.Conversation, e.Run, kind, masker.Mask(line)}, nil) {
					return
				}
			}
		}
	}
}

func audited(data event.Payload) (kind string, lines []string) {
	switch data := data.(type) {
	case *event.Decision:
		return decision(data)
	case *event.ToolStarted:
		if data.Effects.Command != nil {
			return "command", []string{command(data.Effects)}
		}
	case *event.ToolFinished:
		return "change", changed(data.Result.Changes, data.Tool)
	case *event.Hooked:
		return "change", changed(data.Changes, "a "+data.Event+" hook")
	case *event.Request:
		outcome := data.Error
		if outcome == "" {
			outcome = fmt.Sprint("status ", data.Status)
		}
		return "request", []string{fmt.Sprintf("%s for %s: %d bytes sent, %d received, %s", data.Host, data.Purpose, data.Sent, data.Received, outcome)}
	case *event.Restored:
		kind := "undo"
		if data.Redo {
			kind = "redo"
		}
		return kind, []string{fmt.Sprintf("run %s in %s: %s", data.Of, data.Workspace, strings.Join(data.Files, ", "))}
	case *event.Configured:
		if kind = "setting"; data.Automation != "" {
			kind = "automation"
		}
		return kind, []string{strings.TrimPrefix(data.Workspace+": "+data.Change, ": ")}
	case *event.Damaged:
		return "damaged", []string{"a record of type " + data.Was + " cannot be read"}
	}
	return "", nil
}

func changed(files []tool.FileChange, by string) (lines []string) {
	for _, file := range files {
		lines = append(lines, policy.Subject(tool.Effects{Files: []tool.FileChange{file}})+" by "+by)
	}
	return lines
}

func decision(d *event.Decision) (string, []string) {
	by := d.By
	if d.By != policy.ByUser && d.By != policy.ByHook && d.Detail != "" { // a reason is content
		by += " " + d.Detail
	}
	verdict := "denied"
	if d.Allowed {
		verdict = "allowed"
	}
	return verdict, []string{d.Subject + " (" + by + ")"}
}

func command(effects tool.Effects) string {
	c := effects.Command
	var words []string
	for _, word := range c.Argv {
		if len(word) > longestArgument || strings.Contains(word, "\n") {
			word = fmt.Sprintf("<%d bytes>", len(word))
		}
		words = append(words, word)
	}
	line := proc.Join(words)
	if c.Script != "" {
		line = fmt.Sprintf("a script of %d bytes: %s", len(c.Script), policy.Subject(effects))
	}
	notes := "sandbox " + string(c.Sandbox)
	if c.Network || c.Unsandboxed {
		notes += ", network"
	}
	if c.Background {
		notes += ", background"
	}
	if c.Input != nil {
		line = fmt.Sprintf("%d bytes typed into %s", len(c.Input.Sent), line)
	}
	return line + " (" + notes + ")"
}
