package terminal

import (
	"context"
	"strings"

	"ambit/internal/event"
	"ambit/internal/session"
)

// Approve shows an action whole, drawn from its effects alone, and waits for the user's answer.
func (c *Console) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	if question.Prompt != "" {
		return c.inquire(ctx, question)
	}
	c.Screen.Question(question)
	prompt, words := "Allow? [y]es, [n]o, no with a [r]eason", []string{"yes", "no", "reason"}
	if len(question.Rules) > 0 {
		prompt, words = prompt+", this [c]onversation, [a]lways", append(words, "conversation", "always")
	}
	answer := session.Answer{Hash: question.Hash, Choice: session.No}
	for {
		word, rest, err := c.Choose(ctx, prompt+":", "", words...)
		switch {
		case err != nil:
		case word == "reason" && rest == "":
			answer.Reason, err = c.Ask(ctx, "Tell the model why, or what to do instead:")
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
	c.Screen.line(dim, "The model asks:")
	c.Screen.block(bold, "  │ ", question.Prompt)
	prompt := "Your answer (Enter to skip):"
	if len(question.Choices) > 0 {
		prompt = "Type a number or your own answer (Enter to skip):"
	}
	text, err := c.Pick(ctx, prompt, question.Choices)
	return session.Answer{Hash: question.Hash, Choice: session.Yes, Reason: text}, err
}

// Question shows an action that waits for approval, drawn from its effects alone.
func (s *Screen) Question(question *event.Question) {
	s.line(plain, "")
	s.block(dim, "", question.Note)
	if shownByTitle(question.Effects) {
		s.line(bold, Name(question.Title))
	}
	s.effects(question.Effects, Whole)
	for _, warning := range warnings(question.Effects) {
		s.block(yellow, "  ", warning)
	}
	if len(question.Changed) > 0 {
		s.line(plain, "  Changed so far: "+Name(strings.Join(question.Changed, ", ")))
	}
	s.block(yellow, "  ", question.Why)
	for _, rule := range question.Remembered {
		s.line(dim, "  This is asked once: allowing it adds the rule "+Name(rule))
	}
	for _, rule := range question.Rules {
		s.line(dim, "  \"always\" adds the rule "+Name(rule))
	}
}
