package slack_test

import (
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/slack/slacktest"
)

const ping = "<@" + slacktest.Me + ">"

func TestOnlyNewMentionsByOthersFire(t *testing.T) {
	r := newRig(t)
	since := time.Date(2026, 3, 2, 0, 30, 0, 0, time.UTC) // still the day before in the user's zone
	poll := func(query string) []connect.Item {
		items, err := r.Poll(t.Context(), "slack_mention", query, since)
		if err != nil {
			t.Fatal(err)
		}
		return items
	}
	if items := poll(""); len(items) > 0 {
		t.Errorf("an empty workspace gives %v", items)
	}
	support := r.fake.AddChannel(slacktest.Channel{Name: "support"})
	r.fake.AddMessage(r.dev, message{User: r.tester, Text: ping + " too early", Time: since.Add(-time.Second)})
	ts := r.fake.AddMessage(r.dev, message{User: r.tester, Text: ping + " can you look?", Time: since})
	r.fake.AddMessage(r.dev, message{User: slacktest.Me, Text: ping + " my own"})
	r.fake.AddMessage(r.dev, message{User: r.tester, Text: "me as a word"})
	r.fake.AddMessage(support, message{App: "Alerts", More: map[string]any{"attachments": []args{{"text": "on call: " + ping}}}})

	items := poll("")
	if len(items) != 2 || items[1].Key != r.dev+"/"+ts || !items[1].Time.Equal(since) {
		t.Fatalf("the items are %+v", items)
	}
	text, err := items[1].Load(t.Context())
	if err != nil || !strings.Contains(text, "#dev · "+slacktest.Link(r.dev, ts)+"\n  @me can you look?") || !strings.Contains(text, "@tester") {
		t.Errorf("%s, %v", text, err)
	}
	if narrowed := poll("in:#support"); len(narrowed) != 1 || narrowed[0].Key != items[0].Key {
		t.Errorf("narrowed, the items are %+v", narrowed)
	}
}

func TestTheUsersOwnMessagesDoNotCrowdOutAMention(t *testing.T) {
	r := newRig(t)
	since := time.Now().Add(-time.Hour)
	r.fake.AddMessage(r.dev, message{User: r.tester, Text: ping, Time: since})
	for range 100 {
		r.fake.AddMessage(r.dev, message{User: slacktest.Me, Text: ping})
	}
	if items, err := r.Poll(t.Context(), "slack_mention", "", since.Add(-time.Second)); err != nil || len(items) != 1 {
		t.Errorf("%+v, %v", items, err)
	}
}
