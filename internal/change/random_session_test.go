//go:build linux || darwin

package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// session is what one Ambit process does before it is killed.
type session struct {
	Work, Data      string
	Intercepts, Git bool
	// Task is "work", "recover", "undo" or "redo".
	Task, Run string
	Seed      uint64
	// The kill comes Delay after the step with the number KillAt.
	KillAt int64
	Delay  time.Duration
}

// phaseMark begins each line of a session's output that says what it does next.
const phaseMark = "* "

func phase(name string) { fmt.Println(phaseMark + name) }

func (s session) open(t testing.TB) *fixture {
	f := attach(t, s.Work, s.Data, 0)
	f.intercepts = s.Intercepts
	if !s.Git {
		f.Journal.git = nil // which spares each command a process
	}
	return f
}

func TestRandomSessionProcess(t *testing.T) {
	var s session
	if json.Unmarshal([]byte(os.Getenv("CHILD_SESSION")), &s) != nil {
		t.Skip("the body of the processes that another test kills")
	}
	f := s.open(t)
	var steps atomic.Int64
	f.fault = func(step string) error {
		if steps.Add(1) == s.KillAt {
			fmt.Println("kill", s.Delay, "after", step)
			if s.Delay == 0 {
				killSelf()
			}
			killSelfAfter(s.Delay)
		}
		return nil
	}
	phase(s.Task)
	switch s.Task {
	case "work":
		f.workAtRandom(newDice(s.Seed), s.Run)
	case "recover":
		must(t, f.fault("start"))
		_, err := f.Recover(t.Context())
		must(t, err)
	default:
		must(t, f.fault("start"))
		f.restoreRun(s.Task, s.Run)
	}
	phase("done")
}

// restoreRun undoes or redoes a run, which may have changed nothing.
func (f *fixture) restoreRun(direction, run string) {
	f.t.Helper()
	report, err := f.restore(f.t.Context(), Selection{Run: run, Confirmed: true}, How(direction))
	if !errors.Is(err, ErrNothingToDo) && !errors.Is(err, ErrUnknownRun) {
		must(f.t, err)
	}
	equal(f.t, "conflicts", report.Conflicts, nil)
}

// workAtRandom plays a few commands and edits, perhaps beside a server that takes turns with them or works in a folder of its own.
func (f *fixture) workAtRandom(d dice, run string) {
	takeTurn := func() {}
	switch d.IntN(4) {
	case 0:
		server := f.startRandom(d, run, true, fixedFolders...)
		defer server.finish()
		takeTurn = func() {
			fmt.Println("  the server's turn")
			server.play(4)
			server.operator.exit()
		}
	case 1:
		server := f.startRandom(d, run, true, serversFolder)
		var serving sync.WaitGroup
		serving.Go(func() { server.play(6) })
		defer server.finish()
		defer serving.Wait()
	}
	for range 3 {
		takeTurn()
		if d.oneIn(4) {
			f.editAtRandom(d, run)
			continue
		}
		c := f.startRandom(d, run, d.oneIn(3), fixedFolders...)
		c.play(2 + d.IntN(8))
		c.finish()
	}
}

func (f *fixture) editAtRandom(d dice, run string) {
	phase("edit")
	paths, p := f.newOperator(d, nil, fixedFolders...), NewProposal(f.Journal)
	written, from, to := paths.target(), paths.existing(), paths.target()
	err := p.Write(written, d.text())
	if d.oneIn(2) {
		to, err = "", errors.Join(err, p.Delete(from))
	} else {
		err = errors.Join(err, p.Move(from, to))
	}
	fmt.Printf("  write %q, move %q to %q\n", written, from, to)
	if err == nil {
		err = f.Apply(f.t.Context(), origin(run), p)
	}
	if err != nil {
		fmt.Println("    refused:", err)
	}
}

// randomCommand runs an operator on a thread of this process, so that it dies with Ambit as it would in a sandbox.
type randomCommand struct {
	*fixture
	dice
	checkpoint *Checkpoint
	operator   *operator
	// Each value on next has the operator do one operation, and one on done follows.
	next, done chan struct{}
	running    sync.WaitGroup
}

func (f *fixture) startRandom(d dice, run string, background bool, tops ...string) *randomCommand {
	phase("begin")
	fmt.Println("  background:", background, tops)
	c := &randomCommand{fixture: f, dice: newDice(d.Uint64()), checkpoint: f.begin(run, background), next: make(chan struct{}), done: make(chan struct{})}
	p := f.newOperator(newDice(d.Uint64()), os.Stdout, tops...)
	c.operator = p
	work := func() {
		defer p.exit()
		for range c.next {
			p.operate()
			c.done <- struct{}{}
		}
	}
	c.running.Go(func() {
		if !f.intercepts {
			work()
		} else if err := onInterceptedThread(c.checkpoint.BeforeChange, work); err != nil {
			panic(err)
		}
	})
	return c
}

func (c *randomCommand) play(operations int) {
	phase("command")
	for range operations {
		_ = c.fault("operation") // it only ever kills
		c.next <- struct{}{}
		<-c.done
		if c.intercepts && c.oneIn(4) {
			c.flush()
		}
	}
}

// flush behaves as if the command had paused first. It may go on beside the next operations.
func (c *randomCommand) flush() {
	r, scope := c.checkpoint.recorder, flushScope(c.IntN(int(endedCommand)))
	pause := []time.Duration{quietTime, idleTime}[c.IntN(2)]
	r.mutex.Lock()
	r.lastCall = r.lastCall.Add(-pause)
	for _, p := range r.pending {
		p.called = p.called.Add(-pause)
	}
	r.mutex.Unlock()
	flush := func() {
		fmt.Println("  flush", scope, "after", pause)
		if _, err := r.flush(c.t.Context(), scope); err != nil {
			panic(err)
		}
	}
	if c.oneIn(3) {
		c.running.Go(flush)
		return
	}
	phase("flush")
	flush()
	phase("command")
}

func (c *randomCommand) finish() {
	close(c.next)
	c.running.Wait()
	phase("finish")
	outcome := c.fixture.finish(c.checkpoint)
	equal(c.t, "uncovered", outcome.Uncovered, nil)
	equal(c.t, "warnings", outcome.Warnings, nil)
}
