package google_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
)

func (r rig) poll(query string, since time.Time) (keys []string) {
	r.t.Helper()
	items, err := r.Poll(r.t.Context(), "gmail_mail", query, since)
	if err != nil {
		r.t.Fatal(err)
	}
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

func TestOnlyNewMailFromOthersTriggersWhateverTheSearch(t *testing.T) {
	r := signedIn(t)
	since := time.Now().Add(-time.Hour)
	r.AddMail(mail{From: "ana@example.com", Subject: "Old bug", Time: since.Add(-time.Minute)})
	fresh := r.AddMail(mail{From: "ana@example.com", Subject: "New bug (login)", Time: since})
	r.Text("gmail_send", args{"to": []string{"me@example.com"}, "subject": "Own bug", "body": "x"})
	r.Text("gmail_draft", args{"subject": "Draft bug", "body": "x"})
	for _, query := range []string{"", "bug", "OR bug", "bug OR", "in:sent OR bug", "{in:drafts bug}", "after:1 OR bug", `"bug (login)"`} {
		if got := r.poll(query, since); !slices.Equal(got, []string{fresh}) {
			t.Errorf("%q gave %v", query, got)
		}
	}
	same(t, r.poll("invoice", since), nil)
	for _, query := range []string{"x) OR (bug", `"(" x) OR (bug ")"`, `(") OR (")`, "{bug)", `"bug`} {
		_, err := r.Poll(t.Context(), "gmail_mail", query, since)
		holds(t, fmt.Sprint(err), "an unmatched bracket")
	}
}

func TestABacklogCostsOnlyItsListUntilAnItemFires(t *testing.T) {
	r := signedIn(t)
	var newest string
	for i := range connect.MaxItems + 20 {
		newest = r.AddMail(mail{From: "ana@example.com", Subject: fmt.Sprint("Bug ", i), Body: "It crashes."})
	}
	items, err := r.Poll(t.Context(), "gmail_mail", "", time.Time{})
	if err != nil || len(items) != connect.MaxItems || len(r.World.Seen("/messages")) != 1 {
		t.Fatalf("got %d items, %v", len(items), err)
	}
	text, _ := items[0].Load(t.Context())
	holds(t, text, "id "+newest, "From: ana@example.com", "Subject: Bug 119", "It crashes.")
	r.DeleteMail(newest)
	_, err = items[0].Load(t.Context())
	if failure, ok := errors.AsType[*connect.Failure](err); !ok || failure.Transient {
		t.Errorf("a deleted mail would be tried for ever: %v", err)
	}
}

func TestAPollFollowsShortPages(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{Subject: "Bug"})
	r.World.Next("/messages", connecttest.Answer(http.StatusOK, `{"messages":[{"id":"abc"}],"nextPageToken":"page-0"}`))
	same(t, r.poll("", time.Time{}), []string{"abc", id})
}
