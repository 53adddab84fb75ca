package mcp

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"ambit/internal/change"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// settleTime is how long a change that was let through is given to take effect, before its checkpoint ends.
const settleTime = 50 * time.Millisecond

// recorder puts what one server changes in one workspace into that workspace's journal.
//
// Calls take turns, so that each change has one cause, and each call has a checkpoint. Where changes are
// intercepted, so has the time between two calls, which belongs to the run of the earlier one. Such a
// checkpoint begins only with its first change.
type recorder struct {
	key         instanceKey
	openJournal JournalOpener
	// turn is full during a call.
	turn chan struct{}
	// pauses are the waits for the user.
	pauses proc.Pauses

	// changing is held while a change is seen, and while a checkpoint begins or ends. It guards the fields up to mutex.
	changing    sync.Mutex
	journal     *change.Journal
	journalDone io.Closer
	checkpoint  *change.Checkpoint
	// command and call are set during a call.
	command *change.Command
	call    context.Context
	// process is the server's, if its changes are intercepted.
	process    *sandbox.Process
	lastChange time.Time
	// failure is why a checkpoint could not begin.
	failure error

	mutex sync.Mutex
	// owner is the run that changes belong to now. It is nil before the first.
	owner *caller
	// callers holds the runs that have used the server and not ended, by ID.
	callers map[string]*caller
}

// caller is a run that has used a server.
type caller struct {
	origin change.Origin
	masker *redact.Masker
	// late is what the server has changed for it outside its calls.
	late change.Outcome
}

func (m *Manager) recorderOf(s Server) *recorder {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := s.instanceKey()
	if m.recorders[key] == nil {
		m.recorders[key] = &recorder{key: key, openJournal: m.config.OpenJournal, turn: make(chan struct{}, 1), callers: map[string]*caller{}}
	}
	return m.recorders[key]
}

// setOwner makes the changes from now on those of a call's run. If unlessOwned is set, an owner stays.
func (r *recorder) setOwner(in tool.Invocation, masker *redact.Masker, unlessOwned bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if unlessOwned && r.owner != nil {
		return
	}
	if r.callers[in.Run] == nil {
		r.callers[in.Run] = &caller{origin: change.Origin{Conversation: in.Conversation, Run: in.Run, Title: in.RunTitle}, masker: masker}
	}
	r.owner = r.callers[in.Run]
}

// currentOwner makes a run of its own for a server that no run has started, as when the user tests it.
func (r *recorder) currentOwner() *caller {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.owner == nil {
		r.owner = &caller{origin: change.Origin{Run: store.NewID(), Title: r.label()}, masker: redact.New(nil)}
	}
	return r.owner
}

func (r *recorder) label() string { return "MCP server " + r.key.name }

// scanCoverage finds what a scanned call would leave out.
func (r *recorder) scanCoverage(ctx context.Context) (change.Coverage, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if err := r.open(ctx); err != nil {
		return change.Coverage{}, err
	}
	return r.journal.Coverage(ctx)
}

// record returns what the server changes while call runs. If that could not be saved, it does not run it.
func (r *recorder) record(ctx context.Context, in tool.Invocation, masker *redact.Masker, command change.Command, call func()) (change.Outcome, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return change.Outcome{}, ctx.Err()
	}
	ctx, withdraw := context.WithCancel(ctx)
	command.Progress = in.Notice
	if in.ConfirmLoss != nil {
		command.ConfirmLoss = func(first *msg.Message) (allowed bool) {
			r.pauses.During(func() { allowed = in.ConfirmLoss(ctx, first) })
			return allowed
		}
	}
	err := r.beginCall(ctx, in, masker, command)
	if err == nil {
		call()
	}
	withdraw()
	return r.endCall(), err
}

func (r *recorder) beginCall(ctx context.Context, in tool.Invocation, masker *redact.Masker, command change.Command) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.finishLate()
	r.setOwner(in, masker, false)
	r.command, r.call = &command, ctx
	if !command.Intercepted {
		return r.begin(ctx)
	}
	if err := r.watchOpenFiles(); err != nil {
		return msg.New("mcp.open_unsaved", "the MCP server {name} was not called, because it has a file open that undo cannot save: {cause}", r.key.name, err)
	}
	return nil
}

