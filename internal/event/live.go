package event

import (
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Live returns one empty payload of each type that is published but never stored.
func Live() []Payload {
	return []Payload{new(Delta), new(Output), new(Notice), new(Status), new(Changed), new(Damaged)}
}

// Delta is a piece of a reply in progress. It is not stored.
type Delta struct {
	Kind llm.DeltaKind `json:"kind"`
	Text string        `json:"text"`
}

// Output is live output of a running call. It is not stored.
type Output struct {
	Call string `json:"call"`
	Text string `json:"text"`
}

// Notice is a sentence for the user. It is not stored.
type Notice struct {
	Text    string       `json:"text"`
	TextMsg *msg.Message `json:"text_msg,omitempty"`
}

// NewNotice makes a Notice.
func NewNotice(m *msg.Message) *Notice { return &Notice{m.Error(), m} }

// State is what a conversation is doing.
type State string

// The values of State.
const (
	Idle    State = "idle"
	Running State = "running"
	// Waiting: a run waits for the answer to a question.
	Waiting State = "waiting"
	// RunningElsewhere: a run of another Ambit process is under way, which can only be watched.
	RunningElsewhere State = "elsewhere"
)

// Status is all that is going on in a conversation now. It is not stored.
type Status struct {
	State State `json:"state" enum:"idle,running,waiting,elsewhere"`
	// Question is set while the state is Waiting.
	Question   *Question    `json:"question,omitempty"`
	Queued     []Queued     `json:"queued,omitempty"`
	Background []Background `json:"background,omitempty"`
	// Forwards are the ports of the commands' loopback that the user has opened.
	Forwards []Forward `json:"forwards,omitempty"`
}

// Queued is a message that waits its turn.
type Queued struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Attachments holds the names of its attachments.
	Attachments []string `json:"attachments,omitempty"`
	// Steers says that it joins the run's next step, rather than starting a run after it.
	Steers bool `json:"steers,omitempty"`
}

// Background is a command that runs beside the conversation.
type Background struct {
	ID      int       `json:"id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	// Summary says how it ended.
	Summary    string       `json:"summary,omitempty"`
	SummaryMsg *msg.Message `json:"summary_msg,omitempty"`
}

// Forward is a port of the commands' loopback, and where the user's browser reaches it.
type Forward struct {
	Port int    `json:"port"`
	URL  string `json:"url"`
}

// Changed says that something which has no events of its own should be read again. It is not stored.
type Changed struct {
	Topic Topic `json:"topic"`
}

// Topic names what a changed event asks to be read again.
type Topic string

// The values of Topic. Live marks the end of a stream's opening snapshot, and Host calls for a tab to run a model.
const (
	TopicLive          Topic = "live"
	TopicConversations Topic = "conversations"
	TopicProviders     Topic = "providers"
	TopicDevice        Topic = "device"
	TopicHost          Topic = "host"
	TopicPrices        Topic = "prices"
	TopicSettings      Topic = "settings"
	TopicVault         Topic = "vault"
	TopicWorkspaces    Topic = "workspaces"
	TopicRules         Topic = "rules"
	TopicExtensions    Topic = "extensions"
	TopicMemory        Topic = "memory"
	TopicServers       Topic = "servers"
	TopicConnections   Topic = "connections"
	TopicGoals         Topic = "goals"
	TopicAutomations   Topic = "automations"
)
