// Package github connects GitHub: github.com, Enterprise Cloud at ghe.com, and Enterprise Server.
//
// docs/connections/github.md is the manual.
package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
)

// Service declares GitHub.
func Service() connect.Service {
	return connect.Service{
		Name: "github", Title: "GitHub",
		About: connect.Localized{
			En: "Search and read issues, pull requests and code. Open issues and pull requests, comment and review.",
			Ko: "이슈, 풀 리퀘스트, 코드를 검색하고 읽습니다. 이슈와 풀 리퀘스트를 만들고, 댓글과 리뷰를 남깁니다.",
		},
		Hosts:      func(values connect.Values) []string { return siteOf(values).hosts() },
		Methods:    methods(),
		Fields:     []connect.Field{hostField()},
		OAuth:      oauthConfig,
		Check:      func(_ string, values connect.Values, _ bool) error { return checkHost(values) },
		Account:    account,
		CheckReply: checkReply,
		Revoke:     revoke,
		RevokeAt:   revokeAt,
		Tools:      tools,
		Triggers:   []connect.Trigger{assignedTrigger()},
	}
}

func tools() []connect.Tool {
	return []connect.Tool{
		connect.Read("github_search", "Search GitHub for issues, pull requests, code or repositories.", search),
		connect.Read("github_issues", "List a repository's issues and pull requests, or without repo those assigned to the user. Last updated first.", listIssues),
		connect.Read("github_read", "Read a GitHub issue or pull request with its comments, reviews and checks.", read),
		connect.Read("github_diff", "Read a pull request's diff.", diff),
		connect.Read("github_check_log", "Read the logs of a pull request's failed checks.", checkLog),
		connect.Read("github_notifications", "List the user's unread GitHub notifications.", notifications),
		connect.Write("github_create_issue", "Open a GitHub issue.", createIssue),
		connect.Write("github_comment", "Comment on a GitHub issue or pull request.", comment),
		connect.Write("github_review", "Review a pull request, with comments on its lines.", submitReview),
		connect.Write("github_create_pull_request", "Open a pull request from a branch that is already pushed.", createPull),
	}
}

func oauthConfig(values connect.Values) connect.OAuth {
	at := siteOf(values)
	return connect.OAuth{
		Endpoint: oauth2.Endpoint{
			AuthURL: at.page("/login/oauth/authorize"), DeviceAuthURL: at.page("/login/device/code"),
			TokenURL: at.page("/login/oauth/access_token"), AuthStyle: oauth2.AuthStyleInParams,
		},
		// No narrower scope reads a private repository.
		AuthParams: func(bool) ([]string, url.Values) { return []string{"repo"}, nil },
	}
}

func account(ctx context.Context, c *connect.Client) (store.Account, error) {
	reply, err := c.Do(ctx, get(c, "/user", nil))
	if err != nil && !connect.HasStatus(err, http.StatusNotFound) {
		return store.Account{}, err
	}
	if err != nil || !reply.JSON().Get("login").Exists() {
		return store.Account{}, msg.New("github.not_github", "that host does not answer as GitHub does. Check the host, and that you are on its network")
	}
	user, at := reply.JSON(), siteOf(c.Settings)
	found := store.Account{ID: string(at) + "/" + user.Get("id").String(), Name: user.Get("login").String(), Scopes: connect.Scopes(reply.Header.Get("X-OAuth-Scopes"))}
	if at != publicSite {
		found.Name += "@" + string(at)
	}
	return found, nil
}

func revokeAt(values connect.Values) string {
	if values[connect.FieldClientID] != "" {
		return siteOf(values).page("/settings/applications")
	}
	return siteOf(values).page("/settings/tokens")
}

// revoke acts as the app where there is its secret, as at a relay. Otherwise it reports
// the tokens as exposed, by a route that is open to anybody and refuses a caller with a token.
func revoke(ctx context.Context, c *connect.Client, grant oauth.Grant) error {
	if app := grant.Client; app.ClientSecret != "" {
		request := post(c, "/applications/"+url.PathEscape(app.ClientID)+"/token", map[string]string{"access_token": grant.Token.AccessToken})
		request.Method, request.Anonymous, request.Reads = http.MethodDelete, true, true
		(&http.Request{Header: request.Header}).SetBasicAuth(app.ClientID, app.ClientSecret)
		_, err := c.Do(ctx, request)
		return err
	}
	if !slices.ContainsFunc([]string{"ghp_", "github_pat_", "gho_", "ghu_"}, func(prefix string) bool { return strings.HasPrefix(grant.Token.AccessToken, prefix) }) {
		return msg.New("github.no_revocation", "GitHub cannot revoke a token of this kind from here")
	}
	tokens := slices.DeleteFunc([]string{grant.Token.AccessToken, grant.Token.RefreshToken}, func(token string) bool { return token == "" })
	request := post(c, "/credentials/revoke", map[string]any{"credentials": tokens})
	request.Anonymous, request.Reads, request.Limit = true, true, "revoke"
	_, err := c.Do(ctx, request)
	if connect.HasStatus(err, http.StatusNotFound, http.StatusUnauthorized) {
		return msg.New("github.server_no_revocation", "this GitHub server offers no way to do that from here")
	}
	return err
}
