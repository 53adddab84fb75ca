package change

import (
	"context"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/change/swap"
)

const (
	maxGitFile = 64 << 10
	maxLinks   = 40
	// clockSlack allows for file systems that count in even seconds.
	clockSlack = 2 * time.Second
)

// plainSetting matches the lines that `git init`, `clone` and `remote add` write.
// None makes Git run a program or use another folder, and none needs quoting.
var plainSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:|\[(?:core|user|extensions|(?:remote|branch) "[\w./-]+")\]` +
		`|(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|refstorage|remote) = \w[\w-]*` +
		`|(?:name|email|fetch|merge) = [^"\\\r]*|tagOpt = --no-tags` +
		`|url = (?:(?:https?|ssh|git)://\w[\w.:@/~%+-]*|\w[\w.-]*@\w[\w.-]*:[\w./~+-]+|(?:file://)?/[^"\\;#%@\[\x00-\x1f]*))$`)
})

// isPlainRepository says that a new .git is what `git init`, `clone` or `worktree add` makes, and that nothing
// which a command could have written makes Git run a program there, other than through repositoryControls.
// Its config, or the .git file itself, may then stay. It also returns the remotes. The command began at marker.started.
func (j *Journal) isPlainRepository(ctx context.Context, repository string, marker *step, rules *confinement) (remotes []string, ok bool) {
	tree, err := j.Tree(ctx)
	if err != nil || path.Base(repository) != ".git" {
		return nil, false
	}
	c := repositoryCheck{Journal: j, rules: rules, since: time.Unix(0, marker.started()).Add(-clockSlack), guarded: slices.Clone(rules.Repositories)}
	if j.git != nil {
		repo, err := j.git.Repo(ctx)
		c.isTop = err == nil && repo.Prefix == ""
	}
	for _, e := range tree.Git {
		if e.Type.IsDir() && path.Base(e.Path) == ".git" {
			c.guarded = append(c.guarded, e.Path)
		}
	}
	if slices.Contains(c.guarded, repository) {
		return c.plainRemotes(repository)
	}
	return nil, c.isWorktree(repository) || c.isSubmodule(repository)
}

type repositoryCheck struct {
	*Journal
	rules *confinement
	since time.Time
	// isTop says that the workspace is the top of a repository that Git can use.
	isTop bool
	// guarded lists the workspace's repositories that are the user's, or that the quarantine makes
	// harmless and leaves in place. Later commands can change neither them nor the way to them.
	guarded []string
}

// plainRemotes returns the remotes of a .git folder, if it has only plain settings.
func (c repositoryCheck) plainRemotes(repository string) (remotes []string, ok bool) {
	text, ok := c.readOwn(repository + "/config")
	var section string
	var defined, used []string
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " \t\n")
		key, value, _ := strings.Cut(line, " = ")
		switch local := strings.TrimPrefix(value, "file://"); {
		case !plainSetting().MatchString(line):
			return nil, false
		case strings.HasPrefix(line, "["):
			section = line
		case key == "remote":
			used = append(used, `[remote "`+value+`"]`)
		case key == "url" && path.IsAbs(local) && !c.isUsersRepository(local):
			return nil, false
		case key == "url":
			defined, remotes = append(defined, section), append(remotes, withoutUser(value))
		}
	}
	// Git takes the name of a remote that has no URL for a path.
	return remotes, ok && len(without(used, defined)) == 0
}

// withoutUser drops what may be a token.
func withoutUser(remote string) string {
	parsed, err := url.Parse(remote)
	if err != nil || parsed.User == nil {
		return remote
	}
	parsed.User = nil
	return parsed.String()
}

// readOwn reads a small file that has no other name, through which a later command could still write to it.
func (c repositoryCheck) readOwn(name string) (text string, ok bool) {
	found, err := swap.NewView(c.root).Lookup(name)
	if err != nil || found.Kind != swap.File || found.Linked || found.Size > maxGitFile {
		return "", false
	}
	file, err := swap.Open(c.root, name, swap.File)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err == nil
}

