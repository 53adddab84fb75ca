package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// startupWatch is how long a new background command is watched, so that one which fails at once says so.
	startupWatch = 500 * time.Millisecond
	// outputDelay is how long a read goes on collecting after output has begun.
	outputDelay = 200 * time.Millisecond
	maxWait     = 10 * time.Minute
)

// Status describes a background command to the user.
type Status struct {
	ID      int
	Command string
	Started time.Time
	Running bool
	// Summary says how it ended, such as "exit 1 after 2.3 s".
	Summary    string
	SummaryMsg *msg.Message
}

// job is a background command.
type job struct {
	id int
	*execution
	// done is closed once ending is set.
	done   chan struct{}
	ending exitResult
	// stoppedByUser is set before the user's stop.
	stoppedByUser atomic.Bool

	mu sync.Mutex
	// reported says that the ending has been reported.
	reported bool
	// warned says that its warnings have held back an unsandboxed command.
	warned bool
}

// background is a conversation's list of jobs, oldest first.
type background struct {
	mu     sync.Mutex
	jobs   []*job
	closed bool
	// lastID also counts the jobs of earlier processes, so that no id has two meanings to the model.
	lastID int
	// reports holds, by id, what the model was last told of each job.
	reports map[int]jobReport
}

func (b *background) list() []*job {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.jobs)
}

func (b *background) room() error {
	running := slices.DeleteFunc(b.list(), func(j *job) bool { return !j.running() })
	if len(running) >= maxBackground {
		return fmt.Errorf("%d background commands are running, which is the limit. Stop one with stop_command", maxBackground)
	}
	return nil
}

func (b *background) add(j *job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.lastID++
		j.id = b.lastID
		b.jobs = append(b.jobs, j)
	}
	return !b.closed
}

func (b *background) find(id int) (*job, error) {
	var known []string
	for _, j := range b.list() {
		if j.id == id {
			return j, nil
		}
		known = append(known, fmt.Sprintf("%d (%s)", j.id, j.label))
	}
	if known == nil {
		return nil, msg.New("background.none", "there is no background command {id}: none was started, or they ended when Ambit last exited. Start one with run_command", id)
	}
	return nil, msg.New("background.unknown", "there is no background command {id}; there are {commands}", id, list(known))
}

// unreportedWarnings returns, once, the warnings of jobs whose end has not been reported.
// They affect whether a command should run outside the sandbox.
func (b *background) unreportedWarnings() error {
	var warnings []*msg.Message
	for _, j := range b.list() {
		j.mu.Lock()
		if !j.running() && !j.reported && !j.warned {
			warnings, j.warned = append(warnings, j.ending.warnings...), true
		}
		j.mu.Unlock()
	}
	if len(warnings) == 0 {
		return nil
	}
	return fmt.Errorf("the command was not run: %w", change.QuarantineError(warnings))
}

func (b *background) close() []*job {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	return b.list()
}

func (j *job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

func (j *job) stop() {
	j.stopped.Store(true)
	j.process.Stop()
	<-j.done
}

func (j *job) stopForUser() {
	if j.running() {
		j.stoppedByUser.Store(true)
		j.stop()
	}
}

// markReported returns true the first time that it is called after the job's end.
func (j *job) markReported() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	news := !j.reported
	j.reported = true
	return news
}

func (j *job) newWarnings() []*msg.Message {
	if !j.markReported() {
		return nil
	}
	return j.ending.warnings
}

