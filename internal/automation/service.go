package automation

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"ambit/internal/app"
	"ambit/internal/automation/notify"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	// tickInterval is how often Serve looks at the wall clock. A timer set for a due time would know nothing of sleep.
	tickInterval = time.Second
	// lockPollInterval is how often someone who waits on a lock looks at it.
	lockPollInterval = 100 * time.Millisecond
	// maxAtOnce is how many automations one process works on at a time.
	maxAtOnce = 8
)

// Service keeps the automations of one data folder. It is safe for concurrent use, also beside other processes.
type Service struct {
	App      *app.App
	Store    *store.Store
	Goals    *goal.Service
	Notifier notify.Notifier
	// Now tells the time by the wall clock.
	Now func() time.Time

	// sources serve the kinds of trigger that must be listened to.
	sources map[string]source
	workers errgroup.Group
	// background are the listeners, and the notices on their way.
	background sync.WaitGroup

	// The rest belongs to Serve.
	listeners map[string]listener
	digest    string
}

// New returns a Service, whose triggers count while Serve runs.
func New(a *app.App, goals *goal.Service) *Service {
	s := &Service{
		App: a, Store: a.Store, Goals: goals,
		Notifier: notify.Notifier{Store: a.Store, Vault: a.Providers.Vault, HTTP: a.HTTP().For("notice"), Environ: a.Environ},
		Now:      func() time.Time { return time.Now().Round(0) }, // with no monotonic reading, which stands still in sleep
	}
	s.sources = map[string]source{Files: s.watchFiles, Connection: s.follow}
	s.workers.SetLimit(maxAtOnce)
	return s
}

// Serve fires triggers and does their runs until ctx ends. Then it stops the runs, and waits for them.
func (s *Service) Serve(ctx context.Context) {
	defer s.wait()
	serving := lockIn(s.App.Home, "serving")
	defer serving.Close()
	_, err := serving.TryRLockContext(ctx, lockPollInterval)
	report(ctx, errors.Join(err, s.tellUntold(ctx)))
	_ = s.Store.Watch(ctx, tickInterval, func() bool { // it ends with ctx
		report(ctx, s.tick(ctx))
		return true
	})
}

// NotServed tells the user why nothing will fire, and how to mend that.
var NotServed = msg.New("automation.not_served", "Triggers fire only while the workbench is running, and it is not running now. `ambit service install` starts it at each login.")

// Served reports whether some process serves a data folder's automations.
func Served(home string) bool {
	serving := lockIn(home, "serving")
	defer serving.Close()
	free, err := serving.TryLock()
	return err == nil && !free
}

// tick does what is due now.
func (s *Service) tick(ctx context.Context) error {
	all, err := s.Store.Automations(ctx)
	if err != nil {
		return err
	}
	s.listen(ctx, all)
	if len(all) > 0 {
		err = s.dispatch(ctx) // first, so that a run which died with its process holds up no catch-up
		for _, stored := range all {
			a := decodeRecord(stored)
			err = errors.Join(err, s.keepSchedule(ctx, a), s.dropOldReminder(ctx, a))
		}
		err = errors.Join(err, s.dispatch(ctx), s.tidyInbox(ctx))
	}
	digest, digestErr := s.Store.AutomationsDigest(ctx)
	if digest != s.digest {
		s.App.Announce(event.TopicAutomations)
	}
	s.digest = digest
	return errors.Join(err, digestErr)
}

func (s *Service) wait() {
	_ = s.workers.Wait() // each reports its own failure
	s.background.Wait()
}

func lockIn(home, name string) *flock.Flock {
	return flock.New(filepath.Join(home, "locks", "automation-"+name))
}

// report logs a failure that no request waits for.
func report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("automations: " + err.Error())
	}
}
