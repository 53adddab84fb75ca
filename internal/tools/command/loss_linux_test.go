package command

import (
	"context"
	"os"
	"testing"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/testenv"
)

func TestTheQuestionAboutALossIsWithdrawnWhenTheCommandEnds(t *testing.T) {
	t.Parallel()
	d := withData(t, setup{})
	if err := os.Truncate(d.dir+"/data/a", change.DefaultQuota+1); err != nil {
		t.Fatal(err)
	}
	d.in.ConfirmLoss = func(ctx context.Context, _ *msg.Message) bool {
		testenv.Write(t, d.dir, map[string]string{"asked": ""})
		<-ctx.Done()
		return false
	}
	d.expect(d.script("echo x > data/a & until [ -e asked ]; do sleep 0.01; done"), false, "data/a")
}
