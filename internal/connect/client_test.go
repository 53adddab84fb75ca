package connect_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

func TestATokenGoesOnlyToItsHosts(t *testing.T) {
	r := signedIn(t)
	for _, address := range []string{
		"https://other.example.com/", "http://notes.example.com/", "https://notes.example.com.other.example.com/",
		"https://notes.example.com@other.example.com/", "https://notes.example.com/a/%2E%2E/page",
	} {
		r.Fails("get", args{"url": address}, "was not sent")
	}
	r.World.Next("/page", connecttest.Answer(http.StatusFound, "", "Location", "https://other.example.com/"))
	r.World.Next("other.example.com", connecttest.Answer(http.StatusOK, "moved"))
	r.Text("get", page(), "moved")
	if seen := r.World.Seen("other.example.com"); len(seen) != 1 || seen[0].Header.Get("Authorization") != "" {
		t.Errorf("the other host saw %v", seen)
	}

	// Nor does a changed database lead it elsewhere.
	saved := r.saved(t)
	saved.Settings["host"] = "other.example.com"
	if err := r.Config.Store.SaveConnection(t.Context(), saved, ""); err != nil {
		t.Fatal(err)
	}
	r.Fails("get", args{"url": "https://other.example.com/"}, "sign-in is needed")
	r.saw(t, "other.example.com", 1)
}

func TestATokenThatAServiceEchoesIsMasked(t *testing.T) {
	r := signedIn(t)
	token := r.issuer.Live()[0].Access
	r.World.Next("/page", connecttest.Answer(http.StatusOK, "seen "+token), connecttest.Answer(http.StatusBadRequest, `{"message":"bad `+token+`"}`))
	if said := r.Text("get", page(), "seen") + r.Fails("get", page(), "bad").Error(); strings.Contains(said, token) {
		t.Errorf("the token is in %q", said)
	}
}

func TestRunsThatFindTheTokenExpiredShareOneRefresh(t *testing.T) {
	r := signedIn(t)
	r.issuer.Expire()
	var runs sync.WaitGroup
	for range 6 {
		// Each has a Manager of its own, as another process would.
		tools, _ := connect.New(r.Config).Tools(t.Context(), r.Config.HTTP, redact.New(nil))
		runs.Go(func() {
			action, err := tools[0].Prepare(t.Context(), `{"url":"https://notes.example.com/page"}`)
			if err == nil {
				_, err = action.Run(t.Context(), tool.Invocation{})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	r.saw(t, "/token", 2) // the sign-in, and the refresh
	r.issuer.Expire()
	r.Text("get", page(), "owner") // so the new refresh token was saved
}

func TestARevokedTokenAsksForASignInUntilThereIsOne(t *testing.T) {
	r := signedIn(t)
	r.issuer.Revoke(r.issuer.Live()[0].Access)
	r.Fails("get", page(), "`ambit connect notes`")
	if state := connect.State(r.saved(t)); state != "needs_sign_in" {
		t.Errorf("it is %s", state)
	}
	r.SignIn("browser", nil) // the app's id and secret are remembered
	if r.Text("get", page(), "owner"); connect.State(r.saved(t)) != "connected" {
		t.Error("it still needs a sign-in")
	}
}

func TestRateLimitsAreObeyed(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/notes", connecttest.Answer(http.StatusTooManyRequests, "", "Retry-After", "20"))
	if r.Text("note", hello(), "Left"); r.Slept().Round(10*time.Second) != 20*time.Second {
		t.Errorf("it waited %s", r.Slept())
	}
	r.World.Next("/page", connecttest.Answer(http.StatusTooManyRequests, "", "Retry-After", "3600"))
	r.Fails("get", page(), "rate limit", "Try again in")
	r.Fails("get", page(), "rate limit")
	r.saw(t, "/page", 1)
	r.Advance(time.Hour)
	r.Text("get", page(), "owner")
}

func TestASpentRateLimitDoesNotHoldUpAnotherAccount(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/page", connecttest.Answer(http.StatusTooManyRequests, "", "Retry-After", "3600"))
	_ = r.Fails("get", page(), "rate limit")
	r.SignIn("token", connect.Values{"token": r.issuer.Issue().Access})
	r.Text("get", page(), "owner")
}

func TestAReadIsTriedAgainButNotForever(t *testing.T) {
	r := signedIn(t)
	busy := connecttest.Answer(http.StatusServiceUnavailable, "")
	r.World.Next("/page", busy, busy)
	r.Text("get", page(), "owner")
	r.World.Next("/page", busy, busy, busy, busy, busy)
	r.Fails("get", page(), "503")
	r.saw(t, "/page", 7)
}

func TestAWriteThatMayHaveGoneThroughIsNotRepeatedUnasked(t *testing.T) {
	for name, fault := range map[string]connecttest.Fault{
		"cut": connecttest.Cut, "502": connecttest.Answer(http.StatusBadGateway, ""), "not JSON": connecttest.Answer(http.StatusOK, "<html>"),
	} {
		t.Run(name, func(t *testing.T) {
			r := signedIn(t)
			r.World.Next("/notes", fault)
			if err := r.Fails("note", hello()); !errors.Is(err, connect.ErrOutcomeUnknown) {
				t.Errorf("got %v", err)
			}
			r.saw(t, "/notes", 1)
			again, err := r.Prepare("note", hello())
			if err != nil || len(again.Effects.Warnings) != 1 || !again.Effects.Post.NoRule || len(again.Effects.Post.Recipients) != 1 {
				t.Fatalf("a rule could repeat it, or nobody is warned: %+v, %v", again, err)
			}
			r.Text("note", hello())
			if settled, _ := r.Prepare("note", hello()); settled.Effects.Warnings != nil {
				t.Error("the doubt outlasts a success")
			}
		})
	}
}

func TestAWriteIsNotSentIfTheSameFellIntoDoubtAfterItWasAllowed(t *testing.T) {
	r := signedIn(t)
	allowed, err := r.Prepare("note", hello())
	if err != nil {
		t.Fatal(err)
	}
	r.World.Next("/notes", connecttest.Cut)
	_ = r.Fails("note", hello(), "may have gone through")
	_, err = allowed.Run(t.Context(), tool.Invocation{})
	says(t, err, "nothing was sent")
	r.saw(t, "/notes", 1)
	if again, _ := r.Prepare("note", hello()); again.Effects.Warnings == nil {
		t.Error("the doubt is gone")
	}
}

func TestAWriteThatWasRefusedLeavesNoDoubt(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/notes", connecttest.Answer(http.StatusForbidden, `{"message":"no\nway"}`))
	r.Fails("note", hello(), `Notes: HTTP 403 Forbidden: "no way"`)
	if again, _ := r.Prepare("note", hello()); again.Effects.Warnings != nil || again.Effects.Post.Recipients[0] != "team" {
		t.Errorf("got %+v", again.Effects)
	}
}
