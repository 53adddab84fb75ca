package goal

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/goal/proof"
	"ambit/internal/goal/worktree"
	"ambit/internal/llm"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

const (
	// servePoll is how soon Serve notices what another process has done to a goal, or that it has died.
	servePoll = time.Second
	// topic is the API's name for the goals.
	topic = "goals"
)

// Machine is what depends on how the parts are put together.
type Machine interface {
	// OpenGoal opens a goal's conversation in its folder, with further tools.
	OpenGoal(ctx context.Context, g Goal, config session.Config, tools []*tool.Tool) (Bench, error)
	// ChooseModel fills in what a choice leaves open.
	ChooseModel(context.Context, *event.ModelChoice) error
	// Price is nil for a model without one.
	Price(context.Context, event.ModelChoice) *llm.Price
	Journal(context.Context, *workspace.Workspace, *git.Client) (*change.Journal, error)
	// Caches lists the folders in which commands keep their caches for a workspace.
	Caches(ctx context.Context, dir string) []string
}

// Bench is a goal's open conversation.
type Bench interface {
	Conversation() *session.Conversation
	Setup(context.Context, event.ModelChoice) (session.Setup, error)
	Site() Site
	Close() error
}

// Site is the folder in which a Bench works.
type Site struct {
	Workspace *workspace.Workspace
	Git       *git.Client
	Journal   *change.Journal
	// Commands runs the model's commands.
	Commands *command.Runner
	// Examiner returns one with a new sandbox and without a Surveyor, and what ends that sandbox.
	Examiner func() (proof.Examiner, func() error, error)
}

// Config is what a Service works with.
type Config struct {
	Store *store.Store
	// Hub is nil outside the workbench.
	Hub     *session.Hub
	Machine Machine
	// Home is the real path of Ambit's data folder, and Worktrees the folder that holds those.
	Home, Worktrees string
	Environ         []string
	// Secrets are credentials of Ambit's own, which no goal's record may hold.
	Secrets []string
}

// Service holds the goals of a data folder. It is safe for concurrent use.
type Service struct {
	Config
	keeper worktree.Keeper
	// stirred tells Serve of a change made in this process.
	stirred chan struct{}
}

// New returns a Service.
func New(config Config) *Service {
	keeper := worktree.Keeper{Root: config.Worktrees, Environ: config.Environ, Generated: proof.Generated, Report: proof.IsReport}
	return &Service{Config: config, keeper: keeper, stirred: make(chan struct{}, 1)}
}

func (s *Service) stir() {
	select {
	case s.stirred <- struct{}{}:
	default:
	}
}

// own makes the caller the one who may work on a goal or its files.
func (s *Service) own(id string) (io.Closer, error) {
	lock, err := s.Store.LockGoal(id)
	if errors.Is(err, store.ErrBusy) {
		return nil, ErrOwned
	}
	return lock, err
}

// Serve works on every active goal that nobody else does, until ctx ends. They stay active then.
func (s *Service) Serve(ctx context.Context) {
	var (
		shifts sync.WaitGroup
		taken  sync.Map
		stamp  string
	)
	defer shifts.Wait()
	report := func(err error) {
		if err != nil && ctx.Err() == nil && !isBusy(err) {
			slog.Warn("a goal cannot be worked on; Ambit tries again", "error", err)
		}
	}
	report(s.Unlocked(ctx))
	ticker := time.NewTicker(servePoll)
	defer ticker.Stop()
	for {
		if now, err := s.Store.GoalsVersion(ctx); err == nil && now != stamp {
			if stamp != "" {
				s.Hub.Announce("", &event.Changed{Topic: topic})
			}
			stamp = now
		}
		active, err := s.List(ctx, store.GoalFilter{State: string(Active)})
		report(err)
		for _, g := range active {
			if _, busy := taken.Load(g.ID); busy || !g.served() || s.Store.GoalLocked(g.ID) {
				continue
			}
			taken.Store(g.ID, true)
			shifts.Go(func() {
				defer taken.Delete(g.ID)
				_, err := s.work(ctx, g.ID, Shift{}, false)
				if report(err); err != nil {
					select {
					case <-ctx.Done():
					case <-time.After(servePoll):
					}
				}
			})
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.stirred:
		}
	}
}

// isBusy says that somebody else has the goal or its conversation for now.
func isBusy(err error) bool {
	return errors.Is(err, ErrOwned) || errors.Is(err, store.ErrBusy) || errors.Is(err, session.ErrRunning)
}

func (g Goal) served() bool { return g.Automation == "" || g.Adopted }

// Unlocked resumes the goals that wait for the vault.
func (s *Service) Unlocked(ctx context.Context) error {
	blocked, err := s.List(ctx, store.GoalFilter{State: string(Blocked)})
	for _, g := range blocked {
		if g.Reason == ReasonVaultLocked && g.served() {
			_, failed := s.Resume(ctx, g.ID)
			err = errors.Join(err, failed)
		}
	}
	return err
}
