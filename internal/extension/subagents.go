package extension

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
)

const maxAgents = 500

// Subagent is an Agent with where it comes from.
type Subagent struct {
	Agent
	File
	// Skills names those whose text is in its Prompt.
	Skills []string
}

// Subagents returns them by name, for a conversation with the given model, if any.
func (l *Library) Subagents(skills []Skill, model string) ([]Subagent, Problems) {
	var agents []Subagent
	r := newNameSet("subagent", maxAgents)
	load := func(files []File) {
		for _, file := range files {
			doc, ok := r.read(l, file, MaxFile)
			if !ok {
				continue
			}
			name, err := doc.name(stem(path.Base(file.Path), "agent"))
			if err == nil && doc.description() == "" {
				err = msg.New("skill.needs_description", "it needs front matter with a description, between two lines of ---")
			}
			if r.problems.Add(file, err) || !r.admit(name, file) {
				continue
			}
			agent := Subagent{File: file, Agent: Agent{
				Name: name, Description: doc.description(), Prompt: cmp.Or(doc.body, doc.description()),
				Model: l.modelFor(doc.line("model"), model, file), Tools: l.toolsFor(doc),
			}}
			agent.preload(doc.list("skills"), skills, &r.problems)
			agents = append(agents, agent)
		}
	}
	for _, root := range l.SearchPaths(agentsRoot, l.Roots.Agents) {
		load(l.markdownUnder(root, &r.problems))
	}
	r.full, r.seen = false, map[string]bool{} // the limit is for the user's files
	load(builtins("agent"))
	slices.SortFunc(agents, func(a, b Subagent) int { return strings.Compare(a.Name, b.Name) })
	return agents, r.problems
}

// SubagentListing returns the subagents as a model with a window of so many tokens is told of them.
func SubagentListing(subagents []Subagent, window int) (agents []Agent) {
	var descriptions []string
	for _, each := range subagents {
		agents, descriptions = append(agents, each.Agent), append(descriptions, each.Description)
	}
	for i, description := range fit(descriptions, window) {
		agents[i].Description = description
	}
	return agents
}

func (a *Subagent) preload(names []string, skills []Skill, problems *Problems) {
	for _, name := range names {
		skill, err := FindSkill(skills, name)
		if err != nil || skill.Disabled {
			*problems = append(*problems, Problem{Path: fmt.Sprintf("the skill %s of %s", name, a.Path), Reason: msg.New("skill.missing", "it is missing or disabled"), Minor: true})
			continue
		}
		a.Prompt += fmt.Sprintf("\n\nThe skill %s:\n\n%s", skill.Name, skill.Text())
		a.Skills = append(a.Skills, skill.Name)
	}
}

// modelFor leaves out a model that the conversation's provider is unlikely to have: an
// alias without a meaning, or one of another family in a file that was written for another agent.
func (l *Library) modelFor(named, parent string, file File) string {
	family := func(model string) string {
		first, _, _ := strings.Cut(model, "-")
		return first
	}
	bare, _, _ := strings.Cut(strings.ToLower(named), "[")
	for alias, model := range l.Roots.Models {
		if strings.EqualFold(alias, bare) {
			return model
		}
	}
	if bare == "inherit" || file.FromOtherAgent && parent != "" && family(named) != family(parent) {
		return ""
	}
	return named
}

// toolsFor keeps the tools that a subagent can have at all.
func (l *Library) toolsFor(doc document) []string {
	allowed, denied := doc.list("tools"), doc.list("disallowedtools")
	if slices.Contains(allowed, "*") || len(allowed) == 1 && strings.EqualFold(allowed[0], "all") {
		allowed = nil
	}
	if allowed == nil && denied == nil {
		return nil
	}
	names := func(list []string, tool string) bool {
		known := append(l.Roots.Aliases(tool), tool)
		return slices.ContainsFunc(list, func(name string) bool {
			return slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(name, other) })
		})
	}
	editing := slices.DeleteFunc(EditingTools(), func(tool string) bool {
		return names(denied, tool) || !names(allowed, tool) && !names(allowed, "apply_patch")
	})
	reading := slices.DeleteFunc(strings.Fields("read_file list_files search git_status git_diff run_command web_fetch web_search skill"), func(tool string) bool {
		// Looking at Git is the part of running commands that only reads, and its own skills have files.
		implied := strings.HasPrefix(tool, "git_") && names(allowed, "run_command") || tool == "skill" && len(doc.list("skills")) > 0
		return names(denied, tool) || allowed != nil && !names(allowed, tool) && !implied
	})
	return append(reading, editing...)
}
