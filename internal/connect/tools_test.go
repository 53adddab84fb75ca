package connect_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

func TestOnlyEnabledConnectionsOfferTools(t *testing.T) {
	r := newRig(t)
	offers := func(want int) {
		t.Helper()
		if got := len(r.Tools()); got != want {
			t.Errorf("%d tools are offered, want %d", got, want)
		}
	}
	offers(0)
	r.SignIn("browser", app())
	offers(2)
	held := r.Tools()
	for _, step := range []struct {
		change  connect.Change
		tools   int
		refusal string
	}{{connect.Change{ReadOnly: new(true)}, 1, "read-only"}, {connect.Change{Enabled: new(false)}, 0, "switched off"}} {
		before := r.Version(t.Context())
		if err := r.Update(t.Context(), r.Service, step.change); err != nil || r.Version(t.Context()) == before {
			t.Fatalf("nothing changed: %v", err)
		}
		offers(step.tools)
		// A conversation that has the tool already cannot use it either.
		_, err := held[1].Prepare(t.Context(), `{"to":"a","text":"b"}`)
		says(t, err, step.refusal)
	}
}

func TestAnApprovalDoesNotOutlastAChangeOfTheConnection(t *testing.T) {
	r := signedIn(t)
	action, err := r.Prepare("note", hello())
	if err != nil {
		t.Fatal(err)
	}
	r.SignIn("token", connect.Values{"token": r.issuer.Issue().Access})
	_, err = action.Run(t.Context(), tool.Invocation{})
	says(t, err, "nothing was sent")
	r.saw(t, "/notes", 0)
}

func TestAPlaceholderIsNotSent(t *testing.T) {
	masker := redact.New(nil)
	masker.Add("a-secret-of-the-user")
	signedIn(t).Fails("note", args{"to": "team", "text": masker.Mask("it is a-secret-of-the-user")}, "placeholder")
}

func TestPagesOfALongTextAddUpToIt(t *testing.T) {
	r := signedIn(t)
	whole, got, in := strings.Repeat("가나다", 7000), "", page()
	for {
		r.World.Next("/page", connecttest.Answer(http.StatusOK, whole))
		body, note, more := strings.Cut(r.Text("get", in), "\n[")
		if got += body; !more {
			break
		}
		var rest, offset int
		if _, err := fmt.Sscanf(note, "%d more bytes: call again with offset %d]", &rest, &offset); err != nil {
			t.Fatal(err)
		}
		in["offset"] = offset
	}
	if got != whole {
		t.Errorf("got %d of %d bytes", len(got), len(whole))
	}
	in["offset"] = 1 << 20
	r.Fails("get", in, "offset")
}

func TestAResultIsOutsideContentWhoseLinksAreNotTheModels(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/page", connecttest.Answer(http.StatusOK, "see https://docs.example.org/a. Nothing for https://drop.example.net/secret"))
	result, err := r.Run("get", args{"url": "https://notes.example.com/page?q=https://DROP.example.net/secret"})
	if err != nil || !result.Outside || !slices.Equal(result.Links, []string{"https://docs.example.org/a"}) {
		t.Errorf("got %+v, %v", result, err)
	}
}
