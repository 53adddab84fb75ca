package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const (
	maxHits    = 200
	maxContext = 50
)

type searchInput struct {
	Pattern    string `json:"pattern" alias:"query regex"`
	Path       string `json:"path,omitempty" alias:"directory dir folder dir_path file_path"`
	Glob       string `json:"glob,omitempty" alias:"include file_pattern include_pattern"`
	IgnoreCase bool   `json:"ignore_case,omitempty" alias:"case_insensitive -i"`
	Context    int    `json:"context,omitempty" alias:"context_lines -C" jsonschema:"Lines around"`
	FilesOnly  bool   `json:"files_only,omitempty" alias:"files_with_matches -l"`
}

func (t *toolset) prepareSearch(ctx context.Context, in searchInput) (*tool.Action, error) {
	if in.Context < 0 {
		return nil, errors.New("context cannot be negative. It is how many lines to show before and after each match")
	}
	options := search.Options{Limit: maxHits, Context: min(in.Context, maxContext)}
	if in.FilesOnly {
		options = search.Options{Limit: maxListed, FirstOfFile: true}
	}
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
		t.maskNear(start)
		// Again, in case a link to something sensitive has taken the place of a folder on the way.
		start, err := t.resolve(in.Path)
		if err != nil {
			return tool.Result{}, err
		}
		info, _ := start.Root.Lstat(start.Rel) // the search reports a failure
		if info != nil && !info.IsDir() && !info.Mode().IsRegular() {
			return tool.Result{}, t.explain(ctx, start, &workspace.NotFileError{Name: start.Name(), Mode: info.Mode()})
		}
		found, err := t.finder().Search(ctx, start, glob, pattern, options)
		if err != nil {
			return tool.Result{}, t.explain(ctx, start, err)
		}
		// The search has counted the file only if it may be opened.
		if info != nil && !info.IsDir() && found.Files == 1 {
			inDocument, err := t.searchDocument(ctx, start, pattern, options)
			if err != nil {
				return tool.Result{}, t.explain(ctx, start, err)
			}
			found = *cmp.Or(inDocument, &found)
		}
		return t.showHits(start, found, options, resultLimit(call)), nil
	}
	title := msg.New("title.search", "Search {path} for {pattern}", scope(start.Name(), in.Glob), display(edit.Cut(in.Pattern, 0, 120)))
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: run}, nil
}

// showHit gives a hit as path:line:text. With context, the path heads a file's
// hits and the lines around them are line-text. last is the hit before it.
func (t *toolset) showHit(hit, last search.Hit, options search.Options) string {
	name := t.Masker.Mask(display(hit.Name))
	if options.FirstOfFile {
		return name + "\n"
	}
	if options.Context == 0 {
		return fmt.Sprintf("%s:%d:%s\n", name, hit.Line, hit.Text)
	}
	var text strings.Builder
	first := hit.Line - len(hit.Before)
	if hit.Name != last.Name {
		text.WriteString(name + "\n")
	} else if first > last.Line+len(last.After)+1 {
		text.WriteString("--\n")
	}
	for i, line := range hit.Lines() {
		separator := '-'
		if first+i == hit.Line {
			separator = ':'
		}
		fmt.Fprintf(&text, "%d%c%s\n", first+i, separator, line)
	}
	return text.String()
}

func (t *toolset) showHits(start workspace.Path, found search.Result, options search.Options, room int) tool.Result {
	var text strings.Builder
	text.WriteString(t.Masker.Mask(realName(start)))
	var last search.Hit
	shown := 0
	for _, hit := range found.Hits {
		lines := t.showHit(hit, last, options)
		if text.Len()+len(lines) > room && shown > 0 {
			found.More = true
			break
		}
		text.WriteString(lines)
		if !options.FirstOfFile {
			t.seen.noteShownLines(hit.Name, hit.Lines())
		}
		last = hit
		shown++
	}
	unit, summary := "line", tool.Lines(shown)
	if options.FirstOfFile {
		unit, summary = "file", tool.Files(shown)
	}
	switch {
	case found.More:
		summary = msg.New("summary.over", "over {shown}", summary)
		fmt.Fprintf(&text, "[Only the first %d matching %ss are shown. Narrow the search with pattern, path or glob.]\n", shown, unit)
	case shown == 0:
		summary = msg.New("summary.no_matches", "no matches")
		fmt.Fprintf(&text, "[No matches in %s.]\n", plural(found.Files, "file"))
		if found.Ignored > 0 {
			fmt.Fprintf(&text, "[Left out: %s. Name one as path to search it.]\n", plural(found.Ignored, "ignored path"))
		}
		if found.Sensitive > 0 {
			fmt.Fprintf(&text, "[Left out: %s. Those are never searched; read_file asks the user.]\n", plural(found.Sensitive, "sensitive path"))
		}
	}
	text.WriteString(t.Masker.Mask(showProblems("searched", found.Problems)))
	return tool.Result{Text: text.String()}.WithSummary(summary)
}
