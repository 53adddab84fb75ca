package terminal

import (
	"cmp"
	"slices"
	"strings"

	"ambit/internal/edit"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// What runs unasked is shown in part: this much of each diff, of this many files.
	unaskedDiffLines = 60
	unaskedFiles     = 20
	// A command's output is shown live up to this many bytes, and then the last lines
	// of its result. Of a result that is an excerpt, the first lines are shown too.
	liveOutputBytes = 2 << 10
	excerptLines    = 30
	tailLines       = 15
	errorLines      = 6
)

// Display shows a conversation's events as they happen.
type Display struct {
	// text gets the model's words, and activity everything else. They may be the same.
	text, activity, last *Screen
	streaming            llm.DeltaKind
	// held, if not nil, keeps the words of a reply back until it has ended.
	held *strings.Builder
	// drafted lists the screens that show some of the reply in progress.
	drafted []*Screen
	// asked is the first call of the action that the user has just been shown.
	asked string
	// denied holds the calls of the latest denial, whose results are only advice to the model.
	denied []string
	// running holds the actions under way, by their first call.
	running map[string]*progress
	warned  map[string]bool
	// window is the run's context size, and used what its last reply or compaction left in it. Zero is unknown.
	window, used int
}

type progress struct {
	*event.ToolStarted
	output int
}

// NewDisplay returns a display that streams the model's words to text.
func NewDisplay(text, activity *Screen) *Display {
	return &Display{text: text, activity: activity, last: activity, running: map[string]*progress{}, warned: map[string]bool{}}
}

// HoldText makes the display write a reply's words only when the reply has
// ended, for a stream from which those of a dropped attempt could not be erased.
func (d *Display) HoldText() { d.held = new(strings.Builder) }

// on returns a screen, after finishing with the other one, since both may be one terminal.
func (d *Display) on(screen *Screen) *Screen {
	if d.last != screen {
		d.last.endLine()
		d.last.Flush()
		d.last = screen
	}
	return screen
}

// Show shows one event.
func (d *Display) Show(e event.Event) {
	switch data := e.Data.(type) {
	case *event.RunStarted:
		d.window, d.used = data.ContextWindow, 0
	case *event.Delta:
		d.delta(data)
	case *event.Reply:
		d.used = data.Usage.Total()
		d.replied(data)
	case *event.Retry:
		d.retry(data)
	case *event.Notice:
		d.keepDraft() // or the notice would be erased with it
		d.on(d.activity).say(yellow, msg.Beside(data.Text, data.TextMsg))
	case *event.Question:
		if !data.During {
			d.asked = data.Calls[0]
		}
		d.on(d.activity).Flush()
	case *event.Decision:
		if !data.Allowed && !data.During {
			d.denied = data.Calls
		}
		if !data.Allowed {
			d.on(d.activity).say(yellow, denial(data))
		}
	case *event.ToolStarted:
		d.started(data)
	case *event.Output:
		d.output(data)
	case *event.ToolFinished:
		d.finished(data)
	case *event.Plan:
		d.on(d.activity).plan(data)
	case *event.Cleared:
		d.on(d.activity).cleared(data)
	case *event.Compacted:
		d.used = data.After
		d.on(d.activity).compacted(data)
	case *event.Delegated:
		if data.Started != nil {
			d.on(d.activity).line(dim, "  "+Name(data.Agent)+" · "+d.activity.title(data.Started))
		}
	case *event.Hooked:
		d.hooked(data)
	case *event.RunFinished:
		d.on(d.activity).summary(data, d.used, d.window)
		d.activity.Flush()
	}
}

// denial says who or what refused an action.
func denial(decision *event.Decision) *msg.Message {
	by := cmp.Or(map[string]*msg.Message{
		policy.ByUser:   msg.New("denied.by_user", "user"),
		policy.ByRule:   msg.New("denied.by_rule", "rule"),
		policy.ByMode:   msg.New("denied.by_mode", "mode"),
		policy.ByHook:   msg.New("denied.by_hook", "hook"),
		policy.ByNobody: msg.New("denied.by_nobody", "nobody to ask"),
	}[decision.By], msg.Plain(Name(decision.By)))
	return msg.New("denied.action", "Denied ({by}): {subject}", msg.Join(": ", by, msg.Plain(Name(decision.Detail))), Name(decision.Subject))
}

func (d *Display) delta(delta *event.Delta) {
	if delta.Kind != d.streaming {
		d.last.endLine()
		d.streaming = delta.Kind
	}
	switch {
	case delta.Text == "":
	case delta.Kind == llm.DeltaText && d.held != nil:
		d.held.WriteString(delta.Text)
	case delta.Kind == llm.DeltaText:
		d.draftOn(d.text).write(plain, delta.Text)
	case delta.Kind == llm.DeltaReasoning:
		d.draftOn(d.activity).write(dim, delta.Text)
	}
}

func (d *Display) replied(reply *event.Reply) {
	d.last.endLine()
	if d.held != nil && d.held.Len() > 0 {
		d.on(d.text).block(plain, "", d.held.String())
	}
	d.endReply()
	if reply.Message.Incomplete {
		d.on(d.activity).say(yellow, msg.New("terminal.incomplete", "(This reply is incomplete.)"))
	}
}

func (d *Display) endReply() {
	d.keepDraft()
	d.streaming, d.drafted = "", nil
	if d.held != nil {
		d.held.Reset()
	}
}

func (d *Display) retry(retry *event.Retry) {
	d.last.endLine()
	if !d.eraseDraft() {
		// On the screen that shows the last of it, which need not be the one that shows the reason.
		d.on(d.drafted[len(d.drafted)-1]).say(yellow, msg.New("terminal.dropped_above", "(The unfinished reply above is dropped.)"))
	}
	d.endReply()
	d.on(d.activity).say(yellow, RetryMessage(retry))
}

