package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

func (f *Fake) routeAPI() {
	const repo, ok = "/repos/{owner}/{repo}", http.StatusOK
	f.api.HandleFunc("POST /credentials/revoke", f.revoke)
	f.api.HandleFunc("DELETE /applications/{app}/token", f.revokeAsApp)
	f.route("GET /user", "", func(c *call) (int, any) { return ok, c.self() })
	f.route("GET /issues", "", func(c *call) (int, any) { return c.listIssues(f.visible(c), Login) })
	f.route("GET /notifications", "", f.notifications)
	f.route("GET /search/issues", "", f.searchIssues)
	f.route("GET /search/code", "", f.searchCode)
	f.route("GET /search/repositories", "", f.searchRepositories)
	f.route("GET "+repo, "", func(c *call) (int, any) { return ok, c.repository(c.repo) })
	f.route("GET "+repo+"/git/ref/{ref...}", "contents=read", (*call).gitRef)
	f.route("GET "+repo+"/issues", "issues=read", func(c *call) (int, any) { return c.listIssues(c.repo.issues, c.FormValue("assignee")) })
	f.route("POST "+repo+"/issues", "issues=write", f.createIssue)
	f.route("GET "+repo+"/issues/{number}", "issues=read", func(c *call) (int, any) { return ok, c.issueObject(0, c.issue) })
	f.route("GET "+repo+"/issues/{number}/events", "issues=read", func(c *call) (int, any) { return ok, paged(c, c.issue.events, c.event) })
	f.route("GET "+repo+"/issues/{number}/comments", "issues=read", func(c *call) (int, any) { return ok, paged(c, c.issue.Comments, c.comment) })
	f.route("POST "+repo+"/issues/{number}/comments", "issues=write", (*call).createComment)
	f.route("GET "+repo+"/pulls", "pull_requests=read", func(c *call) (int, any) {
		return ok, paged(c, c.repo.openPulls(c.FormValue("head"), c.FormValue("base")), c.pull)
	})
	f.route("POST "+repo+"/pulls", "pull_requests=write", f.createPull)
	f.route("GET "+repo+"/pulls/{number}", "pull_requests=read", func(c *call) (int, any) { return ok, c.pull(0, c.issue) })
	f.route("GET "+repo+"/pulls/{number}/files", "pull_requests=read", func(c *call) (int, any) { return ok, paged(c, c.issue.Files, c.file) })
	f.route("GET "+repo+"/pulls/{number}/reviews", "pull_requests=read", func(c *call) (int, any) { return ok, paged(c, c.issue.Reviews, c.review) })
	f.route("POST "+repo+"/pulls/{number}/reviews", "pull_requests=write", (*call).createReview)
	f.route("GET "+repo+"/actions/jobs/{job}/logs", "actions=read", (*call).jobLog)
	f.route("GET "+repo+"/pulls/{number}/comments", "pull_requests=read", func(c *call) (int, any) { return ok, paged(c, c.issue.LineComments, c.lineComment) })
	f.route("GET "+repo+"/commits/{ref}/check-runs", "checks=read", atCommit((*call).checkRuns))
	f.route("GET "+repo+"/commits/{ref}/status", "statuses=read", atCommit((*call).statuses))
}

// repositories returns those that a list across repositories draws on.
func (f *Fake) repositories(c *call) []*Repository {
	return slices.DeleteFunc(slices.Clone(f.repos), func(repo *Repository) bool {
		if repo.SSO {
			c.header.Set("X-GitHub-SSO", "partial-results; organizations=1")
		}
		return repo.SSO || !c.sees(repo)
	})
}

func (f *Fake) visible(c *call) (issues []*Issue) {
	for _, repo := range f.repositories(c) {
		issues = append(issues, repo.issues...)
	}
	return issues
}

func (i *Issue) state() string {
	if i.Closed || i.Merged {
		return "closed"
	}
	return "open"
}

func (c *call) listIssues(issues []*Issue, assignee string) (int, any) {
	state, labels := cmp.Or(c.FormValue("state"), "open"), strings.FieldsFunc(c.FormValue("labels"), func(r rune) bool { return r == ',' })
	since, err := time.Parse(time.RFC3339, cmp.Or(c.FormValue("since"), "1970-01-01T00:00:00Z"))
	if err != nil || !slices.Contains([]string{"open", "closed", "all"}, state) {
		return invalid(object{"resource": "Issue", "field": "state", "code": "invalid"})
	}
	issues = slices.DeleteFunc(slices.Clone(issues), func(issue *Issue) bool {
		return issue.MovedTo != "" || state != "all" && state != issue.state() || issue.Updated.Before(since) ||
			assignee != "" && !slices.Contains(issue.Assignees, assignee) && (assignee != "none" || issue.Assignees != nil) ||
			slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(issue.Labels, label) })
	})
	if slices.Reverse(issues); c.FormValue("sort") == "updated" {
		slices.SortStableFunc(issues, func(a, b *Issue) int { return b.Updated.Compare(a.Updated) })
	}
	return http.StatusOK, paged(c, issues, c.issueObject)
}

