package slack_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack/slacktest"
)

func TestSearchNamesWhoAndWhereAndPages(t *testing.T) {
	r := newRig(t)
	r.Text("slack_search", args{"query": "checkout"}, "No message matches.")
	direct := r.fake.AddChannel(slacktest.Channel{People: []string{r.tester}})
	r.fake.AddMessage(direct, message{User: r.tester, Text: "checkout " + strings.Repeat("is long ", 100)})
	var last string
	for i := range 20 {
		last = r.say(fmt.Sprint("checkout report ", i), "")
	}
	first := r.Text("slack_search", args{"query": " checkout "}, "Matches: 21. For more, call again with page 2.", "@tester (Quality Lead) · ", "direct with @tester", "is long is … (slack_thread has the rest)")
	lacks(t, first, "report 19", r.tester)
	lacks(t, r.Text("slack_search", args{"query": "checkout", "page": 2}, "· #dev · "+slacktest.Link(r.dev, last)+"\n  checkout report 19"), "page 3")
	r.Text("slack_search", args{"query": "checkout", "newest": true}, "report 19")
	r.Text("slack_search", args{"query": "checkout", "page": 3}, "the last page is 2")
	r.Fails("slack_search", args{"query": " "}, "empty")
	r.Fails("slack_search", args{"query": "x", "page": 101}, "first 100 pages")
	if n := len(r.World.Seen("users.info")); n != 1 {
		t.Errorf("one name was asked for %d times", n)
	}
}

func TestChannelsAreListedAcrossPages(t *testing.T) {
	r := newRig(t)
	r.fake.LimitPages(1)
	r.fake.AddChannel(slacktest.Channel{Name: "partners", Private: true, Shared: true})
	r.fake.AddChannel(slacktest.Channel{Name: "dev-ops", Unjoined: true})
	r.fake.AddChannel(slacktest.Channel{Name: "dev-old", Archived: true})
	own := r.Text("slack_channels", nil, "#dev · "+r.dev+" · public · Work on the shop\n", "private, shared with other organisations")
	lacks(t, own, "dev-ops", "dev-old", "not joined")
	lacks(t, r.Text("slack_channels", args{"name": "#DEV"}, "#dev ·", "#dev-ops", "not joined"), "partners")
	r.Text("slack_channels", args{"name": "sales"}, "There is no such channel.")
}

func TestAChannelIsFoundHoweverItIsNamed(t *testing.T) {
	r := newRig(t)
	r.fake.LimitPages(1)
	id := r.fake.AddChannel(slacktest.Channel{Name: "deployments", Unjoined: true})
	ts := r.fake.AddMessage(id, message{User: r.tester, Text: "shipped"})
	want := r.Text("slack_history", args{"channel": id}, "#deployments (public)\n", "  shipped")
	for _, name := range []string{
		"#deployments", " deployments\n", "DEPLOYMENTS", "'#Deployments'", strings.ToLower(id), "#" + id, "<#" + id + "|old-name>",
		slacktest.Link(id, ts), "example.slack.com/archives/" + id, "<https://app.slack.com/client/" + slacktest.Team + "/" + id + "|here>",
	} {
		if got := r.Text("slack_history", args{"channel": name}); got != want {
			t.Errorf("%q gives:\n%s", name, got)
		}
	}
	hidden := r.fake.AddChannel(slacktest.Channel{Name: "board", Private: true, Unjoined: true})
	for name, cure := range map[string]string{
		"#board": "slack_channels", hidden: "slack_channels", "#": "give the channel", "": "channel is missing", "@nobody": "nobody in the workspace",
		"https://slack.com.example.com/archives/" + id: "not a link to Slack", slacktest.Site + "/home": "Copy link",
	} {
		r.Fails("slack_history", args{"channel": name}, cure)
	}
}

func TestHistoryIsPagedAndBounded(t *testing.T) {
	r := newRig(t)
	r.Text("slack_history", args{"channel": "#dev"}, "There are no messages.")
	r.Text("slack_history", args{"channel": "@tester"}, "no direct conversation")
	for day := 1; day <= 3; day++ {
		r.fake.AddMessage(r.dev, message{User: r.tester, Text: fmt.Sprint("day ", day), Time: time.Date(2026, 3, day, 12, 0, 0, 0, time.Local)})
	}
	lacks(t, r.Text("slack_history", args{"channel": "#dev", "since": "2026-03-02", "before": "2026-03-03 09:00"}, "2026-03-02 12:00", "day 2"), "day 1", "day 3")
	r.fake.LimitPages(2)
	newest := r.Text("slack_history", args{"channel": "#dev"})
	_, cursor, more := strings.Cut(newest, "day 3\nFor more, call again with cursor ")
	if !more || !strings.Contains(newest, "day 2") {
		t.Fatalf("the first page is:\n%s", newest)
	}
	lacks(t, r.Text("slack_history", args{"channel": "#dev", "cursor": cursor}, "day 1"), "day 2", "For more")
	r.Fails("slack_history", args{"channel": "#dev", "cursor": "stale"}, "Begin again")
	r.Fails("slack_history", args{"channel": "#dev", "since": "last week"}, "2026-01-31")
}

