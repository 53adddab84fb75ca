package change

import (
	"context"
	"errors"
	"testing"
	"time"

	"ambit/internal/msg"
)

func (f *fixture) written(paths ...string) map[string]Written {
	f.t.Helper()
	written, err := f.WrittenSince(0, paths, func(Origin, time.Time) bool { return true })
	must(f.t, err)
	return written
}

func TestWhatACommandChangedWithoutARecordIsKnownByItsPath(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil).withSmallQuota()
	f.addSparse("dump", 2*testQuota)
	c, err := f.Begin(t.Context(), origin("r"), Command{Intercepted: true, ConfirmLoss: func(*msg.Message) bool { return true }})
	must(t, err)
	f.during(c, "echo 1 > dump; echo 1 > ours")
	f.shell("echo 1 > dump2")
	f.finish(c)
	equal(t, "written", f.written("dump", "dump2", "ours"), map[string]Written{"dump": {Uncovered: true}, "ours": {}})
}

func TestWhatIsFoundAfterACrashMayHaveBeenSavedSince(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	c := f.begin("r", false)
	c.recorder.flusher.woken = make(chan struct{}, 1) // so that nothing is flushed
	f.during(c, "echo 1 > both")
	c.release()
	f.shell("echo mine > both; echo mine > theirs")
	f.recovered()
	equal(t, "written", f.written("both", "theirs"), map[string]Written{"both": {Unsure: true}})
}

func TestRecoveryByAnotherIsAwaited(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	c := f.begin("r", false)
	c.recorder.flusher.woken = make(chan struct{}, 1) // so that nothing is flushed
	f.during(c, "echo 1 > ours")
	c.release()
	other, err := f.data.tryLock()
	must(t, err)
	ended, end := context.WithCancel(t.Context())
	end()
	mentions(t, f.AwaitRecovery(ended), "another run")
	awaited := make(chan error)
	go func() { awaited <- f.AwaitRecovery(t.Context()) }()
	must(t, errors.Join(other.Close(), <-awaited))
	equal(t, "written", f.written("ours"), map[string]Written{"ours": {Unsure: true}})
}
