package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

// conversation finds a conversation by its whole id.
func (s *Server) conversation(ctx context.Context, id string) (store.Conversation, error) {
	c, err := s.Store.ConversationByID(ctx, id)
	return c, missing("conversation", err)
}

func (s *Server) describeConversation(ctx context.Context, c store.Conversation) (api.Conversation, error) {
	settings, err := s.Store.RunSettings(ctx, c.ID)
	return api.Conversation{
		ID: c.ID, Workspace: c.Workspace, Title: c.Title, Created: c.Created, Updated: c.Updated,
		Pinned: c.Pinned, Archived: c.Archived, Status: s.Hub.Status(c.ID),
		Settings: describeSettings(settings),
	}, err
}

func describeSettings(stored store.RunSettings) api.ConversationSettings {
	return api.ConversationSettings{
		Provider: stored.Provider, BaseURL: stored.BaseURL, Model: stored.Model, ContextWindow: stored.ContextWindow,
		Effort: stored.Effort, MaxOutput: stored.MaxOutput, SmallModel: stored.SmallModel, Mode: policy.Mode(stored.Mode), Approval: policy.Approval(stored.Approval),
	}
}

// checkSettings refuses a provider that does not exist.
func (s *Server) checkSettings(ctx context.Context, given api.ConversationSettings) (store.RunSettings, error) {
	settings := store.RunSettings{Mode: string(given.Mode), Approval: string(given.Approval), ModelChoice: event.ModelChoice{
		Provider: given.Provider, BaseURL: given.BaseURL, Model: strings.TrimSpace(given.Model), ContextWindow: given.ContextWindow, Effort: given.Effort,
		MaxOutput: given.MaxOutput, SmallModel: given.SmallModel,
	}}
	if given.Provider == "" && given.BaseURL == "" {
		return settings, nil
	}
	_, err := s.Providers.Find(ctx, given.Provider, given.BaseURL)
	return settings, err
}

func (s *Server) listConversations(ctx context.Context, in *api.ConversationFilter) (api.Page[api.Conversation], error) {
	found, next, err := s.Store.ListConversations(ctx, store.ConversationFilter{Workspace: listedFolder(in.Workspace), Archived: in.Archived, Cursor: in.Cursor, Limit: in.Limit})
	page := api.Page[api.Conversation]{Items: []api.Conversation{}, NextCursor: next}
	for _, c := range found {
		described, err := s.describeConversation(ctx, c)
		if errors.Is(err, store.ErrNotFound) {
			continue // deleted this instant
		} else if err != nil {
			return page, err
		}
		page.Items = append(page.Items, described)
	}
	return page, err
}

func (s *Server) createConversation(ctx context.Context, in *api.Body[api.NewConversation]) (none api.Conversation, err error) {
	c := store.NewConversation("")
	if c.Title = oneLine(in.Body.Title); in.Body.Workspace != "" {
		if c.Workspace, err = realFolder(in.Body.Workspace); err != nil {
			return none, err
		}
	}
	settings, err := s.checkSettings(ctx, in.Body.Settings)
	if err == nil {
		err = s.Store.CreateConversation(ctx, c, settings)
	}
	if err != nil {
		return none, err
	}
	if in.Body.Message != nil {
		if err := s.send(ctx, c, *in.Body.Message); err != nil {
			return none, errors.Join(err, s.Store.DiscardConversation(context.WithoutCancel(ctx), c.ID))
		}
	}
	return s.getConversation(ctx, &api.InConversation{ID: c.ID})
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (s *Server) getConversation(ctx context.Context, in *api.InConversation) (api.Conversation, error) {
	c, err := s.conversation(ctx, in.ID)
	if err != nil {
		return api.Conversation{}, err
	}
	return s.describeConversation(ctx, c)
}

func (s *Server) updateConversation(ctx context.Context, in *api.ConversationBody[api.ConversationPatch]) (none api.Conversation, err error) {
	patch := in.Body
	amendment := store.ConversationUpdate{Pinned: patch.Pinned, Archived: patch.Archived}
	if patch.Title != nil {
		if amendment.Title = new(oneLine(*patch.Title)); *amendment.Title == "" {
			return none, api.Fail(api.InvalidRequest, "a title cannot be blank")
		}
	}
	if patch.Settings != nil {
		s.adjusting.Lock()
		defer s.adjusting.Unlock()
		if amendment.Settings, err = s.nextSettings(ctx, in.ID, *patch.Settings); err != nil {
			return none, err
		}
	}
	if err := s.Store.UpdateConversation(ctx, in.ID, amendment); err != nil {
		return none, missing("conversation", err)
	}
	if amendment.Settings != nil {
		s.Hub.Adjust(in.ID, s.liveSettings(ctx, *amendment.Settings))
	}
	return s.getConversation(ctx, &in.InConversation)
}

// nextSettings applies a patch. What belonged to another provider or model is not carried over.
func (s *Server) nextSettings(ctx context.Context, id string, patch api.ConversationSettingsPatch) (*store.RunSettings, error) {
	stored, err := s.Store.RunSettings(ctx, id)
	if err != nil {
		return nil, missing("conversation", err)
	}
	old := describeSettings(stored)
	kept := old
	if patch.Provider != nil && *patch.Provider != old.Provider {
		kept.BaseURL, kept.Model, kept.ContextWindow, kept.MaxOutput, kept.SmallModel = "", "", 0, 0, ""
	}
	if patch.Model != nil && *patch.Model != old.Model {
		kept.ContextWindow, kept.MaxOutput, kept.SmallModel = 0, 0, ""
	}
	given := api.ConversationSettings{
		Provider: *cmp.Or(patch.Provider, &kept.Provider), BaseURL: *cmp.Or(patch.BaseURL, &kept.BaseURL),
		Model: *cmp.Or(patch.Model, &kept.Model), ContextWindow: *cmp.Or(patch.ContextWindow, &kept.ContextWindow),
		Effort: *cmp.Or(patch.Effort, &kept.Effort), Mode: *cmp.Or(patch.Mode, &kept.Mode), Approval: *cmp.Or(patch.Approval, &kept.Approval),
		MaxOutput: *cmp.Or(patch.MaxOutput, &kept.MaxOutput), SmallModel: *cmp.Or(patch.SmallModel, &kept.SmallModel),
	}
	settings, err := s.checkSettings(ctx, given)
	if given.Provider == old.Provider && given.BaseURL == old.BaseURL {
		err = nil // a provider that has gone must not keep the modes from changing
	}
	return &settings, err
}

func (s *Server) deleteConversation(ctx context.Context, in *api.InConversation) (api.None, error) {
	if _, err := s.Goals.Get(ctx, in.ID); err == nil {
		return s.deleteGoal(ctx, &api.InGoal{ID: in.ID})
	}
	_, err := s.conversation(ctx, in.ID)
	if err == nil {
		err = s.Hub.Release(in.ID)
	}
	if err == nil {
		err = s.Store.DeleteConversation(ctx, in.ID)
	}
	return api.None{}, err
}
