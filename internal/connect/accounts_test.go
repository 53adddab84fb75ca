package connect_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
)

// addWork signs in to a second account, at another host, and returns its service.
func (r rig) addWork(t *testing.T) connect.Service {
	t.Helper()
	work, err := r.Manager.Service("Notes:Work")
	if err != nil {
		t.Fatal(err)
	}
	first, values := r.Service, app()
	values["host"], r.Service = "other.example.com", work
	r.SignIn("browser", values)
	r.Service = first
	return work
}

func TestCallsNameTheirAccountWhileThereAreSeveral(t *testing.T) {
	r := signedIn(t)
	work := r.addWork(t)
	if schema := string(r.Tools()[0].Schema); len(r.Tools()) != 2 || !strings.Contains(schema, `"enum":["default","work"]`) || !strings.Contains(schema, `"required":["url","account"]`) {
		t.Errorf("%d tools, the first with %s", len(r.Tools()), schema)
	}
	r.Fails("note", args{"to": "a", "text": "b"}, "default, work")
	r.Text("get", args{"account": "work", "url": "https://other.example.com/page"}, "owner")
	r.Fails("get", args{"account": "default", "url": "https://other.example.com/page"}, "not one of the connection's")
	for label, want := range map[string][2]string{"default": {"Notes", "notes.example.com"}, "work": {"Notes (work)", "other.example.com"}} {
		action, err := r.Prepare("note", args{"account": label, "to": "a", "text": "b"})
		if err != nil {
			t.Fatal(err)
		} else if post := action.Effects.Post; [2]string{post.Service, post.Identity} != want {
			t.Errorf("%s: the approval is for %s, %s", label, post.Service, post.Identity)
		} else if name := post.RuleName(); name != strings.TrimSuffix("note:"+label, ":default") {
			t.Errorf("%s: rules name it %s", label, name)
		}
	}

	// The one account that can write is still named, since the model may have meant the other.
	if err := r.Update(t.Context(), work, connect.Change{ReadOnly: new(true)}); err != nil {
		t.Fatal(err)
	}
	r.Fails("note", args{"account": "work", "to": "a", "text": "b"}, "one of default")

	if _, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); err != nil {
		t.Fatal(err)
	}
	r.Text("get", args{"url": "https://other.example.com/page"}, "owner")
}

func TestFurtherAccountIsListedAndMustBeAnother(t *testing.T) {
	r := signedIn(t)
	r.addWork(t)
	_, err := r.Manager.Service("notes:a/b")
	if !errors.Is(err, connect.ErrInvalid) {
		t.Errorf("a name with a slash gives %v", err)
	}
	if r.Service, err = r.Manager.Service("notes:again"); err != nil {
		t.Fatal(err)
	}
	says(t, r.Try(connect.Choice{Method: "browser", Values: app()}), "already connected as notes")
	r.CancelSignIn("notes:again")
	accounts, err := r.Accounts(t.Context())
	var names []string
	for _, account := range accounts {
		names = append(names, account.Name)
	}
	if err != nil || !slices.Equal(names, []string{"notes", "notes:work"}) {
		t.Errorf("the accounts are %v (%v)", names, err)
	}
}
