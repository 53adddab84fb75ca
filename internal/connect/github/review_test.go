package github_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/connect/github/githubtest"
)

// pullToReview adds one, and returns the arguments of a review of it as it is now.
func (r rig) pullToReview(author string) args {
	number := r.fake.AddIssue(shop, issue{Title: "Round", Author: author, Head: "round-" + author, Files: []githubtest.File{
		{Name: "cart.go", Patch: "@@ -10,2 +10,3 @@ func Total() {\n a\n-b\n+c\n+d\n@@ -40 +41 @@\n-e\n+f"},
	}})
	name := fmt.Sprint(shop, "#", number)
	commit := regexp.MustCompile(` at (\w+) into`).FindStringSubmatch(r.Text("github_read", args{"issue": name}))[1]
	return args{"pull_request": name, "commit": commit, "body": "Nearly."}
}

func TestAReviewIsSentWithItsLineCommentsAsShown(t *testing.T) {
	r := connected(t)
	in := r.pullToReview("ana")
	in["verdict"], in["comments"] = "request_changes", []args{
		{"path": "cart.go", "start_line": 11, "line": 12, "body": "```\nRound once."},
		{"path": "cart.go", "line": 40, "removed": true, "body": "Why, @ana?"},
	}
	action, err := r.Prepare("github_review", in)
	if err != nil {
		t.Fatal(err)
	}
	const shown = "Nearly.\n\n── cart.go:11-12\n```\nRound once.\n\n── cart.go:40 (before the change)\nWhy, @ana?"
	if post := action.Effects.Post; post.Body != shown || post.Action != "Request changes to a pull request" || len(post.Recipients) != 1 || !strings.Contains(fmt.Sprint(action.Effects.Warnings), "@ana") {
		t.Errorf("%+v, %v", post, action.Effects.Warnings)
	}
	r.Text("github_review", in, "Reviewed: https://github.com/acme/shop/pull/1#pullrequestreview-1")
	r.Text("github_read", args{"issue": in["pull_request"]}, "developer · changes requested", "At cart.go:12", "> Why, @ana?")

	in["verdict"] = "approve"
	if action, err = r.Prepare("github_review", in); err != nil || !action.Effects.Post.NoRule {
		t.Errorf("a rule could allow an approval (%v)", err)
	}
}

func TestAReviewThatGitHubWouldRefuseOrThatIsOutOfDateIsNotAskedFor(t *testing.T) {
	r := connected(t)
	good, own := r.pullToReview("ana"), r.pullToReview(me)
	own["verdict"] = "approve"
	r.Fails("github_review", own, "can only be comment")
	for want, change := range map[string]args{
		"may have changed":                   {"commit": "0123456789ab"},
		"needs a body":                       {"body": " "},
		"verdict must be":                    {"verdict": "merge"},
		"which has the lines [10-12 41-41]":  {"comments": []args{{"path": "cart.go", "start_line": 12, "line": 41, "body": "a"}}},
		"comment 1 is on a file that the pu": {"comments": []args{{"path": "other.go", "line": 10, "body": "a"}}},
	} {
		in := maps.Clone(good)
		maps.Copy(in, change)
		r.Fails("github_review", in, want)
	}
	if sent := r.World.Seen("POST"); len(sent) > 0 {
		t.Errorf("sent %+v", sent)
	}
}

func TestAFailedChecksLogIsCutToItsFailures(t *testing.T) {
	r := connected(t)
	r.World.Serve(r.fake, githubtest.LogHost)
	var log strings.Builder
	for i := range 5000 {
		line := fmt.Sprintf("go: downloading example.com/module%d v1.0.0", i)
		switch i {
		case 2500:
			line = "\x1b[31m--- FAIL: TestTotal (0.00s)\x1b[0m"
		case 4999:
			line = "##[error]Process completed with exit code 1."
		}
		fmt.Fprintf(&log, "2026-03-09T10:00:00.1234567Z %s\r\n", line)
	}
	r.fake.AddIssue(shop, issue{Head: "round", CheckRuns: []githubtest.Check{
		{Name: "lint", Outcome: "success", Log: "clean"}, {Name: "test", Outcome: "failure", Log: log.String()}, {Name: "scan", Outcome: "failure"}, {Name: "slow", Log: "…"},
	}})
	in := args{"pull_request": "acme/shop#1"}
	text := r.Text("github_check_log", in, "failure: test", "\n--- FAIL: TestTotal (0.00s)\n", "exit code 1.", "Of 5000 lines", "failure: scan", "at the service that ran it")
	if strings.Contains(text, "2026-03-09") || strings.Contains(text, "clean") {
		t.Error(text)
	}
	in["check"], in["whole"] = "Test", true
	r.Text("github_check_log", in, "module0 v1.0.0\ngo: downloading example.com/module1 ", "call again with offset")
	in["check"] = "slow"
	r.Text("github_check_log", in, "it has not ended")
}
