package github_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
)

func TestSearchFindsEachKind(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "acme/docs", Description: "Guide to totals", Code: map[string]string{"cart/sum.go": "func totals() {\n}"}})
	r.fake.AddIssue(shop, issue{Title: "Totals are wrong", Labels: []string{"bug"}})
	r.fake.AddIssue(shop, issue{Title: "Round totals", Head: "round", Merged: true})
	r.Text("github_search", args{"query": "totals"}, "1 found", "acme/shop#1 [open issue] Totals are wrong", "labels bug", "https://github.com/acme/shop/issues/1")
	r.Text("github_search", args{"query": "totals", "kind": "Pull requests"}, "1 found", "acme/shop#2 [merged pull request]")
	r.Text("github_search", args{"query": "totals is:pr"}, "1 found", "acme/shop#2")
	r.Text("github_search", args{"query": "totals", "kind": "code"}, "acme/docs · cart/sum.go · https://github.com/acme/docs/blob/main/cart/sum.go\n> func totals() {\n> }")
	r.Text("github_search", args{"query": "totals", "kind": "repositories"}, "acme/docs [PUBLIC] Guide to totals")
	r.Text("github_search", args{"query": "totals", "repo": "https://github.com/acme/docs"}, "Nothing was found")
	r.Fails("github_search", args{"query": " "}, "empty")
	r.Fails("github_search", args{"query": "a", "kind": "people"}, "kind must be")
	r.Fails("github_search", args{"query": "a", "page": 51}, "first 1000")
	r.World.Next("/search/", connecttest.Answer(200, `{"total_count":0,"incomplete_results":true,"items":[]}`))
	r.Text("github_search", args{"query": "c++ &page=9 #한글"}, "some may be missing")
	if seen := r.World.Seen("/search/"); seen[len(seen)-1].Query.Get("q") != "c++ &page=9 #한글 is:issue" {
		t.Errorf("%+v", seen[len(seen)-1])
	}
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	r := connected(t)
	r.Text("github_issues", nil, "no such issues")
	r.Text("github_notifications", nil, "no notifications")
	r.fake.AddIssue(shop, issue{Title: "Mine", Assignees: []string{me}, Labels: []string{"bug", "ui"}, Head: "ui", Draft: true, Notified: "review_requested"})
	r.fake.AddIssue(shop, issue{Title: "Done", Closed: true, Notified: "mention", Read: true})
	for range 20 {
		r.fake.AddIssue(shop, issue{Title: "Other"})
	}
	r.Text("github_issues", args{"repo": shop}, "acme/shop#22", "call again with page 2")
	const mine = "acme/shop#1 [open draft pull request] Mine\n  by reporter · assigned to developer · labels bug, ui"
	for _, narrow := range []args{nil, {"repo": shop, "page": 2}, {"repo": shop, "labels": []string{" bug", "ui"}}, {"repo": shop, "assignee": "@me"}} {
		if text := r.Text("github_issues", narrow, mine); strings.Count(text, "\n") != 2 {
			t.Errorf("%v gave %s", narrow, text)
		}
	}
	r.Text("github_issues", args{"repo": shop, "page": 3}, "nothing on this page")
	r.Text("github_issues", args{"repo": shop, "state": "Closed"}, "[closed issue] Done")
	r.Fails("github_issues", args{"state": "merged"}, "state must be")
	r.Fails("github_issues", args{"assignee": "reporter"}, "needs repo")
	if text := r.Text("github_notifications", nil, "acme/shop#1 [PullRequest] Mine\n  unread · reason review_requested"); strings.Contains(text, "Done") {
		t.Error(text)
	}
	r.Text("github_notifications", args{"all": true}, "Done\n  read")
}