func (r *recorder) endCall() change.Outcome {
	r.changing.Lock()
	defer r.changing.Unlock()
	outcome := r.finish()
	ended := r.command.Intercepted && r.process == nil
	r.command, r.call = nil, nil
	if ended {
		r.close()
	}
	_ = r.watchOpenFiles() // the next call is refused, or the user asked
	return outcome
}

// endRun returns what the server has changed for a run outside its calls. Later changes still join that run.
func (r *recorder) endRun(run string) change.Outcome {
	r.mutex.Lock()
	ended := r.callers[run]
	owns := ended != nil && ended == r.owner
	delete(r.callers, run)
	r.mutex.Unlock()
	if ended == nil {
		return change.Outcome{}
	}
	if owns {
		r.changing.Lock()
		if r.command == nil {
			r.finishLate()
			_ = r.watchOpenFiles() // as after a call
		}
		r.changing.Unlock()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return ended.late
}

// watch names the process whose changes beforeChange sees, until the function that it returns is called.
func (r *recorder) watch(process *sandbox.Process) (ended func()) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.process = process
	return func() {
		r.changing.Lock()
		defer r.changing.Unlock()
		if r.process == process {
			r.process = nil
		}
	}
}

// release is for a server that has ended. A newer start of it, or a call, keeps the recorder going.
func (r *recorder) release() {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.process == nil && r.command == nil {
		r.close()
	}
}

// close records the last changes. The recorder can be used again.
func (r *recorder) close() {
	r.finishLate()
	if r.journal != nil {
		_ = r.journalDone.Close() // nothing is written through it
		r.journal = nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.owner = nil
}

// beforeChange is the server's intercept.Handler.
func (r *recorder) beforeChange(call intercept.Call) error {
	if !r.concerns(call) {
		return nil
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	defer func() { r.lastChange = time.Now() }()
	return r.save(call)
}

func (r *recorder) concerns(call intercept.Call) bool {
	inside := func(path string) bool { return path != "" && extension.Within(path, r.key.workspace) }
	return call.Op == intercept.Unknown || inside(call.Path) || inside(call.To)
}

// watchOpenFiles treats the files that the server has open for writing as if it opened them now, since its writes to them are not seen.
func (r *recorder) watchOpenFiles() (err error) {
	if r.process == nil || r.lastChange.IsZero() {
		return nil
	}
	for _, call := range r.process.OpenForWriting() {
		if r.concerns(call) {
			err = cmp.Or(err, r.save(call))
		}
	}
	return err
}

func (r *recorder) save(call intercept.Call) error {
	if r.checkpoint == nil {
		if r.failure = r.begin(cmp.Or(r.call, context.Background())); r.failure != nil {
			return r.failure
		}
	}
	return r.checkpoint.BeforeChange(call)
}

func (r *recorder) begin(ctx context.Context) error {
	err := r.open(ctx)
	if err != nil {
		return err
	}
	command := *cmp.Or(r.command, &change.Command{Intercepted: true})
	command.Label, command.Unguarded = r.label(), command.Intercepted
	r.checkpoint, err = r.journal.Begin(ctx, r.currentOwner().origin, command)
	return err
}

func (r *recorder) open(ctx context.Context) (err error) {
	if r.journal == nil {
		r.journal, r.journalDone, err = r.openJournal(ctx, r.key.workspace)
	}
	return err
}

func (r *recorder) finish() (outcome change.Outcome) {
	err := r.failure
	if r.checkpoint != nil {
		time.Sleep(settleTime - time.Since(r.lastChange))
		outcome, err = r.checkpoint.Finish(context.Background(), r.currentOwner().masker.Mask)
		outcome.ChangesUnknown = err != nil
	}
	if err != nil {
		outcome.Warnings = append(outcome.Warnings, msg.New("undo.failed", "Undo: {cause}", err))
	}
	r.checkpoint, r.failure = nil, nil
	return outcome
}

// finishLate is finish between calls.
func (r *recorder) finishLate() {
	outcome := r.finish()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.owner != nil {
		addOutcome(&r.owner.late, outcome)
	}
}

func addOutcome(total *change.Outcome, more change.Outcome) {
	total.Changes = slices.Concat(total.Changes, more.Changes)
	total.Warnings = slices.Concat(total.Warnings, more.Warnings)
	total.AddUnlisted(more.Unlisted)
}
