package api

import (
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/policy"
)

// InConversation names a conversation.
type InConversation struct {
	ID string `path:"id" maxLength:"64"`
}

// ConversationBody is a body addressed to a conversation.
type ConversationBody[T any] struct {
	InConversation
	Body T
}

// Conversation is the heading of an event log.
type Conversation struct {
	ID        string                `json:"id"`
	Workspace string                `json:"workspace" doc:"An absolute path, or empty for none."`
	Title     string                `json:"title" doc:"Empty until the first message."`
	Created   time.Time             `json:"created"`
	Updated   time.Time             `json:"updated"`
	Pinned    bool                  `json:"pinned"`
	Archived  bool                  `json:"archived"`
	Goal      bool                  `json:"goal,omitempty" doc:"It is the transcript of the goal with this id, and takes messages only while that is worked on."`
	Settings  ConversationSettings  `json:"settings"`
	Status    event.Status          `json:"status"`
	Worktree  *ConversationWorktree `json:"worktree,omitempty" doc:"Set while workspace is a worktree whose result is yet to be applied, kept or discarded."`
}

// ConversationSettings say how a conversation's runs work. An absent field means the default.
type ConversationSettings struct {
	Provider      string           `json:"provider,omitempty" maxLength:"100" doc:"Default: the default provider."`
	BaseURL       string           `json:"base_url,omitempty" maxLength:"2000" doc:"Default: the provider's own."`
	Model         string           `json:"model,omitempty" maxLength:"300" doc:"Default: the provider's model."`
	ContextWindow int              `json:"context_window,omitempty" minimum:"0" doc:"Default: the model's, where known."`
	Effort        llm.Effort       `json:"effort,omitempty"`
	MaxOutput     int              `json:"max_output,omitempty" minimum:"0" doc:"The most tokens in one reply. Default: the model's limit."`
	SmallModel    event.SmallModel `json:"small_model,omitempty" enum:"auto,on,off" doc:"Default: auto, by the model's size and context window."`
	Mode          policy.Mode      `json:"mode,omitempty" doc:"Default: act."`
	Approval      policy.Approval  `json:"approval,omitempty" doc:"Default: the workspace's approval mode."`
}

// ConversationFilter narrows the list of conversations.
type ConversationFilter struct {
	Paging
	Workspace string `query:"workspace" typed:"path"`
	Archived  bool   `query:"archived" doc:"List the archived ones instead."`
}

// NewConversation starts a conversation.
type NewConversation struct {
	Workspace string               `json:"workspace,omitempty" typed:"path"`
	Title     string               `json:"title,omitempty" maxLength:"200"`
	Settings  ConversationSettings `json:"settings,omitzero" required:"false"`
	Worktree  bool                 `json:"worktree,omitempty" doc:"Work in a Git worktree of the workspace, which starts from its files as they are."`
	Message   *NewMessage          `json:"message,omitempty" doc:"Sent at once. If it cannot be, no conversation is made."`
}

// ConversationPatch changes the fields that it has.
type ConversationPatch struct {
	Title    *string                    `json:"title,omitempty" minLength:"1" maxLength:"200"`
	Pinned   *bool                      `json:"pinned,omitempty"`
	Archived *bool                      `json:"archived,omitempty"`
	Settings *ConversationSettingsPatch `json:"settings,omitempty"`
}

// ConversationSettingsPatch changes the settings that it has. An empty value stands for the default.
type ConversationSettingsPatch struct {
	Provider      *string           `json:"provider,omitempty" maxLength:"100" doc:"Another provider starts from its own URL and model."`
	BaseURL       *string           `json:"base_url,omitempty" maxLength:"2000"`
	Model         *string           `json:"model,omitempty" maxLength:"300" doc:"Another model starts from its own context window and output limit."`
	ContextWindow *int              `json:"context_window,omitempty" minimum:"0"`
	Effort        *llm.Effort       `json:"effort,omitempty"`
	MaxOutput     *int              `json:"max_output,omitempty" minimum:"0"`
	SmallModel    *event.SmallModel `json:"small_model,omitempty" enum:"auto,on,off"`
	Mode          *policy.Mode      `json:"mode,omitempty"`
	Approval      *policy.Approval  `json:"approval,omitempty"`
}

