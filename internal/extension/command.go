package extension

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/truncate"
)

const maxCommands = 500

// ErrCommand is the cause when a slash command cannot be expanded.
var ErrCommand = errors.New("the command cannot be run")

// Kind says what a slash command does.
type Kind string

// The values of Kind. An action is carried out by the terminal or the app, and the others become a message.
const (
	KindAction Kind = "action"
	KindPrompt Kind = "prompt"
	KindSkill  Kind = "skill"
)

// Command is what /Name runs.
type Command struct {
	File
	Kind                            Kind
	Name, Description, ArgumentHint string
	// Expand makes the message. It is nil for an action.
	Expand func(ctx context.Context, arguments string) (event.UserMessage, error)
}

func actions() []Command {
	action := func(name, hint, description string) Command {
		return Command{File: File{Scope: ScopeBuiltIn, Path: "Ambit itself"}, Kind: KindAction, Name: name, ArgumentHint: hint, Description: description}
	}
	return []Command{
		action("new", "", "Start a new conversation"),
		action("model", "[name]", "Choose the model"),
		action("undo", "", "Take back the last run's changes"),
		action("compact", "[what to keep]", "Summarise the conversation to free the context"),
	}
}

// Commands walks the workspace, and returns the slash commands by name. Of two with one name, the first of these
// counts: actions, the workspace's, the user's, skills, the prompts of servers, built-in prompts. Files' text goes through mask.
func (l *Library) Commands(ctx context.Context, servers []Command, mask func(string) string) ([]Command, Problems) {
	var commands []Command
	r := newNameSet("command", maxCommands)
	add := func(all ...Command) {
		for _, command := range all {
			if r.admit(command.Name, command.File) {
				commands = append(commands, command)
			}
		}
	}
	load := func(file File, name string) {
		if doc, ok := r.read(l, file, MaxFile); ok {
			if command, err := parseCommand(doc, file, name, mask); !r.problems.Add(file, err) {
				add(command)
			}
		}
	}
	add(actions()...)
	for _, file := range l.find(ctx, isCommandFile, &r.problems) {
		load(file, path.Base(file.Path))
	}
	for _, root := range l.SearchPaths(commandsRoot, l.Roots.Commands) {
		for _, file := range l.markdownUnder(root, &r.problems) {
			load(file, strings.ReplaceAll(strings.TrimPrefix(file.Path, root.Path+"/"), "/", ":"))
		}
	}
	skills, _ := l.Skills(ctx)
	for _, skill := range skills {
		if skill.ForUser && !skill.Disabled {
			add(skill.command(mask))
		}
	}
	add(servers...)
	r.full, r.seen = false, map[string]bool{} // the limit is for the user's files
	for _, file := range builtins("command") {
		load(file, path.Base(file.Path))
	}
	slices.SortFunc(commands, func(a, b Command) int { return strings.Compare(a.Name, b.Name) })
	return commands, r.problems
}

func isCommandFile(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), ".command.md") && !strings.HasPrefix(name, ".")
}

func parseCommand(doc document, file File, fallback string, mask func(string) string) (Command, error) {
	if file.FromOtherAgent && !isCommandFile(path.Base(file.Path)) {
		delete(doc.fields, "name") // there it is only a title
	}
	name, err := doc.name(stem(fallback, "command"))
	if err == nil && doc.body == "" {
		err = msg.New("command.empty", "it has no text to send")
	}
	body, hint, mode := mask(doc.body), doc.line("argumenthint"), strings.ToLower(doc.line("mode"))
	if mode != "plan" && mode != "answer" {
		mode = ""
	}
	first, _, _ := strings.Cut(body, "\n")
	return Command{
		File: file, Kind: KindPrompt, Name: name, ArgumentHint: hint,
		Description: cmp.Or(mask(doc.description()), truncate.End(strings.Trim(first, "# "), 100)),
		Expand: func(_ context.Context, arguments string) (event.UserMessage, error) {
			text, err := fill(body, hint, arguments)
			if strings.Contains(body, "!`") {
				text += "\n\n[What is written as !`command` above has not been run. Run it yourself for its output.]"
			}
			return event.UserMessage{Text: text, Mode: mode}, err
		},
	}, err
}

