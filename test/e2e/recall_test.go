package e2e

import (
	"regexp"
	"slices"
	"testing"

	"ambit/internal/modeltest"
)

func TestRecallFindsADecisionAndItsLinkOpens(t *testing.T) {
	u := newUser(t, nil, say("Then SQLite it is."), calls(call("recall", args{"query": "database"})), say("SQLite."))
	u.run("--trust", "Which database do we take?").want(0)
	u.run("What did we decide?").want(0)
	u.results("Then SQLite it is.")
	if requests := u.model.Requests(); slices.Contains(requests[0].Tools, "recall") || !slices.Contains(requests[1].Tools, "recall") {
		t.Errorf("offered %v, and then %v", requests[0].Tools, requests[1].Tools)
	}
	link := regexp.MustCompile(`/c/\w+\?seq=\d+`).FindString(u.lastRequest().Results[0].Text)
	u.ambit("history", "show", link).want(0, "Which database")
}

func TestUnattendedWorkCannotRecall(t *testing.T) {
	u := newUser(t, nil, say("Noted."), calls(call("recall", args{"query": "walrus"})), say("Nothing."))
	u.ambit("provider", "add", "fake", "--protocol", u.protocol, "--base-url", u.model.URL(u.protocol), "--model", modeltest.Model, "--no-key").want(0)
	u.ambit("run", "--trust", "The walrus is private").want(0)
	u.ambit("automation", "add", "look", "Look around").want(0)
	u.ambit("automation", "run", "look").want(0)
	lacks(t, string(u.lastRequest().Body), "is private")
}
