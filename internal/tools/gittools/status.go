package gittools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace/git"
)

// maxGroupBytes gives each of a status's four groups its share of the result.
const maxGroupBytes = maxResultBytes / 4

func (t tools) prepareStatus(context.Context, struct{}) (*tool.Action, error) {
	title := msg.New("title.git_status", "Git status")
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		return t.status(ctx)
	}}, nil
}

func (t tools) status(ctx context.Context) (tool.Result, error) {
	repo, err := t.repo(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	branch, records, err := t.porcelain(ctx, repo.Prefix, "normal")
	if err != nil {
		return tool.Result{}, err
	}
	records = slices.DeleteFunc(records, func(r record) bool { return t.unreadable(r.path) || r.from != "" && t.unreadable(r.from) })
	var text strings.Builder
	fmt.Fprintf(&text, "Branch: %s\n", shown(branch))
	if operation := unfinished(repo); operation != "" {
		fmt.Fprintf(&text, "A %s is in progress.\n", operation)
	}
	if repo.Prefix != "" {
		fmt.Fprintf(&text, "The workspace is %s in the repository; only it is shown.\n", shown(repo.Prefix))
	}
	groups, files := groupStatus(records), len(records)
	for _, name := range []string{"Conflicts", "Staged", "Not staged", "Untracked"} {
		writeGroup(&text, name, groups[name])
	}
	if files == 0 {
		text.WriteString("No changes.\n")
	}
	return tool.Result{Text: t.Masker.Mask(text.String())}.WithSummary(msg.Plural(files, msg.New("summary.one_change", "1 change"), msg.New("summary.changes", "{count} changes", files))), nil
}

// groupStatus turns the records of a porcelain status into lines by heading.
func groupStatus(records []record) map[string][]string {
	words := map[byte]string{'M': "modified", 'T': "type changed", 'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied"}
	groups := map[string][]string{}
	for _, r := range records {
		name := shown(r.path)
		if r.sensitive() {
			name += " (sensitive)"
		}
		if r.from != "" {
			name += " (from " + shown(r.from) + ")"
		}
		if r.inSubmodule {
			name += " (in a submodule)"
		}
		switch {
		case r.untracked():
			groups["Untracked"] = append(groups["Untracked"], name)
		case r.conflict():
			groups["Conflicts"] = append(groups["Conflicts"], name)
		default:
			for i, heading := range []string{"Staged", "Not staged"} {
				if word := words[r.code[i]]; word != "" {
					groups[heading] = append(groups[heading], word+": "+name)
				}
			}
		}
	}
	return groups
}

func writeGroup(text *strings.Builder, heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	limit := text.Len() + maxGroupBytes
	fmt.Fprintf(text, "%s:\n", heading)
	for i, line := range lines {
		if text.Len()+len(line) > limit {
			fmt.Fprintf(text, "  [and %d more: call git_diff with a path to see one folder's]\n", len(lines)-i)
			return
		}
		fmt.Fprintf(text, "  %s\n", line)
	}
}

// unfinished names the operation that a repository is in the middle of, if any.
func unfinished(repo git.Repo) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"},
		{"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(repo.GitDir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return ""
}
