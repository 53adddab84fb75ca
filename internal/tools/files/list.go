package files

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const (
	maxListed = 500
	// usualName is the length of a line in a listing, in bytes.
	usualName = 32
	// usualDetails is what a size and a date add to it.
	usualDetails = 28
)

type listInput struct {
	Path    string `json:"path,omitempty" alias:"directory dir folder dir_path file_path"`
	Glob    string `json:"glob,omitempty" alias:"pattern include" jsonschema:"e.g. src/**/*.{ts,tsx}"`
	Details bool   `json:"details,omitempty" alias:"long" jsonschema:"Sizes and dates"`
}

func (t *toolset) prepareList(ctx context.Context, in listInput) (*tool.Action, error) {
	start, err := t.existing(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	glob, err := search.ParseGlob(in.Glob)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		listing, err := t.finder().List(ctx, start, glob)
		if err != nil {
			return tool.Result{}, t.explain(ctx, start, err)
		}
		result := showListing(listing, in, resultLimit(call))
		result.Text = t.Masker.Mask(realName(start) + result.Text + showProblems("listed", listing.Problems))
		return result, nil
	}
	title := msg.New("title.list", "List {path}", scope(start.Name(), in.Glob))
	return &tool.Action{Title: title.Text, TitleMsg: title, Reads: start.Name(), Run: run}, nil
}

func scope(name, glob string) string {
	if glob == "" {
		return display(name)
	}
	return display(name) + " (" + display(glob) + ")"
}

func showListing(listing search.Listing, in listInput, room int) tool.Result {
	ignored, globbed := ignoredNote(listing), in.Glob != ""
	all := slices.DeleteFunc(listing.Entries, func(entry search.Entry) bool { return entry.Ignored || globbed && entry.Mode.IsDir() })
	// inside counts the entries under each folder that are not folders themselves.
	inside, total := map[string]int{}, 0
	for _, entry := range all {
		if !entry.Mode.IsDir() {
			total++
			for dir := path.Dir(entry.Rel); dir != "."; dir = path.Dir(dir) {
				inside[dir]++
			}
		}
	}
	entries, depth := all, 0
	if !globbed {
		usualLine := usualName
		if in.Details {
			usualLine += usualDetails
		}
		entries, depth = overview(all, inside, min(room/usualLine, maxListed))
	}
	var text strings.Builder
	for i, entry := range entries {
		line := display(path.Join(listing.Dir.Name(), entry.Rel)) + label(entry, inside[entry.Rel])
		if in.Details {
			line += details(listing.Dir.Join(entry.Rel))
		}
		line += "\n"
		if i == maxListed || text.Len()+len(line) > room {
			fmt.Fprintf(&text, "[%d more are not shown. Narrow the list with path or glob.]\n", len(entries)-i)
			break
		}
		text.WriteString(line)
	}
	switch {
	case len(entries) == 0 && globbed:
		text.WriteString("[No file matches the glob.]\n")
	case len(entries) == 0:
		text.WriteString("[There is nothing to list.]\n")
	case depth > 0:
		fmt.Fprintf(&text, "[%s in all, so folders below level %d are not opened. List one by its path, or use glob.]\n", plural(total, "file"), depth)
	}
	return tool.Result{Text: text.String() + ignored}.WithSummary(tool.Files(total))
}

// overview returns the entries down to the deepest level that fits, and that
// level if there are deeper ones. A folder is left out where its files are shown.
func overview(all []search.Entry, inside map[string]int, most int) (entries []search.Entry, cutAt int) {
	for depth := 1; ; depth++ {
		var these []search.Entry
		deeper := false
		for _, entry := range all {
			level := strings.Count(entry.Rel, "/") + 1
			deeper = deeper || level > depth
			if level == depth || level < depth && inside[entry.Rel] == 0 {
				these = append(these, entry)
			}
		}
		if len(these) > most && depth > 1 {
			return entries, depth - 1
		}
		if entries = these; !deeper {
			return entries, 0
		}
	}
}

func ignoredNote(listing search.Listing) string {
	count := 0
	for _, entry := range listing.Entries {
		if entry.Ignored {
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("[Left out: %s. Name one as path to see it.]\n", plural(count, "ignored path"))
}

func label(entry search.Entry, files int) (text string) {
	if entry.Mode.IsDir() {
		text = "/"
	}
	switch {
	case entry.Sensitive:
		text += " (sensitive)"
	case entry.Mode&fs.ModeSymlink != 0:
		text += " (link)"
	case files > 0:
		text += " (" + plural(files, "file") + ")"
	}
	return text
}

// details gives a file's size in bytes, and the local time of its last change.
func details(file workspace.Path) string {
	info, err := file.Root.Lstat(file.Rel)
	if err != nil {
		return "" // it has gone since it was listed
	}
	changed := "\t" + info.ModTime().Format("2006-01-02 15:04")
	if !info.Mode().IsRegular() {
		return changed
	}
	return fmt.Sprintf("\t%d B%s", info.Size(), changed)
}

func showProblems(verb string, problems []string) string {
	const most = 5
	if len(problems) == 0 {
		return ""
	}
	list := display(strings.Join(problems[:min(len(problems), most)], "; "))
	if len(problems) > most {
		list += fmt.Sprintf("; and %d more", len(problems)-most)
	}
	return "[Not " + verb + ": " + edit.Cut(list, 0, 1000) + ".]\n"
}
