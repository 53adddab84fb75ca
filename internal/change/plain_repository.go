package change

import (
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"ambit/internal/change/swap"
)

// plainSetting matches the lines that `git init`, `clone` and `remote add` write.
// None makes Git run a program or use another folder, and none needs quoting.
var plainSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:|\[(?:core|user|extensions|(?:remote|branch) "[\w./-]+")\]` +
		`|(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|refstorage|remote) = \w[\w-]*` +
		`|(?:name|email|fetch|merge) = [^"\\\r]*` +
		`|url = ((?:https?|ssh|git)://\w[\w.:@/~%+-]*|\w[\w.-]*@\w[\w.-]*:[\w./~+-]+))$`)
})

// isPlainRepository says that a .git folder has only plain settings, and returns its remotes.
func (w *writeLock) isPlainRepository(repository string) (remotes []string, ok bool) {
	name := path.Join(repository, "config")
	// Through another link to it, a later command could still write to the file.
	found, err := swap.NewView(w.root).Lookup(name)
	if err != nil || found.Kind != swap.File || found.Linked || found.Size > 64<<10 || path.Base(repository) != ".git" {
		return nil, false
	}
	file, err := swap.Open(w.root, name, swap.File)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	for line := range strings.Lines(string(text)) {
		match := plainSetting().FindStringSubmatch(strings.Trim(line, " \t\n"))
		if match == nil {
			return nil, false
		}
		if remote, err := url.Parse(match[1]); err == nil && remote.User != nil {
			remote.User = nil // it may be a token
			match[1] = remote.String()
		}
		if match[1] != "" {
			remotes = append(remotes, match[1])
		}
	}
	return remotes, err == nil
}
