// Package eval tells whether a model is good enough for work with Ambit. It
// gives the model small tasks in scratch folders, and a program judges each.
package eval

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed tasks/*.yaml
var taskFiles embed.FS

// Task is a request, the folder that it is made in, and what counts as solving it.
type Task struct {
	// Name starts with the task's kind, and ends in -ko if the request is in Korean.
	Name   string
	Prompt string
	Files  map[string]string
	// Needs lists the programs that Check runs.
	Needs []string

	// Answer lists what the reply must name. Among matches all that it could
	// name, so that a reply which lists the candidates fails.
	Answer []string
	Among  string
	// Want holds the files as they must end up, and Gone those that must not be left.
	Want map[string]string
	Gone []string
	// Check is a shell script that must succeed. The model never sees it.
	Check string
	// Changes lists the further files that may change. The others must stay as they are.
	Changes []string
}

// Kind is find, explain, edit, fix or several.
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

// Tasks returns those that any of the words names, by name, kind or language. Without words it returns all.
func Tasks(words ...string) ([]Task, error) {
	var all []Task
	names, _ := fs.Glob(taskFiles, "tasks/*") // the pattern is well-formed
	for _, name := range names {
		var tasks []Task
		content, _ := taskFiles.ReadFile(name) // it is embedded
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		if err := decoder.Decode(&tasks); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, tasks...)
	}
	words = strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(words, " "), ",", " ")))
	for _, word := range words {
		if !slices.ContainsFunc(all, func(t Task) bool { return t.goesBy(word) }) {
			return nil, fmt.Errorf("there is no task, kind or language %.60q; `ambit eval --list` shows them", word)
		}
	}
	return slices.DeleteFunc(all, func(t Task) bool { return len(words) > 0 && !slices.ContainsFunc(words, t.goesBy) }), nil
}

func (t Task) goesBy(word string) bool {
	return word == t.Name || word == t.Kind() || word == t.Language()
}

// lay writes the task's files into dir.
func (t Task) lay(dir string) error {
	for name, content := range t.Files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
