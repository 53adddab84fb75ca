package session

import (
	"context"
	"errors"
	"strings"

	"ambit/internal/event"
	"ambit/internal/tool"
)

// ShowPlan stores the model's checklist.
func (c *Conversation) ShowPlan(plan *event.Plan) { c.log.record(plan) }

// AskQuestion puts a question of the model's to the user. Its error is for the model.
func (c *Conversation) AskQuestion(ctx context.Context, call, prompt string, choices []string) (string, error) {
	c.gate.Lock()
	defer c.gate.Unlock()
	question := &event.Question{Calls: []string{call}, Tool: "ask_user", Title: title(prompt), Hash: tool.Effects{}.Hash(), Prompt: prompt, Choices: choices}
	answer, err := c.answer(ctx, question, nil)
	switch text := strings.TrimSpace(answer.Reason); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", errors.New("Nobody is there to answer. Take the safest reasonable course, and say in your answer what you assumed.")
	case text == "":
		return "", errors.New("The user would rather not say. Use your own judgement.")
	default:
		return c.masker.Mask(text), nil
	}
}
