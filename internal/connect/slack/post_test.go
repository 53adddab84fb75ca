package slack_test

import (
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack/slacktest"
	"ambit/internal/tool"
)

func (r rig) plan(t *testing.T, call args) tool.Effects {
	t.Helper()
	action, err := r.Prepare("slack_post", call)
	if err != nil {
		t.Fatal(err)
	}
	return action.Effects
}

func TestAPostIsShownFirstAndThenSentOnce(t *testing.T) {
	r := newRig(t)
	effects := r.plan(t, args{"channel": r.dev, "text": "Fixed.\n"})
	want := &tool.Post{
		Kind: tool.PostMessage, Service: "Slack", Tool: "slack_post", Account: "@me · Example", Identity: slacktest.Team + "/" + slacktest.Me,
		Action: "Post a message", Recipients: []string{"#dev"}, Details: []tool.Detail{{Label: "Public channel", Value: "#dev"}}, Body: "Fixed.",
	}
	if effects.Hash() != (tool.Effects{Post: want}).Hash() || len(effects.Warnings) > 0 || len(r.fake.Posted()) > 0 {
		t.Fatalf("the plan is %+v, and %d were posted", effects.Post, len(r.fake.Posted()))
	}
	call := args{"channel": "#Dev", "text": "Fixed."}
	if r.plan(t, call).Hash() != effects.Hash() {
		t.Error("the same post has another hash")
	}
	text := r.Text("slack_post", call)
	if posted := r.fake.Posted(); len(posted) != 1 || posted[0].Text != "Fixed." || text != "Posted: "+slacktest.Link(r.dev, posted[0].TS) {
		t.Errorf("%s, for %+v", text, posted)
	}
}

func TestTheApprovalSaysWhoCanRead(t *testing.T) {
	r := newRig(t)
	writer := r.fake.AddUser(slacktest.User{Handle: "writer"})
	stranger := r.fake.AddUser(slacktest.User{Handle: "tester", Team: "T0000000002"})
	for channel, want := range map[string]string{
		r.fake.AddChannel(slacktest.Channel{Name: "board", Private: true}):       "[#board] [{Private channel #board }] 0",
		r.fake.AddChannel(slacktest.Channel{Name: "partners", Shared: true}):     "[#partners] [{Public channel #partners }] 1",
		r.fake.AddChannel(slacktest.Channel{People: []string{writer, r.tester}}): "[@tester @writer] [{To @tester (Quality Lead) } {To @writer }] 0",
		r.fake.AddChannel(slacktest.Channel{People: []string{stranger}}):         "[@tester@t0000000002] [{To @tester@t0000000002 }] 1",
		"@quality lead": "[@tester] [{To @tester (Quality Lead) }] 0",
	} {
		effects := r.plan(t, args{"channel": channel, "text": "Hello"})
		if got := fmt.Sprint(effects.Post.Recipients, connecttest.Details(effects.Post.Details), len(effects.Warnings)); got != want {
			t.Errorf("%s shows %s, not %s", channel, got, want)
		}
	}
}

func TestAHandleCountsBeforeANameThatAnybodyCanChoose(t *testing.T) {
	r := newRig(t)
	r.fake.AddUser(slacktest.User{Handle: "mimic", Name: "owner"})
	r.fake.AddUser(slacktest.User{Handle: "owner", Name: "Quality Lead"})
	r.Fails("slack_post", args{"channel": "@Quality Lead", "text": "Hello"}, "2 people have that name")
	for range 2 { // the first begins the conversation
		r.Text("slack_post", args{"channel": "@owner", "text": "Hello"}, "/archives/D")
	}
	if text := r.Text("slack_history", args{"channel": "@owner"}, "Direct conversation with @owner"); strings.Count(text, "Hello") != 2 {
		t.Errorf("the conversation is:\n%s", text)
	}
}

func TestANameThatHasPassedToAnotherChannelLeadsThere(t *testing.T) {
	r := newRig(t)
	r.Text("slack_history", args{"channel": "#dev"})
	r.fake.Rename(r.dev, "dev-old")
	heir := r.fake.AddChannel(slacktest.Channel{Name: "dev"})
	r.Text("slack_post", args{"channel": "#dev", "text": "Hello"}, heir)
	if to := r.plan(t, args{"channel": r.dev, "text": "Hello"}).Post.Recipients; to[0] != "#dev-old" {
		t.Errorf("the old channel is shown as %v", to)
	}
}

