//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"ambit/internal/connect/slack/slacktest"
)

// chat is a Slack workspace with the channel #help and a colleague.
type chat struct {
	*slacktest.Fake
	help, colleague string
}

// inSlack connects Slack, in a vault that each of many processes can open quickly.
func (u *user) inSlack() chat {
	u.Helper()
	fake := u.office().slack
	u.pipe(fake.Token(), "connect", "slack", "--method", "token").want(0)
	return chat{fake, fake.AddChannel(slacktest.Channel{Name: "help"}), fake.AddUser(slacktest.User{Handle: "tester"})}
}

// mention returns the link of a new message to the user.
func (c chat) mention(text string) string {
	return slacktest.Link(c.help, c.AddMessage(c.help, slacktest.Message{User: c.colleague, Text: "<@" + slacktest.Me + "> " + text}))
}

func (c chat) posted(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, post := range c.Posted() {
		got = append(got, post.Text)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		t.Errorf("posted: %q, want %q", got, want)
	}
}

func replyIn(thread, text string) turn {
	return calls(call("slack_post", args{"thread": thread, "text": text}))
}

// served starts the workbench, which polls at once, and returns a function that waits for a text in its events.
func (u *user) served() (*workbench, func(text string)) {
	u.Helper()
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	until := w.watch("?after=0")
	return w, func(text string) { until(text) }
}

func TestMentionsFireOnceAndTheirRepliesWaitAcrossAKill(t *testing.T) {
	u := newUser(t, nil)
	c := u.inSlack()
	c.mention("from before")
	u.withAutomation("--when", "slack_mention", "--query", "in:#help", "--poll", "1h").want(0, `slack_mention "in:#help", asked every 60 min`)
	u.ambit("automation", "edit", "job", "--when", "gmail_mail").want(2, "ambit connect google")
	u.ambit("automation", "edit", "job", "--poll", "90s").want(2, "whole number of minutes")
	u.ambit("automation", "grant", "job", "post:solana_send/somebody").want(2, "a payment waits in the inbox")
	u.ambit("automation", "triggers").want(0, "slack_mention", "github_assigned")

	u.model.Add(replyIn(c.mention("first question"), "First answer"), replyIn(c.mention("second question"), "Second answer"))
	w, until := u.served()
	until("(connection) parked")
	until("(connection) parked")
	_ = w.end(syscall.SIGKILL)
	contains(t, told(u.lastRequest()), "@me second question")
	c.posted(t)

	// Always is for the automation, so the third needs no answer although it has read outside content.
	u.model.Add(say("Answered."), say("Answered."))
	u.ambit("automation", "approve", "--always", u.ambit("automation", "inbox").want(0, "First answer", "Second answer").after("automation approve")).
		want(0, "cannot be undone: slack_post to #help")
	u.ambit("automation", "approve", u.ambit("automation", "inbox").after("automation approve")).want(0)
	u.model.Add(replyIn(c.mention("third question"), "Third answer"), say("Answered."))
	_, until = u.served()
	for range 3 {
		until("(connection) finished")
	}
	c.posted(t, "First answer", "Second answer", "Third answer")
	if history := u.ambit("automation", "history", "job").want(0).stdout; strings.Count(history, "connection") != 3 {
		t.Errorf("the history is:\n%s", history)
	}
	u.ambit("automation", "show", "job").want(0, "post:slack_post/#help")
}

func TestATrialProposesAPostAndARevokedTokenIsTold(t *testing.T) {
	post := calls(call("slack_post", args{"channel": "#help", "text": "Good morning"}))
	u := newUser(t, nil, post, say("Tried."), post, say("It was refused."))
	c := u.inSlack()
	u.withAutomation()
	u.ambit("automation", "accept", u.ambit("automation", "trial", "job").want(0, "  post:slack_post/#help").after("automation accept")).want(0)
	c.Issuer.Revoke(c.Issuer.Live()[0].Access)
	u.ambit("automation", "run", "job").want(0)
	u.ambit("automation", "notices").want(0, "no longer valid")
	c.posted(t)
}

func TestAGoalsNextRunKnowsWhatWasPosted(t *testing.T) {
	u := newUser(t, nil, calls(call("slack_post", args{"channel": "#help", "text": "Work has begun"})), say("Enough for now."), calls(finish("Told them.")))
	c := u.inSlack()
	u.goal("--allow", "post:slack_post/#help", "--check", "true", "Tell the channel").want(0)
	contains(t, told(u.lastRequest()), `slack_post {"channel":"#help","text":"Work has begun"}, with the result "Posted: `)
	c.posted(t, "Work has begun")
}