func (f *Fake) notifications(c *call) (int, any) {
	if c.fineGrained() {
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	} else if !slices.Contains(c.scopes, "repo") && !slices.Contains(c.scopes, "notifications") {
		return refuse(http.StatusForbidden, "Missing the 'notifications' scope.")
	}
	issues := slices.DeleteFunc(f.visible(c), func(issue *Issue) bool { return issue.Notified == "" || issue.Read && c.FormValue("all") != "true" })
	return http.StatusOK, paged(c, issues, c.thread)
}

func (c *call) gitRef() (int, any) {
	branch, isBranch := strings.CutPrefix(c.PathValue("ref"), "heads/")
	if !isBranch || !slices.Contains(c.repo.branches, branch) {
		return notFound()
	}
	self := c.api(c.URL.EscapedPath())
	return http.StatusOK, object{"ref": "refs/heads/" + branch, "node_id": "ref", "url": self, "object": object{"type": "commit", "sha": sha(branch), "url": self}}
}

// atCommit serves a route about the head commit of a pull request.
func atCommit(render func(*call) object) func(*call) (int, any) {
	return func(c *call) (int, any) {
		for _, c.issue = range c.repo.issues {
			if c.issue.Head != "" && sha(c.issue.Head) == c.PathValue("ref") {
				return http.StatusOK, render(c)
			}
		}
		return notFound()
	}
}

// label returns a branch as owner:branch.
func (r *Repository) label(branch string) string {
	if strings.Contains(branch, ":") {
		return branch
	}
	return r.owner() + ":" + branch
}

func (r *Repository) owner() string {
	owner, _, _ := strings.Cut(r.Name, "/")
	return owner
}

// openPulls ignores a head without an owner, as GitHub does.
func (r *Repository) openPulls(head, base string) []*Issue {
	return slices.DeleteFunc(slices.Clone(r.issues), func(pull *Issue) bool {
		return pull.Head == "" || pull.state() != "open" || strings.Contains(head, ":") && r.label(pull.Head) != head || base != "" && pull.Base != base
	})
}

// draft reads the issue or pull request that a call creates. The status is 0 if it is valid.
func (c *call) draft() (issue Issue, _ int, _ any) {
	var in struct {
		Title, Body, Head, Base string
		Labels, Assignees       []string
		Draft                   bool
	}
	if !c.decode(&in) || strings.TrimSpace(in.Title) == "" || utf8.RuneCountInString(in.Title) > 256 || utf8.RuneCountInString(in.Body) > 65536 {
		status, body := invalid(object{"resource": "Issue", "field": "title", "code": "invalid"})
		return issue, status, body
	}
	return Issue{Title: in.Title, Body: in.Body, Author: Login, Labels: in.Labels, Assignees: in.Assignees, Head: in.Head, Base: in.Base, Draft: in.Draft}, 0, nil
}

func (f *Fake) createIssue(c *call) (int, any) {
	issue, status, body := c.draft()
	if status != 0 {
		return status, body
	} else if c.repo.NoIssues {
		return refuse(http.StatusGone, "Issues has been disabled in this repository.")
	}
	if c.repo.Visitor {
		issue.Labels, issue.Assignees = nil, nil
	}
	return http.StatusCreated, c.issueObject(0, f.add(c.repo, issue))
}

func (f *Fake) createPull(c *call) (int, any) {
	pull, status, body := c.draft()
	pull.Head = strings.TrimPrefix(pull.Head, c.repo.owner()+":")
	switch {
	case status != 0:
		return status, body
	case !slices.Contains(c.repo.branches, pull.Base):
		return invalid(object{"resource": "PullRequest", "field": "base", "code": "invalid"})
	case !slices.Contains(c.repo.branches, pull.Head):
		return invalid(object{"resource": "PullRequest", "field": "head", "code": "invalid"})
	case pull.Head == pull.Base:
		return invalid(object{"resource": "PullRequest", "code": "custom", "message": "No commits between " + pull.Base + " and " + pull.Head})
	case len(c.repo.openPulls(c.repo.label(pull.Head), pull.Base)) > 0:
		return invalid(object{"resource": "PullRequest", "code": "custom", "message": "A pull request already exists for " + c.repo.label(pull.Head) + "."})
	}
	return http.StatusCreated, c.pull(0, f.add(c.repo, pull))
}

func (c *call) createComment() (int, any) {
	var in struct{ Body string }
	if !c.decode(&in) || strings.TrimSpace(in.Body) == "" || utf8.RuneCountInString(in.Body) > 65536 {
		return invalid(object{"resource": "IssueComment", "field": "body", "code": "invalid"})
	}
	made := Comment{Login, in.Body}
	c.issue.Comments, c.issue.Updated = append(c.issue.Comments, made), time.Now()
	return http.StatusCreated, c.comment(len(c.issue.Comments)-1, made)
}
