package guide

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

// maxListed bounds the files that a note lists.
const maxListed = 6

// maxReminder bounds what a note repeats of the request.
const maxReminder = 300

// note returns what the model should hear after a result, if anything: where
// to look after a failed check, and what is left to do in a change.
func (c choices) note(call llm.Call, result tool.Result) string {
	switch {
	case c.denied:
	case c.kind == fix && call.Name == runCommand && result.IsError:
		if unread := without(c.suspects(result.Text), c.current); len(unread) > 0 {
			return "Read " + unread[0] + " and find the wrong line."
		}
	case c.kind == fix && len(result.Changes) > 0 && !c.ran && len(c.failed) > 0:
		return "Now run the test again."
	case call.Name == editFile && result.IsError:
		return "Give one whole line of the file as old, and the same line with your change as new."
	case c.kind == change && call.Name == readFile && !result.IsError && !slices.Contains(c.changed, gjson.Get(call.Arguments, "path").Str):
		// A small model goes by what it has read last.
		return "The request was: " + truncate.End(c.request, maxReminder)
	case c.kind == change && len(result.Changes) > 0:
		if left := without(c.named, c.changed); 0 < len(left) && len(left) <= maxListed {
			return "The user also named these files, which are unchanged: " + strings.Join(left, ", ")
		} else if len(left) == 0 && len(c.named) > 1 {
			return "Each file that the user named has changed. If nothing is left to do, answer."
		}
	}
	return ""
}

// suspects returns the files, without tests, whose names a failure mentions: ordinals.go for TestOrdinals.
// Those of an earlier word come first, and of one word those with a longer name.
func (c choices) suspects(failure string) (found []string) {
	const shortest = 3
	stem := func(file string) string {
		name := strings.ToLower(path.Base(file))
		if bare := strings.TrimSuffix(name, path.Ext(name)); len(bare) >= shortest {
			return bare
		}
		return name
	}
	files := slices.DeleteFunc(c.changeable(c.files), func(file string) bool { return path.IsAbs(file) || path.Ext(file) == "" })
	slices.SortStableFunc(files, func(a, b string) int { return len(stem(b)) - len(stem(a)) })
	for word := range strings.FieldsSeq(strings.ToLower(failure)) {
		if strings.Contains(word, "/") && path.Ext(word) == "" {
			continue // a folder or a package, which is often named as one of its files is
		}
		for _, file := range files {
			if strings.Contains(path.Base(word), stem(file)) && !slices.Contains(found, file) {
				found = append(found, file)
			}
		}
	}
	return found
}
