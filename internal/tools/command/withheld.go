package command

import (
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace/dotenv"
)

// maxWithheldNotes is how many files one result describes singly.
const maxWithheldNotes = 3

// withheld returns the files of which a command has asked for more than it got, and that its results have not named yet.
// Where that cannot be seen, it returns the .env files, once in a conversation.
func (r *Runner) withheld(e *execution) (paths []string, opened bool) {
	paths, opened = e.process.Opened()
	if !opened {
		for _, path := range e.guard.Hidden {
			if dotenv.IsFile(path) && e.process.Access(path) == sandbox.Hidden && r.secrets.told.first(path) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !e.secrets.views[path].Incomplete || !e.secrets.told.first(path) }), opened
}

// reportWithheld tells the user, once in a run, and returns the notes for the model and the grants that would help.
func (r *Runner) reportWithheld(e *execution, in tool.Invocation) (notes, grants []string) {
	paths, opened := r.withheld(e)
	var news []*msg.Message
	for i, path := range paths {
		rel, inside := r.relative(path)
		note := describeWithheld(rel, e.secrets.views[path].Withheld, opened)
		if i == maxWithheldNotes {
			note = msg.New("withheld.more", "{count} more sensitive files were withheld from the command.", len(paths)-i)
		} else if inside {
			grants = append(grants, sandbox.Grant{Kind: sandbox.GrantFile, Value: rel}.String())
		}
		notes = append(notes, "Sandbox: "+note.Text)
		if r.secrets.told.first(in.Run + "\x00" + note.Text) {
			news = append(news, note.Map(r.config.Masker.Mask))
		}
		if i == maxWithheldNotes {
			break
		}
	}
	if in.Notice != nil && len(news) > 0 {
		in.Notice(msg.Join(" ", news...))
	}
	return notes, grants
}

func describeWithheld(rel string, names []string, opened bool) *msg.Message {
	file := abridged(msg.Plains([]string{rel}))
	switch {
	case !opened:
		return msg.New("withheld.unreadable", "Commands cannot read {file}, so they run without its settings. The grant file:{file} opens it.", file, file)
	case len(names) > 0:
		return msg.New("withheld.values", "The command read {file} with placeholders for {names}. The grant file:{file} gives the real values.", file, abridged(msg.Plains(names)), file)
	}
	return msg.New("withheld.content", "The command opened {file}, whose secret content was left out. The grant file:{file} gives all of it.", file, file)
}

// copiedPlaceholders warns of each .env that a command has filled from a stand-in, since the user's own programs would load it.
func (r *Runner) copiedPlaceholders(written []string) (warnings []*msg.Message) {
	for _, path := range written {
		if dotenv.IsFile(path) && strings.Contains(readSmall(path), redact.Withheld) {
			rel, _ := r.relative(path)
			warnings = append(warnings, msg.New("withheld.copied", "The command wrote {file} with placeholders instead of the real values.", abridged(msg.Plains([]string{rel}))))
		}
	}
	return warnings
}
