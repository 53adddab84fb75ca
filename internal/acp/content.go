package acp

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/terminal"
	"ambit/internal/tool"
)

func kindOf(name string) sdk.ToolKind {
	switch name {
	case "read_file", "git_status", "git_diff":
		return sdk.ToolKindRead
	case "list_files", "search", "symbols":
		return sdk.ToolKindSearch
	case "edit_file", "write_file", "apply_patch":
		return sdk.ToolKindEdit
	case "delete_file":
		return sdk.ToolKindDelete
	case "move_file":
		return sdk.ToolKindMove
	case "run_command", "git_commit":
		return sdk.ToolKindExecute
	case "web_fetch", "web_search", "browser":
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

// images returns those of a result that were made for the user to see too, such as a screenshot.
func images(result tool.Result) (content []sdk.ToolCallContent) {
	if result.ImageFile == "" {
		return nil
	}
	for _, image := range result.Images {
		content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
	}
	return content
}

func (v *view) abs(path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.cwd, path)
}

func (v *view) location(path string) []sdk.ToolCallLocation {
	if path == "" {
		return nil
	}
	return []sdk.ToolCallLocation{{Path: v.abs(path)}}
}

// describe draws an action from its effects, in the terminal's words, but leaves the files' diffs to the editor.
func (v *view) describe(what *event.Question) []sdk.ToolCallContent {
	if policy.Subject(what.Effects) == "" && what.Why == "" {
		return nil
	}
	brief := *what
	brief.Effects.Files = slices.Clone(what.Effects.Files)
	for i, file := range brief.Effects.Files {
		if file.Diff != "" {
			brief.Effects.Files[i].Diff = "\n" // no lines, whereas the absence of a diff would be explained
		}
	}
	var text strings.Builder
	screen := terminal.NewScreen(&text, nil)
	screen.Question(&brief)
	screen.Flush()
	return append(verbatim(strings.TrimSpace(text.String())), v.diffs(what.Effects.Files)...)
}

// diffs gives one for each hunk. The log holds masked hunks, never whole files.
func (v *view) diffs(files []tool.FileChange) (content []sdk.ToolCallContent) {
	for _, file := range files {
		for _, h := range hunks(file.Diff) {
			if file.Op == tool.Create {
				content = append(content, sdk.ToolDiffContent(v.abs(file.Path), h.after.String()))
			} else {
				content = append(content, sdk.ToolDiffContent(v.abs(file.Path), h.after.String(), h.before.String()))
			}
		}
	}
	return content
}

type hunk struct{ before, after strings.Builder }

func hunks(diff string) (all []*hunk) {
	for line := range strings.Lines(visible(diff)) {
		if strings.HasPrefix(line, "@@") || all == nil {
			all = append(all, new(hunk))
		}
		h := all[len(all)-1]
		if line[0] == ' ' || line[0] == '-' {
			h.before.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			h.after.WriteString(line[1:])
		}
	}
	return all
}

func visible(text string) string { return proc.EscapeInvisible(strings.ReplaceAll(text, "\r\n", "\n")) }

// fenced keeps text from being read as Markdown, in which it could hide a part of itself or load an image.
func fenced(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(visible(text), "\n") + "\n" + fence
}

func verbatim(text string) []sdk.ToolCallContent {
	if text == "" {
		return nil
	}
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(text)))}
}
