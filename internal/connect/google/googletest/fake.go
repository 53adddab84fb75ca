// Package googletest is a fake of Google's sign-in, Gmail, Calendar and Drive, for one account.
//
// It refuses what the real services refuse. The tests of package google check
// its replies, and the scopes that it takes, against Google's discovery documents.
package googletest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ambit/internal/connect/connecttest"
)

// The account.
const (
	Email     = "me@example.com"
	AccountID = "100000000000000000001"
)

// ScopePrefix starts every scope but openid.
const ScopePrefix = "https://www.googleapis.com/auth/"

// Hosts returns those that the Fake answers for.
func Hosts() []string {
	return []string{"accounts.google.com", "oauth2.googleapis.com", "gmail.googleapis.com", "www.googleapis.com"}
}

// Fake is safe for concurrent use.
type Fake struct {
	Issuer *connecttest.Issuer
	mux    *http.ServeMux

	mu                 sync.Mutex
	serial             int
	declined, disabled []string
	// offline holds, by redirect URL, whether a sign-in asked for a refresh token.
	offline   map[string]bool
	mails     []*message
	labels    []label
	calendars []*calendar
	notices   []Notice
	files     []File
}

// New returns an account with nothing in it, whose calendar is in America/New_York.
func New() *Fake {
	f := &Fake{Issuer: &connecttest.Issuer{Prefix: "ya29."}, mux: http.NewServeMux(), offline: map[string]bool{}}
	f.mux.HandleFunc("GET accounts.google.com/o/oauth2/v2/auth", f.authorize)
	f.mux.HandleFunc("POST oauth2.googleapis.com/token", f.token)
	f.mux.HandleFunc("POST oauth2.googleapis.com/revoke", f.revoke)
	f.route("", "GET www.googleapis.com/oauth2/v2/userinfo", "userinfo.email", func(*http.Request) (int, any) {
		return http.StatusOK, object{"id": AccountID, "email": Email, "verified_email": true}
	})
	f.routeGmail()
	f.routeCalendar()
	f.routeDrive()
	return f
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, request *http.Request) { f.mux.ServeHTTP(w, request) }

// Decline has the user leave scopes, such as gmail.compose, unticked at later sign-ins.
func (f *Fake) Decline(scopes ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.declined = scopes
}

// Disable switches APIs off in the client's project: gmail, calendar or drive.
func (f *Fake) Disable(apis ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.disabled = apis
}

type object = map[string]any

// media is a reply that is not JSON.
type media string

// refusal is an error in Google's shape.
func refusal(status int, reason, message string) (int, any) {
	return status, object{"error": object{"code": status, "message": message, "errors": []object{{"domain": "global", "reason": reason, "message": message}}}}
}

func invalid(message string) (int, any) { return refusal(http.StatusBadRequest, "invalid", message) }
func notFound() (int, any)              { return refusal(http.StatusNotFound, "notFound", "Not Found") }

// route serves a method to tokens that have any of the scopes. handle runs with the lock held.
func (f *Fake) route(api, pattern, scopes string, handle func(*http.Request) (int, any)) {
	f.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		grant, live := f.Issuer.Bearer(request)
		f.mu.Lock()
		defer f.mu.Unlock()
		var (
			status int
			body   any
		)
		switch {
		case !live:
			status, body = refusal(http.StatusUnauthorized, "authError", "Invalid Credentials")
		case slices.Contains(f.disabled, api):
			status, body = refusal(http.StatusForbidden, "accessNotConfigured", "The API has not been used in the project before or it is disabled.")
		case !slices.ContainsFunc(strings.Fields(scopes), func(scope string) bool { return slices.Contains(grant.Scopes, ScopePrefix+scope) }):
			status, body = refusal(http.StatusForbidden, "insufficientPermissions", "Request had insufficient authentication scopes.")
		default:
			status, body = handle(request)
		}
		if mask := request.FormValue("fields"); mask != "" && status == http.StatusOK {
			body = ParseMask(mask).keep(clone(body))
		}
		reply(w, status, body)
	})
}

func reply(w http.ResponseWriter, status int, body any) {
	switch body := body.(type) {
	case nil:
		w.WriteHeader(status)
	case media:
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, body)
	default:
		connecttest.JSON(w, status, body)
	}
}

// clone returns a deep copy, in the types that JSON decodes to.
func clone(value any) (copied object) {
	text, _ := json.Marshal(value) // the fake's own values
	_ = json.Unmarshal(text, &copied)
	return copied
}

func (f *Fake) next() int {
	f.serial++
	return f.serial
}

// paginate answers with the page of items that the request asks for, which goes under key unless it is empty.
func paginate(request *http.Request, sizeName string, most int, items []object, key string, body object) (int, any) {
	size, start := 100, 0
	if given := request.FormValue(sizeName); given != "" {
		if size, _ = strconv.Atoi(given); size < 1 {
			return invalid("Invalid value for " + sizeName)
		}
	}
	if token := request.FormValue("pageToken"); token != "" {
		if _, err := fmt.Sscanf(token, "page-%d", &start); err != nil || start < 0 {
			return invalid("Invalid pageToken")
		}
	}
	end := min(start+min(size, most), len(items))
	if start < end {
		body[key] = items[start:end]
	}
	if end < len(items) {
		body["nextPageToken"] = fmt.Sprint("page-", end)
	}
	return http.StatusOK, body
}

func (f *Fake) authorize(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	scopes := strings.Fields(query.Get("scope"))
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || back.Scheme != "https" && back.Hostname() != "127.0.0.1" && back.Hostname() != "localhost" || query.Get("response_type") != "code" || len(scopes) == 0 ||
		slices.ContainsFunc(scopes, func(scope string) bool { return scope != "openid" && !strings.HasPrefix(scope, ScopePrefix) }) {
		http.Error(w, "Error 400: invalid_request", http.StatusBadRequest)
		return
	}
	f.mu.Lock()
	f.offline[back.String()] = query.Get("access_type") == "offline"
	scopes = slices.DeleteFunc(scopes, func(scope string) bool { return slices.Contains(f.declined, strings.TrimPrefix(scope, ScopePrefix)) })
	f.mu.Unlock()
	f.Issuer.Authorize(w, request, scopes)
}

func (f *Fake) token(w http.ResponseWriter, request *http.Request) {
	form := request.PostFormValue
	if form("client_id") != connecttest.ClientID || form("client_secret") != connecttest.ClientSecret {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "Unauthorized"})
		return
	}
	var (
		grant connecttest.Issued
		ok    bool
	)
	body := object{"token_type": "Bearer", "expires_in": 3599}
	switch form("grant_type") {
	case "authorization_code":
		grant, ok = f.Issuer.Exchange(form("code"), form("redirect_uri"), form("code_verifier"))
		f.mu.Lock()
		if f.offline[form("redirect_uri")] {
			body["refresh_token"] = grant.Refresh
		}
		f.mu.Unlock()
	case "refresh_token": // its reply has no refresh token
		grant, ok = f.Issuer.Renew(form("refresh_token"))
	}
	if !ok {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "Token has been expired or revoked."})
		return
	}
	body["access_token"], body["scope"] = grant.Access, strings.Join(grant.Scopes, " ")
	reply(w, http.StatusOK, body)
}

func (f *Fake) revoke(w http.ResponseWriter, request *http.Request) {
	if !f.Issuer.Revoke(request.FormValue("token")) {
		reply(w, http.StatusBadRequest, object{"error": "invalid_token", "error_description": "Token expired or revoked"})
		return
	}
	reply(w, http.StatusOK, object{})
}
