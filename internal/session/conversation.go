// Package session holds conversations in progress. It joins the loop to the
// event log, the gate and whoever is watching.
//
// Everything that happens is an event, which is stored and then published. All
// state is derived from those events, so a conversation that is opened again,
// also after a crash, is the one that was left.
package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"ambit/internal/event"
	"ambit/internal/kept"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/overview"
)

// Config says how to open a conversation.
type Config struct {
	Store *store.Store
	// Record is a stored conversation, or one from store.NewConversation.
	Record store.Conversation
	// Equip makes the conversation's tools. They may keep the Conversation.
	Equip func(context.Context, *Conversation) (Kit, error)
	// Publish is given every new event, in order and one at a time. It must not call the Conversation.
	Publish func(event.Event)
	// Approver answers questions. Without one, a question is a denial.
	Approver Approver
	// Resumed says that the user has come back to the conversation, which hooks are told.
	Resumed bool
}

// Kit is what a conversation works with.
type Kit struct {
	Tools []*tool.Tool
	// Readers, if set, makes a new set of reading tools, for a subagent.
	Readers func() []*tool.Tool
	// Survey is nil without a trusted workspace.
	Survey *overview.Survey
	// Applied, if set, reports whether the file changes of a call took effect before a crash.
	Applied func(ctx context.Context, run, call string) (bool, error)
	// Close, if set, ends whatever the tools left running.
	Close func() error
}

// Conversation is an open conversation, which this process alone may extend.
// It has one run at a time.
type Conversation struct {
	config Config
	lock   io.Closer
	masker *redact.Masker
	kept   *kept.Store
	kit    Kit
	log    *log
	// gate is held while an action is judged or the user is asked.
	gate sync.Mutex
	// current is the latest run.
	current *run
}

// Open takes ownership of a conversation, loads it, and closes whatever a crash left open.
func Open(ctx context.Context, config Config) (*Conversation, error) {
	lock, err := config.Store.LockConversation(config.Record.ID)
	if err != nil {
		return nil, fmt.Errorf("cannot open conversation %s: %w", config.Record.ID, err)
	}
	c := &Conversation{
		config: config,
		lock:   lock,
		masker: redact.New(config.Record.MaskKey),
		kept:   kept.New(config.Store.KeptDir(config.Record.ID)),
		log:    newLog(config.Store, config.Record, config.Publish),
	}
	if c.kit, err = config.Equip(ctx, c); err == nil {
		if c.kit.Readers != nil {
			c.kit.Tools = append(c.kit.Tools, c.delegateTool())
		}
		err = c.load(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close ends the tools' processes and gives the conversation up. It reports events that could not be saved.
func (c *Conversation) Close() error {
	var err error
	if c.kit.Close != nil {
		err = c.kit.Close()
	}
	return errors.Join(err, c.log.flush(), c.kept.Close(), c.lock.Close())
}

// ID returns the conversation's id.
func (c *Conversation) ID() string { return c.config.Record.ID }

// Masker hides secrets for this conversation.
func (c *Conversation) Masker() *redact.Masker { return c.masker }

// Kept holds the conversation's long texts, which the file tools can read.
func (c *Conversation) Kept() *kept.Store { return c.kept }

// Marked reports whether the conversation holds outside content.
func (c *Conversation) Marked() bool {
	return view(c.log, func(s *state) bool { return s.exposure.Tainted() })
}

// TypedOrigin implements web.Sites.
func (c *Conversation) TypedOrigin(url string) bool {
	return view(c.log, func(s *state) bool { return s.exposure.TypedOrigin(url) })
}

// MayBePrivate implements web.Sites.
func (c *Conversation) MayBePrivate(url string) bool {
	return view(c.log, func(s *state) bool { return s.exposure.MayBePrivate(url) })
}

// Requested adds an outbound request to the audit trail.
func (c *Conversation) Requested(request *event.Request) { c.log.record(request) }

// Notify tells the user one sentence, which is not stored.
func (c *Conversation) Notify(text string) { c.log.announce(&event.Notice{Text: text}) }
