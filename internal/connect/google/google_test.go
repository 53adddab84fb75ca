package google_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/google/googletest"
	"ambit/internal/oauth"
)

func hello() args { return args{"to": []string{"ana@example.com"}, "subject": "Hello", "body": "Hi."} }

func TestSigningInAsksForTheScopesThatTheStepsName(t *testing.T) {
	r := newRig(t)
	for readOnly, tools := range map[bool]int{false: 12, true: 6} {
		if err := r.Try(connect.Choice{Values: client(), ReadOnly: readOnly}); err != nil {
			t.Fatal(err)
		}
		asked := last(r.World.Seen("/o/oauth2/v2/auth")).Query
		same(t, []string{asked.Get("code_challenge_method"), asked.Get("access_type"), asked.Get("prompt")}, []string{"S256", "offline", "consent"})
		var named []string
		for _, step := range r.Service.Methods[0].Steps(nil, readOnly) {
			named = append(named, strings.Fields(step.Copy)...)
		}
		saved, _ := r.Saved(t.Context(), r.Service)
		same(t, []string{saved.Account.ID, saved.Account.Name}, []string{googletest.AccountID, googletest.Email})
		same(t, saved.Account.Scopes, named)
		same(t, len(r.Tools()), tools)
		same(t, slices.ContainsFunc(named, func(scope string) bool {
			return strings.HasSuffix(scope, ".compose") || strings.HasSuffix(scope, ".events")
		}), !readOnly)
		r.Text("gmail_search", nil, "No mail")
		r.Text("calendar_free_busy", nil, "free")
		r.Text("drive_search", nil, "No file")
	}
}

func TestAWrongClientIsNamed(t *testing.T) {
	r := newRig(t)
	holds(t, fmt.Sprint(r.Try(connect.Choice{Values: connect.Values{"client_id": connecttest.ClientID, "client_secret": "wrong"}})), "Check the client id and secret")
	holds(t, fmt.Sprint(r.Try(connect.Choice{Values: connect.Values{"client_id": "GOCSPX-dummy", "client_secret": "id"}})), "holds the client secret")
}

func TestADeclinedScopeIsNamedAndTheAccountStillTests(t *testing.T) {
	r := newRig(t)
	r.Decline("gmail.readonly", "gmail.compose", "gmail.modify", "calendar.readonly", "calendar.events", "drive.readonly")
	r.SignIn("", client())
	same(t, r.Test(t.Context(), r.Service), nil)
	r.refuses("gmail_search", nil, "auth/gmail.readonly", "`ambit connect google`")
	r.refuses("gmail_send", hello(), "auth/gmail.compose")
	r.refuses("calendar_events", nil, "auth/calendar.readonly")
	r.refuses("drive_search", nil, "auth/drive.readonly")

	r.Decline("calendar.events")
	r.SignIn("", nil)
	r.refuses("calendar_create_event", args{"title": "Plan", "start": "2026-03-09"}, "auth/calendar.events")

	r.Decline("calendar.readonly")
	r.SignIn("", nil)
	r.refuses("calendar_free_busy", nil, "auth/calendar.readonly")
	r.Text("calendar_events", nil, "There are no events", "Other calendars could not be listed")
}

func TestErrorsNameTheirCure(t *testing.T) {
	r := signedIn(t)
	r.Disable("calendar")
	r.refuses("calendar_events", nil, "Google Calendar API is not enabled", "apis/library/calendar-json.googleapis.com")
	for want, fault := range map[string]connecttest.Fault{
		"auth/gmail.readonly": connecttest.Answer(http.StatusForbidden, `{"error":{"details":[{"@type":"Help"},{"reason":"ACCESS_TOKEN_SCOPE_INSUFFICIENT"}]}}`),
		"administrator":       refusal(http.StatusForbidden, "domainPolicy", ""),
		"has Gmail":           refusal(http.StatusBadRequest, "failedPrecondition", "Mail service not enabled"),
		"in some hours":       refusal(http.StatusForbidden, "dailyLimitExceeded", ""),
	} {
		r.World.Next("/messages", fault)
		r.refuses("gmail_search", nil, want)
	}
	same(t, r.Slept(), 0)
}

func TestRateLimitsAreWaitedOutInBothForms(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/send", refusal(http.StatusForbidden, "userRateLimitExceeded", ""), connecttest.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "40"))
	r.Text("gmail_send", hello(), "Sent")
	same(t, len(r.Sent()), 1)
	if r.Slept() <= 40*time.Second || r.Slept() > time.Minute {
		t.Errorf("it waited %s", r.Slept())
	}
}

func TestASpentQuotaForSendingStopsNoRead(t *testing.T) {
	r := signedIn(t)
	until := time.Now().Add(5*time.Hour + 30*time.Minute).UTC().Format("2006-01-02T15:04:05.000Z")
	r.World.Next("/send", refusal(http.StatusTooManyRequests, "rateLimitExceeded", "User-rate limit exceeded.  Retry after "+until+" (Mail sending)"))
	r.refuses("gmail_send", hello(), "nothing was done", "Try again in 5h")
	r.Text("gmail_search", nil, "No mail")
	same(t, len(r.World.Seen("/send")), 1)
}

func TestTheRefreshTokenOutlastsARefreshUntilItIsRevoked(t *testing.T) {
	r := signedIn(t)
	for range 2 {
		r.Issuer.Expire()
		r.Text("gmail_search", nil, "No mail")
	}
	r.Issuer.Revoke(r.Issuer.Live()[0].Refresh)
	if err := r.Fails("gmail_search", nil, "`ambit connect google`"); !errors.Is(err, oauth.ErrSignIn) {
		t.Errorf("got %v", err)
	}
	unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
	same(t, fmt.Sprint(unrevoked.Error(), err), "<nil>")
}

func TestDisconnectingRevokesAlsoAfterTheAccessTokenExpired(t *testing.T) {
	r := signedIn(t)
	r.Issuer.Expire()
	unrevoked, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{})
	same(t, fmt.Sprint(unrevoked.Error(), err), "<nil>")
	same(t, len(r.Issuer.Live()), 0)
	same(t, len(r.World.Seen("/revoke")[0].Query), 0)
}