func TestAReplyShowsItsParentAndGoesIntoTheThread(t *testing.T) {
	r := newRig(t)
	parent := r.say("It crashes,\n<@"+slacktest.Me+">", "")
	call := args{"thread": slacktest.Link(r.dev, r.say("Since Monday", parent)), "text": "Fixed."}
	before := r.plan(t, call)
	want := []tool.Detail{{Label: "In reply to", Value: "@tester (Quality Lead): It crashes, @me"}, {Label: "Thread", Value: slacktest.Link(r.dev, parent)}}
	if before.Post.Action != "Reply in a thread" || !slices.Equal(connecttest.Details(before.Post.Details[1:]), connecttest.Details(want)) {
		t.Errorf("the plan is %+v", before.Post)
	}
	if r.say("Any news?", parent); r.plan(t, call).Hash() != before.Hash() {
		t.Error("another reply has made the approval stale")
	}
	if lacks(t, r.Text("slack_post", call, "?thread_ts="+parent), "crashes"); r.fake.Posted()[0].Thread != parent {
		t.Errorf("posted: %+v", r.fake.Posted())
	}
}

func TestTextStaysText(t *testing.T) {
	r := newRig(t)
	for i, text := range []string{
		"<!channel> <!here|here> @everyone @channel <!subteam^S0000000001>",
		"<@" + r.tester + "> @tester &lt;!channel&gt;",
		"<https://example.org|https://example.com> https://example.com/?a=1&channel=" + r.dev,
		"*a* _b_ `c` 한글\n> d",
	} {
		if shown := r.plan(t, args{"channel": r.dev, "text": text}).Post.Body; shown != text {
			t.Errorf("%q is shown as %q", text, shown)
		}
		r.Text("slack_post", args{"channel": r.dev, "text": text})
		if sent := r.fake.Posted()[i]; len(sent.Notified) > 0 || sent.Unfurls || strings.ContainsAny(sent.Text, "<>") || html.UnescapeString(sent.Text) != text || sent.Args.Get("mrkdwn") != "false" {
			t.Errorf("%q went as %+v", text, sent)
		}
	}
}

func TestAPostThatCannotWorkIsRefusedBeforeAnybodyIsAsked(t *testing.T) {
	r := newRig(t)
	channel := func(c slacktest.Channel) string { return r.fake.AddChannel(c) }
	for cause, call := range map[string]args{
		"this one has 0":     {"channel": r.dev, "text": " \n"},
		"this one has 4001":  {"channel": r.dev, "text": strings.Repeat("가", 4001)},
		"archived":           {"channel": channel(slacktest.Channel{Name: "their-words", Archived: true}), "text": "x"},
		"must join":          {"channel": channel(slacktest.Channel{Name: "their-words-2", Unjoined: true}), "text": "x"},
		"deactivated":        {"channel": r.fake.AddUser(slacktest.User{Handle: "their-words", Deactivated: true}), "text": "x"},
		"another channel":    {"channel": "@tester", "thread": slacktest.Link(r.dev, r.say("their-words", "")), "text": "x"},
		"no such message":    {"channel": r.dev, "thread": "1700000000.000100", "text": "x"},
		"channel is missing": {"text": "x"},
	} {
		if _, err := r.Prepare("slack_post", call); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "their-words") {
			t.Errorf("for %q, the error is %v", cause, err)
		}
	}
}

func TestAPostThatMayHaveGoneThroughIsNotRepeated(t *testing.T) {
	r := newRig(t)
	for i, fault := range []connecttest.Fault{connecttest.Cut, connecttest.Answer(200, `{"ok":false,"error":"fatal_error"}`), connecttest.Answer(200, "")} {
		call := args{"channel": r.dev, "text": fmt.Sprint("Try ", i)}
		r.World.Next("chat.postMessage", fault)
		if err := r.Fails("slack_post", call); !errors.Is(err, connect.ErrOutcomeUnknown) || len(r.World.Seen("chat.postMessage")) != i+1 {
			t.Errorf("%v, after %d requests", err, len(r.World.Seen("chat.postMessage")))
		}
		if again := r.plan(t, call); len(again.Warnings) != 1 {
			t.Errorf("a repeat is planned as %+v", again)
		}
	}
}

func TestAPostThatWasTurnedAwayIsSentAgain(t *testing.T) {
	r := byBrowser(t)
	action, err := r.Prepare("slack_post", args{"channel": r.dev, "text": "Hello"})
	if err != nil {
		t.Fatal(err)
	}
	r.fake.Issuer.Expire()
	r.World.Next("chat.postMessage", connecttest.Answer(429, `{"ok":false,"error":"ratelimited"}`, "Retry-After", "1"))
	if _, err := action.Run(t.Context(), tool.Invocation{}); err != nil || len(r.fake.Posted()) != 1 {
		t.Errorf("%v, with %d posted", err, len(r.fake.Posted()))
	}
}
