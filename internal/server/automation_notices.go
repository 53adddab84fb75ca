package server

import (
	"context"

	"ambit/internal/server/api"
	"ambit/internal/store"
)

func (s *Server) listNotices(ctx context.Context, in *api.NoticeFilter) (none api.Page[store.AutomationNotice], _ error) {
	notices, err := s.App.Store.Notices(ctx, in.Unread)
	if err != nil {
		return none, err
	}
	return api.Cut(notices, in.Paging)
}

func (s *Server) readNotices(ctx context.Context, in *api.Body[api.ReadNotices]) (api.None, error) {
	return api.None{}, s.App.Store.ReadNotices(ctx, in.Body.Through)
}

func (s *Server) getNoticeChannels(ctx context.Context, _ *api.None) (store.NoticeChannels, error) {
	return s.App.Store.NoticeChannels(ctx)
}

func (s *Server) updateNoticeChannels(ctx context.Context, in *api.Body[api.NoticeChoice]) (store.NoticeChannels, error) {
	channels, err := s.automations.Notifier.Choose(ctx, in.Body.Desktop, in.Body.WebhookURL)
	return channels, automationError("", err)
}

func (s *Server) testNotices(ctx context.Context, _ *api.None) (api.None, error) {
	if err := s.automations.Notifier.Test(ctx); err != nil {
		return api.None{}, api.Fail(api.NoticeFailed, err)
	}
	return api.None{}, nil
}
