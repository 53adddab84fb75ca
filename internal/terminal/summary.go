package terminal

import (
	"fmt"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/proc"
)

// summary shows how a run ended what it cost, and how much of its window is used.
func (s *Screen) summary(end *event.RunFinished, used, window int) {
	s.line(plain, "")
	switch end.Outcome {
	case event.Failed:
		s.line(red, "Failed: "+end.Reason)
	case event.Limited, event.Parked:
		s.line(yellow, "Stopped: "+end.Reason+".")
	case event.Interrupted:
		if end.Code == "crashed" {
			// Its last action may have changed more than the log knows.
			s.line(yellow, "Interrupted: "+end.Reason+". `ambit changes` shows what it changed.")
			return
		}
		s.line(yellow, "Interrupted.")
	}
	if len(end.Denied) > 0 {
		s.line(yellow, "Denied, because nobody was there to approve:")
	}
	for _, denial := range end.Denied {
		cure := "only a person at a terminal can allow this"
		if denial.Flags != "" {
			cure = "allow with " + denial.Flags
		}
		s.line(plain, "  "+Name(denial.Subject+" ("+cure+")"))
	}
	if len(end.Grants) > 0 {
		s.line(yellow, "The sandbox may have caused a failure. If the work needs it, run: ambit trust grant "+proc.Join(end.Grants))
	}
	caveats := end.Caveats()
	if len(end.Files) > 0 {
		s.line(bold, Count(len(end.Files), "file")+" changed: "+Names(changedNames(end)))
	} else if len(caveats) == 0 {
		s.line(dim, "No files changed.")
	}
	if changes := end.GitChanges(); changes != nil {
		s.line(bold, Name(changes.Text))
	}
	for _, caveat := range caveats {
		s.line(yellow, Name(caveat.Text))
	}
	usage := end.Usage
	spent := fmt.Sprintf("Tokens: %s in, %s cached, %s out", number(usage.Input-usage.Cached), number(usage.Cached), number(usage.Output))
	if end.Charge.Cost > 0 {
		spent += fmt.Sprintf(" · $%.4f", end.Charge.Cost)
	}
	if used > 0 && window > 0 {
		spent += fmt.Sprintf(" · context %d%%", min((100*used+window-1)/window, 100))
	}
	s.line(dim, strings.Join([]string{
		spent,
		Count(end.Steps, "step"),
		(time.Duration(end.DurationMS) * time.Millisecond).Round(10 * time.Millisecond).String(),
	}, " · "))
}

// changedNames puts the generated folders first, so that a list that is cut short still has them.
func changedNames(end *event.RunFinished) []string {
	var folders, files []string
	for _, path := range end.Files {
		if count := end.Folders[path]; count > 0 {
			folders = append(folders, path+" ("+Count(count, "change")+")")
		} else {
			files = append(files, path)
		}
	}
	return append(folders, files...)
}
