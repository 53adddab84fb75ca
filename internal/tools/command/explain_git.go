package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/proc/sandbox"
)

var (
	gitPush    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bgit(?: +-[Cc] +\S+)* +push\b`) })
	failedPush = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`Could not read from remote repository|unpack failed|could not read Username|Authentication failed`)
	})
)

// git replaces the notes that would mislead about a failure of Git's.
func (x *explanation) git() {
	if x.removals.refused != "" { // a warning has the cause
		x.notes = slices.DeleteFunc(x.notes, func(note string) bool { return strings.HasSuffix(note, gitReadOnly) })
	}
	if !x.readOnly && failedPush().MatchString(x.text) && gitPush().MatchString(x.mentioned) {
		x.notes = nil
		x.grants = slices.DeleteFunc(x.grants, func(grant string) bool { return strings.HasPrefix(grant, string(sandbox.GrantFolder)) })
		x.note("a push needs the user's credentials, or writes outside the workspace. Call again with unsandboxed")
	}
}
