// Package finder lets a model use many tools at the cost of two. With
// find_tools it gets the schemas of those that fit a few words, and with
// call_tool it calls one, which is then judged and run as itself. So the
// model's list stays small and never changes, however many tools there are.
package finder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// The most that is offered directly.
	fewTools = 16
	fewBytes = 8 << 10

	// The most that one search gives: schemas, their size unless it is the first, and further names.
	maxSchemas     = 5
	fewSchemas     = 2
	maxSchemaBytes = 12 << 10
	maxNames       = 60
	maxAbout       = 400
)

// Source says which tools can be found.
type Source = tool.Source

// FitInPrompt says whether tools are few and small enough to be offered directly.
func FitInPrompt(tools []*tool.Tool) bool {
	size := 0
	for _, t := range tools {
		size += DefinitionSize(t)
	}
	return len(tools) <= fewTools && size <= fewBytes
}

// DefinitionSize is the size in bytes of what a model is told of a tool.
func DefinitionSize(t *tool.Tool) int { return len(t.Name) + len(t.Description) + len(t.Schema) }

type query struct {
	Query string `json:"query" jsonschema:"a few keywords, or a tool's name; empty lists the names"`
}

type sources []Source

func (s sources) tools(ctx context.Context) (all []*tool.Tool) {
	for _, source := range s {
		all = append(all, source.Tools(ctx)...)
	}
	return all
}

// New returns find_tools and call_tool, or nothing if there is no source.
func New(all ...Source) []*tool.Tool { return pair(all, maxSchemas) }

// NewBrief is New for a small model: a search gives fewer schemas.
func NewBrief(all ...Source) []*tool.Tool { return pair(all, fewSchemas) }

func pair(all []Source, schemas int) []*tool.Tool {
	if len(all) == 0 {
		return nil
	}
	var about []string
	for _, source := range all {
		about = append(about, source.About)
	}
	find := tool.New(tool.Spec{
		Name:        "find_tools",
		Description: fmt.Sprintf("Search further tools by keyword and get their schemas, to run them with call_tool. They are %.*s.", maxAbout, strings.Join(about, "; and ")),
		Consent:     tool.PreApproved,
		Retention:   tool.NeverCleared,
	}, func(_ context.Context, in query) (*tool.Action, error) {
		title := msg.New("title.find_tools", "Find tools for {query:.80q}", in.Query)
		return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
			return sources(all).find(ctx, call, in.Query, schemas), ctx.Err()
		}}, nil
	})
	call := &tool.Tool{
		Spec: tool.Spec{Name: "call_tool", Description: "Run a tool that find_tools gave."},
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"arguments":{"type":"object","description":"as the tool's schema says","additionalProperties":true}},"required":["name","arguments"]}`),
		Sources: all,
		Forward: func(ctx context.Context, arguments string) (*tool.Tool, string, error) {
			return sources(all).forward(ctx, arguments, find)
		},
	}
	return []*tool.Tool{find, call}
}

func (s sources) find(ctx context.Context, call tool.Invocation, words string, schemas int) tool.Result {
	var gaps []string
	for _, source := range s {
		if source.Discover != nil {
			gaps = append(gaps, source.Discover(ctx, call)...)
		}
	}
	all := s.tools(ctx)
	found := rank(all, words)
	var lines []string
	size := 0
	for _, t := range found[:min(len(found), schemas)] {
		if size += DefinitionSize(t); size > maxSchemaBytes && len(lines) > 0 {
			break
		}
		lines = append(lines, fmt.Sprintf("%s: %s\narguments: %s\n", t.Name, t.Description, t.Schema))
	}
	switch rest := found[len(lines):]; {
	case len(all) == 0:
		lines = append(lines, "There are no tools at present.")
	case len(found) == 0:
		lines = append(lines, "Search for a name to get its schema, or use words in the language of these names: "+names(all))
	case len(rest) > 0:
		lines = append(lines, "Weaker matches (search for a name to get its schema): "+names(rest))
	}
	return tool.Result{
		Text:    strings.Join(append(lines, gaps...), "\n"),
		Waiting: len(gaps) > 0,
	}.WithSummary(msg.New("summary.matching", "{count} of {all} match", len(found), len(all)))
}

func names(tools []*tool.Tool) string {
	var list []string
	for _, t := range tools[:min(len(tools), maxNames)] {
		list = append(list, t.Name)
	}
	if more := len(tools) - len(list); more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(list, ", ")
}

// forward passes the arguments on byte for byte, since nulls and long numbers may matter to the tool.
// A small model also calls find that way.
func (s sources) forward(ctx context.Context, arguments string, find *tool.Tool) (*tool.Tool, string, error) {
	var in struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if json.Unmarshal([]byte(arguments), &in) != nil || in.Name == "" {
		return nil, "", errors.New("the arguments do not fit. Call call_tool again with: {name: string, arguments: object}")
	}
	// Models also put the object inside a string, or give null for none.
	var inner string
	if json.Unmarshal(in.Arguments, &inner) != nil {
		inner = string(in.Arguments)
	}
	all := append(s.tools(ctx), find)
	if i := slices.IndexFunc(all, func(t *tool.Tool) bool { return t.Name == in.Name }); i >= 0 {
		return all[i], cmp.Or(inner, "{}"), nil
	}
	if near := rank(all[:len(all)-1], in.Name); len(near) > 0 {
		return nil, "", fmt.Errorf("there is no tool %.100q. The nearest are %s; find_tools gives their schemas", in.Name, names(near[:min(len(near), maxSchemas)]))
	}
	return nil, "", fmt.Errorf("there is no tool %.100q. Use find_tools first", in.Name)
}
