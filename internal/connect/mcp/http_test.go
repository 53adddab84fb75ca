package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"ambit/internal/connect/mcp/mcptest"
)

func TestBothRevisionsWorkOverHTTPWithHeadersFromTheVault(t *testing.T) {
	for revision, old := range map[string]bool{"2026-07-28": false, "2025-11-25": true} {
		t.Run(revision, func(t *testing.T) {
			r, site := newRig(t), mcptest.NewSite(t, "plain", old)
			s := r.add("s", Definition{URL: site.URL, Headers: texts{"Authorization": "Bearer " + secret}})
			r.has(r.call(s, "echo", "hi"), "echo: hi")
			r.has(r.m.Catalog(t.Context(), s).Revision, revision)
			r.has(site.Requests("tools/call")[0].Header.Get("Authorization"), "Bearer "+secret)
			r.lacks(r.call(s, "echo", secret)+s.Definition.Runs(), secret)
			r.storedNowhere(secret)
		})
	}
}

func TestALostSessionIsBegunAgainButADoubtfulCallIsNotRepeated(t *testing.T) {
	r, site := newRig(t), mcptest.NewSite(t, "plain", true)
	s := r.add("s", Definition{URL: site.URL})
	r.has(r.call(s, "echo", "one"), "echo: one")
	site.Restart()
	r.has(r.call(s, "echo", "two"), "echo: two")
	if begun := len(site.Requests("initialize")); begun != 2 {
		t.Errorf("%d sessions", begun)
	}
	before := len(site.Requests("tools/call"))
	r.has(r.call(s, "echo", "hang up"), "may have been carried out")
	if sent := len(site.Requests("tools/call")) - before; sent != 1 {
		t.Errorf("sent %d times", sent)
	}
	r.has(r.call(s, "echo", "three"), "echo: three")
	r.is("s", Connected)
}

func TestAWrongAddressOrKeyIsNamedWithoutTheSecret(t *testing.T) {
	r, site := newRig(t), mcptest.NewSite(t, "plain", false)
	failure := r.call(r.add("s", Definition{URL: site.URL + "x?api_key=" + secret}), "echo", "")
	r.has(failure, "404", "check that the url")
	r.lacks(failure+fmt.Sprint(r.is("s", Failed).Definition), secret)
	r.storedNowhere(secret)
	site.Revoke(true)
	r.has(r.call(r.add("s", Definition{URL: site.URL, Headers: texts{"Authorization": "Bearer wrong"}}), "echo", ""), "401", "check its key")
}

func (r *rig) signIn(s Server, pasted bool) {
	r.Helper()
	signIn, err := r.m.SignIn(r.Context(), s)
	r.must(err)
	r.is(s.Name, SigningIn)
	end := mcptest.Approve(r, signIn.URL)
	if err := signIn.Paste(end + "x"); !errors.Is(err, ErrInvalid) {
		r.Errorf("another state was taken: %v", err)
	}
	if pasted {
		r.must(signIn.Paste(" " + end + "\n"))
	} else {
		response, err := http.Get(end)
		r.must(err)
		response.Body.Close()
	}
	r.must(signIn.Wait(r.Context()))
}

func TestASignInIsKeptRenewedOnceAndAskedForAgainWhenRevoked(t *testing.T) {
	r, site := newRig(t), mcptest.NewSite(t, "plain", false)
	site.Revoke(true)
	s := r.add("s", Definition{URL: site.URL})
	r.has(r.call(s, "echo", ""), "ambit mcp login s")
	r.signIn(r.is("s", NeedsSignIn), false)
	r.has(r.call(s, "echo", "in"), "echo: in")
	r.lacks(r.call(s, "echo", site.Token()), site.Token())
	r.storedNowhere(site.Token())

	// The refresh token works once, so two managers that both renewed would lose the sign-in.
	second := &rig{T: t, m: New(r.m.config), dir: r.dir}
	defer second.m.Close()
	site.Revoke(false)
	var calls sync.WaitGroup
	for _, each := range []*rig{r, second, r, second} {
		calls.Go(func() { r.has(each.call(s, "echo", "renewed"), "echo: renewed") })
	}
	calls.Wait()

	site.Revoke(true)
	r.has(r.call(s, "echo", ""), "needs a sign-in")
	r.signIn(r.is("s", NeedsSignIn), true)
	r.has(r.call(s, "echo", "again"), "echo: again")

	elsewhere := mcptest.NewSite(t, "plain", false)
	r.has(r.call(r.add("s", Definition{URL: elsewhere.URL}), "echo", "hi"), "echo: hi")
	if sent := elsewhere.Requests("tools/call")[0].Header.Get("Authorization"); sent != "" {
		t.Error("the token went to another address")
	}
	r.must(r.m.Remove(t.Context(), s))
	if status, err := r.m.config.Vault.Status(t.Context()); err != nil || len(status.Names) > 0 {
		t.Errorf("left in the vault: %v, %v", status.Names, err)
	}
}

func TestASignInCanBeRefusedOrGivenUp(t *testing.T) {
	r, site := newRig(t), mcptest.NewSite(t, "plain", false)
	site.Revoke(true)
	s := r.add("s", Definition{URL: site.URL})
	signIn, err := r.m.SignIn(t.Context(), s)
	r.must(err)
	r.must(signIn.Paste(mcptest.Approve(t, signIn.URL) + "&error=access_denied"))
	r.has(fmt.Sprint(signIn.Wait(t.Context())), "access_denied")
	r.has(r.is("s", NeedsSignIn).Error, "access_denied")
	signIn, err = r.m.SignIn(t.Context(), s)
	r.must(err)
	r.must(r.m.SignOut(t.Context(), s))
	if signIn.Wait(t.Context()) == nil || r.m.SignedIn(s) {
		t.Error("signed in")
	}
}
