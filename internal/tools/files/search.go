package files

import (
	"context"
	"fmt"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const maxHits = 200

type searchInput struct {
	Pattern    string `json:"pattern" jsonschema:"RE2, matched against each line"`
	Path       string `json:"path,omitempty" jsonschema:"A folder or a file"`
	Glob       string `json:"glob,omitempty"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
}

func (t *toolset) prepareSearch(ctx context.Context, in searchInput) (*tool.Action, error) {
	pattern, err := search.Compile(in.Pattern, in.IgnoreCase)
	if err != nil {
		return nil, err
	}
	glob, err := search.ParseGlob(in.Glob)
	if err != nil {
		return nil, err
	}
	start, err := t.existing(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		// Again, in case a link to something sensitive has taken the place of a folder on the way.
		start, err := t.resolve(in.Path)
		if err != nil {
			return tool.Result{}, err
		}
		if info, err := start.Root.Lstat(start.Rel); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return tool.Result{}, t.explain(ctx, start, &workspace.NotFileError{Name: start.Name(), Mode: info.Mode()})
		}
		found, err := t.finder().Search(ctx, start, glob, pattern, maxHits)
		if err != nil {
			return tool.Result{}, t.explain(ctx, start, err)
		}
		return t.showHits(start, found, room(call)), nil
	}
	title := "Search " + scope(start.Name(), in.Glob) + " for " + display(edit.Cut(in.Pattern, 0, 120))
	return &tool.Action{Title: title, Run: run}, nil
}

func (t *toolset) showHits(start workspace.Path, found search.Result, room int) tool.Result {
	var text strings.Builder
	text.WriteString(t.Masker.Mask(realName(start)))
	shown := 0
	for _, hit := range found.Hits {
		line := fmt.Sprintf("%s:%d:%s\n", t.Masker.Mask(display(hit.Name)), hit.Line, hit.Text)
		if text.Len()+len(line) > room && shown > 0 {
			found.More = true
			break
		}
		text.WriteString(line)
		shown++
	}
	summary := plural(shown, "line")
	switch {
	case found.More:
		summary = "over " + summary
		fmt.Fprintf(&text, "[Only the first %d matching lines are shown. Narrow the search with pattern, path or glob.]\n", shown)
	case shown == 0:
		summary = "no matches"
		fmt.Fprintf(&text, "[No matches in %s.]\n", plural(found.Files, "file"))
		if found.Ignored > 0 {
			fmt.Fprintf(&text, "[Left out: %s. Name one as path to search it.]\n", plural(found.Ignored, "ignored path"))
		}
		if found.Sensitive > 0 {
			fmt.Fprintf(&text, "[Left out: %s. Those are never searched; read_file asks the user.]\n", plural(found.Sensitive, "sensitive path"))
		}
	}
	text.WriteString(t.Masker.Mask(showProblems("searched", found.Problems)))
	return tool.Result{Text: text.String(), Summary: summary}
}
