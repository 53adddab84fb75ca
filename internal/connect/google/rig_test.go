package google_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/google"
	"ambit/internal/connect/google/googletest"
	"ambit/internal/tool"
)

type (
	args = connecttest.Args
	mail = googletest.Mail
)

type rig struct {
	*connecttest.Rig
	*googletest.Fake
	t *testing.T
}

func client() connect.Values {
	return connect.Values{"client_id": connecttest.ClientID, "client_secret": connecttest.ClientSecret}
}

// newRig also makes the test a parallel one.
func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	r := rig{connecttest.NewRig(t, google.Service()), googletest.New(), t}
	r.World.Serve(loadSpecs(t).checking(t, r.Fake), googletest.Hosts()...)
	return r
}

func signedIn(t *testing.T) rig {
	t.Helper()
	r := newRig(t)
	r.SignIn("", client())
	return r
}

// refuses is Fails for a caller that has no use for the error.
func (r rig) refuses(name string, in args, wanted ...string) {
	r.t.Helper()
	_ = r.Fails(name, in, wanted...)
}

func (r rig) prepared(name string, in args) *tool.Action {
	r.t.Helper()
	action, err := r.Prepare(name, in)
	if err != nil {
		r.t.Fatal(err)
	}
	return action
}

// approve runs a write whose approval, as text, must hold each of wanted, and returns its Post.
func (r rig) approve(name string, in args, wanted ...string) tool.Post {
	r.t.Helper()
	action := r.prepared(name, in)
	same(r.t, r.prepared(name, in).Effects, action.Effects)
	post := *action.Effects.Post
	shown := []string{post.Action, fmt.Sprint("recipients ", post.Recipients)}
	for _, detail := range post.Details {
		shown = append(shown, strings.TrimSuffix(detail.Label+": "+detail.Value+" was "+detail.Was, " was "))
	}
	holds(r.t, strings.Join(append(shown, post.Title, post.Body), "\n"), wanted...)
	if _, err := action.Run(r.t.Context(), tool.Invocation{}); err != nil {
		r.t.Fatal(err)
	}
	return post
}

// pages returns the results of a listing, following each hint at a further page.
func (r rig) pages(name string, in args) (pages []string) {
	r.t.Helper()
	for hint := regexp.MustCompile(`call again with page "(.*)"`); ; {
		pages = append(pages, r.Text(name, in))
		next := hint.FindStringSubmatch(pages[len(pages)-1])
		if next == nil {
			return pages
		}
		in["page"] = next[1]
	}
}

func refusal(status int, reason, message string) connecttest.Fault {
	return connecttest.Answer(status, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"errors":[{"reason":%q}]}}`, status, message, reason))
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func last[T any](all []T) T { return all[len(all)-1] }
