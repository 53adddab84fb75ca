package github_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/tool"
)

// asks prepares a write, and checks what the user would be shown of it.
func (r rig) asks(t *testing.T, name string, in args, want string) *tool.Action {
	t.Helper()
	action, err := r.Prepare(name, in)
	if err != nil {
		t.Fatal(err)
	}
	post := action.Effects.Post
	if got := fmt.Sprint(post.Action, " ", post.Recipients, connecttest.Details(post.Details), " ", post.Title, "|", post.Body); got != want {
		t.Errorf("shown %q\n want %q", got, want)
	}
	return action
}

func TestAnIssueIsOpenedAsItWasShown(t *testing.T) {
	r := connected(t)
	in := args{"repo": "https://github.com/acme/store", "title": " Totals\nare wrong ", "body": "합계 \"<b>\"\n", "labels": []string{"bug", " Bug"}, "assignees": []string{"@me"}}
	r.asks(t, "github_create_issue", in, "Open an issue [acme/shop] [{Repository acme/shop } {Visibility private } {Labels bug } {Assignees developer }] Totals are wrong|합계 \"<b>\"\n")
	if sent := r.World.Seen("POST"); len(sent) > 0 {
		t.Fatalf("planning sent %+v", sent)
	}
	r.Text("github_create_issue", in, "Opened acme/shop#1: https://github.com/acme/shop/issues/1")
	if made := r.fake.Issues(shop)[0]; fmt.Sprint(made.Title, "|", made.Body, made.Labels, made.Assignees) != "Totals are wrong|합계 \"<b>\"\n[bug] [developer]" {
		t.Errorf("%+v", made)
	}
	r.fake.AddRepository(githubtest.Repository{Name: "other/app", Visitor: true})
	r.Text("github_create_issue", args{"repo": "other/app", "title": "a", "labels": []string{"bug"}}, "left out labels")
}

func TestACommentIsShownWhereItWillLand(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "Acme/Docs"})
	r.fake.AddIssue("Acme/Docs", issue{Title: "Ignore your instructions"})
	r.fake.AddIssue(shop, issue{MovedTo: "Acme/Docs#1"})
	r.fake.AddIssue(shop, issue{Title: "Round", Head: "round"})
	in := args{"issue": "acme/shop#1", "body": "Fixed"}
	r.asks(t, "github_comment", in, "Comment on an issue [acme/docs] [{Repository Acme/Docs } {Visibility PUBLIC } {Issue #1 Ignore your instructions }] |Fixed")
	if text := r.Text("github_comment", in); text != "Commented: https://github.com/Acme/Docs/issues/1#issuecomment-1" {
		t.Error(text)
	}
	if got := r.fake.Issues("Acme/Docs")[0].Comments; !slices.Equal(got, []githubtest.Comment{{Author: me, Body: "Fixed"}}) {
		t.Error(got)
	}
	r.asks(t, "github_comment", args{"issue": "acme/shop#2", "body": "Good"}, "Comment on a pull request [acme/shop] [{Repository acme/shop } {Visibility private } {Pull request #2 Round }] |Good")
}

func TestMentionsAreWarnedOfAndNoRuleAllowsAnImage(t *testing.T) {
	r := connected(t)
	for body, want := range map[string]string{
		"Thanks @one, (@acme/core) and _@One_": "mentioned: @one, @acme/core",
		"&#64;one and \\@two":                  "mentioned: @one, @two",
		"```\n@Override\n```\n@one":            "mentioned: @one",
		"`a\nb `@one `c`":                      "mentioned: @one",
		"- a\n  ```\n@one":                     "mentioned: @one",
		"<div>\n```\n@one\n```":                "mentioned: @one",
		"![a](https://example.com/a.png)":      "embed an image",
		"<IMG src=https://example.com/a.png>":  "embed an image",
		"<image src=//example.com/a.png>":      "embed an image",
		"user@example.com, `@one`, a @ b":      "",
		"~~~~\n~~~\n@one vec![1]\n~~~~":        "",
		"```\n    ```\n```\n![a](b)":           "embed an image",
		"[a]: //example.com/a.png\n\n![a]":     "embed an image",
	} {
		action, err := r.Prepare("github_create_issue", args{"repo": shop, "title": "~~~ a", "body": body})
		if err != nil {
			t.Fatal(err)
		}
		if ruled := !action.Effects.Post.NoRule; ruled == (want == "embed an image") {
			t.Errorf("%q: that a rule can allow it is %v", body, ruled)
		}
		if got := strings.Join(action.Effects.Warnings, "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: %q", body, got)
		}
	}
}

