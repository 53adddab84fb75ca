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

	"ambit/internal/automation/notify"
	"ambit/internal/connect"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
)

const (
	// beat is how often Serve looks at the store and the wall clock. A timer set
	// for a due time would know nothing of sleep, or of other processes.
	beat = time.Second
	// glance is how often someone who waits on one run or lock looks at it.
	glance = 100 * time.Millisecond
	// maxAtOnce is how many automations one process works on at a time.
	maxAtOnce = 8
)

// Config is what a Service works with.
type Config struct {
	// Home is Ambit's data folder.
	Home        string
	Store       *store.Store
	Providers   endpoint.Registry
	Notifier    notify.Notifier
	Hub         *session.Hub
	Open        session.Opener
	Goals       *goal.Service
	Connections *connect.Manager
	ParseRule   func(workspace, text string) (policy.Rule, error)
	// SignedOut names those of a workspace's MCP servers that wait for a sign-in.
	SignedOut func(ctx context.Context, workspace string) []string
	// Now tells the time by the wall clock.
	Now func() time.Time
}

// Service keeps the automations of one data folder. It is safe for concurrent use, also beside other processes.
type Service struct {
	Config
	// sources serve the kinds of trigger that must be listened to.
	sources map[string]source
	stirred chan struct{}
	workers errgroup.Group
	// errands are the listeners, and the notices on their way.
	errands sync.WaitGroup

	// The rest belongs to Serve.
	listeners map[string]context.CancelFunc
	digest    string
}

// New returns a Service, whose triggers count while Serve runs.
func New(config Config) *Service {
	s := &Service{Config: config, stirred: make(chan struct{}, 1)}
	s.sources = map[string]source{Files: s.watchFiles, Connection: s.follow}
	s.workers.SetLimit(maxAtOnce)
	return s
}

// Serve fires triggers and does their runs until ctx ends. Then it stops the runs, and waits for them.
func (s *Service) Serve(ctx context.Context) {
	defer s.wait()
	serving := lockIn(s.Home, "serving")
	defer serving.Close()
	_, err := serving.TryRLockContext(ctx, glance)
	report(ctx, err)
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for ctx.Err() == nil {
		report(ctx, s.pass(ctx))
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-s.stirred:
		}
	}
}

// Served reports whether some process serves a data folder's automations.
func Served(home string) bool {
	serving := lockIn(home, "serving")
	defer serving.Close()
	free, err := serving.TryLock()
	return err == nil && !free
}

// pass does what is due now.
func (s *Service) pass(ctx context.Context) error {
	all, err := s.Store.Automations(ctx)
	if err != nil {
		return err
	}
	s.listen(ctx, all)
	if len(all) > 0 {
		err = s.dispatch(ctx) // first, so that a run which died with its process holds up no catch-up
		for _, stored := range all {
			err = errors.Join(err, s.keepSchedule(ctx, understand(stored)))
		}
		err = errors.Join(err, s.dispatch(ctx), s.tidyInbox(ctx))
	}
	digest, digestErr := s.Store.AutomationsDigest(ctx)
	if digest != s.digest {
		s.Hub.Announce("", &event.Changed{Topic: "automations"})
	}
	s.digest = digest
	return errors.Join(err, digestErr)
}

// stir brings the next pass forward.
func (s *Service) stir() {
	select {
	case s.stirred <- struct{}{}:
	default:
	}
}

func (s *Service) wait() {
	_ = s.workers.Wait() // each reports its own failure
	s.errands.Wait()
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

// rest waits for a glance, and reports whether ctx has lasted.
func rest(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(glance):
		return true
	}
}
