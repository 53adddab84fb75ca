package goal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/proc"
)

// namedFiles is how many of the changed files a brief names.
const namedFiles = 60

// contextUpdate tells the model, for good, what a goal is.
func (g Goal) contextUpdate() event.ContextUpdate {
	lines := []string{
		"The user's message is a goal, which you work on over as many runs as it takes, within a budget. A later run sees only the objective, " +
			"your plan and your last checkpoint, so keep the plan current with update_plan and call checkpoint after each piece of work. " +
			"Only finish_goal completes it. If you cannot go on without the user, call block_goal.",
	}
	if len(g.Checks) > 0 {
		lines = append(lines, "At finish_goal Ambit runs these checks itself. They must also pass with the existing tests, fixtures, runner settings, build scripts and installed packages as they are now. You may add tests and dependencies:")
	}
	for _, check := range g.Checks {
		lines = append(lines, "$ "+proc.Join(check))
	}
	if len(g.MayChange) > 0 {
		lines = append(lines, "The user lets you change these all the same: "+strings.Join(g.MayChange, ", "))
	}
	if g.Worktree != nil {
		lines = append(lines, "The workspace is a Git worktree of your own. Leave your work uncommitted: the user reviews it as one diff.")
	}
	return event.ContextUpdate{Topic: "goal", Text: strings.Join(lines, "\n")}
}

// startMessage is the message that a run starts from. Only the user's own words are its text.
func (w *worker) startMessage(ctx context.Context) (*event.UserMessage, error) {
	g := w.goal()
	attached, err := w.Latest(ctx, w.id, kindAttachments)
	if err != nil {
		return nil, err
	}
	message := &event.UserMessage{Text: strings.Join(append([]string{g.Objective}, g.Progress.Guidance...), "\n\n"), Attachments: attached.Attachments}
	if w.last == nil {
		return message, nil
	}
	changed, err := w.changed(ctx)
	posts, postsErr := w.posts(ctx)
	message.Attachments = append(message.Attachments, event.Attachment{Name: "progress so far", Text: g.recap(changed, posts)})
	return message, errors.Join(err, postsErr)
}

// changed lists what the goal has changed, as far as the journal still knows.
func (w *worker) changed(ctx context.Context) ([]change.File, error) {
	total, err := w.env.Journal.ShowConversation(ctx, w.id, nil, w.env.Masker.Mask)
	return total.Files, err
}

func (g Goal) recap(changed []change.File, posts string) string {
	p := g.Progress
	parts := []string{"The goal is not complete, and only finish_goal completes it. Spent: " + g.Spending() + "."}
	if p.Rewound {
		parts = append(parts, "The user has put the files and the plan back as they were at the checkpoint below. Your work after it is gone.")
	}
	var paths []string
	for _, file := range changed[:min(len(changed), namedFiles)] {
		paths = append(paths, file.Name())
	}
	if more := len(changed) - len(paths); more > 0 {
		paths = append(paths, fmt.Sprintf("and %d more", more))
	}
	for _, part := range [][2]string{
		{"Your last checkpoint", p.Note},
		{"You ended your last run with", p.LastAnswer},
		{"Files that you have changed", strings.Join(paths, ", ")},
		{"What you have done at connected services, which nothing takes back and which you must not repeat", posts},
		{"Your last finish_goal failed", p.Failures},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+":\n"+part[1])
		}
	}
	return strings.Join(parts, "\n\n")
}
