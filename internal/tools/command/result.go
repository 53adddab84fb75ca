package command

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"ambit/internal/change"
	"ambit/internal/kept"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

// result tells the model of a command that has ended, and the user of its warnings.
func (r *Runner) result(e *execution, end exitResult, in tool.Invocation) tool.Result {
	output := e.output.take()
	shown := r.report(output, in, end.failed)
	// The sandbox may have caused what the excerpt leaves out, or what lies between the ends.
	text := paragraphs(output.ends, shown.text)
	result := tool.Result{IsError: end.failed, Changes: end.changes, Unlisted: end.unlisted, Outside: e.outside() || end.network.outside}.WithSummary(end.summary)
	result.Fingerprint = fmt.Sprintf("%v %s", end.exit, shown.fingerprint)
	var notes []string
	switch {
	case end.exit.TimedOut:
		notes = append(notes, fmt.Sprintf("%s. Raise timeout_s (at most %d), or use background for what does not end by itself", end.summary, int(maxTimeout.Seconds())))
	case text == "":
		notes = append(notes, end.summary.Text+", no output")
	default:
		notes = append(notes, end.summary.Text)
	}
	notes = append(notes, ReportChanges(change.Outcome{Changes: end.changes, Unlisted: end.unlisted, Warnings: end.warnings}, in, r.config.Masker)...)
	notes = append(notes, end.network.notes...)
	if note := e.explainSubfolder(text, end.failed); note != "" {
		notes = append(notes, note)
	}
	if end.failed && strings.Contains(" "+strings.Join(e.argv, " "), " "+kept.Dir+"/") {
		notes = append(notes, "Commands cannot see "+kept.Dir+". Use read_file or search for it")
	}
	if note := e.explainTerminal(text, end.failed); note != "" {
		notes = append(notes, note)
	}
	withheld, grants := r.reportWithheld(e, in)
	notes = append(notes, withheld...)
	if end.failed && e.level != tool.SandboxOff {
		found := r.explain(e, text, grants)
		notes, result.Grants = append(notes, found.notes...), found.grants
	}
	result.Text = paragraphs(shown.text, r.config.Masker.Mask("["+strings.Join(notes, "]\n[")+"]"))
	return result
}

// ReportChanges tells the user of an outcome's warnings, and returns the notes that tell the model of all of it, unmasked.
func ReportChanges(outcome change.Outcome, in tool.Invocation, masker *redact.Masker) (notes []string) {
	if len(outcome.Changes) > 0 {
		notes = append(notes, "Changed: "+describeChanges(outcome.Changes))
	}
	if len(outcome.Git) > 0 {
		notes = append(notes, "Changed in Git: "+list(outcome.Git))
	}
	if len(outcome.Uncovered) > 0 {
		notes = append(notes, "Also changed, and not covered by undo: "+list(outcome.Uncovered))
	}
	for _, warning := range outcome.Warnings {
		notes = append(notes, warning.Text)
		if in.Notice != nil {
			in.Notice(warning.Map(masker.Mask))
		}
	}
	return notes
}

// summarise says in a few words how a command ended.
func summarise(exit proc.Exit, stopped bool, took time.Duration) *msg.Message {
	how := msg.New("summary.exit", "exit {status}", exit.Code)
	switch {
	case exit.TimedOut:
		how = msg.New("summary.timed_out", "timed out")
	case stopped:
		how = msg.New("summary.stopped", "stopped")
	case exit.Signal != "":
		how = msg.New("summary.signalled", "ended by {signal}", exit.Signal)
	}
	return msg.New("summary.ended", "{how} after {seconds:.1f} s", how, took.Seconds())
}

// IsBuildArtifact reports whether a file is of those that compilers leave beside the source.
func IsBuildArtifact(file string) bool {
	return slices.Contains([]string{".pyc", ".class", ".o"}, path.Ext(file))
}

// describeChanges names the changed files, but only counts compiled ones and those of a folder with many.
func describeChanges(changes []tool.FileChange) string {
	names, changes := countByFolder(changes)
	texts := slices.DeleteFunc(slices.Clone(changes), func(change tool.FileChange) bool {
		return change.Op != tool.Delete && change.Op != tool.Move && change.Files == 0 && IsBuildArtifact(change.Path)
	})
	if count := len(changes) - len(texts); count > 1 {
		changes, names = texts, append(names, fmt.Sprintf("%d compiled files", count))
	}
	for _, change := range changes {
		names = append(names, describeChange(change))
	}
	return list(names)
}

func describeChange(change tool.FileChange) string {
	var notes []string
	switch change.Op {
	case tool.Create:
		notes = append(notes, "new")
	case tool.Delete:
		notes = append(notes, "deleted")
	case tool.Move:
		notes = append(notes, "was "+change.From)
	}
	if change.Files > 0 {
		notes = append(notes, tool.Files(change.Files).Text)
	}
	if len(notes) == 0 {
		return change.Path
	}
	return change.Name() + " (" + strings.Join(notes, ", ") + ")"
}

// countByFolder names each top folder with too many changes to list, so that they do not crowd out the rest.
func countByFolder(changes []tool.FileChange) (names []string, rest []tool.FileChange) {
	const most = 50
	top := func(change tool.FileChange) string { return change.Path[:strings.IndexByte(change.Path, '/')+1] }
	counts, deleted := map[string]int{}, map[string]int{}
	for _, change := range changes {
		counts[top(change)]++
		if change.Op == tool.Delete {
			deleted[top(change)]++
		}
	}
	maps.DeleteFunc(counts, func(folder string, count int) bool { return folder == "" || count <= most })
	for _, folder := range slices.Sorted(maps.Keys(counts)) {
		names = append(names, fmt.Sprintf("%s (%d files, %d of them deleted)", folder, counts[folder], deleted[folder]))
	}
	return names, slices.DeleteFunc(slices.Clone(changes), func(change tool.FileChange) bool { return counts[top(change)] > 0 })
}

// list names the first few of many, on one line.
func list(names []string) string { return abridged(msg.Plains(names)).Error() }

func abridged(names []*msg.Message) *msg.Message {
	const most = 10
	text := msg.Join(", ", names[:min(most, len(names))]...)
	if len(names) > most {
		text = msg.New("list.more", "{items} and {count} more", text, len(names)-most)
	}
	return text.Map(func(text string) string { return strings.ReplaceAll(proc.EscapeInvisible(text), "\n", `\n`) })
}

func paragraphs(texts ...string) string {
	for i := range texts {
		texts[i] = strings.TrimSuffix(texts[i], "\n")
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
