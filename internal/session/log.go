package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/store"
)

// appender is the part of the store that a log writes to.
type appender interface {
	Append(context.Context, store.Conversation, []event.Event) error
}

// log stores a conversation's events, folds them into its state and publishes
// them. When the store fails, as on a full disk, work goes on: the user is
// warned once, and the events wait in order for the next write that succeeds.
type log struct {
	store   appender
	publish func(event.Event)

	mutex   sync.Mutex
	heading store.Conversation
	state   *state
	run     string
	// runSeq is where in the store the latest run began.
	runSeq  int64
	unsaved []event.Event
}

func newLog(to appender, heading store.Conversation, publish func(event.Event)) *log {
	return &log{store: to, heading: heading, publish: publish, state: newState()}
}

// view reads the state.
func view[T any](l *log, read func(*state) T) T {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return read(l.state)
}

// replay takes in an event that is stored already.
func (l *log) replay(e event.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fold(e)
}

// replayRewound is replay for an event that the model no longer sees. What it
// did still counts: a mark stays, and so do changed files and granted rules.
func (l *log) replayRewound(e event.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.state.observe(e)
}

func (l *log) fold(e event.Event) {
	l.state.transcript.Observe(e.Data)
	l.state.observe(e)
	if _, ok := e.Data.(*event.RunStarted); ok && e.Seq > 0 {
		l.runSeq = e.Seq
	}
}

// enter makes later events belong to a run. The first title given becomes the conversation's.
func (l *log) enter(run, title string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.run = run
	if l.heading.Title == "" {
		l.heading.Title = title
	}
}

// record stores the events in one transaction, then publishes them.
func (l *log) record(payloads ...event.Payload) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	behind := len(l.unsaved)
	for _, data := range payloads {
		l.unsaved = append(l.unsaved, l.event(data))
	}
	fresh := l.unsaved[behind:]
	err := l.save()
	for _, e := range fresh {
		l.fold(e)
		l.publish(e)
	}
	if err != nil && behind == 0 {
		l.publish(l.event(&event.Notice{Text: fmt.Sprintf("Saving this conversation has stopped: %v. What was saved before is intact, and Ambit keeps trying.", err)}))
	} else if err == nil && behind > 0 {
		l.publish(l.event(&event.Notice{Text: "Saving has resumed, and nothing was lost."}))
	}
}

// announce publishes an event without storing it.
func (l *log) announce(data event.Payload) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.publish(l.event(data))
}

// flush makes a last attempt to save.
func (l *log) flush() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.unsaved) == 0 {
		return nil
	}
	if err := l.save(); err != nil {
		return fmt.Errorf("the last %d events of this conversation were not saved: %w", len(l.unsaved), err)
	}
	return nil
}

func (l *log) save() error {
	// Stopping a run must not stop the record of it.
	err := l.store.Append(context.Background(), l.heading, l.unsaved)
	if err == nil {
		l.unsaved = nil
	}
	return err
}

func (l *log) event(data event.Payload) event.Event {
	return event.Event{Conversation: l.heading.ID, Run: l.run, Time: time.Now(), Data: data}
}
