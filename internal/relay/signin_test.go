package relay_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/egress"
	"ambit/internal/oauth"
)

func (m *team) browser() *http.Client {
	browser := m.World.Browser()
	browser.Jar, _ = cookiejar.New(nil)
	return browser
}

func (m *team) begin(choice connect.Choice) *connect.SignIn {
	m.t.Helper()
	signIn, err := m.Connect(m.t.Context(), m.Service, choice)
	m.check(err)
	return signIn
}

// follow takes one step in a browser, and returns the reply and where it leads.
func (m *team) follow(browser *http.Client, address string) (reply, string) {
	m.t.Helper()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	got := m.ask(browser, "GET "+address, "")
	return got, got.header.Get("Location")
}

// callback leads a browser as far as the address to which the vendor sends it back.
func (m *team) callback(browser *http.Client, signIn *connect.SignIn) string {
	m.t.Helper()
	_, vendor := m.follow(browser, signIn.URL)
	_, back := m.follow(browser, vendor)
	return back
}

func (r reply) sealed() string {
	before, _, _ := strings.Cut(r.body, "</textarea>")
	return before[strings.LastIndex(before, ">")+1:]
}

// finish hands the app what a last page shows.
func (m *team) finish(signIn *connect.SignIn, page reply) error {
	m.t.Helper()
	m.check(signIn.Paste(page.want(m.t, 200).sealed()))
	return signIn.Wait(m.t.Context())
}

func (m *team) signIn() error {
	m.t.Helper()
	signIn := m.begin(connect.Choice{})
	return m.finish(signIn, m.ask(m.browser(), "GET "+signIn.URL, ""))
}

