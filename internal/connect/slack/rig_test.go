package slack_test

import (
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack"
	"ambit/internal/connect/slack/slacktest"
)

type (
	args    = connecttest.Args
	message = slacktest.Message
)

// rig is a workspace with the channel #dev and a colleague, @tester.
type rig struct {
	*connecttest.Rig
	fake        *slacktest.Fake
	dev, tester string
}

func signedOut(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	service := slack.Service()
	dialect := service.OAuth(nil)
	dialect.Port = 0 // tests that run at once cannot share one
	service.OAuth = func(connect.Values) connect.OAuth { return dialect }
	r := rig{Rig: connecttest.NewRig(t, service), fake: slacktest.New()}
	r.World.Serve(checked(t, r.fake), slacktest.Hosts()...)
	r.dev = r.fake.AddChannel(slacktest.Channel{Name: "dev", Purpose: "Work on\nthe shop"})
	r.tester = r.fake.AddUser(slacktest.User{Handle: "tester", Name: "Quality Lead"})
	return r
}

func newRig(t *testing.T, scopes ...string) rig {
	t.Helper()
	r := signedOut(t)
	r.SignIn("token", connect.Values{connect.FieldToken: r.fake.Token(scopes...)})
	return r
}

// say adds a message from @tester to #dev, and returns its ts.
func (r rig) say(text, thread string) string {
	return r.fake.AddMessage(r.dev, message{User: r.tester, Text: text, Thread: thread})
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
