package session

import (
	"slices"

	"ambit/internal/event"
	"ambit/internal/tool"
)

// listedTools returns the tools that the main model is told of. One with Applies is among them once it has applied,
// and stays so for the conversation, since each change of the list costs the provider's cache.
func (r *run) listedTools(s *state) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(r.main.tools), func(t *tool.Tool) bool {
		return t.Applies != nil && !r.setup.Model.Small && !slices.Contains(r.applying, t) && !s.transcript.ListsTool(t.Name)
	})
}

// cue shows the tools with Applies what the run has come to.
func (r *run) cue(cue tool.Cue) {
	for _, t := range r.main.tools {
		if t.Applies != nil && !slices.Contains(r.applying, t) && t.Applies(cue) {
			r.applying, r.listChanged = append(r.applying, t), true
		}
	}
}

// cueOf describes an action that has run.
func cueOf(action *event.ToolStarted) tool.Cue {
	cue := tool.Cue{Paths: []string{action.Reads}}
	for _, file := range action.Effects.Files {
		cue.Paths = append(cue.Paths, file.Path)
	}
	return cue
}
