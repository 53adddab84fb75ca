package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	maxLineComments = 50
	// shortCommit is the fewest characters that name a commit.
	shortCommit = 7
)

type reviewInput struct {
	PullRequest string        `json:"pull_request" jsonschema:"owner/repo#12 or URL"`
	Commit      string        `json:"commit" jsonschema:"the head commit that you read, as github_read gives it"`
	Verdict     string        `json:"verdict,omitempty" jsonschema:"comment (default), approve or request_changes"`
	Body        string        `json:"body,omitempty" jsonschema:"Markdown"`
	Comments    []lineComment `json:"comments,omitempty"`
}

type lineComment struct {
	Path      string `json:"path"`
	Line      int    `json:"line" jsonschema:"in the new file; it must be in the diff"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"for a range that ends at line"`
	Removed   bool   `json:"removed,omitempty" jsonschema:"the lines are those of the old file"`
	Body      string `json:"body"`
}

func (in reviewInput) verdict() (event string, action *msg.Message, _ error) {
	switch event = strings.ToUpper(cmp.Or(strings.TrimSpace(in.Verdict), "comment")); event {
	case "COMMENT":
		return event, msg.New("post.review_pull_request", "Review a pull request"), nil
	case "APPROVE":
		return event, msg.New("post.approve_pull_request", "Approve a pull request"), nil
	case "REQUEST_CHANGES":
		return event, msg.New("post.request_changes", "Request changes to a pull request"), nil
	}
	return "", nil, errors.New("verdict must be comment, approve or request_changes")
}

func submitReview(ctx context.Context, c *connect.Client, in reviewInput) (none connect.Plan, _ error) {
	event, action, err := in.verdict()
	switch {
	case err != nil:
		return none, err
	case event != "APPROVE" && strings.TrimSpace(in.Body) == "":
		return none, errors.New("the review needs a body that sums it up")
	case len(in.Comments) > maxLineComments:
		return none, fmt.Errorf("a review can have %d line comments. Keep those that matter most", maxLineComments)
	}
	item, pull, err := fetchPull(ctx, c, in.PullRequest)
	if err := cmp.Or(checkBody(in.Body), err); err != nil {
		return none, err
	}
	head, read := pull.Get("head.sha").String(), strings.ToLower(strings.TrimSpace(in.Commit))
	if len(read) < shortCommit || !strings.HasPrefix(head, read) {
		return none, errors.New("that is not the pull request's head commit, so it may have changed since you read it. Read it and its diff again")
	} else if event != "COMMENT" && strings.EqualFold(pull.Get("user.login").String(), login(c, "@me")) {
		return none, errors.New("the user wrote this pull request, so the verdict can only be comment")
	}
	repo, err := target(ctx, c, item.repo)
	if err != nil {
		return none, err
	}
	text, comments, err := in.placeComments(ctx, c, item)
	if err != nil {
		return none, err
	}
	plan := planFor(repo, tool.Post{ActionMsg: action, Body: text, Details: []tool.Detail{
		{LabelMsg: msg.New("detail.pull_request", "Pull request"), Value: fmt.Sprintf("#%d %s", item.number, field(pull, "title"))},
		{LabelMsg: msg.New("detail.commit", "Commit"), Value: head},
	}})
	// Each text is Markdown of its own, so a code fence that one leaves open hides no mention in the next.
	texts := []string{in.Body}
	for _, comment := range in.Comments {
		texts = append(texts, comment.Body)
	}
	if plan.Warnings = warnings(texts...); event == "APPROVE" {
		plan.NoRule, plan.Warnings = true, append(plan.Warnings, msg.New("post.approval_merges", "An approval in your name can let this code be merged, so it asks every time."))
	}
	plan.Send = func(ctx context.Context) (string, error) {
		made, err := c.JSON(ctx, post(c, item.path("pulls")+"/reviews", map[string]any{"commit_id": head, "event": event, "body": in.Body, "comments": comments}))
		if err != nil {
			return "", err
		}
		return "Reviewed: " + field(made, "html_url"), nil
	}
	return plan, nil
}

// fetchPull also returns where the pull request is now.
func fetchPull(ctx context.Context, c *connect.Client, name string) (ref, gjson.Result, error) {
	issue, err := fetchIssue(ctx, c, name)
	if err != nil {
		return ref{}, issue, err
	} else if !isPull(issue) {
		return ref{}, issue, errors.New("that is an issue, not a pull request")
	}
	pull, err := c.JSON(ctx, get(c, refOf(issue).path("pulls"), nil))
	return refOf(issue), pull, err
}

// placeComments returns the review as the user is shown it, and its comments as GitHub takes them.
// GitHub would refuse the whole review over one line that is not in the diff, and not say which.
func (in reviewInput) placeComments(ctx context.Context, c *connect.Client, item ref) (text string, comments []map[string]any, err error) {
	var files []gjson.Result
	if len(in.Comments) > 0 {
		if files, _, err = all(ctx, c, get(c, item.path("pulls")+"/files", nil), "@this"); err != nil {
			return "", nil, err
		}
	}
	text, comments = in.Body, []map[string]any{}
	for n, comment := range in.Comments {
		i := slices.IndexFunc(files, func(file gjson.Result) bool { return file.Get("filename").String() == comment.Path })
		if i < 0 {
			return "", nil, fmt.Errorf("comment %d is on a file that the pull request does not change", n+1)
		}
		place, fields, err := comment.place(files[i].Get("patch").String())
		if err != nil {
			return "", nil, fmt.Errorf("comment %d: %w", n+1, err)
		}
		text, comments = text+"\n\n── "+place+"\n"+comment.Body, append(comments, fields)
	}
	return strings.TrimLeft(text, "\n"), comments, nil
}

func (l lineComment) place(patch string) (shown string, fields map[string]any, _ error) {
	if strings.TrimSpace(l.Body) == "" {
		return "", nil, errors.New("it is empty")
	}
	side, note, first := "RIGHT", "", cmp.Or(l.StartLine, l.Line)
	if l.Removed {
		side, note = "LEFT", " (before the change)"
	}
	ranges := hunkRanges(patch, l.Removed)
	if !slices.ContainsFunc(ranges, func(r lineRange) bool { return r.first <= first && first <= l.Line && l.Line <= r.last }) {
		return "", nil, fmt.Errorf("its lines must be within one part of the file's diff, which has the lines %v. Put it in the body otherwise", ranges)
	}
	shown, fields = fmt.Sprint(l.Line), map[string]any{"path": l.Path, "line": l.Line, "side": side, "body": l.Body}
	if first < l.Line {
		shown, fields["start_line"], fields["start_side"] = lineRange{first, l.Line}.String(), first, side
	}
	return connect.Line(l.Path, 300) + ":" + shown + note, fields, checkBody(l.Body)
}

type lineRange struct{ first, last int }

func (r lineRange) String() string { return fmt.Sprintf("%d-%d", r.first, r.last) }

// hunkRanges returns the lines that a patch shows of the new file, or of the old one.
func hunkRanges(patch string, old bool) (ranges []lineRange) {
	for line := range strings.Lines(patch) {
		header := strings.Fields(line)
		if !strings.HasPrefix(line, "@@ ") || len(header) < 3 {
			continue
		}
		side, first, count := header[2], 0, 1
		if old {
			side = header[1]
		}
		if _, _ = fmt.Sscanf(side[1:], "%d,%d", &first, &count); count > 0 { // a count of 1 may be left out
			ranges = append(ranges, lineRange{first, first + count - 1})
		}
	}
	return ranges
}
