// Package recall holds the tool that searches and reads earlier conversations.
//
// It gives only what the user and the model said to each other, masked, and without what was
// rewound. A Result is marked Outside if any conversation that it draws on is tainted, or belongs
// to a folder that is not trusted now.
package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
)

const (
	maxQueryRunes = 400
	maxListed     = 20
	// linkAdvice ends a result that has links.
	linkAdvice = "To read on, give a link as the query. Cite one as [title](link); `ambit history show LINK` opens it in a terminal."
)

// Config sets up the tool of one conversation.
type Config struct {
	Store  *store.Store
	Masker *redact.Masker
	Scope  store.Scope
	// Hosted reports whether the model that would read the result is off this machine.
	// Conversations that a model on this machine had last are then out of reach.
	Hosted func() bool
}

type input struct {
	Query string `json:"query"`
}

// New returns the tool. It is listed once there is an earlier conversation.
func New(config Config) *tool.Tool {
	spec := tool.Spec{Name: "recall", Consent: tool.PreApproved, Description: "Search earlier conversations by keywords."}
	t := tool.New(spec, config.prepare)
	t.Applies = func(cue tool.Cue) bool {
		if cue.Request == "" {
			return false
		}
		earlier, _ := config.Store.ConversationsIn(context.Background(), config.Scope, 1) // the run reports a broken store
		return len(earlier) > 0
	}
	return t
}

// Link is the address, in the workbench, of a conversation's event or with zero of the whole.
func Link(conversation string, seq int64) string {
	if seq == 0 {
		return "/c/" + conversation
	}
	return fmt.Sprintf("/c/%s?seq=%d", conversation, seq)
}

// ParseLink reads a Link, with or without an origin before it.
func ParseLink(text string) (conversation string, seq int64, ok bool) {
	parts := regexp.MustCompile(`^(?:https?://[^/\s]+)?/c/([\w.-]+)(?:\?seq=(\d+))?$`).FindStringSubmatch(text)
	if parts == nil {
		return "", 0, false
	}
	seq, _ = strconv.ParseInt(parts[2], 10, 64) // without one, it is the whole
	return parts[1], seq, true
}

func (c Config) prepare(_ context.Context, in input) (*tool.Action, error) {
	query := strings.Join(strings.Fields(in.Query), " ")
	if utf8.RuneCountInString(query) > maxQueryRunes {
		return nil, fmt.Errorf("the query is over the limit of %d characters. Use a few keywords", maxQueryRunes)
	}
	title := msg.New("title.recall", "Recall {query:.80q}", query)
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		r := &reading{Config: c}
		var err error
		if id, seq, isLink := ParseLink(query); isLink {
			err = r.read(ctx, id, seq, min(cmp.Or(call.ResultLimit, pageBytes), pageBytes))
		} else {
			err = r.search(ctx, query)
		}
		if err != nil {
			return tool.Result{}, err
		}
		result := tool.Result{Text: strings.TrimSpace(r.text.String()), Outside: r.outside}
		return result.WithSummary(msg.New("summary.found", "{count} found", r.conversations)), nil
	}}, nil
}

// reading gathers one result.
type reading struct {
	Config
	text          strings.Builder
	conversations int
	outside       bool
}

// open writes the heading of a conversation, unless that is out of reach. All that is told of one comes after it.
func (r *reading) open(ctx context.Context, id string) (opened bool, _ error) {
	c, err := r.Store.ConversationIn(ctx, r.Scope, id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if private, err := r.isPrivate(ctx, id); private || err != nil {
		return false, err
	}
	tainted, err := r.Store.Tainted(ctx, id)
	if err != nil {
		return false, err
	}
	place := ""
	if c.Workspace != "" {
		_, distrust := r.Store.Trust(ctx, c.Workspace)
		tainted, place = tainted || distrust != nil, ", in "+c.Workspace
	}
	r.conversations++
	r.outside = r.outside || tainted
	fmt.Fprintf(&r.text, "\n## %s\n", r.Masker.Mask(fmt.Sprintf("%s (%s%s) %s", c.Title, c.Updated.Format("Mon 2006-01-02"), place, Link(id, 0))))
	return true, nil
}

// isPrivate reports whether reading a conversation would send to a provider what has stayed on this machine.
func (r *reading) isPrivate(ctx context.Context, id string) (bool, error) {
	if !r.Hosted() {
		return false, nil
	}
	last, err := r.Store.LastEvent(ctx, id, new(event.RunStarted))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	started, ok := last.Data.(*event.RunStarted)
	if !ok {
		return true, err
	}
	if started.BaseURL != "" {
		return !provider.Hosted(started.BaseURL), nil
	}
	// It ran on this device, or an import took its address out.
	saved, err := r.Store.Providers(ctx)
	for _, p := range saved {
		if p.Name == started.Provider {
			return !provider.Hosted(p.BaseURL), nil
		}
	}
	return provider.Protocol(started.Provider).OnDevice(), err
}

// message writes what somebody said.
func (r *reading) message(e event.Event, text string) {
	speaker := "Assistant"
	if _, byUser := e.Data.(*event.UserMessage); byUser {
		speaker = "User"
	}
	fmt.Fprintf(&r.text, "%s, %s, %s:\n%s\n", speaker, e.Time.Format("2006-01-02 15:04"), Link(e.Conversation, e.Seq), text)
}

// said returns the masked text of a message. It is masked whole, since a part of a secret would not be recognised.
func (r *reading) said(e event.Event) string {
	return strings.TrimSpace(r.Masker.Mask(store.MessageText(e.Data)))
}

// reach tells the model where it has looked.
func (r *reading) reach() string {
	reach := "The other conversations of this folder were searched; a conversation without a folder can search all."
	if r.Scope.Workspace == "" {
		reach = "All other conversations were searched."
	}
	if r.Hosted() {
		reach += " Those with a local model are out of your reach."
	}
	return reach
}
