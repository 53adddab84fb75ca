package event

import (
	"cmp"
	"slices"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Prefix fixes what every later request starts with.
type Prefix struct {
	System string `json:"system"`
	// Instructions is the user's and the workspace's own text, which follows System.
	Instructions string     `json:"instructions,omitempty"`
	Tools        []llm.Tool `json:"tools,omitempty"`
	// ResultLimit is set in small-model mode: the bytes of one result that the model is sent.
	ResultLimit int `json:"room,omitempty"`
}

// SmallModel says whether small-model mode is used. Empty is SmallAuto.
type SmallModel string

// The settings of SmallModel.
const (
	SmallAuto SmallModel = "auto"
	SmallOn   SmallModel = "on"
	SmallOff  SmallModel = "off"
)

// ModelChoice says which model a run uses, and how to reach it again.
type ModelChoice struct {
	// Provider is a saved provider's name, a preset or a protocol.
	Provider      string     `json:"provider"`
	BaseURL       string     `json:"base_url"`
	Model         string     `json:"model"`
	ContextWindow int        `json:"context_window,omitempty"`
	Effort        llm.Effort `json:"effort,omitempty"`
	// MaxOutput is the user's limit on the tokens of one reply.
	MaxOutput  int        `json:"max_output,omitempty"`
	SmallModel SmallModel `json:"small_model,omitempty" enum:"auto,on,off"`
}

// RunStarted opens a run: one request of the user's and all the work on it.
type RunStarted struct {
	ModelChoice
	Mode     string `json:"mode"`
	Approval string `json:"approval"`
	// SavedProvider says that the base URL was that of the saved provider, so the conversation follows if that moves.
	SavedProvider bool      `json:"saved_provider,omitempty"`
	Overrides     Overrides `json:"overrides,omitzero"`
	// Restrictions are the deny and ask rules that were given for this run alone.
	Restrictions []string `json:"restrictions,omitempty"`
	// Writable are the further folders that it could change. They grant a later run nothing.
	Writable []string `json:"writable,omitempty"`
}

// Overrides is what a run was given in place of the settings of its conversation and folder, such as by a flag.
type Overrides struct {
	Approval string `json:"approval,omitempty"`
	Sandbox  string `json:"sandbox,omitempty"`
}

// UserMessage is what the user sent.
type UserMessage struct {
	// ID, if set, is unique in the conversation. A message that repeats one is not delivered again.
	ID          string       `json:"id,omitempty"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Command is the slash command that the user typed, of which Text is the expansion.
	Command string `json:"command,omitempty"`
	// Mode, if set, is the run mode that the command asks for. It can only be stricter than the conversation's.
	Mode string `json:"mode,omitempty" enum:"answer,plan"`
}

// Attachment is text or an image that came with a message.
type Attachment struct {
	Name  string     `json:"name"`
	Text  string     `json:"text,omitempty"`
	Image *llm.Image `json:"image,omitempty"`
	// File is the name of its copy in the conversation's scratch folder, where that is not Name.
	File string `json:"file,omitempty" doc:"The name of its copy in the conversation's scratch folder, where that differs."`
	// Outside says that it is outside content, which marks the conversation.
	Outside bool `json:"outside,omitempty"`
}

// ContextUpdate is a fact that Ambit told the model. It replaces earlier updates on its topic.
type ContextUpdate struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
	// Pinned says that it holds until it is replaced, so compaction keeps it.
	Pinned bool `json:"standing,omitempty"`
}

// Reply is the outcome of one request to the model.
type Reply struct {
	Message *llm.Message `json:"message"`
	Stop    llm.Stop     `json:"stop,omitempty"`
	Usage   llm.Usage    `json:"usage"`
	// Charge is what the request counted against the budget.
	Charge llm.Charge `json:"charge,omitzero"`
}

func (r *Reply) whole() bool {
	return r.Message != nil && !slices.ContainsFunc(r.Message.Parts, func(part llm.Part) bool {
		return part.Kind == llm.KindCall && part.Call == nil
	})
}

// Question asks the user to approve an action, or with Prompt passes on a question of the model's.
type Question struct {
	// Calls are the ids of the tool calls that make up the action.
	Calls   []string     `json:"calls"`
	Tool    string       `json:"tool"`
	Title   string       `json:"title"`
	Effects tool.Effects `json:"effects"`
	// Hash identifies Effects. An answer counts only if it repeats it.
	Hash string `json:"hash"`
	// Why says what makes this action ask, where the mode alone does not. WhyCode names that reason.
	Why     string       `json:"why,omitempty"`
	WhyMsg  *msg.Message `json:"why_msg,omitempty"`
	WhyCode string       `json:"why_code,omitempty" enum:"sensitive,always,ask_rule,steers,weak_sandbox,marked_changed,marked_network,sends,link_limit,composed_url,planted_link,private_address,marked_memory,whole_memory,marked_remote,marked_post,marked_schedule,no_undo,git_control,outdated_sandbox,sends_file"`
	// Rules are those that "always" would create. Without any, it is not offered.
	Rules []string `json:"rules,omitempty"`
	// Remembered are the rules that any yes saves for the workspace, so that it is asked once.
	Remembered []string `json:"remembered,omitempty"`
	// Changed lists the files changed so far, for an action that could send them away.
	Changed []string `json:"changed,omitempty"`
	// Note says that a subagent asks in its worktree, or that this is its result.
	Note    string       `json:"note,omitempty"`
	NoteMsg *msg.Message `json:"note_msg,omitempty"`
	// During says that the action has started, and that this is about something more which it needs.
	During bool `json:"during,omitempty"`
	// Prompt is the model's question. The answer is a yes whose reason is one of Choices, or the user's own words.
	Prompt  string   `json:"prompt,omitempty"`
	Choices []string `json:"choices,omitempty"`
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
	// Exact says that the rules which allowed it left the model no argument to choose.
	Exact bool `json:"exact,omitempty"`
	// During says that the action had started, and that this is about something more which it needed.
	During bool `json:"during,omitempty"`
	// Subject names the action without its content.
	Subject string `json:"subject"`
	// Rules now hold for the rest of the conversation, in the policy package's JSON form.
	Rules []string `json:"rules,omitempty"`
}

// ToolStarted says that an action is running.
type ToolStarted struct {
	Calls    []string     `json:"calls"`
	Tool     string       `json:"tool"`
	Title    string       `json:"title"`
	TitleMsg *msg.Message `json:"title_msg,omitempty"`
	Effects  tool.Effects `json:"effects,omitzero"`
	// Asked is the call itself, for a subagent, whose replies are logged without their calls.
	Asked *llm.Call `json:"asked,omitempty"`
	// Reads is the workspace path that a read is about.
	Reads string `json:"reads,omitempty"`
}

// ToolFinished is the one result of a tool call.
type ToolFinished struct {
	Call   string      `json:"call"`
	Tool   string      `json:"tool"`
	Result tool.Result `json:"result"`
	// Unchanged says that the model was only told that the result is that of the last identical call.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Outcome is how a run ended.
type Outcome string

// The values of Outcome.
const (
	Finished    Outcome = "finished"
	Failed      Outcome = "failed"
	Limited     Outcome = "limited"
	Interrupted Outcome = "interrupted"
	// Parked: the run's last question waits for a person. Its calls get their results when the next run starts.
	Parked Outcome = "parked"
)

// RunFinished closes a run.
type RunFinished struct {
	Outcome Outcome `json:"outcome"`
	// Reason explains any outcome but Finished, and Code names its kind.
	Reason    string       `json:"reason,omitempty"`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
	Code      string       `json:"code,omitempty" enum:"max_steps,max_tokens,max_cost,output_limit,repeating,refusal,context_overflow,unauthorized,stopped,crashed,parked,hook,untrusted,error"`
	// Answer is the text of the last reply, unless that went on to call tools or broke off.
	Answer string    `json:"answer,omitempty"`
	Steps  int       `json:"steps"`
	Usage  llm.Usage `json:"usage"`
	// Charge is what the run counted against its budget. Like Usage, it includes subagents and compaction.
	Charge     llm.Charge `json:"charge,omitzero"`
	DurationMS int64      `json:"duration_ms"`
	// Files lists the paths that the run changed. A folder of installed packages or build output is one path, ending in a slash.
	Files []string `json:"files,omitempty"`
	// Folders counts the changes in each such folder. A file counts once for each command that changed it.
	Folders map[string]int `json:"folders,omitempty"`
	tool.Unlisted
	// Denied lists what was refused because nobody was there to ask.
	Denied []Denial `json:"denied,omitempty"`
	// Grants are profile grants that might fix failures which the sandbox caused.
	Grants []string `json:"grants,omitempty"`
	// Mode is the run mode at the end, which a run that carries on keeps. A crash leaves it out.
	Mode string `json:"mode,omitempty"`
}

// Why is Reason with its code, if it was stored with one.
func (f *RunFinished) Why() *msg.Message { return cmp.Or(f.ReasonMsg, &msg.Message{Text: f.Reason}) }

// Denial is an action that needed approval when nobody was there to give it.
type Denial struct {
	Subject string `json:"subject"`
	// Flags would have allowed it. It is empty if only a person can.
	Flags string `json:"flags,omitempty"`
	// Args is one choice among the Flags, as it is typed, where Flags offers several.
	Args string `json:"args,omitempty"`
}

// Rewound takes a message of the user's, and all after it, out of the
// conversation as the model sees it. The events themselves stay in the log.
type Rewound struct {
	// To is the sequence number of that message.
	To int64 `json:"to"`
}

// Compacted shortens the conversation as the model sees it. The events themselves stay in the log.
type Compacted struct {
	// Kept counts the newest messages, which the model is still sent.
	Kept int `json:"kept"`
	// Digest is what it is sent in place of the others, and Summary the part of that which a model wrote.
	Digest  string `json:"digest"`
	Summary string `json:"summary,omitempty"`
	// Trimmed says that no model summarised what was dropped this time.
	Trimmed bool `json:"trimmed,omitempty"`
	// TruncateTo, if not zero, is the size in bytes to which the long parts of the remaining messages are cut.
	TruncateTo int `json:"clip,omitempty"`
	// Cause is fresh for a run that starts from a clean context.
	Cause string `json:"cause" enum:"full,overflow,asked,fresh"`
	// Before and After estimate the request's size in tokens.
	Before int        `json:"before"`
	After  int        `json:"after"`
	Usage  llm.Usage  `json:"usage"`
	Charge llm.Charge `json:"charge,omitzero"`
}

// Plan is the model's checklist. It replaces the one before.
type Plan struct {
	Steps []PlanStep `json:"steps"`
}

// PlanStep is one item of a Plan.
type PlanStep struct {
	Text   string `json:"text"`
	Status string `json:"status" enum:"pending,doing,done"`
}

// Delegated is one step of a subagent. Exactly one of Reply, Started and Finished is set.
type Delegated struct {
	// Call is the parent's call that started the subagent.
	Call  string `json:"call"`
	Agent string `json:"agent"`
	// Provider and Model are set with Reply.
	Provider string        `json:"provider,omitempty"`
	Model    string        `json:"model,omitempty"`
	Reply    *Reply        `json:"reply,omitempty"`
	Started  *ToolStarted  `json:"started,omitempty"`
	Finished *ToolFinished `json:"finished,omitempty"`
}

// Step returns the one event that it holds.
func (d *Delegated) Step() Payload {
	switch {
	case d.Reply != nil:
		return d.Reply
	case d.Started != nil:
		return d.Started
	case d.Finished != nil:
		return d.Finished
	}
	return &Damaged{Was: d.Type(), Problem: "it holds no step"}
}

// Hooked records that hooks had something to say, or changed files.
type Hooked struct {
	Event string `json:"event"`
	// Agent is the subagent that they ran for, if any.
	Agent string `json:"agent,omitempty"`
	// Call is the tool call that they ran for, if any.
	Call    string `json:"call,omitempty"`
	Blocked bool   `json:"blocked,omitempty"`
	// Text is their reason for blocking, or else the context that they added.
	Text    string            `json:"text,omitempty"`
	Changes []tool.FileChange `json:"changes,omitempty"`
	tool.Unlisted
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
	// From, if set, is the sequence number of a message of that run. Only the changes after it were taken back.
	From int64 `json:"from,omitempty"`
}

// Configured is a change to what Ambit may do: trust, a rule, a grant, a provider.
type Configured struct {
	Workspace string `json:"workspace,omitempty"`
	Change    string `json:"change"`
	// Automation is the id of the one that was changed, or whose run has ended or parked.
	Automation string `json:"automation,omitempty"`
}

// Damaged stands for a stored event that cannot be read. The record itself is kept.
type Damaged struct {
	Was     string `json:"was"`
	Problem string `json:"problem"`
}
