// Package hook loads the user's hooks and runs them at the moments of a run.
//
// A hook runs only while the user trusts its hash, which covers its definition
// and the scripts that it starts. It can object or add context, and no answer of
// its grants anything. Starting the process is left to the one command runner.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/proc"
)

const (
	ownFile = extension.HooksFile

	// maxFile leaves room for whatever else another agent's settings hold.
	maxFile        = 1 << 20
	maxHooks       = 100
	defaultTimeout = time.Minute
	maxTimeout     = 10 * time.Minute
)

// Hook is one command at one event.
type Hook struct {
	extension.Runnable
	definition
	// pattern is nil if the hook is for every call of its event.
	pattern *regexp.Regexp
	// changed says that it stands for a guard that has changed, and only blocks.
	changed bool
}

// definition is what a file says of a hook. Exactly one of Argv and Script is set.
type definition struct {
	Event   Event
	Matcher string
	Argv    []string
	Script  string
	Timeout time.Duration
}

// entry is a hook as it is written. A group holds entries too.
type entry struct {
	Matcher string
	Hooks   []json.RawMessage

	Type, Command, If string
	Argv, Args        []string
	Timeout           json.RawMessage
}

// foreignError is the reason for leaving out what is meant for another agent.
type foreignError struct{ error }

// Load returns the hooks in the order in which they run, trusted or not.
func Load(l *extension.Library) ([]Hook, extension.Problems) {
	loader := loader{library: l}
	for _, file := range l.SearchPaths(ownFile, l.Roots.Hooks) {
		loader.note(file, "", loader.file(file))
	}
	return loader.hooks, loader.problems
}

type loader struct {
	library  *extension.Library
	hooks    []Hook
	problems extension.Problems
}

func (ld *loader) note(file extension.File, part string, err error) {
	if part != "" {
		file.Path += " (" + part + ")"
	}
	if errors.As(err, new(foreignError)) {
		ld.problems = append(ld.problems, extension.Problem{Path: file.Path, Reason: msg.Of(err), Minor: file.FromOtherAgent})
	} else {
		ld.problems.Add(file, err)
	}
}

func (ld *loader) file(file extension.File) error {
	standard, err := ld.library.ReadJSON(file, maxFile)
	if standard == nil {
		return err
	}
	var settings struct {
		Hooks           map[string]json.RawMessage
		DisableAllHooks bool
	}
	switch err := decode(standard, &settings); {
	case err != nil:
		return err
	case settings.Hooks == nil && !file.FromOtherAgent:
		return msg.New("hook.no_hooks", `it has no "hooks" at its top`)
	case settings.DisableAllHooks:
		return foreignError{msg.New("hook.disabled", "it sets disableAllHooks")}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Hooks)) {
		ld.note(file, name, ld.event(file, name, settings.Hooks[name]))
	}
	return nil
}

func (ld *loader) event(file extension.File, name string, written json.RawMessage) error {
	events := []Event{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, Stop, SubagentStart, SubagentStop}
	i := slices.IndexFunc(events, func(e Event) bool { return strings.EqualFold(string(e), strings.TrimSpace(name)) })
	if i < 0 {
		return foreignError{msg.New("hook.unknown_event", "the events are {events}", strings.Trim(fmt.Sprint(events), "[]"))}
	}
	var groups []json.RawMessage
	if err := decode(written, &groups); err != nil {
		return err
	}
	count := 0
	for _, written := range groups {
		var group entry
		if decode(written, &group) != nil || group.Hooks == nil {
			group.Hooks = []json.RawMessage{written} // a hook without a group around it
		}
		for _, written := range group.Hooks {
			if len(ld.hooks) == maxHooks {
				return msg.New("hook.too_many", "it goes past the limit of {limit} hooks", maxHooks)
			}
			count++
			ld.note(file, fmt.Sprintf("hook %d of %s", count, name), ld.add(file, events[i], group.Matcher, written))
		}
	}
	return nil
}

func (ld *loader) add(file extension.File, event Event, matcher string, written json.RawMessage) error {
	var e entry
	if err := decode(written, &e); err != nil {
		return err
	}
	h := Hook{definition: definition{Event: event, Matcher: strings.TrimSpace(matcher)}}
	err := h.define(e)
	if err == nil {
		h.pattern, err = compile(h.Matcher)
	}
	if err != nil {
		return err
	}
	h.Runnable = extension.Runnable{
		File: file, Kind: extension.RunsHook, Name: strings.TrimSpace(string(event) + " " + h.Matcher), Runs: cmp.Or(h.Script, proc.Join(h.Argv)),
	}
	h.Hash, h.Scripts = h.identify(ld.library)
	if event == PreToolUse {
		h.Guard = &extension.Guard{File: file, Hash: h.Hash, Matcher: h.Matcher}
	}
	if !slices.ContainsFunc(ld.hooks, func(other Hook) bool { return other.Hash == h.Hash && other.Path == h.Path }) {
		ld.hooks = append(ld.hooks, h)
	}
	return nil
}

func (d *definition) define(e entry) error {
	command := strings.TrimSpace(strings.ReplaceAll(e.Command, "\r\n", "\n"))
	var timeout json.Number
	unreadable := e.Timeout != nil && json.Unmarshal(e.Timeout, &timeout) != nil
	seconds, _ := timeout.Float64() // it is a number, or absent
	switch kind := strings.TrimSpace(e.Type); {
	case kind != "" && !strings.EqualFold(kind, "command"):
		return foreignError{msg.New("hook.type", `its type is {kind:q}, and only "command" is run`, kind)}
	case e.If != "":
		return msg.New("hook.condition", `"if" is not supported; test the condition in the command`)
	case (command == "") == (len(e.Argv) == 0):
		return msg.New("hook.no_command", `it needs either "argv" or "command"`)
	case unreadable || seconds < 0:
		return msg.New("hook.timeout", "its timeout must be a number of seconds, such as 30")
	case e.Args != nil && command != "":
		d.Argv = append([]string{command}, e.Args...)
	default:
		d.Argv, d.Script = e.Argv, command
	}
	d.Timeout = cmp.Or(time.Duration(min(seconds, maxTimeout.Seconds())*float64(time.Second)), defaultTimeout)
	return nil
}

// compile takes plain names, parted by | or commas, as exact, and anything else as a regular expression.
func compile(matcher string) (pattern *regexp.Regexp, err error) {
	if matcher == "" || matcher == "*" {
		return pattern, err
	}
	if !strings.ContainsAny(matcher, `\.+*?()[]{}^$`) {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune("|, \t", r) })
		matcher = "(?i)^(" + strings.Join(names, "|") + ")$"
	}
	if pattern, err = regexp.Compile(matcher); err != nil {
		err = msg.New("hook.matcher", "its matcher cannot be read: {cause}", err)
	}
	return pattern, err
}

// decode describes a mismatch for somebody who wrote the JSON by hand.
func decode(written []byte, into any) error {
	err := json.Unmarshal(written, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return msg.New("hook.field_type", "{field} cannot be a JSON {type}", cmp.Or(strings.ToLower(mismatch.Field), "it"), mismatch.Value)
	}
	return err
}
