package command

import (
	"path/filepath"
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
	if strings.Contains(x.text, "would be overwritten") {
		behind := slices.DeleteFunc(x.runner.LeftBehind(), func(path string) bool { return !strings.Contains(x.text, filepath.Base(path)) })
		if len(behind) > 0 {
			x.note("%s differs from Git's version, since a change to it was not applied. `git restore --ignore-skip-worktree-bits PATH` asks the user for Git's version; "+
				"with `--staged --source BRANCH` it gives Git the version of the branch that you are switching to", x.runner.named(behind))
		}
	}
	if !x.readOnly && failedPush().MatchString(x.text) && gitPush().MatchString(x.mentioned) {
		x.notes = nil
		x.grants = slices.DeleteFunc(x.grants, func(grant string) bool { return strings.HasPrefix(grant, string(sandbox.GrantFolder)) })
		x.note("a push needs the user's credentials, or writes outside the workspace. Call again with unsandboxed")
	}
}
