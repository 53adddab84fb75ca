package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/workspace"
)

// compose makes the message for an input, with the files that it names.
func (c *chat) compose(ctx context.Context, in terminal.Input) (event.UserMessage, error) {
	p := c.plan
	var sources []app.Source
	for _, mentioned := range terminal.Mentions(in.Typed) {
		source, found := c.mentionedFile(mentioned)
		if name := mentioned.Paths[min(1, len(mentioned.Paths)-1)]; !found && strings.ContainsAny(name, "./") {
			c.cli.err.Warn(msg.New("chat.no_such_file", "{name} is not a file here, so it is not attached.", terminal.Name(name)))
		}
		if found && !slices.ContainsFunc(sources, func(other app.Source) bool {
			return other.LocalFile == source.LocalFile && other.WorkspaceFile == source.WorkspaceFile && other.StartLine == source.StartLine
		}) {
			sources = append(sources, source)
		}
	}
	for i, image := range in.Images {
		sources = append(sources, app.Source{Name: "pasted-" + strconv.Itoa(i+1) + ".png", Content: image})
	}
	attached, err := c.cli.Attach(ctx, p.record, sources, p.rules...)
	if err != nil {
		return event.UserMessage{}, err
	}
	message, err := c.cli.Compose(ctx, p.workspace, in.Text, slices.Concat(c.attachments, attached))
	message.ID = store.NewID()
	return message, err
}

// mentionedFile reports false for a word that names no file, such as a person's handle.
func (c *chat) mentionedFile(mentioned terminal.Mentioned) (app.Source, bool) {
	for _, name := range mentioned.Paths {
		source, path := app.Source{WorkspaceFile: name, StartLine: mentioned.First, EndLine: mentioned.Last}, c.cli.pathFrom(c.plan.workspace, name)
		if !filepath.IsLocal(name) || strings.HasPrefix(name, "~/") {
			source = app.Source{LocalFile: path}
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return source, true
		}
	}
	return app.Source{}, false
}

// pathFrom reads a path as a shell in dir would.
func (cl *commandLine) pathFrom(dir, name string) string {
	return workspace.Absolute(dir, proc.ExpandHome(name, cl.UserHome()))
}
