package terminal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/terminal/richtext"
)

const (
	margin = "  "
	// A longer message of the user's is shown by its start.
	messageLines = 12
	// Of the model's reasoning, only the last lines show, while it lasts.
	reasoningLines = 3
	reasoningBytes = 2 << 10
)

// block is a kind of entry in a Transcript. A blank line parts entries of different kinds.
type block int

const (
	otherBlock block = iota
	messageBlock
	replyBlock
	callBlock
)

// Transcript is the Display of the full interface. It turns events into lines that are final, and
// a few that show what is under way. It keeps nothing of the final ones, so it costs the same in
// a conversation of any length. It is not safe for concurrent use.
type Transcript struct {
	Theme richtext.Theme
	Width int

	// screen writes to the Transcript, and plain shows on it the events that look the same in both interfaces.
	screen *Screen
	plain  *Display

	final []string
	// partial is a line that a screen has begun.
	partial string
	last    block
	blank   bool

	reply     richtext.Stream
	replying  bool
	reasoning string
	calls     []*runningCall
	// latest is the call whose output ShowOutput shows.
	latest *runningCall
	plan   []event.PlanStep
	cost   float64
}

// Live is the part of a conversation that may still change.
type Live struct {
	Lines []string
	Plan  []string
	// Used and Window are in tokens, and zero if unknown. Cost is that of the run under way.
	Used, Window int
	Cost         float64
}

// NewTranscript returns one that has shown nothing yet.
func NewTranscript(language msg.Language) *Transcript {
	t := &Transcript{Width: 80, blank: true}
	t.screen = &Screen{language: language, colour: true}
	t.screen.Redirect(t)
	t.plain = NewDisplay(t.screen, t.screen)
	return t
}

// Write takes what a Screen writes.
func (t *Transcript) Write(text []byte) (int, error) {
	for line := range strings.Lines(t.partial + string(text)) {
		whole, ended := strings.CutSuffix(line, "\n")
		if t.partial = ""; !ended {
			t.partial = line
		} else if whole != "" || !t.blank {
			t.add(whole)
		}
	}
	return len(text), nil
}

// Look implements Surface.
func (t *Transcript) Look() (richtext.Theme, int) { return t.Theme, t.Width }

// Print adds what another Screen has written.
func (t *Transcript) Print(text []byte) {
	t.begin(otherBlock)
	_, _ = t.Write(text) // it cannot fail
}

func (t *Transcript) add(lines ...string) {
	for _, line := range lines {
		t.final, t.blank = append(t.final, line), line == ""
	}
}

func (t *Transcript) begin(kind block) {
	if (kind != t.last || kind == messageBlock) && !t.blank {
		t.add("")
	}
	t.last = kind
}

// Take returns the lines that have become final since the last call, and what is under way.
func (t *Transcript) Take() (final []string, live Live) {
	done, pending := t.reply.Take(t.Theme, t.textWidth())
	t.addReply(done)
	final, t.final = t.final, nil
	live = Live{Lines: indented(pending), Plan: t.planLines(), Used: t.plain.used, Window: t.plain.window, Cost: t.cost}
	if t.reasoning != "" {
		lines := strings.Split(ansi.Wrap(Name(strings.Join(strings.Fields(strings.ToValidUTF8(t.reasoning, "")), " ")), t.textWidth(), ""), "\n")
		for _, line := range lines[max(len(lines)-reasoningLines, 0):] {
			live.Lines = append(live.Lines, margin+styled(faintItalic, line))
		}
	}
	for _, call := range t.calls {
		live.Lines = append(live.Lines, call.liveLines()...)
	}
	continues := len(pending) > 0 && t.last == replyBlock || len(pending) == 0 && t.last == callBlock
	if len(live.Lines) > 0 && !t.blank && !continues {
		live.Lines = slices.Insert(live.Lines, 0, "")
	}
	return final, live
}

func (t *Transcript) textWidth() int { return max(t.Width-len(margin)-1, 10) }

func indented(lines []string) (result []string) {
	for _, line := range lines {
		if line != "" {
			line = margin + line
		}
		result = append(result, line)
	}
	return result
}

func (t *Transcript) addReply(lines []string) {
	if len(lines) > 0 {
		t.begin(replyBlock)
		t.add(indented(lines)...)
	}
}

func (t *Transcript) endReply() {
	t.addReply(t.reply.Close(t.Theme, t.textWidth()))
	t.replying, t.reasoning = false, ""
}

