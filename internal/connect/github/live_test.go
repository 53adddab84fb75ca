//go:build live

package github_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github"
)

func TestLiveGitHubCanBeRead(t *testing.T) {
	r := connecttest.LiveRig(t, github.Service(), "AMBIT_LIVE_GITHUB_TOKEN", "AMBIT_LIVE_GITHUB_PULL")
	values := connect.Values{connect.FieldToken: os.Getenv("AMBIT_LIVE_GITHUB_TOKEN"), "host": os.Getenv("AMBIT_LIVE_GITHUB_HOST")}
	if err := r.Try(connect.Choice{Method: "token", ReadOnly: true, Values: values}); err != nil {
		t.Fatal(err)
	}
	pull := os.Getenv("AMBIT_LIVE_GITHUB_PULL")
	repo, _, _ := strings.Cut(r.Text("github_read", args{"issue": pull}, "pull request]"), "#")
	r.Text("github_diff", args{"pull_request": pull}, "File ")
	r.Text("github_issues", args{"repo": repo, "state": "all"}, repo+"#")
	r.Text("github_search", args{"query": "", "repo": repo, "kind": "pull_requests"}, repo+"#")
	r.Text("github_search", args{"query": "", "repo": repo, "kind": "repositories"})
	r.Text("github_search", args{"query": "test", "repo": repo, "kind": "code"})
	if _, err := r.Run("github_notifications", nil); err != nil && !strings.Contains(err.Error(), "classic token") {
		t.Error(err)
	}
	if _, err := r.Poll(t.Context(), "github_assigned", "", time.Now().AddDate(0, 0, -7)); err != nil {
		t.Error(err)
	}
}
