package githubtest

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"maps"
	"strings"
	"time"
)

// longAgo is the time of what has no time of its own.
const longAgo = "2026-01-05T09:00:00Z"

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func sha(of string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(of)))[:40] }

// linked adds an object's own address, and a NAME_url below it for each of the names.
func linked(o object, self, names string) object {
	o["url"], o["node_id"] = self, sha(self)[:16]
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = self + "/" + name
	}
	return o
}

// filled gives each of the names that the object lacks the same value.
func filled(o object, value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		if _, has := o[name]; !has {
			o[name] = value
		}
	}
	return o
}

func links(self, names string) object { return filled(object{}, object{"href": self}, names) }

// user is nil for a deleted account.
func (c *call) user(login string) object {
	if login == "" {
		return nil
	}
	return linked(object{
		"login": login, "id": crc32.ChecksumIEEE([]byte(login)), "type": "User", "site_admin": false, "gravatar_id": "", "html_url": c.web("/" + login),
	}, c.api("/users/"+login), "avatar events followers following gists organizations received_events repos starred subscriptions")
}

func (c *call) users(logins []string) []object {
	users := []object{}
	for _, login := range logins {
		users = append(users, c.user(login))
	}
	return users
}

func (c *call) self() object {
	user := filled(c.user(Login), nil, "bio blog company email hireable location name")
	return filled(filled(user, 0, "followers following public_gists public_repos"), longAgo, "created_at updated_at")
}

func (c *call) repository(repo *Repository) object {
	o := linked(object{
		"id": repo.id, "name": strings.TrimPrefix(repo.Name, repo.owner()+"/"), "full_name": repo.Name, "owner": c.user(repo.owner()),
		"description": repo.Description, "private": repo.Private, "visibility": repo.visibility(),
		"archived": repo.Archived, "has_issues": !repo.NoIssues, "default_branch": repo.DefaultBranch, "html_url": c.web("/" + repo.Name),
	}, c.api("/repos/"+repo.Name), `archive assignees blobs branches clone collaborators comments commits compare contents contributors deployments
		downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges milestones
		notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees`)
	filled(o, 0, "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count")
	filled(o, false, "disabled fork has_discussions has_downloads has_pages has_projects has_wiki")
	return filled(filled(o, nil, "homepage language license mirror_url"), longAgo, "created_at pushed_at updated_at")
}

func (c *call) issuePage(issue *Issue) string {
	kind := "issues"
	if issue.Head != "" {
		kind = "pull"
	}
	return c.web(fmt.Sprintf("/%s/%s/%d", issue.repo.Name, kind, issue.Number))
}

func (c *call) issueRoute(issue *Issue, collection string) string {
	return c.api(fmt.Sprintf("/repos/%s/%s/%d", issue.repo.Name, collection, issue.Number))
}

func (i *Issue) mergedAt() any {
	if i.Merged {
		return stamp(i.Updated)
	}
	return nil
}

func (c *call) issueObject(_ int, issue *Issue) object {
	labels := []object{}
	for i, name := range issue.Labels {
		labels = append(labels, linked(object{"id": i + 1, "name": name, "description": "", "color": "ededed", "default": false, "archived_by": nil}, c.api("/labels"), ""))
	}
	o := linked(object{
		"id": issue.id, "number": issue.Number, "title": issue.Title, "body": issue.Body, "state": issue.state(), "locked": false,
		"user": c.user(issue.Author), "author_association": "MEMBER", "labels": labels, "assignees": c.users(issue.Assignees), "comments": len(issue.Comments),
		"created_at": longAgo, "updated_at": stamp(issue.Updated), "html_url": c.issuePage(issue), "repository_url": c.api("/repos/" + issue.repo.Name),
	}, c.issueRoute(issue, "issues"), "comments events labels")
	if issue.Head != "" {
		o["draft"] = issue.Draft
		o["pull_request"] = linked(object{"html_url": c.issuePage(issue), "merged_at": issue.mergedAt()}, c.issueRoute(issue, "pulls"), "diff patch")
	}
	return filled(o, nil, "assignee closed_at milestone")
}

func (c *call) pull(_ int, pull *Issue) object {
	side := func(branch string) object {
		owner, name, _ := strings.Cut(pull.repo.label(branch), ":")
		return object{"label": owner + ":" + name, "ref": name, "sha": sha(branch), "user": c.user(owner), "repo": c.repository(pull.repo)}
	}
	o, self, additions, deletions := c.issueObject(0, pull), c.issueRoute(pull, "pulls"), 0, 0
	for _, file := range pull.Files {
		additions, deletions = additions+file.count("+"), deletions+file.count("-")
	}
	delete(o, "pull_request")
	maps.Copy(o, object{
		"head": side(pull.Head), "base": side(pull.Base), "merged": pull.Merged, "merged_at": pull.mergedAt(), "mergeable": true, "mergeable_state": "clean",
		"maintainer_can_modify": false, "commits": 1, "changed_files": len(pull.Files), "additions": additions, "deletions": deletions,
		"requested_reviewers": c.users(pull.Reviewers), "review_comments": len(pull.LineComments), "_links": links(self, "comments commits statuses html issue review_comments review_comment self"),
	})
	return filled(linked(o, self, "commits diff issue patch review_comment review_comments statuses"), nil, "auto_merge merge_commit_sha merged_by")
}

func (f File) count(sign string) int { return strings.Count(f.Patch, "\n"+sign) }

