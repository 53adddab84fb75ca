package extension

// Agent is a subagent: a helper that reads in a context of its own, and reports back.
type Agent struct {
	Name, Description string
	// Prompt is its instructions, with the bodies of its skills.
	Prompt string
	// Model is empty for the parent's.
	Model string
	// Tools narrows the reading tools that it gets, by Ambit's names. Nil is all of them.
	Tools []string
}
