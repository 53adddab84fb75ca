package proc

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseDoesNotCountTowardATimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses Pauses
		pause := func() { time.Sleep(time.Hour) }
		pauses.During(pause)
		began := time.Now()
		ctx, cancel := pauses.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		pauses.During(pause)
		<-ctx.Done()
		if took := time.Since(began); took != time.Hour+time.Minute || !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			t.Errorf("it ended after %v with %v", took, context.Cause(ctx))
		}
	})
}
