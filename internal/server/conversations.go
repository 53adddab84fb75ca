package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
)

// conversation finds a conversation by its whole id.
func (s *Server) conversation(ctx context.Context, id string) (store.Conversation, error) {
	c, err := s.App.Store.ConversationByID(ctx, id)
	return c, missing("conversation", err)
}

func (s *Server) describeConversation(ctx context.Context, c store.Conversation) (api.Conversation, error) {
	settings, err := s.App.Settings(ctx, c)
	return api.Conversation{
		ID: c.ID, Workspace: c.Workspace, Title: c.Title, Created: c.Created, Updated: c.Updated,
		Pinned: c.Pinned, Archived: c.Archived, Status: s.App.Status(c.ID),
		Settings: describeSettings(settings), Goal: errors.Is(s.App.RefuseGoal(ctx, c.ID), app.ErrGoalsOwn),
		Worktree: s.describeWorktree(ctx, c.ID),
	}, err
}

func describeSettings(settings app.Settings) api.ConversationSettings {
	return api.ConversationSettings{
		Provider: settings.Provider, BaseURL: settings.BaseURL, Model: settings.Model, ContextWindow: settings.ContextWindow,
		Effort: settings.Effort, MaxOutput: settings.MaxOutput, SmallModel: settings.SmallModel, Mode: settings.Mode, Approval: settings.Approval,
	}
}

func readSettings(given api.ConversationSettings) app.Settings {
	return app.Settings{Modes: session.Modes{Mode: given.Mode, Approval: given.Approval}, ModelChoice: event.ModelChoice{
		Provider: given.Provider, BaseURL: given.BaseURL, Model: strings.TrimSpace(given.Model), ContextWindow: given.ContextWindow,
		Effort: given.Effort, MaxOutput: given.MaxOutput, SmallModel: given.SmallModel,
	}}
}

func (s *Server) listConversations(ctx context.Context, in *api.ConversationFilter) (api.Page[api.Conversation], error) {
	found, next, err := s.App.Store.ListConversations(ctx, store.ConversationFilter{Workspace: listedFolder(in.Workspace), Archived: in.Archived, Cursor: in.Cursor, Limit: in.Limit})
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
	if message := in.Body.Message; message != nil && message.ID != "" {
		// The repeat of a request whose reply was lost finds the conversation that the first one made.
		s.creating.Lock()
		defer s.creating.Unlock()
		if id, err := s.App.Store.ConversationOfMessage(ctx, message.ID); err == nil {
			return s.getConversation(ctx, &api.InConversation{ID: id})
		}
	}
	if c, err = s.saveConversation(ctx, c, in.Body); err != nil {
		return none, err
	}
	if in.Body.Message != nil {
		if err := s.send(ctx, c, *in.Body.Message); err != nil {
			return none, errors.Join(err, s.discardConversation(context.WithoutCancel(ctx), c.ID))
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

func (s *Server) updateConversation(ctx context.Context, in *api.ConversationBody[api.ConversationPatch]) (none api.Conversation, _ error) {
	patch := in.Body
	update := store.ConversationUpdate{Pinned: patch.Pinned, Archived: patch.Archived}
	if patch.Title != nil {
		update.Title = new(oneLine(*patch.Title))
		if *update.Title == "" {
			return none, api.Fail(api.InvalidRequest, msg.New("api.blank_title", "a title cannot be blank"))
		}
	}
	c, err := s.conversation(ctx, in.ID)
	if err == nil && patch.Settings != nil {
		err = s.patchSettings(ctx, c, *patch.Settings)
	}
	if err == nil {
		err = s.App.Store.UpdateConversation(ctx, in.ID, update)
	}
	if err != nil {
		return none, missing("conversation", err)
	}
	return s.getConversation(ctx, &in.InConversation)
}

func (s *Server) patchSettings(ctx context.Context, c store.Conversation, patch api.ConversationSettingsPatch) error {
	var before, now session.Modes
	err := s.App.UpdateSettings(ctx, c, func(settings *app.Settings) {
		before = settings.Modes
		*settings = patched(*settings, patch)
		now = settings.Modes
	})
	if err != nil || now == before {
		return err
	}
	return s.goals.FollowConversation(ctx, c.ID, before, now)
}

// patched applies a patch. What belonged to another provider or model is not carried over.
func patched(old app.Settings, patch api.ConversationSettingsPatch) app.Settings {
	kept := old
	if patch.Provider != nil && *patch.Provider != old.Provider {
		kept.BaseURL, kept.Model, kept.ContextWindow, kept.MaxOutput, kept.SmallModel = "", "", 0, 0, ""
	}
	if patch.Model != nil && *patch.Model != old.Model {
		kept.ContextWindow, kept.MaxOutput, kept.SmallModel = 0, 0, ""
	}
	return readSettings(api.ConversationSettings{
		Provider: *cmp.Or(patch.Provider, &kept.Provider), BaseURL: *cmp.Or(patch.BaseURL, &kept.BaseURL),
		Model: *cmp.Or(patch.Model, &kept.Model), ContextWindow: *cmp.Or(patch.ContextWindow, &kept.ContextWindow),
		Effort: *cmp.Or(patch.Effort, &kept.Effort), Mode: *cmp.Or(patch.Mode, &kept.Mode), Approval: *cmp.Or(patch.Approval, &kept.Approval),
		MaxOutput: *cmp.Or(patch.MaxOutput, &kept.MaxOutput), SmallModel: *cmp.Or(patch.SmallModel, &kept.SmallModel),
	})
}

func (s *Server) deleteConversation(ctx context.Context, in *api.InConversation) (api.None, error) {
	if _, err := s.goals.Get(ctx, in.ID); err == nil {
		return s.deleteGoal(ctx, &api.InGoal{ID: in.ID})
	}
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return s.App.DeleteConversation(ctx, c.ID) })
}