// shownByTitle says that an action's effects do not tell what it is, as for a read or a goal's checks.
func shownByTitle(effects tool.Effects) bool {
	effects.Unprotected = nil
	return len(effects.Kinds()) == 0
}

// title is an action's title on one line, in the user's language.
func (s *Screen) title(action *event.ToolStarted) string {
	return Name(s.Text(msg.Beside(action.Title, action.TitleMsg)))
}

func (d *Display) started(action *event.ToolStarted) {
	d.running[action.Calls[0]] = &progress{ToolStarted: action}
	s := d.on(d.activity)
	switch {
	case d.asked == action.Calls[0]:
		return
	case shownByTitle(action.Effects) || action.Effects.Send != nil || action.Effects.Browser != nil:
		s.line(cyan, "· "+s.title(action))
	default:
		s.effects(action.Effects, unaskedDiffLines)
	}
	d.warn(action.Effects)
	if action.Effects.Command != nil {
		s.Flush() // before it acts
	}
}

// warn shows each warning once.
func (d *Display) warn(effects tool.Effects) {
	s := d.on(d.activity)
	for _, warning := range s.warnings(effects) {
		if !d.warned[warning] {
			d.warned[warning] = true
			s.block(yellow, "  ", warning)
		}
	}
}

func (d *Display) output(output *event.Output) {
	action := d.running[output.Call]
	if action == nil {
		return
	}
	room := max(liveOutputBytes-action.output, 0)
	action.output += len(output.Text)
	d.on(d.activity).quote(dim, "  ", truncate.Head(output.Text, room))
}

func (d *Display) finished(finished *event.ToolFinished) {
	s, result := d.on(d.activity), finished.Result
	action := d.running[finished.Call]
	delete(d.running, finished.Call)
	ran := action != nil && (action.Effects.Command != nil || action.Effects.Commit != nil)
	switch {
	case ran && result.Summary != "":
		if action.output > liveOutputBytes {
			s.block(dim, "  ", afterLiveOutput(result.Text, action.output))
		}
		colour := green
		if result.IsError {
			colour = red
		}
		s.line(colour, "  "+s.Text(msg.Beside(result.Summary, result.SummaryMsg)))
	case result.IsError && !slices.Contains(d.denied, finished.Call):
		lines := strings.SplitN(strings.TrimSpace(s.failure(result)), "\n", errorLines+1)
		s.block(red, "  ", Name(finished.Tool)+": "+strings.Join(lines[:min(len(lines), errorLines)], "\n"))
	}
	s.imageFile(result)
	if len(result.Changes) > 0 && (action == nil || len(action.Effects.Files) == 0) {
		heading := changedByCommand
		if finished.Tool == "delegate" {
			heading = msg.New("terminal.subagent_result", "The subagent's result:")
		}
		d.changed(heading, result.Changes)
	}
	s.newErrors(result)
}

func (s *Screen) newErrors(result tool.Result) {
	if result.NewErrors != "" {
		s.line(yellow, "  "+s.Text(msg.Beside(result.NewErrors, result.NewErrorsMsg)))
	}
}

// imageFile says where the user can open a result's image.
func (s *Screen) imageFile(result tool.Result) {
	if result.ImageFile != "" {
		s.line(dim, "  "+Name(result.ImageFile))
	}
}

// failure says why a call failed. What the model was told says more, but only in English.
func (s *Screen) failure(result tool.Result) string {
	if translated := s.Text(result.ErrorMsg); translated != result.ErrorMsg.Error() {
		return translated
	}
	return result.Text
}

// afterLiveOutput returns what to show of a command's result, when its output of size bytes was too long to show live.
func afterLiveOutput(result string, size int) string {
	const width = 400
	lines := strings.Split(strings.TrimSpace(result), "\n")
	tail := max(len(lines)-tailLines, 0)
	head := 0
	if len(result) < size { // an excerpt, which begins with the first failure
		head = min(excerptLines, tail)
	}
	shown := append([]string{"…"}, lines[:head]...)
	if 0 < head && head < tail {
		shown = append(shown, "…")
	}
	shown = append(shown, lines[tail:]...)
	for i, line := range shown {
		shown[i] = edit.Cut(line, 0, width)
	}
	return strings.Join(shown, "\n")
}

func (d *Display) hooked(hooked *event.Hooked) {
	s := d.on(d.activity)
	// The decision, or the run's end, tells of the other blocks.
	if hooked.Blocked && hooked.Event != "PreToolUse" && hooked.Event != "UserPromptSubmit" {
		s.say(yellow, msg.New("terminal.hook_objects", "A {event} hook objects:", Name(hooked.Event)))
		s.block(yellow, "  │ ", hooked.Text)
	} else if !hooked.Blocked && hooked.Text != "" {
		s.say(dim, msg.New("terminal.hook_context", "· A {event} hook added context", Name(hooked.Event)))
	}
	if len(hooked.Changes) > 0 {
		d.changed(changedByCommand, hooked.Changes)
	}
}

var changedByCommand = msg.New("terminal.changed_by_command", "Changed during a command:")

func (d *Display) changed(heading *msg.Message, changes []tool.FileChange) {
	d.activity.say(dim, heading)
	for _, file := range changes[:min(len(changes), unaskedFiles)] {
		d.activity.File(file, unaskedDiffLines)
	}
	if rest := len(changes) - unaskedFiles; rest > 0 {
		d.activity.say(dim, msg.Plural(rest,
			msg.New("terminal.one_more_file", "… and 1 more file; `ambit changes last` shows the full diff"),
			msg.New("terminal.more_files", "… and {count} more files; `ambit changes last` shows the full diff", Number(rest))))
	}
}
