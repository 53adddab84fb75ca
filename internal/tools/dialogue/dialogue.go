// Package dialogue has the tools with which a model shows its plan and asks the user questions.
package dialogue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	maxSteps    = 30
	maxChoices  = 8
	maxLine     = 300
	maxQuestion = 2000
)

// User is the conversation's other side.
type User interface {
	ShowPlan(*event.Plan)
	// AskQuestion returns the answer to a question. Its error is for the model.
	AskQuestion(ctx context.Context, call, prompt string, choices []string) (string, error)
}

type planInput struct {
	Steps []struct {
		Text   string `json:"text" alias:"step content"`
		Status string `json:"status" jsonschema:"pending, doing or done"`
	} `json:"steps" alias:"plan todos"`
}

type questionInput struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" alias:"options"`
}

// New returns update_plan and ask_user.
func New(user User) []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{Name: "update_plan", Consent: tool.PreApproved, Retention: tool.NeverCleared, Description: "Replace the checklist that the user watches, in tasks of several steps."},
			func(_ context.Context, in planInput) (*tool.Action, error) { return planning(user, in) }),
		tool.New(tool.Spec{Name: "ask_user", Consent: tool.PreApproved, Retention: tool.NeverCleared, Description: "Ask the user to decide what you cannot."},
			func(_ context.Context, in questionInput) (*tool.Action, error) { return asking(user, in) }),
	}
}

func planning(user User, in planInput) (*tool.Action, error) {
	if len(in.Steps) > maxSteps {
		return nil, fmt.Errorf("A plan has at most %d steps. Join some.", maxSteps)
	}
	plan, done := &event.Plan{Steps: []event.PlanStep{}}, 0
	for i, step := range in.Steps {
		// Models know these words from other agents.
		status := strings.NewReplacer("in_progress", "doing", "completed", "done").Replace(step.Status)
		text := strings.Join(strings.Fields(step.Text), " ")
		if !slices.Contains([]string{"pending", "doing", "done"}, status) || text == "" || len(text) > maxLine {
			return nil, fmt.Errorf("Step %d needs a text of at most %d bytes, and the status pending, doing or done.", i+1, maxLine)
		}
		if plan.Steps = append(plan.Steps, event.PlanStep{Text: text, Status: status}); status == "done" {
			done++
		}
	}
	title := msg.New("title.plan", "Update the plan")
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(context.Context, tool.Invocation) (tool.Result, error) {
		user.ShowPlan(plan)
		summary := msg.New("summary.steps_done", "{done} of {all} done", done, len(plan.Steps))
		return tool.Result{Text: "The plan is updated: " + summary.Text + "."}.WithSummary(summary), nil
	}}, nil
}

func asking(user User, in questionInput) (*tool.Action, error) {
	question := strings.TrimSpace(in.Question)
	unfit := func(choice string) bool { return strings.TrimSpace(choice) == "" || len(choice) > maxLine }
	switch {
	case question == "":
		return nil, errors.New("The question is empty.")
	case len(question) > maxQuestion || len(in.Choices) > maxChoices || slices.ContainsFunc(in.Choices, unfit):
		return nil, fmt.Errorf("Keep the question to %d bytes, with at most %d choices of one line each.", maxQuestion, maxChoices)
	}
	title := msg.New("title.ask", "Ask you")
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		answer, err := user.AskQuestion(ctx, call.Call, question, in.Choices)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "The user answers: " + answer, Answer: answer}, nil
	}}, nil
}
