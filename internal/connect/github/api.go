package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	apiVersion = "2022-11-28"
	// fullPage is the most that GitHub gives at once, and maxPages how many of those one list may take.
	fullPage = 100
	maxPages = 10
)

func get(c *connect.Client, path string, query url.Values) connect.Request {
	header := http.Header{}
	header.Set("Accept", "application/vnd.github+json")
	header.Set("X-GitHub-Api-Version", apiVersion)
	return connect.Request{URL: siteOf(c.Settings).api(path), Query: query, Header: header}
}

func post(c *connect.Client, path string, body any) connect.Request {
	request := get(c, path, nil)
	request.Method, request.JSON = http.MethodPost, body
	return request
}

// listing is one page of a list.
type listing struct {
	gjson.Result
	// number counts from 1. last is zero unless GitHub tells.
	number, last int
	more         bool
	// partial says that organisations were left out because the token lacks single sign-on.
	partial bool
}

func list(ctx context.Context, c *connect.Client, request connect.Request, size, page int) (listing, error) {
	found := listing{number: max(page, 1)}
	query := url.Values{"per_page": {strconv.Itoa(size)}, "page": {strconv.Itoa(found.number)}}
	for name := range request.Query {
		if value := request.Query.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	request.Query = query
	reply, err := c.Do(ctx, request)
	if err != nil {
		return found, err
	}
	for link := range strings.SplitSeq(reply.Header.Get("Link"), "<") {
		target, relation, _ := strings.Cut(link, ">")
		found.more = found.more || strings.Contains(relation, `rel="next"`)
		if address, err := url.Parse(target); err == nil && strings.Contains(relation, `rel="last"`) {
			found.last, _ = strconv.Atoi(address.Query().Get("page"))
		}
	}
	found.Result, found.partial = reply.JSON(), strings.HasPrefix(reply.Header.Get("X-GitHub-SSO"), "partial-results")
	return found, nil
}

// all returns a list's items, which gjson finds at within, and whether there are more than maxPages hold.
func all(ctx context.Context, c *connect.Client, request connect.Request, within string) (items []gjson.Result, cut bool, _ error) {
	for page := 1; page <= maxPages; page++ {
		found, err := list(ctx, c, request, fullPage, page)
		if err != nil {
			return nil, false, err
		}
		if items = append(items, found.Get(within).Array()...); !found.more {
			return items, false, nil
		}
	}
	return items, true, nil
}

func checkReply(reply *connect.Reply) *connect.Failure {
	body := reply.JSON()
	message, code := body.Get("message").String(), ""
	for _, cause := range body.Get("errors").Array() {
		code = strings.TrimSpace(cause.Get("field").String() + " " + cause.Get("code").String())
		if said := cause.Get("message"); said.Exists() {
			message += "; " + said.String()
		} else if cause.IsObject() {
			message += "; " + code
		} else {
			message += "; " + cause.String()
		}
	}
	failure := reply.Failure(message)
	if failure == nil {
		if len(reply.Body) > 0 && !isJobLog(reply.Request) && !gjson.ValidBytes(reply.Body) {
			return &connect.Failure{Reason: msg.New("github.not_json", "its reply is not JSON. Check the host; a proxy or a sign-in page may be in the way"), Transient: true}
		}
		return nil
	}
	failure.Code = code
	if failure.Wait = throttled(reply, message); failure.Wait == 0 {
		failure.Advise(advice(reply, message))
	}
	return failure
}

// throttled returns how long a rate limit lasts, or zero if the reply is not about one.
func throttled(reply *connect.Reply, message string) time.Duration {
	if reply.Status != http.StatusForbidden && reply.Status != http.StatusTooManyRequests {
		return 0
	}
	if reset, err := strconv.ParseInt(reply.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && reply.Header.Get("X-RateLimit-Remaining") == "0" {
		// GitHub's clock set the time, and ours may differ.
		now, err := http.ParseTime(reply.Header.Get("Date"))
		if err != nil {
			now = reply.Received
		}
		return reply.RetryAfter(max(time.Unix(reset, 0).Sub(now), time.Second))
	}
	if reply.Status == http.StatusTooManyRequests || reply.Header.Get("Retry-After") != "" || strings.Contains(message, "rate limit") {
		return reply.RetryAfter(time.Minute)
	}
	return 0
}

func advice(reply *connect.Reply, message string) *msg.Message {
	header, forbidden := reply.Header, reply.Status == http.StatusForbidden
	// Only classic and OAuth tokens have scopes, and for them the header is there even if empty.
	classic := header.Values("X-OAuth-Scopes") != nil
	lacksRepo := classic && !slices.Contains(connect.Scopes(header.Get("X-OAuth-Scopes")), "repo")
	switch needed := header.Get("X-Accepted-GitHub-Permissions"); {
	case strings.HasPrefix(header.Get("X-GitHub-SSO"), "required"):
		return msg.New("github.sso", "The organisation requires single sign-on. The user can authorise the token for it with “Configure SSO” in GitHub's token settings, or sign in to the organisation and connect again")
	case forbidden && strings.Contains(message, "OAuth App access restrictions"):
		return msg.New("github.app_approval", "An owner of the organisation must approve the OAuth app; a personal access token needs no such approval")
	case forbidden && !classic && strings.HasSuffix(reply.Request.URL, "/notifications"):
		return msg.New("github.notifications", "Fine-grained tokens and GitHub Apps cannot read notifications. The user can connect with a classic token that has the scope repo")
	case forbidden && !classic && needed != "":
		return msg.New("github.permission", "The token needs the permission {permission} for this repository. The user can add it in GitHub's token settings", connect.Quote(needed))
	case (forbidden || reply.Status == http.StatusNotFound) && lacksRepo:
		return msg.New("github.no_repo_scope", "The token lacks the scope repo, without which private repositories seem not to exist and nothing can be written. Check the name; the user can add the scope and connect again")
	case reply.Status == http.StatusNotFound:
		return msg.New("github.not_found", "It does not exist, or the token cannot see it. Check the name and the number; a fine-grained token sees only the private repositories that were chosen for it")
	}
	return nil
}