// command forces a skill. Its text is attached, so that the URLs in it do not count as typed by the user.
func (s Skill) command(mask func(string) string) Command {
	return Command{
		File: s.File, Kind: KindSkill, Name: s.Name, Description: mask(s.Description), ArgumentHint: s.ArgumentHint,
		Expand: func(_ context.Context, arguments string) (event.UserMessage, error) {
			// Only this one, since a skill's shell snippets are full of $1 and $$.
			text := strings.ReplaceAll(mask(s.Text()), "$ARGUMENTS", arguments)
			return event.UserMessage{
				Text:        strings.TrimSpace("Follow the attached skill " + s.Name + ".\n\n" + arguments),
				Attachments: []event.Attachment{{Name: "skill " + s.Name, Text: text}},
			}, nil
		},
	}
}

// ParseSlashCommand splits a message that starts with a slash command. A path such as /usr/bin is none.
func ParseSlashCommand(text string) (name, arguments string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if i := strings.IndexFunc(name, unicode.IsSpace); ok && i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	return name, arguments, ok && isName(foldName(name))
}

// Expand turns a message that starts with one of the commands into what the model is sent.
func Expand(ctx context.Context, commands []Command, problems Problems, message event.UserMessage) (event.UserMessage, error) {
	name, arguments, ok := ParseSlashCommand(message.Text)
	if !ok {
		return message, nil
	}
	command, found := lookUp(commands, foldName(name))
	if !found {
		if _, err := os.Lstat("/" + name); err == nil {
			return message, nil // as in "/tmp is full"
		}
		return message, msg.New("command.cannot_run", "cannot run /{name}: {cause}", name, whyUnknown(commands, problems, foldName(name))).Wrapping(ErrCommand)
	}
	if command.Kind == KindAction {
		advice := map[string]*msg.Message{
			"new":     msg.New("command.instead_new", "Elsewhere, start a conversation as usual"),
			"model":   msg.New("command.instead_model", "Elsewhere, use --model or the conversation's settings"),
			"undo":    msg.New("command.instead_undo", "Elsewhere, run `ambit undo` in the folder"),
			"compact": msg.New("command.lower_case", "Write it in lower case"),
		}[command.Name]
		return message, msg.New("command.not_a_message", "cannot run /{name} as a message: it is a command of the workbench and the terminal's chat. {advice}", name, advice).Wrapping(ErrCommand)
	}
	expanded, err := command.Expand(ctx, arguments)
	if err != nil {
		return message, msg.New("command.cannot_run", "cannot run /{name}: {cause}", name, err).Wrapping(ErrCommand)
	}
	expanded.Command, expanded.Mode = strings.TrimSpace(message.Text), cmp.Or(expanded.Mode, message.Mode)
	expanded.Attachments = append(expanded.Attachments, message.Attachments...)
	return expanded, nil
}

// lookUp also takes the last part of a name such as git:commit, if only one ends so.
func lookUp(commands []Command, name string) (Command, bool) {
	var ending []Command
	for _, command := range commands {
		if folded := foldName(command.Name); folded == name {
			return command, true
		} else if strings.HasSuffix(folded, ":"+name) {
			ending = append(ending, command)
		}
	}
	if len(ending) != 1 {
		return Command{}, false
	}
	return ending[0], true
}

func whyUnknown(commands []Command, problems Problems, name string) *msg.Message {
	for _, problem := range problems {
		if stem(path.Base(problem.Path), "command") == name {
			return problem.Message()
		}
	}
	var near []string
	for _, command := range commands {
		if len(near) < 5 && (strings.Contains(command.Name, name) || strings.HasPrefix(command.Name, string([]rune(name + "  ")[:3]))) {
			near = append(near, "/"+command.Name)
		}
	}
	if len(near) > 0 {
		return msg.New("command.unknown_near", "there is no such command. Did you mean {near}?", strings.Join(near, " or "))
	}
	return msg.New("command.unknown", "there is no such command. `ambit commands` lists them; to send this as text, put a word before it")
}
