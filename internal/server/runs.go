package server

import (
	"cmp"
	"context"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
)

// liveSettings adds the context size that a listing gave for the model, where nothing else says it.
func (s *Server) liveSettings(ctx context.Context, stored store.RunSettings) session.Settings {
	settings := session.Settings{ModelChoice: stored.ModelChoice, Mode: policy.Mode(stored.Mode), Approval: policy.Approval(stored.Approval)}
	if settings.ContextWindow == 0 {
		settings.ContextWindow = s.Providers.ContextWindow(ctx, stored.ModelChoice)
	}
	return settings
}

// begin calls start with a conversation's settings.
func (s *Server) begin(ctx context.Context, c store.Conversation, start func(session.Settings) error) error {
	stored, err := s.Store.RunSettings(ctx, c.ID)
	if err != nil {
		return err
	}
	if _, trustErr := s.Store.Trust(ctx, c.Workspace); trustErr == nil {
		if _, err := realFolder(c.Workspace); err != nil {
			return err
		}
	}
	return badChoice(api.NoModel, start(s.liveSettings(ctx, stored)))
}

func (s *Server) send(ctx context.Context, c store.Conversation, draft api.NewMessage) error {
	message, err := s.compose(ctx, c, draft)
	if err != nil {
		return err
	}
	return s.begin(ctx, c, func(settings session.Settings) error {
		return s.Hub.Send(ctx, c, settings, message, cmp.Or(session.Delivery(draft.Delivery), session.Steer))
	})
}

// inConversation runs do if the conversation exists.
func (s *Server) inConversation(ctx context.Context, id string, do func(store.Conversation) error) (api.None, error) {
	c, err := s.conversation(ctx, id)
	if err == nil {
		err = do(c)
	}
	return api.None{}, err
}

func (s *Server) sendMessage(ctx context.Context, in *api.ConversationBody[api.NewMessage]) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return s.send(ctx, c, in.Body) })
}

func (s *Server) retryRun(ctx context.Context, in *api.InConversation) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		filter := store.Filter{Conversation: c.ID, Types: []event.Payload{new(event.UserMessage)}}
		if said, _, err := s.Store.EventPage(ctx, filter, 1, 0); len(said) == 0 {
			return cmp.Or[error](err, api.Fail(api.EmptyMessage, "there is nothing to carry on with; send a message"))
		}
		return s.begin(ctx, c, func(settings session.Settings) error { return s.Hub.Retry(ctx, c, settings) })
	})
}

func (s *Server) unqueueMessage(ctx context.Context, in *api.InQueue) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return s.Hub.Unqueue(c.ID, in.Message) })
}

func (s *Server) stopRun(ctx context.Context, in *api.InConversation) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		if s.Hub.Status(c.ID).State == event.RunningElsewhere {
			return api.Fail(api.OpenElsewhere, "this run belongs to another Ambit process; stop it there")
		}
		s.Hub.Stop(c.ID)
		return nil
	})
}

func (s *Server) answerQuestion(ctx context.Context, in *api.ConversationBody[api.Answer]) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		return s.Hub.Answer(c.ID, in.Body.Call, session.Answer{Hash: in.Body.Hash, Choice: session.Choice(in.Body.Choice), Reason: in.Body.Reason})
	})
}

func (s *Server) getBackgroundOutput(ctx context.Context, in *api.InBackground) (out api.BackgroundOutput, err error) {
	_, err = s.inConversation(ctx, in.ID, func(c store.Conversation) (err error) {
		out.Text, err = s.Hub.BackgroundOutput(c.ID, in.Command)
		return blame(api.NotFound, err)
	})
	return out, err
}

func (s *Server) stopBackground(ctx context.Context, in *api.InBackground) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return blame(api.NotFound, s.Hub.StopBackground(c.ID, in.Command)) })
}

func (s *Server) forwardPort(ctx context.Context, in *api.ConversationBody[api.NewForward]) (forward event.Forward, err error) {
	_, err = s.inConversation(ctx, in.ID, func(c store.Conversation) (err error) {
		forward, err = s.Hub.Forward(ctx, c.ID, in.Body.Port)
		return blame(api.ForwardFailed, err)
	})
	return forward, err
}
