package session

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/prompt"
	"ambit/internal/small"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

// SmallNotice tells the user that a conversation has gone into small-model mode.
const SmallNotice = "Small-model mode is on: a short prompt, few tools and short results."

// maxSkills is how many skills a small model is told of with one request.
const maxSkills = 2

// shrink fits the actor's tools and facts to a small model, and returns what that model should hear with the request.
func (a *actor) shrink(ctx context.Context, facts *prompt.Facts, request string) (hints []event.Payload) {
	need := small.Need{Request: request, Withheld: func(part int) (text string, found bool) {
		a.read(func(t *prompt.Transcript) { text, found = t.Withheld(part) })
		return text, found
	}}
	a.read(func(t *prompt.Transcript) { need.Picked = t.Picked() })
	if catalogue := extension.Catalogue(matchingSkills(a.setup.Skills, request), a.choice.ContextWindow); catalogue != "" {
		need.Wanted = []string{"skill"}
		if need.Picked != nil && !slices.Contains(need.Picked, "skill") {
			catalogue += "\n" + `To load one, use call_tool with name "skill" and arguments {"name": NAME}.`
		}
		hints = append(hints, &event.News{Topic: "matching skills", Text: a.conversation.masker.Mask(catalogue)})
	}
	fit := small.Tools(ctx, a.tools, need)
	a.tools, a.unlisted, a.room = fit.Offered, fit.Unlisted, small.Room(a.choice.ContextWindow)
	if fit.Hint != "" {
		hints = append(hints, &event.News{Topic: "matching tools", Text: a.conversation.masker.Mask(fit.Hint)})
	}
	delegates := slices.ContainsFunc(a.tools, func(t *tool.Tool) bool { return t.Name == "delegate" })
	facts.Room, facts.Standing = a.room, slices.DeleteFunc(slices.Clone(facts.Standing), func(news event.News) bool {
		return news.Topic == "skills" || news.Topic == prompt.AgentsNews(nil).Topic && !delegates
	})
	if need.Picked == nil && a.agent == "" {
		a.conversation.Notify(SmallNotice)
	}
	return hints
}

func matchingSkills(skills []extension.Skill, request string) (matches []extension.Skill) {
	skills = slices.DeleteFunc(slices.Clone(skills), func(skill extension.Skill) bool { return !skill.Offered() })
	all := make([]*tool.Tool, len(skills))
	for i, skill := range skills {
		all[i] = &tool.Tool{Spec: tool.Spec{Name: skill.Name, Description: skill.Description}}
	}
	found := finder.Match(all, request)
	for _, t := range found[:min(len(found), maxSkills)] {
		matches = append(matches, skills[slices.Index(all, t)])
	}
	return matches
}
