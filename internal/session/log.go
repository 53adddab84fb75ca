package session

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// appender is the part of the store that a log writes to.
type appender interface {
	Append(context.Context, store.Conversation, []event.Event) error
}

// log stores a conversation's events, folds them into its state and publishes
// them. When the store fails, as on a full disk, a message is refused but work under
// way goes on: the user is warned once, and its events wait in order for the next write.
type log struct {
	store   appender
	publish func(event.Event)
	// masker, if set, is told what the model writes in its calls.
	masker *redact.Masker

	mutex        sync.Mutex
	conversation store.Conversation
	state        *state
	run          string
	// runSeq is where in the store the latest run began.
	runSeq int64
	// lastSeq is the newest of the conversation's events that is stored.
	lastSeq int64
	unsaved []event.Event
}

func newLog(to appender, conversation store.Conversation, publish func(event.Event)) *log {
	return &log{store: to, conversation: conversation, publish: publish, state: newState()}
}

// view reads the state.
func view[T any](l *log, read func(*state) T) T {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return read(l.state)
}

// reset forgets the state, so that the stored events can be replayed.
func (l *log) reset() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.state, l.runSeq = newState(), 0
}

// forgetTitle lets the next message give the conversation its title.
func (l *log) forgetTitle() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.conversation.Title = ""
}

// replay takes in an event that is stored already.
func (l *log) replay(e event.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fold(e)
	l.lastSeq = e.Seq
}

// replayRewound is replay for an event that the model no longer sees. What it
// did still counts: the taint stays, and so do changed files and granted rules.
func (l *log) replayRewound(e event.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.state.observe(e)
	l.lastSeq = e.Seq
}

func (l *log) fold(e event.Event) {
	l.noteOwnText(e.Data)
	l.state.transcript.Observe(e.Data)
	l.state.observeMode(e.Data)
	l.state.observe(e)
	switch e.Data.(type) {
	case *event.RunStarted:
		l.runSeq = cmp.Or(e.Seq, l.runSeq)
	case *event.UserMessage:
		l.state.messages++
	case *event.Reply:
		l.state.lastReply[e.Run] = cmp.Or(e.Seq, l.lastSeq+1) // one that waits to be stored has no number yet
	}
}

// noteOwnText keeps what the model has written from being masked when it reads that again.
func (l *log) noteOwnText(payload event.Payload) {
	if reply, ok := payload.(*event.Reply); ok && reply.Message != nil && l.masker != nil {
		for _, call := range reply.Message.Calls() {
			l.masker.AddOwn(call.Arguments)
		}
	}
}

// beginRun is commit for the first events of a run. The first title given becomes the conversation's.
func (l *log) beginRun(run, title string, payloads ...event.Payload) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	lastRun, lastTitle := l.run, l.conversation.Title
	l.run, l.conversation.Title = run, cmp.Or(lastTitle, title)
	err := l.saveAndPublish(l.events(payloads))
	if err != nil {
		l.run, l.conversation.Title = lastRun, lastTitle
	}
	return err
}

// commit stores the events in one transaction, then publishes them. If storing fails, they never happened.
func (l *log) commit(payloads ...event.Payload) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.saveAndPublish(l.events(payloads))
}

// record is commit for what has happened already, and so is published even if it cannot be stored yet.
func (l *log) record(payloads ...event.Payload) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	fresh := l.events(payloads)
	err := l.saveAndPublish(fresh)
	if err == nil {
		return
	}
	l.foldAndPublish(fresh)
	if len(l.unsaved) == 0 {
		l.publish(l.event(event.NewNotice(msg.New("conversation.saving_stopped", "Saving this conversation has stopped: {cause}. What was saved before is intact, and Ambit keeps trying.", err))))
	}
	l.unsaved = append(l.unsaved, fresh...)
}

// flush tries again to store the events that wait.
func (l *log) flush() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.unsaved) == 0 {
		return nil
	}
	if err := l.saveAndPublish(nil); err != nil {
		return msg.New("conversation.events_lost", "the last {count} events of this conversation were not saved: {cause}", len(l.unsaved), err)
	}
	return nil
}

// saveAndPublish stores the events that wait, and the fresh ones after them.
func (l *log) saveAndPublish(fresh []event.Event) error {
	behind := len(l.unsaved)
	all := slices.Concat(l.unsaved, fresh)
	if len(all) == 0 {
		return nil
	}
	// Stopping a run must not stop the record of it.
	if err := l.store.Append(context.Background(), l.conversation, all); err != nil {
		return err
	}
	l.unsaved, l.lastSeq = nil, all[len(all)-1].Seq
	l.foldAndPublish(all[behind:])
	if behind > 0 {
		l.publish(l.event(event.NewNotice(msg.New("conversation.saving_resumed", "Saving has resumed, and nothing was lost."))))
	}
	return nil
}

func (l *log) foldAndPublish(events []event.Event) {
	for _, e := range events {
		l.fold(e)
		l.publish(e)
	}
}

// announce publishes an event without storing it.
func (l *log) announce(data event.Payload) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.publish(l.event(data))
}

func (l *log) event(data event.Payload) event.Event {
	return event.Event{Conversation: l.conversation.ID, Run: l.run, Time: time.Now(), Data: data}
}

func (l *log) events(payloads []event.Payload) []event.Event {
	events := make([]event.Event, len(payloads))
	for i, data := range payloads {
		events[i] = l.event(data)
	}
	return events
}
