package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// maxFiles is the most that GitHub lists of a pull request.
const maxFiles = 3000

type readInput struct {
	Issue string `json:"issue" jsonschema:"owner/repo#12 or URL, of an issue or a pull request"`
	connect.Paging
}

func (in readInput) Title() string { return "Read " + in.Issue + " on GitHub" }

func fetchIssue(ctx context.Context, c *connect.Client, name string) (gjson.Result, error) {
	item, err := parseItem(c, name)
	if err != nil {
		return gjson.Result{}, err
	}
	return c.JSON(ctx, get(c, item.path("issues"), nil))
}

func read(ctx context.Context, c *connect.Client, in readInput) (string, error) {
	issue, err := fetchIssue(ctx, c, in.Issue)
	if err != nil {
		return "", err
	}
	item, text := refOf(issue), headline(issue)+quoted(issue.Get("body"))
	var sections []section
	if isPull(issue) {
		pull, err := c.JSON(ctx, get(c, item.path("pulls"), nil))
		if err != nil {
			return "", err
		}
		text += changes(pull)
		commit := "/repos/" + item.repo + "/commits/" + url.PathEscape(pull.Get("head.sha").String())
		// The combined state is left out: it says "pending" where there is no status at all.
		sections = []section{
			{title: "Check runs", path: commit + "/check-runs", within: "check_runs", describe: each(checkRun), optional: true},
			{title: "Commit statuses", path: commit + "/status", within: "statuses", describe: each(status), optional: true},
			{title: "Reviews", path: item.path("pulls") + "/reviews", describe: each(review)},
			{title: "Line comments", path: item.path("pulls") + "/comments", describe: lineComments},
		}
	}
	for _, part := range append(sections, section{title: "Comments", path: item.path("issues") + "/comments", describe: each(formatComment)}) {
		more, err := part.read(ctx, c)
		if err != nil {
			return "", err
		}
		text += more
	}
	return text, nil
}

// section is a list that belongs to an issue or pull request.
type section struct {
	title, path, within string
	describe            func([]gjson.Result) string
	// optional says that a token which sees the pull request may still not see this.
	optional bool
}

func (s section) read(ctx context.Context, c *connect.Client) (string, error) {
	items, cut, err := all(ctx, c, get(c, s.path, nil), cmp.Or(s.within, "@this"))
	if s.optional && connect.HasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return fmt.Sprintf("\n%s: unknown. %v\n", s.title, err), nil
	} else if err != nil {
		return "", err
	}
	text := s.describe(items)
	if text == "" {
		return "\n" + s.title + ": none\n", nil
	} else if cut {
		text += fmt.Sprintf("[Those after the first %d are left out]\n", len(items))
	}
	return "\n" + s.title + ":\n" + text, nil
}

func each(describe func(gjson.Result) string) func([]gjson.Result) string {
	return func(items []gjson.Result) string {
		var out strings.Builder
		for _, item := range items {
			out.WriteString(describe(item))
		}
		return out.String()
	}
}

func changes(pull gjson.Result) string {
	merging := ""
	if pull.Get("state").String() == "open" {
		merging = "merge state " + field(pull, "mergeable_state")
	}
	return "\n" + joined(
		fmt.Sprintf("From %s at %.12s into %s", field(pull, "head.label"), field(pull, "head.sha"), field(pull, "base.ref")), merging,
		labelled("review requested of", pull.Get("[requested_reviewers.#.login,requested_teams.#.slug].@flatten")),
		fmt.Sprintf("files %s, +%s -%s (github_diff shows them)", field(pull, "changed_files"), field(pull, "additions"), field(pull, "deletions")),
	) + "\n"
}

func checkRun(run gjson.Result) string {
	return check(cmp.Or(field(run, "conclusion"), field(run, "status")), field(run, "name"), field(run, "output.title"), field(run, "html_url"))
}

func status(status gjson.Result) string {
	return check(field(status, "state"), field(status, "context"), field(status, "description"), field(status, "target_url"))
}

// check gives the particulars only of one that needs looking into.
func check(outcome, name, summary, link string) string {
	if slices.Contains([]string{"success", "skipped", "neutral"}, outcome) {
		summary, link = "", ""
	}
	return joined(outcome+": "+name, summary, link) + "\n"
}

func review(review gjson.Result) string {
	state := strings.ToLower(strings.ReplaceAll(field(review, "state"), "_", " "))
	if state == "commented" && review.Get("body").String() == "" {
		return "" // it only carries line comments
	}
	return joined(author(review), state, field(review, "submitted_at")) + "\n" + quoted(review.Get("body"))
}

func formatComment(comment gjson.Result) string {
	return joined(author(comment), field(comment, "created_at")) + "\n" + quoted(comment.Get("body"))
}

// lineComments puts each reply under the comment that began its thread.
func lineComments(comments []gjson.Result) string {
	var order []int64
	threads := map[int64]string{}
	for _, comment := range comments {
		id := cmp.Or(comment.Get("in_reply_to_id").Int(), comment.Get("id").Int())
		if threads[id] == "" {
			order, threads[id] = append(order, id), "At "+place(comment)+"\n"
		}
		threads[id] += formatComment(comment)
	}
	var out strings.Builder
	for _, id := range order {
		out.WriteString(threads[id])
	}
	return out.String()
}

func place(comment gjson.Result) string {
	file := field(comment, "path")
	if line := comment.Get("line").Int(); line > 0 && comment.Get("side").String() == "LEFT" {
		return fmt.Sprintf("%s:%d (before the change)", file, line)
	} else if line > 0 {
		return fmt.Sprintf("%s:%d", file, line)
	} else if line := comment.Get("original_line").Int(); line > 0 {
		return fmt.Sprintf("%s:%d (outdated)", file, line)
	}
	return file
}

type diffInput struct {
	PullRequest string `json:"pull_request" jsonschema:"owner/repo#12 or URL"`
	Page        int    `json:"page,omitempty" jsonschema:"of 100 files"`
	connect.Paging
}

func (in diffInput) Title() string { return "Read the diff of " + in.PullRequest }

// diff goes by the list of files, since GitHub refuses a large diff in one piece.
func diff(ctx context.Context, c *connect.Client, in diffInput) (string, error) {
	item, err := parseItem(c, in.PullRequest)
	if err != nil {
		return "", err
	}
	files, err := list(ctx, c, get(c, item.path("pulls")+"/files", nil), fullPage, in.Page)
	if connect.HasStatus(err, http.StatusNotFound) {
		return "", fmt.Errorf("%w. Only a pull request has a diff", err)
	} else if err != nil {
		return "", err
	}
	text := files.text(files.Result, "It changes no files.", func(file gjson.Result) string {
		name := field(file, "filename")
		if before := field(file, "previous_filename"); before != "" {
			name = before + " → " + name
		}
		return fmt.Sprintf("File %s (%s, +%s -%s)\n%s\n", name, field(file, "status"), field(file, "additions"), field(file, "deletions"),
			cmp.Or(file.Get("patch").String(), "[GitHub gives no diff: it is binary, too large or only moved]"))
	})
	if files.more && in.Offset > 0 {
		text += "[Leave the offset out then]\n"
	} else if files.number*fullPage == maxFiles {
		text += fmt.Sprintf("[GitHub lists at most %d files]\n", maxFiles)
	}
	return text, nil
}
