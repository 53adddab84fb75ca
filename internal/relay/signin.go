package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/connect/relayapi"
	"ambit/internal/endpoint"
	"ambit/internal/msg"
	"ambit/internal/provider/wire"
)

const (
	ticketLife = 5 * time.Minute
	cookieLife = 15 * time.Minute
)

// issueTicket is the first leg, and the only one with the token.
func (s *server) issueTicket(w http.ResponseWriter, r *http.Request, origin string) *failure {
	var asked relayapi.SignInRequest
	if failed := readJSON(r, &asked); failed != nil {
		return failed
	}
	if _, failed := s.validate(asked, origin); failed != nil {
		return failed
	}
	ticket := s.seal(signInState{SignInRequest: asked, Expires: s.Now().Add(ticketLife)}, asTicket, origin)
	return answer(w, http.StatusOK, relayapi.SignInPage{URL: origin + relayapi.RouteStart + "?ticket=" + ticket})
}

// validate is run on every leg, since a caller knows the token and so could seal a state of its own.
func (s *server) validate(asked relayapi.SignInRequest, origin string) (app, *failure) {
	if _, err := age.ParseX25519Recipient(asked.Key); err != nil {
		return app{}, malformed("its key is not an age recipient")
	}
	if asked.Opener != "" && !s.mayOpen(asked.Opener) {
		return app{}, refuse(http.StatusForbidden, "origin_not_allowed", msg.New("relay.opener_not_allowed", "the relay does not hand sign-ins to a workbench at this address. Its operator can add it to {variable}; `ambit connect` works without", openersVariable))
	}
	return s.appFor(asked.Provider, origin)
}

func (s *server) mayOpen(opener string) bool {
	normal, err := endpoint.RelayOrigin(opener)
	parsed, _ := url.Parse(normal) // it was made from a parsed one
	return err == nil && normal == opener && (wire.Loopback(parsed.Hostname()) || slices.Contains(s.Openers, opener))
}

// sendToVendor is the browser's first leg.
func (s *server) sendToVendor(w http.ResponseWriter, r *http.Request, origin string) *failure {
	j, ok := s.unseal(r.URL.Query().Get("ticket"), asTicket, origin)
	if !ok {
		return refuse(http.StatusForbidden, "bad_ticket", msg.New("relay.bad_ticket", "This sign-in link is not valid, or is over 5 minutes old. Begin again in Ambit."))
	}
	app, failed := s.validate(j.SignInRequest, origin)
	if failed != nil {
		return failed
	}
	client, options := app.client(j.ReadOnly)
	if j.State, j.Expires = rand.Text(), s.Now().Add(cookieLife); !app.oauth.NoPKCE {
		j.Verifier = oauth2.GenerateVerifier()
		options = append(options, oauth2.S256ChallengeOption(j.Verifier))
	}
	cookie := stateCookie(j.Provider, origin)
	cookie.Value, cookie.MaxAge = s.seal(j, asCookie, origin), int(cookieLife.Seconds())
	http.SetCookie(w, cookie)
	setPageHeaders(w.Header())
	http.Redirect(w, r, client.AuthCodeURL(j.State, options...), http.StatusFound)
	return nil
}

// stateCookie is Lax, so that it comes along when the vendor sends the browser back. Its prefix keeps sibling hosts from setting it.
func stateCookie(provider, origin string) *http.Cookie {
	cookie := &http.Cookie{Name: "ambit-relay-" + provider, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if cookie.Secure = strings.HasPrefix(origin, "https:"); cookie.Secure {
		cookie.Name = "__Host-" + cookie.Name
	}
	return cookie
}

// takeCode is the browser's second leg.
func (s *server) takeCode(w http.ResponseWriter, r *http.Request, origin string) *failure {
	query, cookie := r.URL.Query(), stateCookie(r.PathValue("provider"), origin)
	if sent, err := r.Cookie(cookie.Name); err == nil {
		cookie.Value = sent.Value
	}
	j, ok := s.unseal(cookie.Value, asCookie, origin)
	if !ok || j.Provider != r.PathValue("provider") || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(j.State)) != 1 {
		return refuse(http.StatusForbidden, "bad_state", msg.New("relay.bad_state", "This sign-in was not begun in this browser, has ended, or is over 15 minutes old. Begin again in Ambit."))
	}
	app, failed := s.validate(j.SignInRequest, origin)
	if failed != nil {
		return failed
	}
	ended := s.exchange(r.Context(), app, j, query)
	sealed, err := ended.SealFor(j.Key)
	if err != nil {
		return malformed("its key cannot be sealed for")
	}
	cookie.Value, cookie.MaxAge = "", -1
	http.SetCookie(w, cookie)
	showPage(w, http.StatusOK, page{Sealed: sealed, Opener: j.Opener, Denied: ended.Denied != ""})
	return nil
}

func (s *server) exchange(ctx context.Context, app app, j signInState, query url.Values) relayapi.SignInResult {
	if query.Has("error") || query.Get("code") == "" {
		return relayapi.SignInResult{Denied: "the service refused: " + connect.Quote(cmp.Or(query.Get("error_description"), query.Get("error"), "it gave no code"))}
	}
	var proof []oauth2.AuthCodeOption
	if j.Verifier != "" {
		proof = append(proof, oauth2.VerifierOption(j.Verifier))
	}
	ctx, cancel := s.tokenContext(ctx, app)
	defer cancel()
	client, _ := app.client(j.ReadOnly)
	token, err := client.Exchange(ctx, query.Get("code"), proof...)
	if errors.As(err, new(*oauth2.RetrieveError)) {
		return relayapi.SignInResult{Denied: "at the relay, " + app.hide(connect.TokenError(err).Error())}
	} else if err != nil {
		return relayapi.SignInResult{Denied: unreached(err, true).Message}
	}
	return relayapi.SignInResult{Token: replyOf(token)}
}
