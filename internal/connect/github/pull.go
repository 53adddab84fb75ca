package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const notPushed = "the head branch is not on GitHub. Push it first: run_command with argv [\"git\", \"push\", \"-u\", \"origin\", BRANCH] and unsandboxed true, " +
	"since `git push` needs the user's own credentials. For a branch in a fork, give head as owner:branch"

type pullInput struct {
	Repo  string `json:"repo" jsonschema:"owner/repo to merge into"`
	Head  string `json:"head" jsonschema:"the branch, or owner:branch in a fork"`
	Base  string `json:"base,omitempty" jsonschema:"the default branch if left out"`
	Title string `json:"title"`
	Body  string `json:"body,omitempty" jsonschema:"Markdown"`
	Draft bool   `json:"draft,omitempty"`
}

// proposal is where a pull request comes from and goes to.
type proposal struct {
	repo, base string
	// owner has the head branch: in the repository itself, or in a fork.
	owner, branch string
	fork          bool
}

func (p proposal) head() string {
	if p.fork {
		return p.owner + ":" + p.branch
	}
	return p.branch
}

// branchName takes a branch as Git prints it.
func branchName(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "refs/heads/"), "origin/")
}

func createPull(ctx context.Context, c *connect.Client, in pullInput) (connect.Plan, error) {
	title, err := checkText(in.Title, in.Body)
	if err != nil {
		return connect.Plan{}, err
	}
	repo, err := target(ctx, c, in.Repo)
	if err != nil {
		return connect.Plan{}, err
	}
	p := proposal{
		repo: repo.Get("full_name").String(), base: cmp.Or(branchName(in.Base), repo.Get("default_branch").String()),
		owner: repo.Get("owner.login").String(), branch: branchName(in.Head),
	}
	if owner, branch, named := strings.Cut(p.branch, ":"); named {
		p.owner, p.branch, p.fork = owner, branch, !strings.EqualFold(owner, p.owner)
	}
	if err := p.check(ctx, c); err != nil {
		return connect.Plan{}, err
	}
	shown := tool.Post{ActionMsg: msg.New("post.open_pull_request", "Open a pull request"), Title: title, Body: in.Body, Details: []tool.Detail{{LabelMsg: msg.New("detail.from_branch", "From"), Value: p.head()}, {LabelMsg: msg.New("detail.into", "Into"), Value: p.base}}}
	if in.Draft {
		shown.ActionMsg = msg.New("post.open_draft_pull_request", "Open a draft pull request")
	}
	plan := planFor(repo, shown)
	plan.Send = func(ctx context.Context) (string, error) {
		// Left to its default, this would let a repository's maintainers push to the user's fork.
		body := map[string]any{"title": title, "body": in.Body, "head": p.head(), "base": p.base, "draft": in.Draft, "maintainer_can_modify": false}
		pull, err := c.JSON(ctx, post(c, "/repos/"+p.repo+"/pulls", body))
		switch {
		case connect.HasCode(err, "head invalid"):
			return "", errors.New(notPushed)
		case connect.HasStatus(err, http.StatusUnprocessableEntity):
			return "", cmp.Or(p.existing(ctx, c), err)
		case err != nil:
			return "", err
		}
		return fmt.Sprintf("Opened %s: %s", ref{p.repo, int(pull.Get("number").Int())}, field(pull, "html_url")), nil
	}
	return plan, nil
}

// check finds what GitHub would refuse, so that the user is not asked for nothing.
func (p proposal) check(ctx context.Context, c *connect.Client) error {
	switch {
	case p.branch == "" || p.owner == "":
		return errors.New("head is empty. Give the branch that has the changes")
	case p.head() == p.base:
		return errors.New("head and base are the same branch. Commit to a new branch, push it, and give that as head")
	// A fork may have any name, so its branch is not looked for.
	case !p.fork && p.lacks(ctx, c, p.branch):
		return errors.New(notPushed)
	case p.lacks(ctx, c, p.base):
		return errors.New("the repository has no such base branch. Leave base out for its default branch")
	}
	return p.existing(ctx, c)
}

// lacks says whether a branch is known to be missing. A token may open pull requests without seeing branches.
func (p proposal) lacks(ctx context.Context, c *connect.Client, branch string) bool {
	_, err := c.Do(ctx, get(c, "/repos/"+p.repo+"/git/ref/"+url.PathEscape("heads/"+branch), nil))
	return connect.HasStatus(err, http.StatusNotFound, http.StatusConflict) // the latter for a repository without commits
}

// existing returns an error that names the open pull request between these branches, if there is one.
func (p proposal) existing(ctx context.Context, c *connect.Client) error {
	open, err := c.JSON(ctx, get(c, "/repos/"+p.repo+"/pulls", url.Values{"state": {"open"}, "head": {p.owner + ":" + p.branch}, "base": {p.base}}))
	if first := open.Get("0"); first.Exists() {
		return fmt.Errorf("these branches already have the pull request %s (%s). Pushing to the branch updates it", ref{p.repo, int(first.Get("number").Int())}, field(first, "html_url"))
	}
	return err
}
