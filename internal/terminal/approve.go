package terminal

import (
	"context"
	"strings"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/session"
)

// Approve shows an action whole, drawn from its effects alone, and waits for the user's answer.
func (c *Console) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	if question.Prompt != "" {
		return c.inquire(ctx, question)
	}
	c.Screen.Question(question)
	prompt, words := msg.New("approve.ask", "Allow? [y]es, [n]o, no with a [r]eason:"), []string{"yes", "no", "reason"}
	if len(question.Rules) > 0 {
		prompt = msg.New("approve.ask_with_rules", "Allow? [y]es, [n]o, no with a [r]eason, this [c]onversation, [a]lways:")
		words = append(words, "conversation", "always")
	}
	answer := session.Answer{Hash: question.Hash, Choice: session.No}
	for {
		word, rest, err := c.Choose(ctx, c.Screen.Text(prompt), "", words...)
		switch {
		case err != nil:
		case word == "reason" && rest == "":
			answer.Reason, err = c.Ask(ctx, c.Screen.Text(msg.New("approve.ask_reason", "Tell the model why, or what to do instead:")))
		case word == "reason" || word == "no":
			answer.Reason = rest
		case rest != "":
			continue // "a moment" is not "always"
		default:
			answer.Choice = session.Choice(word)
		}
		return answer, err
	}
}

// inquire passes on a question of the model's.
func (c *Console) inquire(ctx context.Context, question *event.Question) (session.Answer, error) {
	c.Screen.line(plain, "")
	c.Screen.say(dim, msg.New("approve.model_asks", "The model asks:"))
	c.Screen.block(bold, "  │ ", question.Prompt)
	prompt := msg.New("approve.answer", "Your answer (Enter to skip):")
	if len(question.Choices) > 0 {
		prompt = msg.New("approve.answer_or_number", "Type a number or your own answer (Enter to skip):")
	}
	text, err := c.Pick(ctx, c.Screen.Text(prompt), question.Choices)
	return session.Answer{Hash: question.Hash, Choice: session.Yes, Reason: text}, err
}

// Question shows an action that waits for approval, drawn from its effects alone.
func (s *Screen) Question(question *event.Question) {
	s.line(plain, "")
	start := s.rowCount()
	s.block(dim, "", s.Text(msg.Beside(question.Note, question.NoteMsg)))
	if shownByTitle(question.Effects) {
		s.line(bold, Name(question.Title))
	}
	s.effects(question.Effects, Whole)
	for _, warning := range s.warnings(question.Effects) {
		s.block(yellow, "  ", warning)
	}
	if len(question.Changed) > 0 {
		s.detail(plain, msg.New("approve.changed", "Changed so far: {files}", Name(strings.Join(question.Changed, ", "))))
	}
	s.block(yellow, "  ", s.Text(msg.Beside(question.Why, question.WhyMsg)))
	for _, rule := range question.Remembered {
		s.detail(dim, msg.New("approve.remembered", "This is asked once: allowing it adds the rule {rule}", Name(rule)))
	}
	for _, rule := range question.Rules {
		s.detail(dim, msg.New("approve.rule", "\"always\" adds the rule {rule}", Name(rule)))
	}
	if len(question.Rules) > 0 && question.Effects.Post != nil && question.Effects.Post.Batches == nil {
		s.detail(dim, msg.New("approve.post_rules", "That allows any content to these recipients, from this account."))
	}
	const fitsOnAScreen = 18
	if rows := s.rowCount() - start; rows > fitsOnAScreen && s.width() > 0 {
		s.say(yellow, msg.New("approve.long", "This request begins {count} rows above: {title}", rows, Name(question.Title)))
	}
}
