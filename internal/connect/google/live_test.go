//go:build live

package google_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/google"
)

func TestLiveGoogleCanBeRead(t *testing.T) {
	const variable = "AMBIT_LIVE_GOOGLE_TOKEN"
	// Google's own way in needs a person at a browser.
	service := google.Service()
	service.Methods = []connect.Method{{Name: "token", Flow: connect.Manual, ReadOnly: true, Fields: []connect.Field{{Name: connect.FieldToken, Secret: true}}}}
	r := connecttest.LiveRig(t, service, variable)
	r.SignIn("token", connect.Values{connect.FieldToken: os.Getenv(variable)})
	ids := regexp.MustCompile(`(?m)^id (\S+)`)

	// Damaged text would show that Gmail does not give bodies in UTF-8.
	for _, id := range ids.FindAllStringSubmatch(r.Text("gmail_search", nil, "From: "), -1) {
		if text := r.Text("gmail_read", args{"id": id[1], "thread": true}, "=== Mail 1"); regexp.MustCompile("\uFFFD{2}|\x1b\\$B").MatchString(text) {
			t.Errorf("the text of mail %s is damaged", id[1])
		}
	}
	if id := ids.FindStringSubmatch(r.Text("calendar_events", nil, "Times are in ")); id != nil {
		r.Text("calendar_events", args{"id": id[1]}, id[1])
	}
	lacks(t, r.Text("calendar_free_busy", nil, "@"), "unknown")
	r.Text("drive_search", args{"query": `it's a \ test`})
	for _, kind := range []string{"document", "spreadsheet", "presentation"} {
		if id := ids.FindStringSubmatch(r.Text("drive_search", args{"kind": kind})); id != nil {
			r.Text("drive_read", args{"id": id[1]}, kind)
		}
	}
	if items, err := r.Poll(t.Context(), "gmail_mail", "OR in:inbox OR in:sent", time.Now().Add(48*time.Hour)); err != nil || len(items) > 0 {
		t.Errorf("%d mails got past the time bound: %v", len(items), err)
	}
	if items, err := r.Poll(t.Context(), "gmail_mail", "", time.Now().AddDate(-1, 0, 0)); err != nil || len(items) == 0 {
		t.Errorf("no mail of the last year would trigger: %v", err)
	}
}