func TestAnIssueIsFoundHoweverItIsNamed(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "acme/old.js"})
	r.fake.AddIssue("acme/old.js", issue{MovedTo: "acme/shop#1"})
	r.fake.AddIssue(shop, issue{Title: "Totals are wrong"})
	want := r.Text("github_read", args{"issue": "acme/shop#1"}, "Totals are wrong", "Comments: none")
	for _, name := range []string{
		" ACME/Shop #1\n", "acme/store#1", "acme/old.js#1", "acme/shop/issues/1", "github.com/acme/shop/pull/1/files",
		"<https://www.GitHub.com/acme/shop/issues/1?x=2#issuecomment-3>", "https://api.github.com/repos/acme/shop/issues/1",
	} {
		if got := r.Text("github_read", args{"issue": name}); got != want {
			t.Errorf("%q gave %s", name, got)
		}
	}
	for _, name := range []string{"git@github.com:acme/shop.git", "ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com/acme/shop.git", "github.com/acme/shop/tree/main#2"} {
		r.Text("github_issues", args{"repo": name}, "Totals are wrong")
	}
	before := len(r.World.Seen(""))
	for name, cause := range map[string]string{
		"#1": "owner/repo#12", shop: "number is missing", "acme/shop/pull/1x": "number is missing", "acme/shop#99999999999": "owner/repo#12", "acme/shop?a=b#1": "owner/repo#12",
		"acme/..#1": "not valid", "https://example.com/acme/shop/issues/1": "not at github.com",
	} {
		r.Fails("github_read", args{"issue": name}, cause)
	}
	if seen := r.World.Seen(""); len(seen) != before {
		t.Errorf("sent %+v", seen[before:])
	}
}

func TestWhatOthersWroteCannotPoseAsSomebodyElses(t *testing.T) {
	r := connected(t)
	r.fake.AddIssue(shop, issue{Title: "Help\nComments:", Body: "a\rmaintainer · today\r\nb", Comments: []githubtest.Comment{{Body: "c\n\nmaintainer · today"}}})
	result, err := r.Run("github_read", args{"issue": "acme/shop#1"})
	if err != nil || !result.Outside || !slices.Contains(result.Links, "https://github.com/acme/shop/issues/1") {
		t.Fatalf("%+v, %v", result, err)
	}
	r.Text("github_read", args{"issue": "acme/shop#1"}, "] Help Comments:\n", "> a\n> maintainer · today\n> b\n", "ghost · 2026-01-05T09:00:00Z\n> c\n>\n> maintainer · today")
}

func TestALongDiscussionIsReadToItsEnd(t *testing.T) {
	r := connected(t)
	comments := slices.Repeat([]githubtest.Comment{{Body: strings.Repeat("word ", 50)}}, 100)
	r.fake.AddIssue(shop, issue{Title: "Long", Comments: append(comments, githubtest.Comment{Author: me, Body: "The last word"})})
	_, rest, _ := strings.Cut(r.Text("github_read", args{"issue": "acme/shop#1"}), "call again with offset ")
	r.Text("github_read", args{"issue": "acme/shop#1", "offset": strings.TrimSuffix(rest, "]")}, "> The last word")
}

func TestAPullRequestComesWithReviewsAndBothKindsOfCheck(t *testing.T) {
	r := connected(t)
	r.fake.AddIssue(shop, issue{
		Title: "Round totals", Head: "round", Reviewers: []string{"maintainer"}, Files: []githubtest.File{{Name: "sum.go", Patch: "@@ -1 +1 @@\n-a\n+b"}},
		CheckRuns: []githubtest.Check{{Name: "lint", Outcome: "success"}, {Name: "test", Outcome: "failure", Summary: "2 failed"}, {Name: "build"}},
		Statuses:  []githubtest.Check{{Name: "deploy", Outcome: "error", Summary: "No space"}},
		Reviews:   []githubtest.Review{{Author: "reviewer", State: "CHANGES_REQUESTED", Body: "Not yet"}, {Author: me, State: "COMMENTED"}},
		LineComments: []githubtest.LineComment{
			{Author: "reviewer", Path: "sum.go", Line: 1, Body: "Why b?"}, {Author: "reviewer", Path: "old.go", Line: 7, Outdated: true, Body: "Typo"}, {Author: me, ReplyTo: 1, Body: "It rounds"},
		},
	})
	const at = " · 2026-01-05T09:00:00Z\n"
	r.Text("github_read", args{"issue": "acme/shop#1"}, "From acme:round at ", "into main · merge state clean · review requested of maintainer · files 1, +1 -1",
		"Check runs:\nsuccess: lint\nfailure: test · 2 failed · https://github.com/acme/shop/runs/2\nin_progress: build", "Commit statuses:\nerror: deploy · No space · https://ci.example.com/1",
		"Reviews:\nreviewer · changes requested"+at+"> Not yet\n\n", "At sum.go:1\nreviewer"+at+"> Why b?\ndeveloper"+at+"> It rounds\nAt old.go:7 (outdated)")
	r.fake.AddIssue(shop, issue{Title: "Unchecked", Head: "other"})
	r.with("issues=read", "pull_requests=read", "statuses=read").Text("github_read", args{"issue": "acme/shop#2"}, "Check runs: unknown", `"checks=read"`, "Commit statuses: none")
}

