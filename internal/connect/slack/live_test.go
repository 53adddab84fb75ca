//go:build live

package slack_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack"
)

func TestLiveSlackCanBeRead(t *testing.T) {
	r := connecttest.LiveRig(t, slack.Service(), "AMBIT_LIVE_SLACK_TOKEN")
	if err := r.Try(connect.Choice{Method: "token", ReadOnly: true, Values: connect.Values{connect.FieldToken: os.Getenv("AMBIT_LIVE_SLACK_TOKEN")}}); err != nil {
		t.Fatal(err)
	}
	channel, _, _ := strings.Cut(r.Text("slack_channels", nil, "#"), " ")
	r.Text("slack_history", args{"channel": channel}, channel)
	for word := range strings.FieldsSeq(r.Text("slack_search", args{"query": "from:me"}, "Matches: ")) {
		if strings.Contains(word, ".slack.com/archives/") {
			r.Text("slack_thread", args{"message": word}, "/archives/")
			break
		}
	}
	items, err := r.Poll(t.Context(), "slack_mention", "", time.Now().AddDate(0, 0, -30))
	if t.Logf("%d mentions in 30 days", len(items)); err != nil {
		t.Error(err)
	}
}
