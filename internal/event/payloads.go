package event

import (
	"slices"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

// Prefix fixes what every later request starts with.
type Prefix struct {
	System string `json:"system"`
	// Instructions is the workspace's own text, which follows System.
	Instructions string     `json:"instructions,omitempty"`
	Tools        []llm.Tool `json:"tools,omitempty"`
}

// ModelChoice says which model a run uses, and how to reach it again.
type ModelChoice struct {
	// Provider is a saved provider's name, a preset or a protocol.
	Provider      string     `json:"provider"`
	BaseURL       string     `json:"base_url"`
	Model         string     `json:"model"`
	ContextWindow int        `json:"context_window,omitempty"`
	Effort        llm.Effort `json:"effort,omitempty"`
}

// RunStarted opens a run: one request of the user's and all the work on it.
type RunStarted struct {
	ModelChoice
	Mode     string `json:"mode"`
	Approval string `json:"approval"`
}

// UserMessage is what the user sent.
type UserMessage struct {
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Attachment is text or an image that came with a message.
type Attachment struct {
	Name  string     `json:"name"`
	Text  string     `json:"text,omitempty"`
	Image *llm.Image `json:"image,omitempty"`
}

// News is a fact that Ambit told the model. It replaces earlier news on its topic.
type News struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// Reply is the outcome of one request to the model.
type Reply struct {
	Message *llm.Message `json:"message"`
	Stop    llm.Stop     `json:"stop,omitempty"`
	Usage   llm.Usage    `json:"usage"`
}

func (r *Reply) whole() bool {
	return r.Message != nil && !slices.ContainsFunc(r.Message.Parts, func(part llm.Part) bool {
		return part.Kind == llm.KindCall && part.Call == nil
	})
}

// Question asks the user to approve an action.
type Question struct {
	// Calls are the ids of the tool calls that make up the action.
	Calls   []string     `json:"calls"`
	Tool    string       `json:"tool"`
	Title   string       `json:"title"`
	Effects tool.Effects `json:"effects"`
	// Hash identifies Effects. An answer counts only if it repeats it.
	Hash string `json:"hash"`
	// Why says what makes this action ask, where the mode alone does not. WhyCode names that reason.
	Why     string `json:"why,omitempty"`
	WhyCode string `json:"why_code,omitempty" enum:"sensitive,always,steers,weak_sandbox,marked_changed,marked_network,sends,link_limit,composed_url"`
	// Rules are those that "always" would create. Without any, it is not offered.
	Rules []string `json:"rules,omitempty"`
	// Changed lists the files changed so far, for an action that could send them away.
	Changed []string `json:"changed,omitempty"`
}

// Decision records that an action other than a plain read was allowed or denied.
type Decision struct {
	Calls   []string `json:"calls"`
	Tool    string   `json:"tool"`
	Hash    string   `json:"hash"`
	Allowed bool     `json:"allowed"`
	// By is who or what decided: one of the policy package's grounds.
	By string `json:"by"`
	// Detail is the rule or mode that applied, or the user's reason.
	Detail string `json:"detail,omitempty"`
	// Subject names the action without its content.
	Subject string `json:"subject"`
	// Rules now hold for the rest of the conversation, in the policy package's JSON form.
	Rules []string `json:"rules,omitempty"`
}

// ToolStarted says that an action is running.
type ToolStarted struct {
	Calls   []string     `json:"calls"`
	Tool    string       `json:"tool"`
	Title   string       `json:"title"`
	Effects tool.Effects `json:"effects,omitzero"`
}

// ToolFinished is the one result of a tool call.
type ToolFinished struct {
	Call   string      `json:"call"`
	Tool   string      `json:"tool"`
	Result tool.Result `json:"result"`
}

// Outcome is how a run ended.
type Outcome string

// The values of Outcome.
const (
	Finished    Outcome = "finished"
	Failed      Outcome = "failed"
	Limited     Outcome = "limited"
	Interrupted Outcome = "interrupted"
)

// RunFinished closes a run.
type RunFinished struct {
	Outcome Outcome `json:"outcome"`
	// Reason explains any outcome but Finished, and Code names its kind.
	Reason string `json:"reason,omitempty"`
	Code   string `json:"code,omitempty" enum:"max_steps,max_tokens,output_limit,repeating,refusal,context_overflow,unauthorized,stopped,crashed,error"`
	// Answer is the text of the last reply, unless that went on to call tools.
	Answer     string    `json:"answer,omitempty"`
	Steps      int       `json:"steps"`
	Usage      llm.Usage `json:"usage"`
	DurationMS int64     `json:"duration_ms"`
	// Files lists the paths that the run changed.
	Files []string `json:"files,omitempty"`
	// Denied lists what was refused because nobody was there to ask.
	Denied []Denial `json:"denied,omitempty"`
	// Grants are profile grants that might mend failures which the sandbox caused.
	Grants []string `json:"grants,omitempty"`
}

// Denial is an action that was refused for want of a person.
type Denial struct {
	Subject string `json:"subject"`
	// Flags would have allowed it. It is empty if only a person can.
	Flags string `json:"flags,omitempty"`
}

// Rewound takes a message of the user's, and all after it, out of the
// conversation as the model sees it. The events themselves stay in the log.
type Rewound struct {
	// To is the sequence number of that message.
	To int64 `json:"to"`
}

// Request is one outbound HTTP request, without its content.
type Request struct {
	Host     string `json:"host"`
	Purpose  string `json:"purpose"`
	Sent     int64  `json:"sent"`
	Received int64  `json:"received"`
	Status   int    `json:"status,omitempty"`
	Error    string `json:"error,omitempty"`
}

// Restored is an undo or a redo.
type Restored struct {
	Workspace string `json:"workspace"`
	// Of is the run whose changes were taken back, or with Redo made again.
	Of    string   `json:"of"`
	Redo  bool     `json:"redo,omitempty"`
	Files []string `json:"files"`
}

// Configured is a change to what Ambit may do: trust, a rule, a grant, a provider.
type Configured struct {
	Workspace string `json:"workspace,omitempty"`
	Change    string `json:"change"`
}

// Damaged stands for a stored event that cannot be read. The record itself is kept.
type Damaged struct {
	Was     string `json:"was"`
	Problem string `json:"problem"`
}