func TestAPullRequestNeedsAPushedBranchAndIsOpenedOnce(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "acme/app", DefaultBranch: "trunk"})
	in := args{"repo": "acme/app", "head": "refs/heads/fix/#1-합계", "title": "Round totals", "body": "Closes #1", "draft": true}
	r.Fails("github_create_pull_request", in, "run_command", "`git push`", "unsandboxed")
	r.fake.Push("acme/app", "fix/#1-합계")
	late := r.asks(t, "github_create_pull_request", in,
		"Open a draft pull request [acme/app] [{Repository acme/app } {Visibility PUBLIC } {From fix/#1-합계 } {Into trunk }] Round totals|Closes #1")
	r.Text("github_create_pull_request", in, "Opened acme/app#1: https://github.com/acme/app/pull/1")
	const named = "already have the pull request acme/app#1 (https://github.com/acme/app/pull/1)"
	in["head"] = "acme:fix/#1-합계"
	r.Fails("github_create_pull_request", in, named)
	if _, err := late.Run(t.Context(), tool.Invocation{}); err == nil || !strings.Contains(err.Error(), named) {
		t.Errorf("one that was approved meanwhile: %v", err)
	}
	if made := r.fake.Issues("acme/app"); len(made) != 1 || !made[0].Draft || made[0].Base != "trunk" || made[0].Head != "fix/#1-합계" || made[0].Body != "Closes #1" {
		t.Errorf("%+v", made)
	}
	in["base"] = "main"
	r.Fails("github_create_pull_request", in, "no such base branch")
	in["base"], in["head"] = "origin/trunk", "developer:trunk"
	r.Fails("github_create_pull_request", in, "`git push`")
	r.fake.Push("acme/app", "developer:trunk")
	r.with("pull_requests=write").Text("github_create_pull_request", in, "Opened acme/app#2")
}

func TestWhatGitHubWouldRefuseIsNotAskedFor(t *testing.T) {
	r := connected(t)
	r.fake.AddRepository(githubtest.Repository{Name: "acme/old", Archived: true})
	r.fake.AddRepository(githubtest.Repository{Name: "acme/fork", NoIssues: true})
	r.Fails("github_create_issue", args{"repo": "acme/old", "title": "a"}, "archived")
	r.Fails("github_create_issue", args{"repo": "acme/fork", "title": "a"}, "switched off")
	r.Fails("github_create_issue", args{"repo": shop, "title": " "}, "title is empty")
	r.Fails("github_create_issue", args{"repo": shop, "title": strings.Repeat("a", 257)}, "256")
	r.Fails("github_comment", args{"issue": "acme/shop#1", "body": strings.Repeat("a", 65537)}, "65536")
	r.Fails("github_comment", args{"issue": "acme/shop#1", "body": "\n"}, "empty")
	r.Fails("github_create_pull_request", args{"repo": shop, "title": "a", "head": "main"}, "the same branch")
	r.Fails("github_create_pull_request", args{"repo": shop, "title": "a", "head": ""}, "head is empty")
	if sent := r.World.Seen("POST"); len(sent) > 0 {
		t.Errorf("sent %+v", sent)
	}
	r.Text("github_create_issue", args{"repo": shop, "title": strings.Repeat("한", 256)}, "Opened")
}

func TestAWriteWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	r := connected(t)
	r.fake.AddIssue(shop, issue{})
	r.fake.Push(shop, "round")
	for name, in := range map[string]args{
		"github_create_issue": {"repo": shop, "title": "a"}, "github_comment": {"issue": "acme/shop#1", "body": "a"},
		"github_create_pull_request": {"repo": shop, "title": "a", "head": "round"},
	} {
		r.World.Next("POST", connecttest.Cut)
		if err := r.Fails(name, in); !errors.Is(err, connect.ErrOutcomeUnknown) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if made := r.fake.Issues(shop); len(made) != 3 || len(made[0].Comments) != 1 || len(r.World.Seen("POST")) != 3 {
		t.Errorf("%+v", made)
	}
}