// Show shows one event.
func (t *Transcript) Show(e event.Event) {
	_, charge := event.Spent(e.Data)
	t.cost += charge.Cost
	switch data := e.Data.(type) {
	case *event.UserMessage:
		t.message(data)
	case *event.Delta:
		t.delta(data)
	case *event.Reply:
		t.endReply()
		t.plain.Show(e)
	case *event.Retry:
		shown := t.replying && t.last == replyBlock
		if data.Agent == "" {
			t.reply, t.replying, t.reasoning = richtext.Stream{}, false, ""
		}
		if t.begin(otherBlock); shown && data.Agent == "" {
			t.screen.say(yellow, msg.New("terminal.dropped_above", "(The unfinished reply above is dropped.)"))
		}
		t.plain.Show(e)
	case *event.ToolStarted:
		t.started(data)
	case *event.Output:
		t.output(data)
	case *event.ToolFinished:
		t.finished(data)
	case *event.Delegated:
		t.delegated(data)
	case *event.Plan:
		t.plan = data.Steps
	case *event.RunFinished:
		t.endReply()
		if t.calls, t.cost = nil, 0; !slices.ContainsFunc(t.plan, func(step event.PlanStep) bool { return step.Status != "done" }) {
			t.plan = nil
		}
		if data.Outcome != event.Finished || data.Steps > 1 || len(data.Files) > 0 { // of a plain answer, the status line says all
			t.begin(otherBlock)
			t.plain.Show(e)
		}
	case *event.Notice, *event.Cleared, *event.Compacted:
		t.begin(otherBlock)
		t.plain.Show(e)
	default:
		t.plain.Show(e)
	}
}

// Replay shows a stored event, making up for the live ones that are not stored.
func (t *Transcript) Replay(e event.Event) {
	switch data := e.Data.(type) {
	case *event.Reply:
		t.reply.Write(data.Message.Text())
	case *event.Question:
		return // an action is shown when it starts
	case *event.RunFinished:
		if data.Outcome == event.Finished {
			t.cost = 0
			return
		}
	}
	t.Show(e)
}

// Answered notes the user's answer to a question.
func (t *Transcript) Answered(prompt, answer string) {
	t.begin(otherBlock)
	asked, _, _ := strings.Cut(prompt, " [") // less its keys
	t.add(styled(dim, Name(asked)) + " " + styled(cyan, Name(answer)))
}

// Reset forgets the plan and the size of the context, for another conversation.
func (t *Transcript) Reset() {
	t.plan, t.calls, t.latest, t.cost = nil, nil, nil, 0
	t.plain = NewDisplay(t.screen, t.screen)
}

func (t *Transcript) delta(delta *event.Delta) {
	switch delta.Kind {
	case llm.DeltaText:
		t.reply.Write(delta.Text)
		t.replying, t.reasoning = true, ""
	case llm.DeltaReasoning:
		t.reasoning += delta.Text
		t.reasoning = t.reasoning[max(len(t.reasoning)-reasoningBytes, 0):]
	}
}

func (t *Transcript) message(message *event.UserMessage) {
	t.begin(messageBlock)
	lines := strings.Split(cmp.Or(message.Command, message.Text), "\n")
	mark := styled(cyan, "›") + " "
	for _, line := range lines[:min(len(lines), messageLines)] {
		for row := range strings.SplitSeq(ansi.Wrap(ansi.Truncate(oneLine(line), messageLines*t.textWidth(), "…"), t.textWidth(), ""), "\n") {
			t.add(mark + styled(bold, row))
			mark = margin
		}
	}
	if more := len(lines) - messageLines; more > 0 {
		t.add(margin + styled(dim, t.screen.Text(msg.New("terminal.more_message_lines", "… and {count} more lines", more))))
	}
	for _, attached := range message.Attachments {
		t.add(margin + styled(dim, ansi.Truncate("+ "+Name(attached.Name), t.textWidth(), "…")))
	}
}

func (t *Transcript) planLines() (lines []string) {
	const most = 6
	open := slices.IndexFunc(t.plan, func(step event.PlanStep) bool { return step.Status != "done" })
	first := max(min(open-1, len(t.plan)-most), 0)
	for _, step := range t.plan[first:min(first+most, len(t.plan))] {
		switch step.Status {
		case "done":
			lines = append(lines, margin+styled(dim, "✓ "+Name(step.Text)))
		case "doing":
			lines = append(lines, margin+styled(cyan, "▸ ")+styled(bold, Name(step.Text)))
		default:
			lines = append(lines, margin+"○ "+Name(step.Text))
		}
	}
	if more := len(t.plan) - first - most; more > 0 {
		lines = append(lines, margin+styled(dim, t.screen.Text(msg.New("terminal.more_plan_steps", "… and {count} more", more))))
	}
	return lines
}
