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
	"io"
	"sync"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/kept"
	"ambit/internal/msg"
	"ambit/internal/prompt"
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
	// NewToolset makes the conversation's tools. They may keep the Conversation.
	NewToolset func(context.Context, *Conversation) Toolset
	// Publish is given every new event, in order and one at a time. It must not call the Conversation.
	Publish func(event.Event)
}

// Toolset is what a conversation works with.
type Toolset struct {
	Tools []*tool.Tool
	// Readers, if set, makes a new set of reading tools, for a subagent.
	Readers func() []*tool.Tool
	// Overview is nil without a trusted workspace.
	Overview *overview.Survey
	// Applied, if set, reports whether the file changes of a call took effect before a crash.
	Applied func(ctx context.Context, run, call string) (bool, error)
	// NewErrors may be nil.
	NewErrors NewErrors
	// Replied, if set, is given the text of each reply of the main model, before that is stored.
	Replied func(text string)
	// EndRun, if set, returns the changes that belong to a run and that no result has listed.
	EndRun func(run string) change.Outcome
	// Close, if set, ends whatever the tools left running.
	Close func() error
}

// Conversation is an open conversation, which this process alone may extend.
// It has one run at a time.
type Conversation struct {
	config Config
	// lock is nil while the conversation is suspended.
	lock    io.Closer
	masker  *redact.Masker
	kept    *kept.Store
	toolset Toolset
	log     *log
	// gate is held while an action is judged or the user is asked.
	gate sync.Mutex
	// current is the latest run.
	current *run
}

// Open takes ownership of a conversation, loads it, and closes whatever a crash left open.
func Open(ctx context.Context, config Config) (*Conversation, error) {
	c := &Conversation{
		config: config,
		masker: redact.New(config.Record.MaskKey),
		kept:   kept.New(config.Store.KeptDir(config.Record.ID)),
		log:    newLog(config.Store, config.Record, config.Publish),
	}
	c.log.masker = c.masker
	if err := c.takeLock(); err != nil {
		return nil, err
	}
	c.RenewTools(ctx)
	if err := c.load(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// RenewTools replaces the toolset between runs, without closing the old one.
func (c *Conversation) RenewTools(ctx context.Context) {
	if c.toolset = c.config.NewToolset(ctx, c); c.toolset.Readers != nil {
		c.toolset.Tools = append(c.toolset.Tools, c.delegateTool())
	}
}

// Close ends the tools' processes and gives the conversation up. It reports events that could not be saved.
func (c *Conversation) Close() error {
	var err error
	if c.toolset.Close != nil {
		err = c.toolset.Close()
	}
	return errors.Join(err, c.log.flush(), c.kept.Close(), c.unlock())
}

// Suspend lets other processes take their turn, and keeps the conversation loaded.
// It fails, and keeps the lock, for as long as some events cannot be saved.
func (c *Conversation) Suspend() error {
	if err := c.log.flush(); err != nil {
		return err
	}
	return c.unlock()
}

// Suspended reports whether other processes can take their turn.
func (c *Conversation) Suspended() bool { return c.lock == nil }

// Resume takes the lock again after Suspend. It reports false if the conversation
// has gone on elsewhere or has been deleted meanwhile, and so must be opened anew.
func (c *Conversation) Resume(ctx context.Context) (current bool, _ error) {
	if c.lock != nil {
		return true, nil
	}
	if err := c.takeLock(); err != nil {
		return false, err
	}
	last, err := c.config.Store.LastEvent(ctx, c.ID())
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return err == nil && last.Seq == view(c.log, func(*state) int64 { return c.log.lastSeq }), err
}

func (c *Conversation) takeLock() (err error) {
	if c.lock, err = c.config.Store.LockConversation(c.ID()); err != nil {
		return msg.New("conversation.cannot_open", "cannot open conversation {id}: {cause}", c.ID(), err)
	}
	return nil
}

func (c *Conversation) unlock() error {
	lock := c.lock
	if lock == nil {
		return nil
	}
	c.lock = nil
	return lock.Close()
}

// ID returns the conversation's id.
func (c *Conversation) ID() string { return c.config.Record.ID }

// Masker hides secrets for this conversation.
func (c *Conversation) Masker() *redact.Masker { return c.masker }

// Kept holds the conversation's long texts, which the file tools can read.
func (c *Conversation) Kept() *kept.Store { return c.kept }

// Model returns the model of the run under way, for a tool that is running.
func (c *Conversation) Model() event.ModelChoice { return c.current.setup.Model.Choice }

// Tainted reports whether the conversation holds outside content.
func (c *Conversation) Tainted() bool {
	return view(c.log, func(s *state) bool { return s.exposure.Tainted() })
}

// Contents says what fills the model's window.
func (c *Conversation) Contents() prompt.Contents {
	return view(c.log, func(s *state) prompt.Contents { return s.transcript.Contents() })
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

// Inform tells the model something, with the next request.
func (c *Conversation) Inform(topic, text string) {
	c.log.record(&event.ContextUpdate{Topic: topic, Text: c.masker.Mask(text)})
}

// Notify tells the user one sentence, which is not stored.
func (c *Conversation) Notify(notice *msg.Message) { c.log.announce(event.NewNotice(notice)) }
