package guide

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The tools whose calls are narrowed.
const (
	readFile   = "read_file"
	search     = "search"
	editFile   = "edit_file"
	writeFile  = "write_file"
	deleteFile = "delete_file"
	moveFile   = "move_file"
	runCommand = "run_command"
	callTool   = "call_tool"
)

// fixTries is the steps after which a model may give up a fix whose check still fails.
const fixTries = 5

// So many repeated calls, changes back to an earlier text or failed checks end a turn.
const maxRepeats, maxReverts, maxFailedChecks = 3, 2, 8

// maxSearches in a row may find nothing before that counts as the answer.
const maxSearches = 3

// choices works out what makes sense as the next step of one kind of request.
type choices struct {
	*progress
	situation
	kind requestKind
	// readOnly says that the run's mode denies changes and commands.
	readOnly bool
}

// limits holds the values that some arguments of a call may have. With an empty list among them, there is no such call.
type limits map[string][]string

// omitted is the limit of an argument that is left out.
var omitted = []string{""}

// unread returns the files of which the model has seen nothing.
func (c choices) unread() []string { return without(c.files, slices.Collect(maps.Keys(c.shown))) }

// calls returns the forms in which a tool may be called. A model that wants a value
// which is not allowed gets another, so no list leads to a deletion, a move or a command that the user has quoted.
func (c choices) calls(name string) []limits {
	if c.stuck() {
		return nil
	}
	changes := changesFiles(name)
	if c.withheld(name) || changes && c.kind == question || c.readOnly && (changes || name == runCommand) {
		return nil
	}
	switch name {
	case readFile:
		return []limits{{"path": c.spellings(c.worthReading()), "offset": omitted}, {"path": c.spellings(c.long)}}
	case editFile:
		return c.edits()
	case runCommand:
		if c.kind == fix && c.command == "" && c.usual != "" && !c.quotes {
			return []limits{{"script": {c.usual}}}
		}
		if c.kind == fix && !c.ran && len(c.failed) > 0 {
			return []limits{{"script": slices.Compact(slices.Sorted(slices.Values(c.failed)))}}
		}
	case search:
		if len(c.files) > 0 && len(without(c.files, c.current)) == 0 {
			return nil // it has read all there is
		}
		if len(c.unmatched) > 0 {
			return []limits{{"pattern": without(keywords(c.request), c.unmatched)}}
		}
		fallthrough
	case "list_files", "find_tools":
		if len(without(c.named, c.tried)) > 0 {
			return nil // the user has said where to look
		}
		if name == "find_tools" && (c.kind == question || c.kind == fix) && len(c.shown) > 0 {
			return nil // the work has turned out to be on files
		}
	case callTool:
		if !c.forwards {
			return nil
		}
	}
	return []limits{nil}
}

// worthReading returns the files that may be read from their start.
func (c choices) worthReading() []string {
	if c.kind == fix && c.erred && len(c.shown) == 0 && len(c.results) > 0 {
		if suspects := c.suspects(c.results[0]); len(suspects) > 0 {
			return suspects[:1]
		}
	}
	if c.erred && len(c.missed) > 0 {
		return c.unread() // the error has shown the lines
	}
	return without(without(c.files, c.current), c.long)
}

// withheld reports whether the model has just repeated a call of this tool.
func (c choices) withheld(name string) bool {
	return c.repeating && c.repeated[len(c.repeated)-1] == name
}

// stuck reports whether the model repeats itself, and should end its turn.
func (c choices) stuck() bool {
	return len(c.repeated) >= maxRepeats || c.reverts >= maxReverts || c.kind == fix && len(c.failed) >= maxFailedChecks
}

// edits lets the model name a file that it has not read, too, and makes that a read: it would otherwise edit another.
func (c choices) edits() []limits {
	forms := []limits{{"path": c.spellings(c.changeable(c.unread())), "old": omitted, "new": omitted}}
	for _, file := range c.changeable(slices.Sorted(maps.Keys(c.shown))) {
		form := limits{"path": c.spellings([]string{file})}
		if c.kind == fix || slices.Contains(c.missed, file) {
			form["old"] = places(c.shown[file])
		}
		forms = append(forms, form)
	}
	return forms
}

// changeable leaves out the files that are protected.
func (c choices) changeable(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), c.protected)
}

// protected reports whether a file is a test that a fix must leave alone: one that the user has not named.
func (c choices) protected(file string) bool {
	return c.kind == fix && testPath().MatchString(file) && slices.Contains(c.files, file) && !slices.Contains(c.named, file)
}

var testPath = pattern(`(^|[/_.-])(tests?|specs?)([/_.-]|$)|Tests?\.`)

// pattern compiles an expression when it is first needed.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// spellings adds the bare name of each file that has it alone, since a model may start on that.
func (c choices) spellings(files []string) []string {
	for _, file := range files {
		if name := path.Base(file); name != file && c.resolve(name) == file {
			files = append(slices.Clip(files), name)
		}
	}
	return files
}

// endings returns the members with which the model may end its turn.
func (c choices) endings() []string {
	switch {
	case c.denied:
		return []string{giveUp, answer}
	case c.stuck() && c.kind != question:
		return []string{giveUp}
	case c.stuck():
	case c.kind == question && (!c.informed || 0 < len(c.unmatched) && len(c.unmatched) < maxSearches && c.steps == len(c.unmatched)):
		return nil
	case c.kind == change && (len(c.changed) == 0 || len(without(c.missed, c.changed)) > 0):
		return givingUp(c.steps > 0 && !c.erred) // there may be nothing to change
	case c.kind == fix && !c.fixed():
		return givingUp(c.steps >= fixTries || c.passed)
	}
	return []string{answer}
}

func givingUp(allowed bool) []string {
	if allowed {
		return []string{giveUp}
	}
	return nil
}

// fixed reports whether a command that had failed, or the project's own check, has passed on the files as they are.
func (c choices) fixed() bool {
	if len(c.failed) == 0 && len(c.changed) > 0 {
		return true // nothing has shown the fault, so nothing can show its end
	}
	return c.ran && c.passed && (c.command == c.usual || slices.Contains(c.failed, c.command))
}

// places returns the pieces of a text that an edit can name: those of up to a few lines that occur once, the shortest first.
// A model that means two lines and may name only one puts both into its replacement.
func places(text string) (found []string) {
	const longest = 4
	lines := strings.Split(text, "\n")
	for count := 1; count <= longest; count++ {
		for first := 0; first+count <= len(lines) && len(found) < maxChoices; first++ {
			place := strings.TrimSpace(strings.Join(lines[first:first+count], "\n"))
			if strings.ContainsFunc(place, isWord) && strings.Count(text, place) == 1 && !slices.Contains(found, place) {
				found = append(found, place)
			}
		}
	}
	return found
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// keywords returns the longer words of a request, as patterns.
func keywords(request string) (patterns []string) {
	const shortest = 4
	for word := range strings.FieldsFuncSeq(request, func(r rune) bool { return !isWord(r) }) {
		if len(word) >= shortest && len(patterns) < maxChoices && !slices.Contains(patterns, word) {
			patterns = append(patterns, word)
		}
	}
	return patterns
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(each string) bool { return slices.Contains(some, each) })
}
