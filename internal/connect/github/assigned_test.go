package github_test

import (
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
)

func (r rig) poll(t *testing.T, repo string, since time.Time, want int) []connect.Item {
	t.Helper()
	items, err := r.Poll(t.Context(), "github_assigned", repo, since)
	if err != nil || len(items) != want {
		t.Fatalf("want %d items, got %+v, %v", want, items, err)
	}
	return items
}

func TestOnlyANewAssignmentToTheUserFires(t *testing.T) {
	r := connected(t)
	since := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	before, after := since.Add(-time.Hour), since.Add(time.Hour)
	old := r.fake.AddIssue(shop, issue{Title: "Old", Assignees: []string{me}, Updated: before})
	r.fake.Touch(shop, old, after)
	r.fake.Assign(shop, old, "reviewer", after)
	r.fake.AddIssue(shop, issue{Title: "Another's", Assignees: []string{"reviewer"}, Updated: after})
	r.fake.AddIssue(shop, issue{Title: "A pull request", Head: "round", Assignees: []string{me}, Updated: after})
	r.fake.AddIssue(shop, issue{Title: "Closed", Closed: true, Assignees: []string{me}, Updated: after})
	r.poll(t, "", since, 0)

	fresh := r.fake.AddIssue(shop, issue{Title: "Totals are wrong", Body: "By a cent", Assignees: []string{me}, Updated: since})
	item := r.poll(t, "", since.Add(time.Millisecond), 1)[0]
	text, err := item.Load(t.Context())
	if err != nil || !item.Time.Equal(since) || !strings.Contains(text, "by maintainer:\nacme/shop#5 [open issue] Totals are wrong") || !strings.Contains(text, "> By a cent") {
		t.Errorf("%v at %v: %s", err, item.Time, text)
	}
	r.fake.Touch(shop, fresh, after)
	if again := r.poll(t, "https://github.com/acme/shop", since, 1)[0]; again.Key != item.Key {
		t.Error("an update gave it another key")
	}
	r.fake.Assign(shop, fresh, me, after)
	if again := r.poll(t, "", since, 1)[0]; again.Key == item.Key {
		t.Error("a second assignment has the first one's key")
	}
	r.fake.AddRepository(githubtest.Repository{Name: "acme/docs"})
	r.poll(t, "acme/docs", since, 0)
	r.World.Next("/5/events", connecttest.Answer(410, `{"message":"This issue was deleted"}`))
	r.poll(t, "", since, 0)
}

func TestAnAssignmentIsFoundAtTheEndOfALongHistory(t *testing.T) {
	r := connected(t)
	since := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	number := r.fake.AddIssue(shop, issue{})
	for range 100 {
		r.fake.Touch(shop, number, since.Add(-time.Hour))
	}
	r.fake.Assign(shop, number, me, since)
	r.poll(t, "", since, 1)
}
