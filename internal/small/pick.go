package small

import (
	"slices"
	"strings"

	"ambit/internal/agent/textcall"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

const (
	// maxPicked and the finder's two make eight.
	maxPicked = 6
	// maxMatched of them are picked by the request, so that some of the staples stay.
	maxMatched = 3
	// maxBytes bounds the definitions of those picked, and so the first request.
	maxBytes = 1650
	// A hint names maxHints tools, with their arguments if those fit in maxOutline bytes.
	maxHints, maxOutline = 2, 400
)

// essentials are offered wherever they exist.
func essentials() []string { return []string{"read_file", "finish_goal", "raise_objection"} }

// commonTools fill the places that are left, the most useful first.
func commonTools() []string {
	return []string{"read_file", "edit_file", "search", "run_command", "write_file", "list_files", "web_search", "web_fetch"}
}

func named(tools []*tool.Tool, names ...string) (found []*tool.Tool) {
	for _, name := range names {
		if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
			found = append(found, tools[i])
		}
	}
	return found
}

// kept returns the tools that were picked before, unless one of them has gone or an essential one has come.
func kept(known []*tool.Tool, picked []string) []*tool.Tool {
	names := slices.DeleteFunc(slices.Clone(picked), isFinder)
	same := named(known, names...)
	if picked == nil || len(same) < len(names) || len(named(same, essentials()...)) < len(named(known, essentials()...)) {
		return nil
	}
	return append([]*tool.Tool{}, same...)
}

// pick returns the staples first and in one order, so that conversations share the start of a server's cache.
func pick(known, matches []*tool.Tool, need ToolNeeds) []*tool.Tool {
	var picked []*tool.Tool
	size := 0
	add := func(most int, tools []*tool.Tool) {
		for _, t := range tools {
			weight := finder.DefinitionSize(shortened(t))
			if most > 0 && len(picked) < maxPicked && size+weight <= maxBytes && !slices.Contains(picked, t) {
				picked, size, most = append(picked, t), size+weight, most-1
			}
		}
	}
	add(maxPicked, named(known, append(essentials(), need.Wanted...)...))
	add(maxMatched, matches)
	add(maxPicked, named(known, commonTools()...))
	add(maxPicked, matches)
	first := named(picked, commonTools()...)
	return append(first, slices.DeleteFunc(picked, func(t *tool.Tool) bool { return slices.Contains(first, t) })...)
}

// matching returns the tools that a request clearly points to, best first.
func matching(known []*tool.Tool, request string) (matches []*tool.Tool) {
	briefly := make([]*tool.Tool, len(known))
	for i, t := range known {
		// A built-in tool is known by its keywords alone: the words of its description are in every request.
		briefly[i] = &tool.Tool{Spec: t.Spec}
		if _, builtIn := briefOf(t.Name); builtIn {
			briefly[i].Description = ""
		}
	}
	for _, t := range finder.Match(briefly, request) {
		matches = append(matches, known[slices.Index(briefly, t)])
	}
	return matches
}

func hint(tools []*tool.Tool) string {
	if len(tools) == 0 {
		return ""
	}
	lines := []string{"These tools may help. Run one with call_tool:"}
	for _, t := range tools[:min(len(tools), maxHints)] {
		outline := textcall.Outline(shortened(t).Schema)
		if len(outline) > maxOutline {
			outline = "(find_tools gives its arguments)"
		}
		lines = append(lines, "- "+t.Name+" "+outline)
	}
	return strings.Join(lines, "\n")
}
