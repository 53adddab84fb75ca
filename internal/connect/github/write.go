package github

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// GitHub's limits, in characters.
const (
	maxTitle = 256
	maxBody  = 65536
)

func visibility(repo gjson.Result) string {
	if repo.Get("visibility").String() == "internal" {
		return "internal"
	} else if repo.Get("private").Bool() {
		return "private"
	}
	return "PUBLIC"
}

// target returns the repository that a name leads to, which is another if it was renamed or transferred.
func target(ctx context.Context, c *connect.Client, name string) (gjson.Result, error) {
	named, err := parseRef(c, name)
	if err != nil {
		return gjson.Result{}, err
	}
	repo, err := c.JSON(ctx, get(c, "/repos/"+named.repo, nil))
	if err == nil && repo.Get("archived").Bool() {
		err = errors.New("the repository is archived, so nothing can be written to it")
	}
	return repo, err
}

// planFor begins the plan of a post to a repository.
func planFor(repo gjson.Result, post tool.Post) connect.Plan {
	name := repo.Get("full_name").String()
	post.Kind, post.Recipients = tool.PostIssue, []string{name}
	post.Details = append([]tool.Detail{{LabelMsg: msg.New("detail.repository", "Repository"), Value: name}, {LabelMsg: msg.New("detail.visibility", "Visibility"), Value: visibility(repo)}}, post.Details...)
	return connect.Plan{Post: post, Warnings: warnings(post.Title, post.Body), NoRule: mayEmbed(post.Body)}
}

// checkText returns the title on one line, or what is wrong with the title or the body.
func checkText(title, body string) (string, error) {
	title = strings.Join(strings.Fields(title), " ")
	if title == "" {
		return "", errors.New("the title is empty")
	} else if utf8.RuneCountInString(title) > maxTitle {
		return "", fmt.Errorf("the title is over GitHub's limit of %d characters. Shorten it", maxTitle)
	}
	return title, checkBody(body)
}

func checkBody(body string) error {
	if utf8.RuneCountInString(body) > maxBody {
		return fmt.Errorf("the body is over GitHub's limit of %d characters. Shorten it", maxBody)
	}
	return nil
}

type issueInput struct {
	Repo      string   `json:"repo" jsonschema:"owner/repo"`
	Title     string   `json:"title"`
	Body      string   `json:"body,omitempty" jsonschema:"Markdown"`
	Labels    []string `json:"labels,omitempty"`
	Assignees []string `json:"assignees,omitempty" jsonschema:"logins or @me"`
}

func createIssue(ctx context.Context, c *connect.Client, in issueInput) (connect.Plan, error) {
	title, err := checkText(in.Title, in.Body)
	if err != nil {
		return connect.Plan{}, err
	}
	repo, err := target(ctx, c, in.Repo)
	if err != nil {
		return connect.Plan{}, err
	} else if !repo.Get("has_issues").Bool() {
		return connect.Plan{}, errors.New("the repository has issues switched off. If it is a fork, its parent may take them")
	}
	for i, name := range in.Assignees {
		in.Assignees[i] = login(c, name)
	}
	labels, assignees := tidied(in.Labels), tidied(in.Assignees)
	shown, body := tool.Post{ActionMsg: msg.New("post.open_issue", "Open an issue"), Title: title, Body: in.Body}, map[string]any{"title": title, "body": in.Body}
	if labels != nil {
		body["labels"], shown.Details = labels, append(shown.Details, tool.Detail{LabelMsg: msg.New("detail.labels", "Labels"), Value: strings.Join(labels, ", ")})
	}
	if assignees != nil {
		body["assignees"], shown.Details = assignees, append(shown.Details, tool.Detail{LabelMsg: msg.New("detail.assignees", "Assignees"), Value: strings.Join(assignees, ", ")})
	}
	plan := planFor(repo, shown)
	plan.Send = func(ctx context.Context) (string, error) {
		issue, err := c.JSON(ctx, post(c, "/repos/"+repo.Get("full_name").String()+"/issues", body))
		if err != nil {
			return "", err
		}
		text := fmt.Sprintf("Opened %s: %s", refOf(issue), field(issue, "html_url"))
		if len(issue.Get("labels").Array()) < len(labels) || len(issue.Get("assignees").Array()) < len(assignees) {
			text += "\nGitHub left out labels or assignees, which only those with push access can set."
		}
		return text, nil
	}
	return plan, nil
}

type commentInput struct {
	Issue string `json:"issue" jsonschema:"owner/repo#12 or URL, of an issue or a pull request"`
	Body  string `json:"body" jsonschema:"Markdown"`
}

func comment(ctx context.Context, c *connect.Client, in commentInput) (connect.Plan, error) {
	if strings.TrimSpace(in.Body) == "" {
		return connect.Plan{}, errors.New("the comment is empty")
	} else if err := checkBody(in.Body); err != nil {
		return connect.Plan{}, err
	}
	issue, err := fetchIssue(ctx, c, in.Issue)
	if err != nil {
		return connect.Plan{}, err
	}
	item := refOf(issue)
	repo, err := target(ctx, c, item.repo)
	if err != nil {
		return connect.Plan{}, err
	}
	about := fmt.Sprintf("#%d %s", item.number, field(issue, "title"))
	shown := tool.Post{ActionMsg: msg.New("post.comment_on_issue", "Comment on an issue"), Details: []tool.Detail{{LabelMsg: msg.New("detail.issue", "Issue"), Value: about}}, Body: in.Body}
	if isPull(issue) {
		shown = tool.Post{ActionMsg: msg.New("post.comment_on_pull_request", "Comment on a pull request"), Details: []tool.Detail{{LabelMsg: msg.New("detail.pull_request", "Pull request"), Value: about}}, Body: in.Body}
	}
	plan := planFor(repo, shown)
	plan.Send = func(ctx context.Context) (string, error) {
		made, err := c.JSON(ctx, post(c, item.path("issues")+"/comments", map[string]any{"body": in.Body}))
		if err != nil {
			return "", err
		}
		return "Commented: " + field(made, "html_url"), nil
	}
	return plan, nil
}
