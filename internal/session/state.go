package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/tool"
)

// state is what a conversation's events add up to.
type state struct {
	transcript *prompt.Transcript
	exposure   *policy.Exposure
	// rules hold for this conversation only.
	rules   []givenRule
	changed pathSet
	// lastReply holds, by run, the sequence number of the latest reply that was not rewound.
	lastReply map[string]int64
	// messages counts the user's messages that were not rewound.
	messages int
	// lastMessage is the time of the user's latest message.
	lastMessage time.Time
	// mode is the one that the latest run had last, not counting what was rewound.
	mode policy.Mode
	// startMode is that of a run whose first message has yet to be seen.
	startMode string
	// running is the run that has started and not finished, if any.
	running string
	summary runSummary
	// unanswered lists the calls without a result; started maps those of them
	// that began to run to the first call of their action.
	unanswered []llm.Call
	started    map[string]string
}

func newState() *state {
	return &state{
		transcript: prompt.NewTranscript(),
		exposure:   policy.NewExposure(),
		changed:    pathSet{},
		summary:    runSummary{changed: pathSet{}, created: pathSet{}},
		lastReply:  map[string]int64{},
		started:    map[string]string{},
	}
}

// observe takes an event into account everywhere but in the transcript.
func (s *state) observe(e event.Event) {
	s.summary.observe(e)
	s.exposure.Observe(e.Data)
	switch data := e.Data.(type) {
	case *event.RunStarted:
		s.running = e.Run
	case *event.RunFinished:
		s.running = ""
	case *event.UserMessage:
		s.lastMessage = e.Time
	case *event.Reply:
		s.unanswered = data.Message.Calls()
	case *event.Rewound:
		s.unanswered = nil // they are those of a parked run, which is gone
	case *event.Decision:
		for _, encoded := range data.Rules {
			s.rules = append(s.rules, givenRule{policy.DecodeRule(encoded), e.Time})
		}
	case *event.ToolStarted:
		for _, id := range data.Calls {
			s.started[id] = data.Calls[0]
		}
	case *event.ToolFinished:
		s.unanswered = slices.DeleteFunc(s.unanswered, func(call llm.Call) bool { return call.ID == data.Call })
		delete(s.started, data.Call)
		s.changed.add(data.Result.Changes)
	case *event.Hooked:
		s.changed.add(data.Changes)
	}
}

// observeMode lets the start of a run loosen the mode only together with its message, which a rewind may have taken out.
func (s *state) observeMode(data event.Payload) {
	var mode string
	switch data := data.(type) {
	case *event.RunStarted:
		s.startMode = data.Mode
		if policy.Mode(data.Mode) != policy.ModeAct {
			mode = data.Mode
		}
	case *event.UserMessage:
		mode, s.startMode = cmp.Or(data.Mode, s.startMode), ""
	case *event.RunFinished:
		mode = data.Mode
	}
	s.mode = cmp.Or(policy.Mode(mode), s.mode)
}

type givenRule struct {
	rule policy.Rule
	time time.Time
}

func (s *state) rulesAfter(reset time.Time) (rules []policy.Rule) {
	for _, given := range s.rules {
		if given.time.After(reset) {
			rules = append(rules, given.rule)
		}
	}
	return rules
}

type pathSet map[string]bool

func (p pathSet) add(changes []tool.FileChange) {
	for _, change := range changes {
		p[change.Name()] = true
		if change.From != "" && change.Files > 0 {
			p[change.From+"/"] = true
		} else if change.From != "" {
			p[change.From] = true
		}
	}
}

func (p pathSet) sorted() []string { return slices.Sorted(maps.Keys(p)) }
