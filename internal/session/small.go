package session

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/redact"
	"ambit/internal/small"
	"ambit/internal/small/guide"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
	"ambit/internal/tools/overview"
)

// SmallNotice tells the user that a conversation has gone into small-model mode.
var SmallNotice = msg.New("run.small_model", "Small-model mode is on: a short prompt, few tools and short results.")

// maxSkills is how many skills a small model is told of with one request.
const maxSkills = 2

const topicNextStep = "next step"

// use gives the actor its model, which spends from the run's budget.
func (a *actor) use(opened Model) {
	if opened.Guided {
		config := guide.Config{
			Request: func() (text string) {
				a.read(func(t *prompt.Transcript) { text = t.LastRequest() })
				return text
			},
			Tell: func(text string) {
				a.record(&event.ContextUpdate{Topic: topicNextStep, Text: a.conversation.masker.Mask(text)})
			},
			MayChange: a.mayChange,
		}
		if survey := a.conversation.toolset.Overview; survey != nil {
			config.Workspace = maskedFiles{survey, a.conversation.masker}
		}
		a.guide = guide.New(opened.Driver, config)
		opened.Driver = a.guide
	}
	a.model = a.budget.Meter(opened.Driver, opened.Price)
}

func (a *actor) mayChange() bool {
	mode, _ := a.modes()
	return a.agent == "" && mode == policy.ModeAct
}

// decided notes that the model has tried an action.
func (a *actor) decided(decision *event.Decision) {
	a.changeExpected = false
	if a.guide != nil && !decision.Allowed {
		a.guide.Denied()
	}
}

// remind sends back, once, a small model that has described a change in place of
// making it. One that is held to a schema cannot end so.
func (a *actor) remind() bool {
	if !a.changeExpected || !a.mayChange() || a.guide != nil && !a.guide.IgnoredSchema() {
		return false
	}
	a.changeExpected = false
	a.record(&event.ContextUpdate{Topic: topicNextStep, Text: "No file has changed. If the user asked for a change, make it now with a tool. If not, give your answer again."})
	return true
}

// maskedFiles leaves out a file whose name holds a secret, since a schema goes to the model's server.
type maskedFiles struct {
	*overview.Survey
	masker *redact.Masker
}

func (m maskedFiles) Files(ctx context.Context) []string {
	return slices.DeleteFunc(m.Survey.Files(ctx), func(name string) bool { return m.masker.Mask(name) != name })
}

// fitSmallModel fits the actor's tools and context to a small model, and returns what that model should hear with the request.
func (a *actor) fitSmallModel(ctx context.Context, runContext *prompt.RunContext, request string) (hints []event.Payload) {
	need := small.ToolNeeds{Request: request, OmittedPart: func(part int) (text string, found bool) {
		a.read(func(t *prompt.Transcript) { text, found = t.OmittedPart(part) })
		return text, found
	}}
	a.read(func(t *prompt.Transcript) { need.Offered = t.OfferedTools() })
	if catalogue := extension.SkillListing(matchingSkills(a.setup.Skills, request), a.choice.ContextWindow); catalogue != "" {
		need.Wanted = []string{"skill"}
		if need.Offered != nil && !slices.Contains(need.Offered, "skill") {
			catalogue += "\n" + `To load one, use call_tool with name "skill" and arguments {"name": NAME}.`
		}
		hints = append(hints, &event.ContextUpdate{Topic: "matching skills", Text: a.conversation.masker.Mask(catalogue)})
	}
	fit := small.Tools(ctx, a.tools, need)
	a.tools, a.unlisted, a.resultLimit = fit.Offered, fit.Unlisted, small.ResultLimit(a.choice.ContextWindow)
	a.changeExpected = fit.WantsChange
	if fit.Hint != "" {
		hints = append(hints, &event.ContextUpdate{Topic: "matching tools", Text: a.conversation.masker.Mask(fit.Hint)})
	}
	if a.guide != nil && a.guide.Preface(request) != "" {
		hints = append(hints, &event.ContextUpdate{Topic: topicNextStep, Text: a.guide.Preface(request)})
	}
	delegates := slices.ContainsFunc(a.tools, func(t *tool.Tool) bool { return t.Name == "delegate" })
	runContext.ResultLimit, runContext.PinnedContext = a.resultLimit, slices.DeleteFunc(slices.Clone(runContext.PinnedContext), func(update event.ContextUpdate) bool {
		return update.Topic == "skills" || update.Topic == prompt.SubagentsUpdate(nil).Topic && !delegates
	})
	if need.Offered == nil && a.agent == "" {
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
