package code

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/truncate"
)

const (
	// The model is told of maxReported errors, each in at most maxMessage bytes, and the user of maxNoticed.
	maxReported = 20
	maxMessage  = 400
	maxNoticed  = 3
)

// NewErrors returns what the next result should tell the model, and the user, of the errors that edits have caused.
// Both are empty if there is nothing. The first call after an edit waits for its check, within a limit.
func (m *Manager) NewErrors(ctx context.Context) (text string, notice *msg.Message) {
	m.mu.Lock()
	checks := slices.Clone(m.checks)
	m.mu.Unlock()
	var parts []string
	for _, c := range checks {
		late, finished := m.await(ctx, c)
		if !finished && !late {
			parts = append(parts, "["+c.server.Name+" is still checking. Any new errors will come with a later result.]")
		}
		if !finished || len(c.found) == 0 {
			continue
		}
		if !maps.Equal(c.checked, m.texts(slices.Collect(maps.Keys(c.checked)))) {
			m.startCheck(c.server, maps.Clone(c.edited), true) // a formatter or an undo has come between
			continue
		}
		parts, notice = append(parts, m.Masker.Mask(c.describe(late))), msg.Join(" ", notice, c.notice().Map(m.Masker.Mask))
	}
	return strings.Join(parts, "\n"), notice
}

// await reports whether an earlier result has waited for a check, and whether the caller is the one to report it.
func (m *Manager) await(ctx context.Context, c *check) (late, finished bool) {
	m.mu.Lock()
	late, c.waited = c.waited, true
	m.mu.Unlock()
	select {
	case <-c.done:
	case <-ctx.Done():
	case <-time.After(time.Until(c.deadline)):
	}
	if !c.isDone() {
		return late, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	finished = slices.Contains(m.checks, c)
	m.checks = slices.DeleteFunc(m.checks, func(other *check) bool { return other == c })
	return late, finished
}

func (p problem) brief(limit int) string {
	return fmt.Sprintf("%s:%d: %s", oneLine(p.name, maxMessage), p.line, oneLine(p.message, limit))
}

func oneLine(text string, limit int) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > limit {
		return truncate.Head(text, limit) + "…"
	}
	return text
}

func (c *check) describe(late bool) string {
	cause := "this change"
	if late {
		cause = "your earlier change"
	}
	lines := []string{fmt.Sprintf("[%s finds %s after %s:]", c.server.Name, count(len(c.found), "new error"), cause)}
	for _, p := range c.found[:min(len(c.found), maxReported)] {
		lines = append(lines, p.brief(maxMessage))
	}
	if len(c.found) > maxReported {
		var names []string
		for _, p := range c.found[maxReported:] {
			names = append(names, p.name)
		}
		lines = append(lines, fmt.Sprintf("[%d more, in %s]", len(names), oneLine(strings.Join(slices.Compact(names), ", "), maxMessage)))
	}
	return strings.Join(lines, "\n")
}

func (c *check) notice() *msg.Message {
	const width = 120
	var first []string
	for _, p := range c.found[:min(len(c.found), maxNoticed)] {
		first = append(first, p.brief(width))
	}
	if len(c.found) > maxNoticed {
		first = append(first, "…")
	}
	errors := strings.Join(first, "; ")
	return msg.Plural(len(c.found), msg.New("code.one_new_error", "1 new error: {errors}", errors), msg.New("code.new_errors", "{count} new errors: {errors}", len(c.found), errors))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
