package extension

import "slices"

// Agent is a subagent: a helper that works in a context of its own, and reports back.
type Agent struct {
	Name, Description string
	// Prompt is its instructions, with the bodies of its skills.
	Prompt string
	// Model is empty for the parent's.
	Model string
	// Tools lists those that it gets, by Ambit's names. Nil is all that only read.
	Tools []string
}

// EditingTools lists the tools that a subagent gets only if its profile names them.
func EditingTools() []string { return []string{"edit_file", "write_file", "delete_file", "move_file"} }

// Writes reports whether it has one of those, and so works in a worktree.
func (a Agent) Writes() bool {
	return slices.ContainsFunc(EditingTools(), func(name string) bool { return slices.Contains(a.Tools, name) })
}
