package app

import (
	"context"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/session"
)

// ErrNoQuestion refuses an answer to a question that has been answered or withdrawn.
var ErrNoQuestion = msg.New("app.no_question", "that question is no longer waiting")

// pendingQuestion waits for whichever subscriber answers first.
type pendingQuestion struct {
	question *event.Question
	answer   chan session.Answer
}

// AskSubscribers returns the approver that shows a conversation's questions in its status, and waits for Answer.
func (a *App) AskSubscribers(id string) session.Approver { return subscribers{a, id} }

type subscribers struct {
	app *App
	id  string
}

// Approve waits for as long as it takes.
func (s subscribers) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	pending := &pendingQuestion{question, make(chan session.Answer, 1)}
	s.show(pending)
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
		s.show(nil)
		return session.Answer{}, ctx.Err()
	}
}

func (s subscribers) show(pending *pendingQuestion) {
	_ = s.app.change(s.id, func(c *liveConversation) error {
		c.question = pending
		return nil
	})
}

// Answer answers the waiting question whose first call is call. Each question takes one answer.
func (a *App) Answer(id, call string, answer session.Answer) error {
	return a.change(id, func(c *liveConversation) error {
		pending := c.question
		if pending == nil || pending.question.Calls[0] != call || pending.question.Hash != answer.Hash {
			return ErrNoQuestion
		}
		pending.answer <- answer
		c.question = nil
		return nil
	})
}
