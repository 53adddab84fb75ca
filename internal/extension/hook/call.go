package hook

import (
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Event is a moment at which hooks run.
type Event string

// The values of Event.
const (
	SessionStart     Event = "SessionStart"
	UserPromptSubmit Event = "UserPromptSubmit"
	PreToolUse       Event = "PreToolUse"
	PostToolUse      Event = "PostToolUse"
	Stop             Event = "Stop"
	SubagentStart    Event = "SubagentStart"
	SubagentStop     Event = "SubagentStop"
)

// Call is what hooks are told.
type Call struct {
	Event Event
	// In is the run that they work for, under which their changes to files are recorded.
	In tool.Invocation
	// Source is startup, resume or compact, for SessionStart.
	Source string
	// Text is the user's message, or for Stop and SubagentStop the last reply.
	Text string
	// Tool and Arguments are the call, and Result its outcome.
	Tool, Arguments string
	Result          *tool.Result
	// Parts, if any, are the calls of other tools that the call stands for.
	Parts []llm.Call
	// Agent names the subagent, if one is at work.
	Agent string
	// Continued says that a Stop hook has kept this run going already.
	Continued bool
}

// Verdict is what hooks answer. None can grant anything.
type Verdict struct {
	Block bool
	// Reason explains Block, and Context is for the model. Both are masked and bounded.
	Reason, Context string
	// Notices tell the user of hooks that failed or timed out.
	Notices []*msg.Message
	// Changes lists the workspace files that they changed.
	Changes []tool.FileChange
	tool.Unlisted
}