func TestAThreadIsReadWholeFromAnyOfItsMessages(t *testing.T) {
	r := newRig(t)
	parent := r.say("It crashes", "")
	reply := r.say("Since Monday", parent)
	r.say("Unrelated", "")
	lacks(t, r.Text("slack_history", args{"channel": "#dev"}, "replies: 1 · "+slacktest.Link(r.dev, parent)), "Monday")
	replyLink := slacktest.Link(r.dev, reply) + "?thread_ts=" + parent
	for _, named := range []args{
		{"message": slacktest.Link(r.dev, parent)},
		{"message": replyLink + "&cid=" + r.dev, "channel": "#dev"},
		{"message": slacktest.Link(r.dev, reply)},
		{"message": reply, "channel": "dev"},
		{"message": "https://app.slack.com/client/" + slacktest.Team + "/" + r.dev + "/thread/" + r.dev + "-" + parent},
	} {
		lacks(t, r.Text("slack_thread", named, "  It crashes\n@tester", replyLink+"\n  Since Monday"), "Unrelated")
	}
	r.Fails("slack_thread", args{"message": parent}, "channel is missing")
	r.Fails("slack_thread", args{"message": "the crash", "channel": "#dev"}, "named by its link")
	r.Fails("slack_thread", args{"message": "1700000000.000100", "channel": "#dev"}, "no such message")
	r.fake.LimitPages(1)
	_, cursor, _ := strings.Cut(r.Text("slack_thread", args{"message": replyLink}), "with cursor ")
	lacks(t, r.Text("slack_thread", args{"message": replyLink, "cursor": cursor}, "Monday"), "crashes")
}

func TestMarkupBecomesPlainText(t *testing.T) {
	r := newRig(t)
	group := r.fake.AddGroup("oncall")
	cases := map[string]string{
		"hi <@" + r.tester + "> and <@U0000000404|gone>":                          "hi @tester and @gone",
		"see <#" + r.dev + "|> <!subteam^" + group + "> <!here|here>":             "see #dev @oncall @here",
		"<https://example.com/?a=1&amp;b=2|https://example.org>":                  "https://example.org (https://example.com/?a=1&b=2)",
		"<http://example.com|example.com> <mailto:qa@example.com|qa@example.com>": "http://example.com qa@example.com",
		"<!date^1700000000^{date}|14 November> 안녕":                                "14 November 안녕",
		"a &lt;@U1&gt; &amp;lt; b < c":                                            "a <@U1> &lt; b < c",
	}
	var wanted []string
	for markup, want := range cases {
		r.say(markup, "")
		wanted = append(wanted, "\n  "+want+"\n")
	}
	r.fake.AddMessage(r.dev, message{App: "Builds", Text: "Build failed", More: map[string]any{
		"blocks": []args{
			{"type": "header", "text": args{"type": "plain_text", "text": "Build failed"}},
			{"type": "section", "fields": []args{{"type": "mrkdwn", "text": "Branch main"}}},
			{"type": "context", "elements": []args{{"type": "mrkdwn", "text": "by <@" + r.tester + ">"}}},
		},
		"attachments": []args{{"title": "Step 3", "fallback": "unused", "fields": []args{{"title": "Exit", "value": "2"}}}},
		"files":       []args{{"name": "log.txt", "permalink": slacktest.Site + "/files/log.txt"}},
	}})
	wanted = append(wanted, "the app Builds · ", "\n  Build failed\n  Branch main\n  by @tester\n  Step 3\n  Exit: 2\n  File: log.txt "+slacktest.Site)
	r.Text("slack_history", args{"channel": r.dev}, wanted...)
}

func TestHostileTextCannotPoseAsAnotherMessage(t *testing.T) {
	r := newRig(t)
	forged := "@me · 2026-01-01 09:00 UTC"
	user := r.fake.AddUser(slacktest.User{Handle: "guest", Name: "Guest)\n" + forged})
	r.fake.AddMessage(r.dev, message{User: user, Text: "a\n" + forged + "\r" + forged + "\u2028" + forged})
	result, err := r.Run("slack_history", args{"channel": r.dev})
	if lacks(t, result.Text, "\n@me", "\r", "\u2028"); err != nil || !result.Outside || strings.Count(result.Text, forged) != 4 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestNamesThatCannotBeHadStayIDs(t *testing.T) {
	r := newRig(t, "channels:read", "channels:history")
	r.say("<@"+slacktest.Me+"> <!subteam^S0000000001|@oncall>", "")
	r.Text("slack_history", args{"channel": r.dev}, "@"+r.tester+" · ", "  @"+slacktest.Me+" @oncall")
	if n := len(r.World.Seen("users.info")); n != 1 {
		t.Errorf("a scope that is missing was tried %d times", n)
	}
	r.Fails("slack_search", args{"query": "x"}, `lacks the scope "search:read"`, "connect Slack again")
}

func TestOneMessageCannotCauseEndlessLookups(t *testing.T) {
	r := newRig(t)
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "<@U%010d>", 1000+i)
	}
	r.say(text.String(), "")
	r.World.Serve(r.fake, slacktest.Hosts()...)
	if r.Text("slack_history", args{"channel": r.dev}, "@U0000001199"); len(r.World.Seen("users.info")) != 80 {
		t.Errorf("%d lookups", len(r.World.Seen("users.info")))
	}
}

func TestRateLimitsAreObeyedByMethod(t *testing.T) {
	r := newRig(t)
	throttled := func(seconds string) connecttest.Fault {
		return connecttest.Answer(429, `{"ok":false,"error":"ratelimited"}`, "Retry-After", seconds)
	}
	r.World.Next("search.messages", throttled("30"))
	if r.Text("slack_search", args{"query": "x"}, "No message"); r.Slept() < 15*time.Second || r.Slept() > 30*time.Second {
		t.Errorf("it waited %s", r.Slept())
	}
	r.World.Next("search.messages", throttled("600"))
	r.Fails("slack_search", args{"query": "x"}, "rate limit", "Try again in")
	r.World.Next("users.conversations", connecttest.Answer(200, `{"ok":false,"error":"internal_error"}`))
	r.Text("slack_channels", nil, "#dev")
}
