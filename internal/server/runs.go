package server

import (
	"cmp"
	"context"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
)

func (s *Server) send(ctx context.Context, c store.Conversation, draft api.NewMessage) error {
	// A repeat succeeds even if it could not be composed now, as when an attached file is gone.
	if accepted, err := s.App.Store.Accepted(ctx, c.ID, draft.ID); accepted || err != nil {
		return err
	}
	message, err := s.compose(ctx, c, draft)
	if err != nil {
		return err
	}
	return badChoice(api.NoModel, s.App.Send(ctx, c, message, cmp.Or(app.Delivery(draft.Delivery), app.Steer)))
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
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return badChoice(api.NoModel, s.App.Retry(ctx, c)) })
}

func (s *Server) getQueuedMessage(ctx context.Context, in *api.InQueue) (event.UserMessage, error) {
	message, err := s.App.Store.QueuedMessage(ctx, in.ID, in.Message)
	return message, missing("message", err)
}

func (s *Server) sendQueuedMessage(ctx context.Context, in *api.InQueue) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		return badChoice(api.NoModel, s.App.SendQueued(ctx, c, in.Message))
	})
}

func (s *Server) unqueueMessage(ctx context.Context, in *api.InQueue) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error { return s.App.Unqueue(ctx, c.ID, in.Message) })
}

func (s *Server) stopRun(ctx context.Context, in *api.InConversation) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		if s.App.Status(c.ID).State == event.RunningElsewhere {
			return api.Fail(api.OpenElsewhere, msg.New("api.runs_elsewhere", "this run belongs to another Ambit process; stop it there"))
		}
		s.App.Stop(c.ID)
		return nil
	})
}

func (s *Server) answerQuestion(ctx context.Context, in *api.ConversationBody[api.Answer]) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		return s.App.Answer(c.ID, in.Body.Call, session.Answer{Hash: in.Body.Hash, Choice: session.Choice(in.Body.Choice), Reason: in.Body.Reason})
	})
}

func (s *Server) getBackgroundOutput(ctx context.Context, in *api.InBackground) (out api.BackgroundOutput, err error) {
	_, err = s.inConversation(ctx, in.ID, func(c store.Conversation) (err error) {
		out.Text, err = s.App.BackgroundOutput(c.ID, in.Command)
		return withCode(api.NotFound, err)
	})
	return out, err
}

func (s *Server) stopBackground(ctx context.Context, in *api.InBackground) (api.None, error) {
	return s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		return withCode(api.NotFound, s.App.StopBackground(c.ID, in.Command))
	})
}

func (s *Server) forwardPort(ctx context.Context, in *api.ConversationBody[api.NewForward]) (forward event.Forward, err error) {
	_, err = s.inConversation(ctx, in.ID, func(c store.Conversation) (err error) {
		forward, err = s.App.Forward(ctx, c.ID, in.Body.Port)
		return withCode(api.ForwardFailed, err)
	})
	return forward, err
}