func TestEachLegOfASignInMayGoToAnotherCopyAndTheBrowserLearnsNoToken(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	signIn, browser := m.begin(connect.Choice{ReadOnly: true, Opener: "http://localhost:7070"}), m.browser()
	first, vendor := m.follow(browser, signIn.URL)
	holds(t, first.header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	holds(t, vendor, "https://"+loginHost, "code_challenge_method=S256", "scope=read&", "redirect_uri="+url.QueryEscape(m.front.URL+"/api/oauth/callback/notes"))
	_, back := m.follow(browser, vendor)
	last, _ := m.follow(browser, back)
	holds(t, last.body, `data-opener="http://localhost:7070"`, `postMessage({ type: "ambit-relay-sign-in", sealed: box.value }, box.dataset.opener)`)
	holds(t, last.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	m.check(m.finish(signIn, last))

	exchanged, _ := url.ParseQuery(m.wantSeen("/token", 1)[0].Body)
	grant, verifier := issuer.Live()[0], exchanged.Get("code_verifier")
	lacks(t, fmt.Sprint(signIn.URL, first, last), grant.Access, grant.Refresh, verifier, token, connecttest.ClientSecret, "Cross-Origin-Opener-Policy")
	if saved, err := m.Saved(t.Context(), m.Service); err != nil || saved.Method != "relay" || !slices.Equal(saved.Account.Scopes, []string{"read"}) {
		t.Errorf("%+v, %v", saved, err)
	}
	m.Text("notes_read", nil, "the first note")
	m.wantDirect()

	again, _ := m.follow(browser, back)
	again.want(t, 403, "has ended")
}

func TestTwoCallsWithAnExpiredTokenRefreshOnceThroughTheRelay(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	m.check(m.signIn())
	for round := range 2 {
		issuer.Expire()
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() {
				if _, err := m.Run("notes_read", nil); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		m.wantSeen("/token", 2+round)
	}
	m.wantDirect()
}

func TestOnlyTheServicesRefusalOfAGrantSignsTheUserOut(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	m.check(m.signIn())
	issuer.Expire()
	for want, fault := range map[string]connecttest.Fault{
		"the service answered 503":         connecttest.Answer(503, "{}"),
		"the relay's client id and secret": connecttest.Answer(401, `{"error":"invalid_client"}`),
		"the relay got no answer":          func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
	} {
		m.World.Next("/token", fault)
		if err := m.Fails("notes_read", nil, "could not be renewed", want); errors.Is(err, oauth.ErrSignIn) {
			t.Error(err)
		}
	}
	issuer.Revoke(issuer.Live()[0].Refresh)
	m.Fails("notes_read", nil, "a sign-in is needed")
	m.raw("POST /api/oauth/refresh?provider=notes", "grant_type=client_credentials").want(t, 400, "grant_type=refresh_token")
}

func TestARefreshTokenDoesNotGoToARelayThatIsNoLongerUsed(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	m.check(m.signIn())
	m.using.Store(nil)
	m.kept.Store(new(http.Handler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the relay was asked") }))))
	m.Text("notes_read", nil, "the first note")
	issuer.Expire()
	m.Fails("notes_read", nil, "a sign-in is needed")
}

func TestDisconnectingRevokesWithTheRelaysSecret(t *testing.T) {
	m, issuer := newNotesTeam(t, nil)
	for _, fails := range []bool{false, true} {
		if m.check(m.signIn()); fails {
			m.World.Next("/revoke", connecttest.Answer(403, "{}"))
		}
		unrevoked, err := m.Disconnect(t.Context(), m.Service, connect.DisconnectOptions{})
		if err != nil || strings.Contains(unrevoked.Error(), "Forbidden") != fails || (len(issuer.Live()) == 1) != fails {
			t.Errorf("%q, %v, with %d grants", unrevoked, err, len(issuer.Live()))
		}
	}
}

func TestARefusalEndsTheSignInWithItsCause(t *testing.T) {
	m, _ := newNotesTeam(t, variables{"NOTES_CLIENT_SECRET": "a-stale-secret"})
	err := m.signIn()
	holds(t, fmt.Sprint(err), "the sign-in to Notes failed", "invalid_client", "Check the client id and secret")
	lacks(t, fmt.Sprint(err), "a-stale-secret")

	signIn, browser := m.begin(connect.Choice{}), m.browser()
	page, _ := m.follow(browser, m.callback(browser, signIn)+"&error=access_denied&error_description=%3Cscript%3Eno%0Athanks")
	lacks(t, page.body, "thanks")
	holds(t, fmt.Sprint(m.finish(signIn, page)), `the service refused: "<script>no thanks"`)
	m.wantSeen("/token", 1)
}

func TestTheBrowsersLegsAreTiedToACallerAndToEachOther(t *testing.T) {
	m, _ := newNotesTeam(t, nil)
	signIn, browser := m.begin(connect.Choice{}), m.browser()
	refused := func(browser *http.Client, address, why string) {
		t.Helper()
		got, _ := m.follow(browser, address)
		got.want(t, 403, why)
	}
	first, vendor := m.follow(browser, signIn.URL)
	_, back := m.follow(browser, vendor)
	cookie, err := http.ParseSetCookie(first.header.Get("Set-Cookie"))
	m.check(err)
	start, ticket, _ := strings.Cut(signIn.URL, "=")
	for _, other := range []string{"", ticket[1:], cookie.Value} {
		refused(m.browser(), start+"="+other, "link is not valid")
	}
	refused(m.browser(), strings.Replace(signIn.URL, "127.0.0.1", "localhost", 1), "link is not valid")
	refused(m.browser(), back, "not begun in this browser")
	refused(browser, strings.Replace(back, "state=", "state=x", 1), "not begun in this browser")
	refused(browser, strings.Replace(back, "/notes", "/other", 1), "not begun in this browser")
	stateless, _, _ := strings.Cut(back, "&state=")
	m.ask(m.World.Browser(), "GET "+stateless, "", "Cookie", cookie.Name+"="+ticket).want(t, 403)

	m.ahead.Store(int64(6 * time.Minute))
	refused(m.browser(), signIn.URL, "5 minutes")
	m.ahead.Store(int64(16 * time.Minute))
	refused(browser, back, "15 minutes")
	m.wantSeen("/token", 0)

	m.ahead.Store(int64(14 * time.Minute))
	page, _ := m.follow(browser, back)
	m.check(m.finish(signIn, page))
}

func TestASealedAnswerOpensOnlyInItsOwnSignIn(t *testing.T) {
	m, _ := newNotesTeam(t, nil)
	earlier := m.ask(m.browser(), "GET "+m.begin(connect.Choice{}).URL, "").want(t, 200, `data-opener=""`, "paste it").sealed()
	signIn := m.begin(connect.Choice{})
	sealed := m.ask(m.browser(), "GET "+signIn.URL, "").sealed()
	for _, wrong := range []string{earlier, "", "some words", sealed[:len(sealed)-9]} {
		holds(t, fmt.Sprint(signIn.Paste(wrong)), "Copy all of it")
	}
	m.check(signIn.Paste(" \"" + sealed[:80] + "\r\n" + sealed[80:] + "\"\n"))
	m.check(signIn.Wait(t.Context()))
}

func TestAResultIsPostedOnlyToAnAllowedOrigin(t *testing.T) {
	m, _ := newNotesTeam(t, variables{"AMBIT_RELAY_ALLOWED_ORIGINS": "https://Ambit.example.com/"})
	for _, opener := range []string{"http://127.0.0.1:7070", "https://localhost", "http://[::1]:1", "https://ambit.example.com"} {
		m.ask(m.browser(), "GET "+m.begin(connect.Choice{Opener: opener}).URL, "").want(t, 200, `data-opener="`+opener+`"`)
	}
	for _, opener := range []string{"*", "null", "/", "https://example.com", "http://ambit.example.com", "https://ambit.example.com:8443", "http://localhost.example.com", "http://localhost@example.com", "http://localhost/x"} {
		_, err := m.Connect(t.Context(), m.Service, connect.Choice{Opener: opener})
		holds(t, m.refused(err, "origin_not_allowed").Message, "AMBIT_RELAY_ALLOWED_ORIGINS")
	}
	m.raw("POST /api/oauth/start", `{"provider":"notes","key":"short"}`).want(t, 400, "age recipient")
}

func TestTheOriginThatIsCalledChoosesTheApp(t *testing.T) {
	m, issuer := newNotesTeam(t, variables{
		"AMBIT_RELAY_PROD_ORIGIN": prodOrigin, "NOTES_CLIENT_ID": "for-trials", "NOTES_CLIENT_SECRET": "another",
		"NOTES_CLIENT_ID_PROD": connecttest.ClientID, "NOTES_CLIENT_SECRET_PROD": connecttest.ClientSecret,
	})
	_, vendor := m.follow(m.browser(), m.begin(connect.Choice{}).URL)
	holds(t, vendor, "client_id=for-trials")

	m.use(prodOrigin, token)
	first, vendor := m.follow(m.browser(), m.begin(connect.Choice{}).URL)
	holds(t, vendor, "client_id="+connecttest.ClientID, url.QueryEscape(prodOrigin+"/api/oauth/callback/notes"))
	holds(t, first.header.Get("Set-Cookie"), "__Host-", "Secure")
	m.check(m.signIn())
	issuer.Expire()
	m.Text("notes_read", nil, "the first note")
}

func TestAnOriginWithoutItsAppBorrowsNoOther(t *testing.T) {
	m, _ := newNotesTeam(t, variables{"AMBIT_RELAY_PROD_ORIGIN": prodOrigin})
	m.use(prodOrigin, token)
	_, err := m.Connect(t.Context(), m.Service, connect.Choice{})
	holds(t, m.refused(err, "no_app").Message, "NOTES_CLIENT_ID_PROD", "another method")
}

func TestAProxyThatHidesTheRelaysNameIsReported(t *testing.T) {
	m, _ := newNotesTeam(t, nil)
	m.World.Next(egress.RouteOAuth, func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		r.Host = m.front.Listener.Addr().String()
		relay.ServeHTTP(w, r)
	})
	m.use(prodOrigin, token)
	_, err := m.Connect(t.Context(), m.Service, connect.Choice{})
	holds(t, fmt.Sprint(err), "keep the Host header")
}
