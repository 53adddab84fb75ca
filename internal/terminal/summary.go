package terminal

import (
	"fmt"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/proc"
)

// summary shows how a run ended what it cost, and how much of its window is used.
func (s *Screen) summary(end *event.RunFinished, used, window int) {
	s.line(plain, "")
	reason := msg.Beside(end.Reason, end.ReasonMsg)
	switch end.Outcome {
	case event.Failed:
		s.say(red, msg.New("end.failed", "Failed: {reason}", reason))
	case event.Limited, event.Parked:
		s.say(yellow, msg.New("end.stopped", "Stopped: {reason}.", reason))
	case event.Interrupted:
		if end.Code == "crashed" {
			// Its last action may have changed more than the log knows.
			s.say(yellow, msg.New("end.crashed", "Interrupted: {reason}. `ambit changes` shows what it changed.", reason))
			return
		}
		s.say(yellow, msg.New("end.interrupted", "Interrupted."))
	}
	if len(end.Denied) > 0 {
		s.say(yellow, msg.New("end.denied", "Denied, because nobody was there to approve:"))
	}
	for _, denial := range end.Denied {
		cure := msg.New("end.needs_person", "only a person at a terminal can allow this")
		if denial.Flags != "" {
			cure = msg.New("end.allow_with", "allow with {flags}", denial.Flags)
		}
		s.line(plain, "  "+Name(denial.Subject+" ("+s.Text(cure)+")"))
	}
	if len(end.Grants) > 0 {
		s.say(yellow, msg.New("end.grants", "The sandbox may have caused a failure. If the work needs it, run: ambit trust grant {grants}", proc.Join(end.Grants)))
	}
	caveats := end.Caveats()
	if len(end.Files) > 0 {
		s.say(bold, msg.New("end.changed", "{files} changed: {names}", Files(len(end.Files)), NameList(s.changedNames(end))))
	} else if len(caveats) == 0 {
		s.say(dim, msg.New("end.unchanged", "No files changed."))
	}
	if changes := end.GitChanges(); changes != nil {
		s.line(bold, Name(s.Text(changes)))
	}
	for _, caveat := range caveats {
		s.line(yellow, Name(s.Text(caveat)))
	}
	usage := end.Usage
	spent := s.Text(msg.New("end.tokens", "Tokens: {input} in, {cached} cached, {output} out", Number(usage.Input-usage.Cached), Number(usage.Cached), Number(usage.Output)))
	if end.Charge.Cost > 0 {
		spent += fmt.Sprintf(" · $%.4f", end.Charge.Cost)
	}
	if used > 0 && window > 0 {
		spent += " · " + s.Text(msg.New("end.context", "context {percent}%", min((100*used+window-1)/window, 100)))
	}
	s.line(dim, strings.Join([]string{
		spent,
		s.Text(msg.Plural(end.Steps, msg.New("end.one_step", "1 step"), msg.New("end.steps", "{count} steps", Number(end.Steps)))),
		(time.Duration(end.DurationMS) * time.Millisecond).Round(10 * time.Millisecond).String(),
	}, " · "))
}

// changedNames puts the generated folders first, so that a list that is cut short still has them.
func (s *Screen) changedNames(end *event.RunFinished) []string {
	var folders, files []string
	for _, path := range end.Files {
		if count := end.Folders[path]; count > 0 {
			changes := msg.Plural(count, msg.New("summary.one_change", "1 change"), msg.New("summary.changes", "{count} changes", Number(count)))
			folders = append(folders, path+" ("+s.Text(changes)+")")
		} else {
			files = append(files, path)
		}
	}
	return append(folders, files...)
}
