package terminal

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

const (
	// So many of a command's last lines show while it runs, after it has passed, and after it has failed or if it is the user's.
	runningLines, passedLines, failedLines, ownLines = 5, 2, 8, 40
	// keptOutput is how much of a command's output ShowOutput has, and followedOutput how much more it prints as it comes.
	keptOutput, followedOutput = 1 << 20, 64 << 10
)

// runningCall is an action that has started.
type runningCall struct {
	*event.ToolStarted
	title  string
	output []byte
	// step is the latest that its subagent has taken.
	step string
	// followed says that its output is printed as it comes.
	followed bool
	printed  int
}

// title is an action on one line.
func (t *Transcript) title(action *event.ToolStarted) string {
	command := action.Effects.Command
	switch {
	case command == nil || command.Input != nil:
		return t.screen.title(action)
	case command.Script == "":
		return "$ " + Name(proc.Join(command.Argv))
	}
	return "$ " + oneLine(strings.ReplaceAll(strings.TrimSpace(command.Script), "\n", " ⏎ "))
}

func (c *runningCall) liveLines() []string {
	lines := []string{styled(cyan, "•") + " " + c.title}
	if c.step != "" {
		lines = append(lines, margin+styled(dim, "└ "+c.step))
	}
	if c.followed {
		return lines
	}
	const enough = 4 << 10
	tail, _ := lastLines(string(c.output[max(len(c.output)-enough, 0):]), runningLines)
	return append(lines, tail...)
}

// lastLines styles the end of some output, and counts the lines before that.
func lastLines(output string, count int) (shown []string, earlier int) {
	if output = strings.TrimRight(output, " \r\n"); output == "" {
		return nil, 0
	}
	lines := strings.Split(output, "\n")
	earlier = max(len(lines)-count, 0)
	for _, line := range lines[earlier:] {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar
		shown = append(shown, margin+styled(dim, "│ "+oneLine(line)))
	}
	return shown, earlier
}

func (t *Transcript) call(id string) *runningCall {
	if at := slices.IndexFunc(t.calls, func(c *runningCall) bool { return slices.Contains(c.Calls, id) }); at >= 0 {
		return t.calls[at]
	}
	return nil
}

func (t *Transcript) started(action *event.ToolStarted) {
	if action.Tool == "update_plan" || action.Tool == "ask_user" { // what they do shows
		return
	}
	call := &runningCall{ToolStarted: action, title: t.title(action)}
	t.calls, t.latest = append(t.calls, call), call
	if t.plain.asked != action.Calls[0] {
		t.plain.warn(action.Effects)
	}
}

func (t *Transcript) output(output *event.Output) {
	call := t.call(output.Call)
	if call == nil {
		return
	}
	if call.output = append(call.output, output.Text...); len(call.output) > 2*keptOutput {
		call.output = slices.Clone(call.output[len(call.output)-keptOutput:])
	}
	if call.followed {
		t.screen.quote(plain, margin, output.Text)
		if call.printed += len(output.Text); call.printed > followedOutput { // no terminal keeps up with more
			t.screen.endLine()
			call.followed = false
		}
	}
}

func (t *Transcript) delegated(step *event.Delegated) {
	if call := t.call(step.Call); call != nil && step.Started != nil {
		call.step = t.title(step.Started)
	}
}

