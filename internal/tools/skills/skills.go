// Package skills gives a model the tool that loads a skill's instructions, or one of its files.
package skills

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
)

type input struct {
	Name   string `json:"name"`
	File   string `json:"file,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// New returns the tool. Current gives the skills of the run under way.
func New(current func() []extension.Skill, masker *redact.Masker) *tool.Tool {
	spec := tool.Spec{Name: "skill", Consent: tool.PreApproved, Retention: tool.NeverCleared, Description: "Load a listed skill, or read a file of it."}
	return tool.New(spec, func(_ context.Context, in input) (*tool.Action, error) {
		skill, err := extension.FindSkill(current(), in.Name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w. Use a name from the list of skills, if you were given one", err)
		case skill.Disabled:
			return nil, fmt.Errorf("the user has disabled the skill %s", skill.Name)
		case in.File != "":
			return read(skill, in, masker), nil
		case !skill.ForModel:
			return nil, fmt.Errorf("only the user can start the skill %s, with /%[1]s", skill.Name)
		}
		title := msg.New("title.skill", "Load the skill {name}", skill.Name)
		return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(context.Context, tool.Invocation) (tool.Result, error) {
			if text := skill.Text(); text != "" {
				return tool.Result{Text: masker.Mask(text)}, nil
			}
			return tool.Result{}, errors.New("the skill has nothing beyond its description")
		}}, nil
	})
}

func read(skill extension.Skill, in input, masker *redact.Masker) *tool.Action {
	name := in.File
	if rel, err := filepath.Rel(skill.Dir, name); err == nil {
		name = rel
	}
	title := msg.New("title.skill_file", "Read {file} of the skill {name}", proc.EscapeInvisible(name), skill.Name)
	return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		content, err := skill.Resource(name)
		if err != nil {
			return tool.Result{}, fmt.Errorf("%s cannot be read: %w", proc.EscapeInvisible(name), err)
		}
		return files.ExternalResult(ctx, content, in.Offset, masker)
	}}
}
