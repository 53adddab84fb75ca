package tool

// Retention says what becomes of a tool's result once the model has moved on from it.
type Retention int

// The values of Retention.
const (
	// Copied results are cleared, and the model is told where it can read a copy.
	Copied Retention = iota
	// Repeatable results are cleared without a copy, since the same call gives the current one.
	Repeatable
	// NeverCleared results, such as instructions and the user's answers, are never cleared. Nor are their calls' arguments.
	NeverCleared
)