func (t *Transcript) finished(finished *event.ToolFinished) {
	call, result := t.call(finished.Call), finished.Result
	defer t.screen.newErrors(result)
	t.calls = slices.DeleteFunc(t.calls, func(c *runningCall) bool { return c == call })
	if call == nil { // it never started, or its action has ended with another call
		if result.IsError && !slices.Contains(t.plain.denied, finished.Call) && finished.Call != t.plain.asked {
			t.heading(Name(finished.Tool), result)
			t.problem(result)
		}
		return
	}
	t.screen.endLine()
	t.latest = call
	ran := call.Effects.Command != nil || call.Effects.Commit != nil
	if len(call.output) == 0 && (!ran || result.Summary != "" && !strings.HasPrefix(result.Text, "[")) {
		call.output = []byte(result.Text)
	}
	unseen := t.plain.asked != call.Calls[0] && !result.IsError
	if unseen && len(call.Effects.Files) > 0 {
		t.files(call.Effects.Files)
		return
	}
	t.heading(call.title, result)
	t.screen.imageFile(result)
	switch {
	case ran && result.Summary != "":
		t.commandOutput(call, result)
	case result.IsError:
		t.problem(result)
	case unseen && (call.Effects.Memory != nil || call.Effects.Post != nil):
		t.screen.effects(call.Effects, unaskedDiffLines)
	}
	if len(result.Changes) > 0 && len(call.Effects.Files) == 0 {
		t.files(result.Changes)
	}
}

// heading is the one line of a call that has ended.
func (t *Transcript) heading(title string, result tool.Result) {
	t.begin(callBlock)
	mark := styled(green, "✓")
	if result.IsError {
		mark = styled(red, "✗")
	}
	var summary string
	if result.Summary != "" {
		summary = styled(dim, " · "+Name(t.screen.Text(msg.Beside(result.Summary, result.SummaryMsg))))
	}
	title = ansi.Truncate(title, max(t.textWidth()-ansi.StringWidth(summary), t.textWidth()/2), "…")
	t.add(mark + " " + title + summary)
}

func (t *Transcript) problem(result tool.Result) {
	lines := strings.SplitN(strings.TrimSpace(t.screen.failure(result)), "\n", errorLines+1)
	t.screen.block(red, margin, strings.Join(lines[:min(len(lines), errorLines)], "\n"))
}

func (t *Transcript) commandOutput(call *runningCall, result tool.Result) {
	count := passedLines
	switch {
	case call.followed:
		return
	case call.Tool == app.UserScript:
		count = ownLines
	case result.IsError:
		count = failedLines
	}
	lines, earlier := lastLines(string(call.output), count)
	if earlier > 0 {
		t.add(margin + styled(dim, "│ "+t.screen.Text(msg.New("terminal.earlier_lines", "… {count} more (ctrl+o shows all)", earlier))))
	}
	for _, line := range lines {
		t.add(ansi.Truncate(line, t.Width-1, "…"))
	}
}

func (t *Transcript) files(changes []tool.FileChange) {
	for _, file := range changes[:min(len(changes), unaskedFiles)] {
		t.begin(callBlock)
		t.screen.mark = styled(green, "✓") + " "
		t.screen.File(file, unaskedDiffLines)
	}
	if more := len(changes) - unaskedFiles; more > 0 {
		t.add(margin + styled(dim, t.screen.Text(msg.New("terminal.more_changed", "… and {count} more files; /diff shows them", more))))
	}
}

// ShowOutput prints all that the latest call has given, and what more it gives.
func (t *Transcript) ShowOutput() {
	call := t.latest
	if call == nil || call.followed && slices.Contains(t.calls, call) {
		return
	}
	t.begin(otherBlock)
	t.add(styled(bold, call.title))
	if command := call.Effects.Command; command != nil && strings.Contains(command.Script, "\n") {
		t.screen.block(dim, margin+"│ ", command.Script)
	}
	t.screen.quote(plain, margin, string(lastBytes(call.output)))
	call.printed = 0
	if call.followed = slices.Contains(t.calls, call); !call.followed {
		t.screen.endLine()
	}
}

// lastBytes returns the end of some output: as much as a scrollback is likely to hold.
func lastBytes(output []byte) []byte {
	const mostLines = 10_000
	start := len(output)
	for lines := 0; lines <= mostLines && start > 0; lines++ {
		start = max(bytes.LastIndexByte(output[:start], '\n'), 0)
	}
	return output[start:]
}
