package command

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
)

// listsDeleted matches how git status and diff tell of a missing file.
var listsDeleted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:.D|\s+deleted:)\s+"?\.\./|^deleted file mode |^ \d+ files? changed.* deletions?\(-\)`)
})

// explainSubfolder explains output that comes of the workspace being only a part of its
// repository, or returns "".
func (e *execution) explainSubfolder(output string, failed bool) string {
	if len(e.above) == 0 || e.process.Access(e.above[0]) != sandbox.Absent {
		return ""
	}
	remedy := fmt.Sprintf("the user can start Ambit with `%s`", proc.Join([]string{"--write-dir", e.above[0]}))
	switch {
	case listsDeleted().MatchString(output) && !slices.ContainsFunc(e.guard.Substitutes, func(s sandbox.Substitute) bool { return s.ReadOnly }):
		return "Sandbox: the repository's files outside the workspace are out of view, so Git takes them for gone, but nothing was deleted there. Add `-- .` to Git commands, or " + remedy
	case failed && slices.ContainsFunc(failureSigns().path.FindAllString(output, 64), e.liesAbove):
		return "Sandbox: the repository's files outside the workspace are out of view. If the command needs them, " + remedy
	}
	return ""
}

// liesAbove reports whether a name from the output is that of a folder above the workspace, or of an unseen file in one.
func (e *execution) liesAbove(name string) bool {
	return slices.ContainsFunc(e.above, func(dir string) bool {
		path := filepath.Join(dir, filepath.Base(name))
		info, err := os.Stat(path)
		_, missing := os.Stat(filepath.Join(e.dir, filepath.Base(name)))
		return name == dir || err == nil && !info.IsDir() && missing != nil && e.process.Access(path) == sandbox.Absent
	})
}
