package event

// Type implements Payload.
func (*Prefix) Type() string { return "prefix" }

// Type implements Payload.
func (*RunStarted) Type() string { return "run_started" }

// Type implements Payload.
func (*UserMessage) Type() string { return "user_message" }

// Type implements Payload.
func (*ContextUpdate) Type() string { return "news" }

// Type implements Payload.
func (*Reply) Type() string { return "reply" }

// Type implements Payload.
func (*Question) Type() string { return "question" }

// Type implements Payload.
func (*Decision) Type() string { return "decision" }

// Type implements Payload.
func (*ToolStarted) Type() string { return "tool_started" }

// Type implements Payload.
func (*ToolFinished) Type() string { return "tool_finished" }

// Type implements Payload.
func (*RunFinished) Type() string { return "run_finished" }

// Type implements Payload.
func (*Request) Type() string { return "request" }

// Type implements Payload.
func (*Restored) Type() string { return "restored" }

// Type implements Payload.
func (*Configured) Type() string { return "configured" }

// Type implements Payload.
func (*Damaged) Type() string { return "damaged" }

// Type implements Payload.
func (*Delta) Type() string { return "delta" }

// Type implements Payload.
func (*Output) Type() string { return "output" }

// Type implements Payload.
func (*Notice) Type() string { return "notice" }

// Type implements Payload.
func (*Rewound) Type() string { return "rewound" }

// Type implements Payload.
func (*Status) Type() string { return "status" }

// Type implements Payload.
func (*Changed) Type() string { return "changed" }

// Type implements Payload.
func (*Compacted) Type() string { return "compacted" }

// Type implements Payload.
func (*Plan) Type() string { return "plan" }

// Type implements Payload.
func (*Delegated) Type() string { return "delegated" }

// Type implements Payload.
func (*Hooked) Type() string { return "hooked" }

// Type implements Payload.
func (*Retry) Type() string { return "retry" }
