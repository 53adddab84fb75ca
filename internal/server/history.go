package server

import (
	"context"
	"errors"
	"io"
	"slices"

	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

// maxEventPage bounds a page of events, unless its first is larger.
const maxEventPage = 512 << 10

func (s *Server) listEvents(ctx context.Context, in *api.ConversationPage) (none api.Page[api.Event], err error) {
	filter := store.Filter{Conversation: in.ID, NewestFirst: true}
	if filter.Before, err = in.Position(); err == nil {
		_, err = s.conversation(ctx, in.ID)
	}
	if err != nil {
		return none, err
	}
	stored := event.Stored()
	for _, name := range in.Types {
		i := slices.IndexFunc(stored, func(payload event.Payload) bool { return payload.Type() == name })
		if i < 0 {
			return none, api.Fail(api.InvalidRequest, msg.New("api.event_type", "no stored event has the type {name:q}", name))
		}
		filter.Types = append(filter.Types, stored[i])
	}
	events, more, err := s.App.Store.EventPage(ctx, filter, in.Limit, maxEventPage)
	var next int64
	if more {
		next = events[len(events)-1].Seq
	}
	return api.NewPage(each(events, func(e event.Event) api.Event { return api.Event{Event: e} }), next), err
}

func (s *Server) getUsage(ctx context.Context, in *api.InConversation) (api.ConversationUsage, error) {
	total := api.ConversationUsage{Models: []api.ModelUsage{}}
	if _, err := s.conversation(ctx, in.ID); err != nil {
		return total, err
	}
	spent, err := s.App.Store.Spent(ctx, in.ID)
	cost, known := 0.0, len(spent) > 0
	for _, part := range spent {
		share := api.ModelUsage{Provider: part.Provider, Model: part.Model, Usage: part.Usage}
		if price := s.App.Providers.Facts(ctx, event.ModelChoice{Provider: part.Provider, BaseURL: part.BaseURL, Model: part.Model}).Price; price != nil {
			share.Cost = new(0.0)
			for _, request := range part.Requests {
				*share.Cost += price.Cost(request)
			}
			cost += *share.Cost
		}
		known = known && share.Cost != nil
		total.Usage, total.Models = total.Usage.Add(part.Usage), append(total.Models, share)
	}
	if known {
		total.Cost = &cost
	}
	return total, err
}

func (s *Server) exportConversation(ctx context.Context, in *api.ConversationExport) (download, error) {
	c, err := s.conversation(ctx, in.ID)
	asJSON := in.Format == "json"
	write := buffered(func(ctx context.Context, w io.Writer) error {
		return history.WriteConversation(ctx, s.App.Store, c.ID, asJSON, w)
	})
	if asJSON {
		return download{jsonLines, "ambit-" + c.ID + ".jsonl", write}, err
	}
	return download{"text/markdown", "ambit-" + c.ID + ".md", write}, err
}

func (s *Server) searchHistory(ctx context.Context, in *api.HistorySearch) (none api.Page[api.Hit], _ error) {
	before, err := in.Position()
	if err != nil {
		return none, err
	}
	found, err := s.App.Store.Search(ctx, in.Query, before, in.Limit+1)
	var next int64
	if len(found) > in.Limit {
		found, next = found[:in.Limit], found[in.Limit-1].Seq
	}
	snippet := history.Snippets(in.Query)
	headings := map[string]store.Conversation{}
	var hits []api.Hit
	for _, e := range found {
		c, known := headings[e.Conversation]
		if !known {
			var err error
			if c, err = s.App.Store.ConversationByID(ctx, e.Conversation); errors.Is(err, store.ErrNotFound) {
				continue // deleted this instant
			} else if err != nil {
				return none, err
			}
			headings[c.ID] = c
		}
		hit := api.Hit{Conversation: c.ID, Title: c.Title, Workspace: c.Workspace, Archived: c.Archived, Seq: e.Seq, Time: e.Time, Role: llm.User}
		if _, ok := e.Data.(*event.Reply); ok {
			hit.Role = llm.Assistant
		}
		hit.Snippet = spans(snippet(store.MessageText(e.Data)))
		hits = append(hits, hit)
	}
	return api.NewPage(hits, next), err
}

// spans joins up pieces of text, of which every second is a match.
func spans(pieces []string) []api.Span {
	all := []api.Span{}
	for i, piece := range pieces {
		switch last, match := len(all)-1, i%2 == 1; {
		case piece == "":
		case last >= 0 && all[last].Match == match:
			all[last].Text += piece
		default:
			all = append(all, api.Span{Text: piece, Match: match})
		}
	}
	return all
}

// listAudit ends a page between events, so it may pass the limit by the entries of one.
func (s *Server) listAudit(ctx context.Context, in *api.AuditFilter) (none api.Page[api.AuditEntry], err error) {
	filter := store.Filter{Conversation: in.Conversation, NewestFirst: true}
	if filter.Before, err = in.Position(); err != nil {
		return none, err
	}
	var entries []api.AuditEntry
	for entry, err := range history.Audit(ctx, s.App.Store, filter) {
		if err != nil {
			return none, err
		}
		if count := len(entries); count >= in.Limit && entries[count-1].Seq != entry.Seq {
			return api.NewPage(entries, entries[count-1].Seq), nil
		}
		entries = append(entries, api.AuditEntry(entry))
	}
	return api.NewPage(entries, 0), nil
}
