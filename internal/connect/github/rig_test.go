package github_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/connect/openapitest"
)

type (
	args  = connecttest.Args
	issue = githubtest.Issue
)

const shop, me = "acme/shop", githubtest.Login

// spec is shared, since reading it takes longer than the tests do.
var spec = openapitest.Spec{File: "github.json"}

type rig struct {
	*connecttest.Rig
	fake *githubtest.Fake
}

// newRig has the private repository acme/shop, and no connection.
func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{connecttest.NewRig(t, github.Service()), githubtest.New()}
	r.fake.AddRepository(githubtest.Repository{Name: shop, Former: "acme/store", Private: true})
	r.World.Serve(spec.Guard(t, r.fake, func(request *http.Request) string {
		if strings.HasPrefix(request.URL.Path, "/login/") {
			return ""
		}
		return strings.TrimPrefix(request.URL.EscapedPath(), "/api/v3")
	}), append(githubtest.Hosts(), "git.example.com:8443", "api.example.ghe.com")...)
	return r
}

func connected(t *testing.T) rig { return newRig(t).with("repo") }

func (r rig) with(scopes ...string) rig {
	r.SignIn("token", connect.Values{"token": r.fake.Issuer.Issue(scopes...).Access})
	return r
}

func TestTheSpecRejectsWhatGitHubDoesNotDescribe(t *testing.T) {
	t.Parallel()
	const issues = "/repos/acme/shop/issues"
	for want, exchange := range map[string]openapitest.Exchange{
		"no such operation":    {Method: "GET", Path: "/repos/acme/shop/tickets"},
		"no parameter [limit]": {Method: "GET", Path: issues, Query: url.Values{"limit": {"1"}}},
		"parameter state":      {Method: "GET", Path: issues, Query: url.Values{"state": {"merged"}}},
		"parameter page":       {Method: "GET", Path: issues, Query: url.Values{"page": {"1.5"}}},
		"q is missing":         {Method: "GET", Path: "/search/issues"},
		"takes no body":        {Method: "GET", Path: issues, Body: []byte(`{}`)},
		"no member text":       {Method: "POST", Path: issues, Body: []byte(`{"title":"a","text":"b"}`)},
		`["title"]`:            {Method: "POST", Path: issues, Body: []byte(`{"body":"b"}`)},
		"does not answer 200":  {Method: "POST", Path: issues, Body: []byte(`{"title":"a"}`), Status: 200},
		"missing properties":   {Method: "GET", Path: issues, Status: 200, Reply: []byte(`[{"number":1}]`)},
		`want "string"`:        {Method: "GET", Path: issues, Status: 404, Reply: []byte(`{"message":null}`)},
	} {
		if err := spec.Check(t, exchange); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
