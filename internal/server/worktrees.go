package server

import (
	"context"
	"errors"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

// describeWorktree returns nil for a conversation without one.
func (s *Server) describeWorktree(ctx context.Context, id string) *api.ConversationWorktree {
	w, err := s.App.Worktree(ctx, id)
	if err != nil {
		return nil
	}
	return &api.ConversationWorktree{Workspace: w.Origin, Branch: w.Branch}
}

// saveConversation makes the worktree of a new conversation that asks for one, and returns the conversation as it is saved.
func (s *Server) saveConversation(ctx context.Context, c store.Conversation, given api.NewConversation) (store.Conversation, error) {
	settings := readSettings(given.Settings)
	if !given.Worktree {
		return c, s.App.CreateConversation(ctx, c, settings)
	}
	if c.Workspace == "" {
		return c, api.Fail(api.InvalidRequest, msg.New("api.worktree_needs_folder", "a worktree needs a folder to be made of"))
	}
	title := c.Title
	if title == "" && given.Message != nil {
		title = given.Message.Text
	}
	return s.App.CreateInWorktree(ctx, app.NewWorktree{Record: c, Settings: &settings, Title: title})
}

// discardConversation reverts saveConversation.
func (s *Server) discardConversation(ctx context.Context, id string) error {
	if _, err := s.App.CloseWorktree(ctx, id, app.DiscardWorktree, ""); err != nil && !errors.Is(err, app.ErrNoWorktree) {
		return err
	}
	return s.App.Store.DiscardConversation(ctx, id)
}

func (s *Server) getWorktreeDiff(ctx context.Context, in *api.WorktreePage) (none api.GoalDiff, _ error) {
	offset, err := in.Position()
	if err != nil {
		return none, err
	}
	result, err := s.App.WorktreeResult(ctx, in.ID)
	if err != nil {
		return none, err
	}
	files, total, err := result.Page(ctx, int(offset), in.Limit, s.App.VaultMasker(ctx, nil).Mask)
	next := offset + int64(len(files))
	if next >= int64(total) {
		next = 0
	}
	return api.GoalDiff{Total: total, Tree: result.Tree, Omitted: api.List(msg.Texts(result.Omitted)), OmittedMsg: result.Omitted, Page: api.NewPage(files, next)}, err
}

func (s *Server) closeWorktree(ctx context.Context, in *api.ConversationBody[api.WorktreeClosing]) (none api.ClosedWorktree, _ error) {
	closed, err := s.App.CloseWorktree(ctx, in.ID, app.WorktreeAction(in.Body.Action), in.Body.Tree)
	if err != nil {
		return none, goalError(err)
	}
	return api.ClosedWorktree{
		ConversationWorktree: api.ConversationWorktree{Workspace: closed.Origin, Branch: closed.Branch},
		Run:                  closed.Run, Files: api.List(closed.Files), Merged: api.List(closed.Merged),
		Omitted: api.List(msg.Texts(closed.LeftOut)), OmittedMsg: closed.LeftOut,
	}, nil
}
