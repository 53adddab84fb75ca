// Package eval tells whether a model is good enough for work with Ambit. It
// gives the model tasks in scratch folders, and a program judges each. The
// tasks are built in or the user's own; both have one format.
package eval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"ambit/internal/agent"
)

// The limits of a task that holds its own files, and of one on a repository.
const (
	inlineSteps       = 12
	inlineOutput      = 4096
	inlineTimeout     = 30 * time.Second
	repositoryTimeout = 10 * time.Minute
)

// Task is a request, the folder that it is made in, and what counts as solving it.
type Task struct {
	// Name starts with the task's kind, and ends in -ko if the request is in Korean.
	Name   string
	Prompt string

	// Repository is a folder to copy: as it is, or as Git has it at Commit.
	Repository string
	Commit     string
	// Files are written on top.
	Files map[string]string
	// Needs lists the programs that Setup and Check run.
	Needs list
	// Setup is a shell script that runs first, with the network.
	Setup    string
	MaxSteps int `yaml:"max_steps"`

	// Answer lists what the reply must name. Among matches all that it could
	// name, so that a reply which lists the candidates fails.
	Answer list
	Among  string
	// Want holds the files as they must end up, and Gone those that must not be left.
	Want map[string]string
	Gone list
	// Check is a shell script that must succeed within Timeout. The model never sees it.
	Check   string
	Timeout time.Duration
	Hidden  Hidden
	// Changes lists the further files that may change, by name or glob. The
	// others must stay as they are, unless there is a Check and no such list.
	Changes list

	// source is the path of the user's file that holds the task.
	source string
	// environ is the user's environment, for Git.
	environ []string
}

// list is a list of strings that may be written as a single one.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Kind is the first word of the name: for the built-in tasks find, explain, edit, fix or several.
func (t Task) Kind() string {
	kind, _, _ := strings.Cut(t.Name, "-")
	return kind
}

// Language is that of the request: en or ko.
func (t Task) Language() string {
	if strings.HasSuffix(t.Name, "-ko") {
		return "ko"
	}
	return "en"
}

// Limits bound one run. Without Output, a reply may be as long as the model allows.
type Limits struct{ Steps, Output int }

func (t Task) limits() Limits {
	limits := Limits{Steps: inlineSteps, Output: inlineOutput}
	if t.Repository != "" {
		limits = Limits{Steps: agent.DefaultMaxSteps}
	}
	if t.MaxSteps > 0 {
		limits.Steps = t.MaxSteps
	}
	return limits
}

func (t Task) checkTimeout() time.Duration {
	switch {
	case t.Timeout > 0:
		return t.Timeout
	case t.Repository != "":
		return repositoryTimeout
	}
	return inlineTimeout
}

// Pick returns the tasks that any of the words names, by name, kind or language. Without words it returns all.
func Pick(all []Task, words ...string) ([]Task, error) {
	words = strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(words, " "), ",", " ")))
	for _, word := range words {
		if !slices.ContainsFunc(all, func(t Task) bool { return t.matches(word) }) {
			return nil, fmt.Errorf("there is no task, kind or language %.60q; `ambit eval --list` shows them", word)
		}
	}
	return slices.DeleteFunc(all, func(t Task) bool { return len(words) > 0 && !slices.ContainsFunc(words, t.matches) }), nil
}

func (t Task) matches(word string) bool {
	return strings.EqualFold(word, t.Name) || strings.EqualFold(word, t.Kind()) || word == t.Language()
}