func (c *call) file(_ int, file File) object {
	o := linked(object{
		"filename": file.Name, "sha": sha(file.Name), "status": "modified",
		"additions": file.count("+"), "deletions": file.count("-"), "changes": file.count("+") + file.count("-"),
	}, c.api(c.URL.Path), "blob contents raw")
	if file.Patch != "" {
		o["patch"] = file.Patch
	}
	if file.Former != "" {
		o["status"], o["previous_filename"] = "renamed", file.Former
	}
	return o
}

// remark is what comments and reviews share.
func (c *call) remark(i int, anchor, author, body string) object {
	return linked(object{
		"id": i + 1, "user": c.user(author), "author_association": "MEMBER", "body": body, "created_at": longAgo, "updated_at": longAgo,
		"html_url": fmt.Sprintf("%s#%s%d", c.issuePage(c.issue), anchor, i+1),
	}, c.api(c.URL.Path), "")
}

func (c *call) comment(i int, comment Comment) object {
	return filled(c.remark(i, "issuecomment-", comment.Author, comment.Body), c.issueRoute(c.issue, "issues"), "issue_url")
}

func (c *call) review(i int, review Review) object {
	o, pull := c.remark(i, "pullrequestreview-", review.Author, review.Body), c.issueRoute(c.issue, "pulls")
	maps.Copy(o, object{"state": review.State, "submitted_at": longAgo, "commit_id": sha(c.issue.Head), "pull_request_url": pull, "_links": links(pull, "html pull_request")})
	return o
}

func (c *call) lineComment(i int, comment LineComment) object {
	o, pull := c.remark(i, "discussion_r", comment.Author, comment.Body), c.issueRoute(c.issue, "pulls")
	maps.Copy(o, object{
		"path": comment.Path, "original_line": comment.Line, "side": "RIGHT", "diff_hunk": "@@ -1 +1 @@", "pull_request_review_id": nil,
		"pull_request_url": pull, "_links": links(pull, "self html pull_request"),
	})
	if !comment.Outdated {
		o["line"] = comment.Line
	}
	if comment.ReplyTo > 0 {
		o["in_reply_to_id"] = comment.ReplyTo
	}
	return filled(o, sha(c.issue.Head), "commit_id original_commit_id")
}

func (c *call) checkRuns() object {
	return object{"total_count": len(c.issue.CheckRuns), "check_runs": paged(c, c.issue.CheckRuns, func(i int, run Check) object {
		o := linked(object{
			"id": i + 1, "name": run.Name, "head_sha": sha(c.issue.Head), "status": "in_progress", "pull_requests": []object{},
			"html_url": c.web(fmt.Sprintf("/%s/runs/%d", c.repo.Name, i+1)),
			"output":   object{"title": run.Summary, "summary": nil, "text": nil, "annotations_count": 0, "annotations_url": c.api(c.URL.Path)},
		}, c.api(c.URL.Path), "")
		if run.Outcome != "" {
			o["status"], o["conclusion"] = "completed", run.Outcome
		}
		if run.Log != "" {
			app := object{"id": 1, "slug": "github-actions", "name": "GitHub Actions", "owner": c.user("github"), "permissions": object{}, "events": []string{}, "description": nil}
			o["app"] = filled(linked(app, c.web("/apps/github-actions"), "html external"), longAgo, "created_at updated_at")
		}
		return filled(o, nil, "app check_suite completed_at conclusion details_url external_id started_at")
	})}
}

// statuses is pending where there are none, as at GitHub.
func (c *call) statuses() object {
	state := "pending"
	for _, status := range c.issue.Statuses {
		if state != "failure" {
			state = status.Outcome
		}
	}
	return linked(object{
		"state": state, "sha": sha(c.issue.Head), "total_count": len(c.issue.Statuses), "repository": c.repository(c.repo),
		"statuses": paged(c, c.issue.Statuses, func(i int, status Check) object {
			return linked(object{
				"id": i + 1, "context": status.Name, "state": status.Outcome, "description": status.Summary,
				"target_url": fmt.Sprintf("https://ci.example.com/%d", i+1), "created_at": longAgo, "updated_at": longAgo,
			}, c.api(c.URL.Path), "avatar")
		}),
	}, c.api(c.URL.Path), "commit")
}

func (c *call) event(_ int, e event) object {
	o := linked(object{"id": e.id, "event": "locked", "lock_reason": nil, "actor": c.user("maintainer"), "created_at": stamp(e.at)}, c.api(c.URL.Path), "")
	if e.assignee != "" {
		delete(o, "lock_reason")
		maps.Copy(o, object{"event": "assigned", "assignee": c.user(e.assignee), "assigner": c.user("maintainer")})
	}
	return filled(o, nil, "commit_id commit_url performed_via_github_app")
}

func (c *call) thread(_ int, issue *Issue) object {
	kind, collection := "Issue", "issues"
	if issue.Head != "" {
		kind, collection = "PullRequest", "pulls"
	}
	return linked(object{
		"id": fmt.Sprint(issue.id), "unread": !issue.Read, "reason": issue.Notified, "updated_at": stamp(issue.Updated), "last_read_at": nil,
		"subject": linked(object{"title": issue.Title, "type": kind}, c.issueRoute(issue, collection), "latest_comment"), "repository": c.repository(issue.repo),
	}, c.api(fmt.Sprint("/notifications/threads/", issue.id)), "subscription")
}

func (r *Repository) visibility() string {
	if r.Private {
		return "private"
	}
	return "public"
}