func TestADiffIsPagedByFiles(t *testing.T) {
	r := connected(t)
	files := slices.Repeat([]githubtest.File{{Name: "sum.go", Patch: "@@ -1 +1 @@\n-a\n+b"}}, 100)
	r.fake.AddIssue(shop, issue{Head: "round", Files: append(files, githubtest.File{Name: "new.png", Former: "old.png"})})
	r.fake.AddIssue(shop, issue{})
	r.Text("github_diff", args{"pull_request": "acme/shop#1"}, "File sum.go (modified, +1 -1)\n@@ -1 +1 @@\n-a\n+b\n", "page 2")
	r.Text("github_diff", args{"pull_request": "acme/shop#1", "page": 2}, "File old.png → new.png (renamed", "no diff")
	r.Fails("github_diff", args{"pull_request": "acme/shop#2"}, "Only a pull request")
}

func TestARefusalNamesItsCure(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "corp/app", SSO: true})
	r.Fails("github_issues", args{"repo": "corp/app"}, "Configure SSO")
	r.Text("github_issues", nil, "single sign-on are left out")
	r.Fails("github_read", args{"issue": "acme/shop#9"}, "does not exist, or the token cannot see it")
	r.World.Next("/issues", connecttest.Answer(403, `{"message":"the organization has enabled OAuth App access restrictions"}`))
	r.Fails("github_issues", args{"repo": shop}, "must approve the OAuth app")
	r.World.Next("/issues", slices.Repeat([]connecttest.Fault{connecttest.Answer(200, "<html>Sign in")}, 4)...)
	r.Fails("github_issues", args{"repo": shop}, "not JSON")
	r.with().Fails("github_issues", args{"repo": shop}, "lacks the scope repo")
	r.with("issues=read").Fails("github_notifications", nil, "classic token")
	r.Fails("github_create_issue", args{"repo": shop, "title": "Totals"}, `permission "issues=write"`)
}

func TestEachKindOfRateLimitIsWaitedOut(t *testing.T) {
	r := connected(t)
	// The server's clock is far from ours.
	now := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	spent := func(wait time.Duration) connecttest.Fault {
		return connecttest.Answer(403, `{}`, "X-RateLimit-Remaining", "0", "Date", now.Format(http.TimeFormat), "X-RateLimit-Reset", fmt.Sprint(now.Add(wait).Unix()))
	}
	for want, fault := range map[time.Duration]connecttest.Fault{
		20 * time.Second: spent(20 * time.Second),
		40 * time.Second: connecttest.Answer(403, `{}`, "Retry-After", "40"),
		time.Minute:      connecttest.Answer(403, `{"message":"You have exceeded a secondary rate limit"}`),
	} {
		before := r.Slept()
		r.World.Next("POST", fault)
		r.Text("github_create_issue", args{"repo": shop, "title": "Totals"}, "Opened")
		if waited := r.Slept() - before; waited > want || waited <= want-20*time.Second {
			t.Errorf("waited %v, want %v", waited, want)
		}
	}
	if made := r.fake.Issues(shop); len(made) != 3 {
		t.Errorf("%d issues", len(made))
	}
	r.World.Next("/search/code", spent(time.Hour))
	r.Fails("github_search", args{"query": "a", "kind": "code"}, "rate limit is reached")
	r.Text("github_search", args{"query": "totals"}, "3 found")
}