// isUsersRepository says that a local remote is no command's work: a push runs its hooks, and a fetch obeys its settings.
func (c repositoryCheck) isUsersRepository(remote string) bool {
	folder, ok := c.follow(remote)
	if !ok {
		return false
	}
	// Where it finds no repository, Git tries the name with ".git" after it, which a command could have made.
	if _, inside := c.relative(folder); inside {
		return folder == c.workspace && c.isTop && slices.Contains(c.rules.Repositories, ".git")
	}
	_, nested := c.follow(folder + "/.git")
	_, bare := c.follow(folder + "/HEAD")
	return nested || bare
}

// isWorktree says that a .git file leads to a record of this very working tree, which is
// new, since a command could else plant a file where an earlier one was, with hooks beside it.
func (c repositoryCheck) isWorktree(file string) bool {
	text, ok := c.readOwn(file)
	named, isLink := strings.CutPrefix(text, "gitdir: ")
	if !ok || !isLink {
		return false
	}
	own := filepath.Join(c.workspace, file)
	record, ok := c.follow(pathFrom(filepath.Dir(own), named))
	if !ok || filepath.Base(filepath.Dir(record)) != "worktrees" {
		return false
	}
	if rel, inside := c.relative(record); inside && !c.isPlainRecord(rel) {
		return false
	}
	back := filepath.Join(record, "gitdir")
	info, err := os.Lstat(back)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile || info.ModTime().Before(c.since) {
		return false
	}
	content, err := os.ReadFile(back)
	return err == nil && realPath(pathFrom(record, string(content))) == own
}

// isSubmodule says that a .git file leads to a submodule's folder in a repository that commands cannot write to, and that this leads back.
func (c repositoryCheck) isSubmodule(file string) bool {
	text, _ := c.readOwn(file)
	named, isLink := strings.CutPrefix(text, "gitdir: ")
	folder := filepath.Join(c.workspace, path.Dir(file))
	c.guarded = append(slices.Clone(c.rules.Repositories), file)
	record, ok := c.follow(pathFrom(folder, named))
	back, err := filepath.Rel(record, folder)
	if !isLink || !ok || err != nil || !strings.Contains(record, "/modules/") {
		return false
	}
	config, _ := os.ReadFile(filepath.Join(record, "config"))
	return slices.Contains(strings.Split(string(config), "\n"), "\tworktree = "+back)
}

// isPlainRecord says that a folder in .git/worktrees adds nothing to its repository's settings.
func (c repositoryCheck) isPlainRecord(record string) bool {
	repository := path.Dir(path.Dir(record))
	if path.Base(repository) != ".git" || !slices.Contains(c.guarded, repository) {
		return false
	}
	for _, name := range []string{"config.worktree", "modules", "rebase-merge"} {
		if _, err := c.root.Lstat(path.Join(record, name)); err == nil {
			return false
		}
	}
	common, _ := c.readOwn(record + "/commondir")
	return common == "../..\n"
}

// pathFrom is the path in one of Git's one-line files. It is not cleaned, since ".." may follow a link.
func pathFrom(folder, line string) string {
	line = strings.TrimRight(line, "\r\n")
	if path.IsAbs(line) {
		return line
	}
	return folder + "/" + line
}

// follow returns the real path of something that exists, unless a command could make the path lead elsewhere.
func (c repositoryCheck) follow(name string) (reached string, ok bool) {
	reached = "/"
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(reached, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || !c.isFixed(next) {
			return "", false
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			reached = next
			continue
		}
		target, err := os.Readlink(next)
		links++
		if _, inside := c.relative(next); inside || err != nil || links > maxLinks {
			return "", false
		}
		rest = append(strings.Split(pathFrom(reached, target), "/"), rest...)
		reached = "/"
	}
	return reached, true
}

// isFixed says that no command can replace what is at a real path.
func (c repositoryCheck) isFixed(abs string) bool {
	rel, inside := c.relative(abs)
	if !inside {
		return !c.rules.Watchlist.MayWrite(abs)
	}
	return rel == "." || slices.ContainsFunc(c.guarded, func(repository string) bool {
		return within(repository, rel) || path.Base(repository) == ".git" && beneath(rel, repository)
	})
}

// relative is nameIn, with "." for the workspace itself.
func (c repositoryCheck) relative(abs string) (rel string, inside bool) {
	if abs == c.workspace {
		return ".", true
	}
	rel = nameIn(c.workspace, abs)
	return rel, rel != ""
}