// NewMessage is a message to send.
type NewMessage struct {
	ID          string          `json:"id,omitempty" maxLength:"64" pattern:"^[A-Za-z0-9_-]+$" doc:"A random id of the client's making. A request that repeats it succeeds, and delivers nothing again."`
	Text        string          `json:"text"`
	Attachments []NewAttachment `json:"attachments,omitempty" maxItems:"20"`
	Delivery    string          `json:"delivery,omitempty" enum:"steer,queue" doc:"During a run: join its next step (the default), or run after it."`
}

// NewAttachment has one of text, data and path.
type NewAttachment struct {
	Name      string `json:"name,omitempty" maxLength:"1000"`
	Text      string `json:"text,omitempty"`
	Data      []byte `json:"data,omitempty" doc:"The bytes of an image or a text file."`
	Path      string `json:"path,omitempty" doc:"A file of the conversation's workspace, read as the message is sent."`
	StartLine int    `json:"start_line,omitempty" minimum:"1" doc:"With path: the first line wanted."`
	EndLine   int    `json:"end_line,omitempty" minimum:"1" doc:"With path: the last line wanted."`
}

// ConversationPage asks for a page of a conversation's events.
type ConversationPage struct {
	InConversation
	Paging
	Types []string `query:"types" maxItems:"30" doc:"Only events of these types, separated by commas."`
}

// InQueue names a queued message.
type InQueue struct {
	InConversation
	Message string `path:"message"`
}

// Answer replies to a question.
type Answer struct {
	Call   string `json:"call" doc:"The first of the question's calls."`
	Hash   string `json:"hash"`
	Choice string `json:"choice" enum:"yes,no,conversation,always"`
	Reason string `json:"reason,omitempty" maxLength:"10000" doc:"Passed on to the model with a no. For a question with a prompt, it is the answer."`
}

// Rewind goes back to just before a message of the user's.
type Rewind struct {
	Seq       int64  `json:"seq" minimum:"1" doc:"The user_message event."`
	What      string `json:"what" enum:"conversation,files,both"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Also undo changes that the user may have made."`
}

// RewindResult is what a rewind did.
type RewindResult struct {
	Restoration
	Unqueued []event.UserMessage `json:"unqueued" doc:"The messages that were queued after that one. They have left the queue, so give them back to the user."`
}

// InBackground names a background command.
type InBackground struct {
	InConversation
	Command int `path:"command"`
}

// BackgroundOutput is the latest output of a background command.
type BackgroundOutput struct {
	Text string `json:"text"`
}

// NewForward asks for a way to a port of the commands' loopback.
type NewForward struct {
	Port int `json:"port" minimum:"1" maximum:"65535"`
}

// ConversationUsage is what all of a conversation's requests came to, rewound ones too.
type ConversationUsage struct {
	Usage  llm.Usage    `json:"usage"`
	Cost   *float64     `json:"cost,omitempty" doc:"In US dollars. Absent unless every model has a price."`
	Models []ModelUsage `json:"models"`
}

// ModelUsage is one model's share of a conversation's usage.
type ModelUsage struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	Usage    llm.Usage `json:"usage"`
	Cost     *float64  `json:"cost,omitempty"`
}

// ConversationExport asks for a conversation as a file.
type ConversationExport struct {
	InConversation
	Format string `query:"format" enum:"markdown,json" default:"markdown" doc:"json is one event a line."`
}

// Stream says where the event stream starts.
type Stream struct {
	After       int64 `query:"after" minimum:"-1" default:"-1" doc:"A sequence number. By default, the stream starts now."`
	LastEventID int64 `header:"Last-Event-ID" minimum:"-1" default:"-1" doc:"Takes the place of after."`
}

// HistorySearch asks for the messages that hold all the words of a query.
type HistorySearch struct {
	Paging
	Query string `query:"q" required:"true" maxLength:"500"`
}

// Hit is a message that matched.
type Hit struct {
	Conversation string    `json:"conversation"`
	Title        string    `json:"title"`
	Workspace    string    `json:"workspace"`
	Archived     bool      `json:"archived"`
	Seq          int64     `json:"seq"`
	Time         time.Time `json:"time"`
	Role         llm.Role  `json:"role"`
	Snippet      []Span    `json:"snippet"`
}

// Span is a piece of text, which may be what was searched for.
type Span struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}