// Background lists the conversation's background commands, oldest first.
func (r *Runner) Background() []Status {
	var statuses []Status
	for _, j := range r.background.list() {
		status := Status{ID: j.id, Command: j.label, Started: j.started, Running: j.running()}
		if !status.Running {
			status.Summary, status.SummaryMsg = j.ending.summary.Text, j.ending.summary
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Output returns a background command's latest output, for the user. The model's reading is not affected.
func (r *Runner) Output(id int) (string, error) {
	j, err := r.background.find(id)
	if err != nil {
		return "", err
	}
	if j.terminal != nil {
		return j.terminal.latest(), nil
	}
	return j.output.latest(), nil
}

// Stop ends a background command for the user, and records what it changed.
func (r *Runner) Stop(id int) error {
	j, err := r.background.find(id)
	if err == nil {
		j.stopForUser()
	}
	return err
}

// StopAll ends every background command on Ambit's own account.
func (r *Runner) StopAll() {
	for _, j := range r.background.list() {
		if j.running() {
			j.stop()
		}
	}
}

// StopAfter is Stop for every background command that started or got input after a time. Input cannot be taken back,
// and may have set something going.
func (r *Runner) StopAfter(t time.Time) {
	var stopping sync.WaitGroup
	for _, j := range r.background.list() {
		if j.started.After(t) || j.terminal.typedAfter(t) {
			stopping.Go(j.stopForUser)
		}
	}
	stopping.Wait()
}

// DropAfter is StopAfter, and takes those that started after it off the list. It returns their warnings that nobody has heard yet.
func (r *Runner) DropAfter(t time.Time) (warnings []*msg.Message) {
	r.StopAfter(t)
	b := &r.background
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs = slices.DeleteFunc(b.jobs, func(j *job) bool {
		if !j.started.After(t) {
			return false
		}
		j.output.take().close()
		warnings = append(warnings, j.newWarnings()...)
		return true
	})
	return warnings
}

func (r *Runner) runInBackground(ctx context.Context, in tool.Invocation, p plan) (tool.Result, error) {
	if err := r.background.room(); err != nil {
		return tool.Result{}, err
	}
	started, err := r.start(ctx, in, p)
	if err != nil {
		return tool.Result{}, err
	}
	j := &job{execution: started, done: make(chan struct{})}
	listed := r.background.add(j)
	go func() {
		j.ending = r.finish(context.WithoutCancel(ctx), started)
		close(j.done)
	}()
	if !listed {
		j.stop()
		return tool.Result{}, errors.New("the conversation has ended, so the command was stopped")
	}
	if j.terminal != nil {
		return r.show(j, in, j.settle(ctx, j.started, idleQuiet, settleLimit)), nil
	}
	j.pause(ctx, startupWatch, nil)
	result := r.read(j, in, false)
	result.Waiting = false
	return result, nil
}

// pause waits for a time, or until the job ends, ctx ends or output arrives.
func (j *job) pause(ctx context.Context, limit time.Duration, news <-chan struct{}) (woken bool) {
	select {
	case <-news:
		return true
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}

// read returns a job's new output, and its exit if that has not been reported. wholeScreen is for one with a terminal.
func (r *Runner) read(j *job, in tool.Invocation, wholeScreen bool) (result tool.Result) {
	name, running := "Background command "+strconv.Itoa(j.id), j.running()
	defer func() {
		result.Background, result.BackgroundPending = j.id, running
		result.ResumeState = r.background.noteReport(jobReport{j.id, j.label, running})
	}()
	if running {
		text, status := r.readRunning(j, in, wholeScreen)
		if notes, _ := r.reportWithheld(j.execution, in); len(notes) > 0 {
			status = r.config.Masker.Mask("["+strings.Join(notes, "]\n[")+"]\n") + status
		}
		return tool.Result{Text: paragraphs(text, status), Waiting: true, Outside: j.outside()}.WithSummary(msg.New("summary.running", "running"))
	}
	if !j.markReported() {
		return tool.Result{Text: fmt.Sprintf("[%s has ended: %s. There is no more output]", name, j.ending.summary)}.WithSummary(j.ending.summary)
	}
	result = r.result(j.execution, j.ending, in)
	result.Text = paragraphs(result.Text, "["+name+" has ended]")
	return result
}

// readRunning returns a running job's new output, and the note that says how to go on.
func (r *Runner) readRunning(j *job, in tool.Invocation, wholeScreen bool) (text, status string) {
	if j.terminal != nil {
		output, status := j.readTerminal(wholeScreen)
		if note := j.explainTerminal(output.ends, false); note != "" {
			status = "[" + note + "]\n" + status
		}
		return r.report(output, in, false).text, status
	}
	if text = r.report(j.output.take(), in, false).text; text == "" {
		return "", fmt.Sprintf("[Background command %d is running, with no new output]", j.id)
	}
	return text, fmt.Sprintf("[Background command %d is running. Use command_output to read on, and stop_command to end it]", j.id)
}

type outputInput struct {
	ID    int `json:"id" alias:"terminal_id"`
	WaitS int `json:"wait_s,omitempty"`
}

func (r *Runner) prepareOutput(_ context.Context, in outputInput) (*tool.Action, error) {
	j, err := r.background.find(in.ID)
	if err != nil {
		return nil, err
	}
	if in.WaitS < 0 || in.WaitS > int(maxWait.Seconds()) {
		return nil, fmt.Errorf("wait_s must be from 0 to %d", int(maxWait.Seconds()))
	}
	title := msg.New("title.output", "Read the output of {command}", j.label)
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, invocation tool.Invocation) (tool.Result, error) {
		wait := time.Duration(in.WaitS) * time.Second
		switch began := time.Now(); {
		case wait == 0 || !j.pause(ctx, wait, j.output.grew):
		case j.terminal != nil:
			j.settle(ctx, time.Time{}, idleQuiet, wait-time.Since(began))
		default:
			j.pause(ctx, outputDelay, nil)
		}
		if err := ctx.Err(); err != nil {
			return tool.Result{}, err
		}
		return r.read(j, invocation, true), nil
	}}, nil
}

type stopInput struct {
	ID int `json:"id" alias:"terminal_id"`
}

func (r *Runner) prepareStop(_ context.Context, in stopInput) (*tool.Action, error) {
	j, err := r.background.find(in.ID)
	if err != nil {
		return nil, err
	}
	title := msg.New("title.stop", "Stop {command}", j.label)
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(_ context.Context, invocation tool.Invocation) (tool.Result, error) {
		j.stop()
		return r.read(j, invocation, false), nil
	}}, nil
}
