package session

import (
	"context"

	"ambit/internal/event"
)

// asking is a question that waits for whichever watcher answers first.
type asking struct {
	question *event.Question
	answer   chan Answer
}

// Approve implements Approver. It waits for as long as it takes.
func (d *desk) Approve(ctx context.Context, question *event.Question) (Answer, error) {
	waiting := &asking{question, make(chan Answer, 1)}
	d.ask(waiting)
	select {
	case answer := <-waiting.answer:
		return answer, nil
	case <-ctx.Done():
		d.ask(nil)
		return Answer{}, ctx.Err()
	}
}

func (d *desk) ask(waiting *asking) {
	d.report(d.change(func() error {
		d.asking = waiting
		return nil
	}))
}

func (d *desk) answer(call string, answer Answer) error {
	return d.change(func() error {
		if d.asking == nil || d.asking.question.Calls[0] != call || d.asking.question.Hash != answer.Hash {
			return ErrNoQuestion
		}
		d.asking.answer <- answer
		d.asking = nil
		return nil
	})
}
