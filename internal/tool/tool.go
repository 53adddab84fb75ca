// Package tool is the contract between the loop and a tool.
//
// A call has two phases. Preparing it has no side effect and yields an Action,
// whose Effects say exactly what would happen. The caller alone decides whether
// the Action runs; a tool never asks for consent itself.
//
// An error from either phase is shown to the model, so it says how to recover.
package tool

import (
	"context"
	"encoding/json"
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Consent is the least that a tool's calls need. Effects can raise it.
type Consent int

// The levels of Consent. The zero value asks.
const (
	// AlwaysAsk asks unless a rule or the approval mode allows the call.
	AlwaysAsk Consent = iota
	// PreApproved is for reads. Such calls of one reply run in parallel.
	PreApproved
	// OncePerConversation is for fetching from a new host.
	OncePerConversation
	// AskInEveryMode asks every time, in every mode.
	AskInEveryMode
)

// The connections that enable the built-in tools.
const (
	ConnectionWorkspace = "workspace"
	ConnectionWeb       = "web"
)

// Spec describes a tool.
type Spec struct {
	Name        string
	Description string
	Connection  string
	Consent     Consent
	Retention   Retention
	// Keywords are further words by which a search finds the tool. No model is sent them.
	Keywords string
	// Aliases are the names, separated by spaces, that other agents give the tool. No model is sent them.
	Aliases string
}

// Tool is something that a model can call. New and NewDrafted build one.
type Tool struct {
	Spec
	Schema json.RawMessage
	// Canonical, if set, rewrites arguments whose meaning is plain as the Schema spells them.
	Canonical func(arguments string) string
	// Prepare checks the arguments and yields the call's Action. It is nil for
	// a tool whose calls join a Draft. It may be called concurrently.
	Prepare func(ctx context.Context, arguments string) (*Action, error)
	// Drafter and Stage are set for a tool whose calls in one reply take effect
	// together. Stage adds a call to a Draft that Drafter began, and returns
	// the Result that the call gets if the Draft's Action succeeds.
	Drafter Drafter
	Stage   func(ctx context.Context, draft Draft, arguments string) (Result, error)
	// Forward is set, in place of the others, for a tool through which tools that
	// are not in the model's list are called. It returns the tool that the call
	// names, and that tool's arguments. The call is then treated as one of that tool.
	Forward func(ctx context.Context, arguments string) (*Tool, string, error)
	// Variant, if set, may return another tool of the same name for a call with these canonical
	// arguments, such as one that only reads. The call is then treated as one of that tool.
	Variant func(arguments string) *Tool
	// Intercept, if set, is shown each call of another tool. If it returns arguments or
	// an error, the call was meant for this tool and is treated as one of it.
	Intercept func(llm.Call) (arguments string, err error)
	// EquivalentCalls is set for a tool that is a second spelling of others. It returns
	// the calls of those that a call stands for, which are what hooks see.
	EquivalentCalls func(arguments string) []llm.Call
	// Sources says where a tool with Forward finds the others.
	Sources []Source

	// Applies, if set, keeps the tool off the model's list, where it would cost tokens, until it returns true for a Cue.
	Applies func(Cue) bool

	// NeedsProviderSearch leaves the tool out of a run whose model provider has no web search.
	NeedsProviderSearch bool

	// OnResume, if set, is given each successful Result of this tool, in order,
	// when a conversation is resumed or rewound.
	OnResume func(Result)
	// OnFilesChanged, if set, is given the file changes of each of the conversation's
	// foreground commands and hooks, in order, also when it is resumed.
	OnFilesChanged func([]FileChange)
	// OnRewind, if set, makes the tool forget what the model has seen. OnResume
	// and OnFilesChanged are then given what remains of the conversation.
	OnRewind func()
	// Updates, if set, is called before each request, and returns by topic what has
	// happened that no result has told the model. Each topic is passed on once.
	Updates func() map[string]string
}

// Cue is a message of the user's, or an action that has run.
type Cue struct {
	Request string
	// Paths are the files that the action read or changed.
	Paths []string
}

// Source says which tools can be found by a search.
type Source struct {
	// About tells the model what kind of tools there are, in a few words.
	About string
	// Tools returns those that are known now.
	Tools func(context.Context) []*Tool
	// Discover, if set, is called before a search to learn of more. It returns a sentence for each source that it could not ask.
	Discover func(context.Context, Invocation) []string
}

// Definition is the tool as a model is told of it.
func (t *Tool) Definition() llm.Tool {
	return llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
}

// Drafter begins drafts. Tools that share one (by ==) share their drafts.
type Drafter interface {
	Begin() Draft
}

// Draft gathers the calls of one reply that are applied all or nothing.
type Draft interface {
	// Action yields what the staged calls do together. Of its Result, only
	// Changes is used.
	Action(ctx context.Context) (*Action, error)
}

// Action is a prepared call.
type Action struct {
	// Title is one line for the user, made from the checked arguments, such as
	// "Read main.go".
	Title string
	// TitleMsg is Title with a code. An action needs one if its effects do not tell what it is.
	TitleMsg *msg.Message
	Effects  Effects
	// Reads is the workspace path that a read is about, if any.
	Reads string
	// Run does what Effects says and no more. It is called at most once.
	Run func(ctx context.Context, in Invocation) (Result, error)
}

// Invocation tells a running Action whom it works for.
type Invocation struct {
	Conversation string
	Run          string
	// RunTitle is the first line of the request that started the run.
	RunTitle string
	// LastMessage is when the user's latest message was stored. The user can rewind to there.
	LastMessage time.Time
	// Call is the call's id; for a Draft, that of its first call.
	Call string
	// ResultLimit, if not zero, is how many bytes of a result the model is sent. A tool
	// that can page stops there; any other result is cut for it.
	ResultLimit int
	// Output, if set, shows the user live output: masked, and free of escape sequences.
	Output func(text string)
	// Notice, if set, tells the user one sentence, such as progress.
	Notice func(*msg.Message)
	// Ask, if set, takes further effects that the action turns out to need through the gate, and reports
	// whether they are allowed. Policy judges them, the user is asked if need be, and the decision is recorded.
	// The model is told of a denial with the result. Ending ctx withdraws the question. It is valid until Run returns.
	Ask func(ctx context.Context, title string, effects Effects) bool
	// ConfirmLoss, if set, is Ask for whether the action may destroy what undo cannot
	// save. It is given the first such file, with the reason. It is valid until Run returns.
	ConfirmLoss func(ctx context.Context, first *msg.Message) bool
}

// Result is the outcome of a call. The model sees Text, Images and IsError.
// Its JSON form is stored in the event log.
type Result struct {
	// Text is already masked and within the tool's size limit.
	Text    string      `json:"text"`
	Images  []llm.Image `json:"images,omitempty"`
	IsError bool        `json:"is_error,omitempty"`
	// ImageFile is a copy of the image, for a user whose interface cannot show it.
	ImageFile string `json:"image_file,omitempty" doc:"Where a copy of the image is, on the machine that runs Ambit."`
	// Summary is a few words for the user, such as "exit 1 after 2.3 s".
	Summary    string       `json:"summary,omitempty"`
	SummaryMsg *msg.Message `json:"summary_msg,omitempty"`
	// ErrorMsg tells the user why the call failed. Text also holds what the model should do about it.
	ErrorMsg *msg.Message `json:"error_msg,omitempty"`
	// NewErrors tells the user in brief of the errors that edits have caused. Text has them for the model.
	NewErrors    string       `json:"new_errors,omitempty"`
	NewErrorsMsg *msg.Message `json:"new_errors_msg,omitempty"`
	// Answer is what the user said to a question of the model's.
	Answer string `json:"answer,omitempty"`
	// Changes lists the workspace files that the call changed.
	Changes []FileChange `json:"changes,omitempty"`
	Unlisted
	// Background is the ID of the background command that the result reports on, if any.
	Background int `json:"background,omitempty"`
	// Outside says that the result holds outside content, which taints the conversation.
	Outside bool `json:"outside,omitempty"`
	// Links are the absolute URLs that outside content offered.
	Links []string `json:"links,omitempty"`
	// Grants are the narrowest profile grants that might fix a failure which the sandbox caused.
	Grants []string `json:"grants,omitempty"`
	// Waiting says that repeating this very call is reasonable, as when polling
	// a background command that is still running.
	Waiting bool `json:"waiting,omitempty"`
	// Fingerprint, if set, stands for Text in telling whether a repeated call gave
	// something new. It leaves out what the tool itself makes differ, such as the name of a copy.
	Fingerprint string `json:"-"`
	// EquivalentCalls is like the Tool's, for a call whose edits are known only once it is staged.
	EquivalentCalls []llm.Call `json:"-"`
	// EndsRun finishes the run once the other calls of this reply have their results.
	EndsRun bool `json:"ends_run,omitempty"`
	// ResumeState is the tool's own note for OnResume. It holds no secret.
	ResumeState json.RawMessage `json:"memo,omitempty"`
}

// WithSummary returns the result with that Summary.
func (r Result) WithSummary(summary *msg.Message) Result {
	r.Summary, r.SummaryMsg = summary.Error(), summary
	return r
}

// Files is the Summary of a result that lists n files.
func Files(n int) *msg.Message {
	return msg.Plural(n, msg.New("summary.one_file", "1 file"), msg.New("summary.files", "{count} files", n))
}

// Lines is the Summary of a result that shows n lines.
func Lines(n int) *msg.Message {
	return msg.Plural(n, msg.New("summary.one_line", "1 line"), msg.New("summary.lines", "{count} lines", n))
}
