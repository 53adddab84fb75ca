package command

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
)

// maxGrants is the most grants offered for one failure.
const maxGrants = 4

const gitReadOnly = "Git's folder is read-only for this command. It is writable in the foreground, except in a goal's worktree, if the whole repository is (the user can add it with --write-dir). Otherwise commit the workspace's files with git_commit; for all else, set unsandboxed"

const readOnlyNote = "this run only reads, so a command can write only to $TMPDIR and reaches no server"

// signs are the ways in which programs report what a sandbox does to them.
type signs struct {
	offline, refused, denied, unwritable, port, path, variable, stash *regexp.Regexp
}

var failureSigns = sync.OnceValue(func() signs {
	return signs{
		offline: regexp.MustCompile(`(?i)network is unreachable|could(?:n't| not) resolve|name resolution|name or service not known|nodename nor servname|no such host|` +
			`EAI_AGAIN|ENOTFOUND|ENETUNREACH|UnknownHost|dial udp|lookup \S+ on |disabled by GOPROXY=off|failed to download|offline mode|--offline was specified|dns error`),
		refused:    regexp.MustCompile(`(?i)connection ?refused|ECONNREFUSED|(?:failed to|could(?:n't| not)|can(?:'t|not)|unable to) connect|connect:? (?:permission denied|EACCES)`),
		denied:     regexp.MustCompile(`(?i)no such file|not found|does not exist|permission denied|not permitted|read-only file|resource busy|ENOENT|EACCES|EROFS|EPERM|cannot |can't |could not |unable to `),
		unwritable: regexp.MustCompile(`(?i)read-only file|resource busy|EROFS|EBUSY|permission denied|not permitted`),
		port:       regexp.MustCompile(`(?i)(?:localhost|127\.0\.0\.1|::1\]?|port)[:/=,'" ]{1,4}(\d{2,5})\b`),
		path:       regexp.MustCompile(`[\w.@+~-]*(?:/[\w.@+~-]+)+|\.[\w.-]+|[\w-]+\.\w+`),
		variable:   regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\$\{?[A-Z][A-Z0-9]+\b`),
		stash:      regexp.MustCompile(`(?m)\bgit stash(?: +(?:push|save|-)| *(?:$|[;&|]))`),
	}
})

// explanation is what the sandbox may have had to do with a failure. It speaks
// only on evidence: the output or the command names something that exists on
// the host and that the command could not reach.
type explanation struct {
	runner *Runner
	*execution
	signs signs
	// text is the output, and mentioned is that with the command itself.
	text, mentioned string
	notes, grants   []string
}

// explain starts from the grants for the withheld files that the command opened.
func (r *Runner) explain(e *execution, output string, grants []string) *explanation {
	x := &explanation{runner: r, execution: e, signs: failureSigns(), text: output, grants: grants}
	x.mentioned = output + "\n" + strings.Join(slices.Concat(e.argv, e.env), " ")
	x.hiddenFiles()
	x.variables()
	x.paths()
	x.settings()
	x.connections()
	// git stash fails without a word when it cannot lock the index.
	if !x.readOnly && x.signs.stash.MatchString(x.mentioned) && len(e.guard.GitDirs) > 0 && e.process.Access(e.guard.GitDirs[0]) == sandbox.ReadOnly {
		x.note(gitReadOnly)
	}
	if strings.Contains(output, "failed to write commit object") {
		x.note("Git has no key to sign commits with. git_commit signs; for a rebase or merge, set unsandboxed")
	}
	x.git()
	if len(x.grants) > 0 {
		x.notes = append(x.notes, askForGrants(x.grants))
	}
	return x
}

func (x *explanation) note(format string, args ...any) {
	if note := "Sandbox: " + proc.EscapeInvisible(fmt.Sprintf(format, args...)); !slices.Contains(x.notes, note) && len(x.notes) < 2*maxGrants {
		x.notes = append(x.notes, note)
	}
}

func (x *explanation) offer(kind sandbox.GrantKind, value, why string) {
	if x.readOnly && !(sandbox.Grant{Kind: kind}).OnlyReads() {
		x.note(readOnlyNote)
		return
	}
	grant := sandbox.Grant{Kind: kind, Value: value}.String()
	if len(x.grants) < maxGrants && !slices.Contains(x.grants, grant) && !slices.Contains(x.profile.Values(kind), value) {
		x.grants = append(x.grants, grant)
		x.note("%s", why)
	}
}

func (x *explanation) variableNames() []string {
	names := x.signs.variable.FindAllString(x.mentioned, -1)
	for i, name := range names {
		names[i] = strings.TrimLeft(name, "${")
	}
	return names
}

// hiddenFiles offers a hidden file that is named, or that sets a variable which is.
func (x *explanation) hiddenFiles() {
	names, variables := x.signs.path.FindAllString(x.mentioned, -1), x.variableNames()
	// A name that leads to a hidden file means that one, and no other of the same name.
	exact := map[string]bool{}
	names = slices.DeleteFunc(names, func(name string) bool {
		path := workspace.Absolute(x.dir, strings.TrimRight(name, "."))
		exact[path] = slices.Contains(x.guard.Hidden, path)
		return exact[path]
	})
	for _, path := range x.guard.Hidden {
		rel, inside := x.runner.relative(path)
		if !inside || x.process.Access(path) != sandbox.Hidden {
			continue
		}
		view, isFile := x.secrets.views[path]
		if isFile && !view.Incomplete {
			continue
		}
		base := filepath.Base(path)
		named := exact[path] || slices.ContainsFunc(names, func(name string) bool {
			return slices.Contains(strings.Split(strings.TrimRight(name, "."), "/"), base)
		})
		sets := slices.ContainsFunc(view.Withheld, func(name string) bool { return slices.Contains(variables, name) })
		if (named || sets) && !x.restricted(path) {
			x.offer(sandbox.GrantFile, rel, rel+" is sensitive, so commands cannot change it or read its secrets")
		}
	}
}

func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretFile {
		return ""
	}
	content, _ := os.ReadFile(path) // an unreadable file is no evidence
	return string(content)
}

func (x *explanation) variables() {
	environ := x.runner.config.Sandbox.Environ()
	for _, name := range x.variableNames() {
		if proc.Getenv(environ, name) != "" && proc.Getenv(x.process.Env(), name) == "" {
			x.offer(sandbox.GrantEnv, name, "the user's variable "+name+" was not passed on")
		}
	}
}

func (x *explanation) paths() {
	for line := range strings.Lines(x.text) {
		if !x.signs.denied.MatchString(line) && !x.signs.refused.MatchString(line) {
			continue
		}
		for _, name := range x.signs.path.FindAllString(line, 8) {
			path := filepath.Clean(name)
			if !filepath.IsAbs(path) {
				path = filepath.Join(x.dir, name)
			}
			x.path(path, line)
		}
	}
}

// path judges a path that a line of failure names.
func (x *explanation) path(path, line string) {
	rel, inside := x.runner.relative(path)
	access, writing := x.process.Access(path), x.signs.unwritable.MatchString(line)
	info, err := os.Stat(path)
	switch {
	case x.restricted(path) || x.cachedPath(path, writing):
	case x.readOnly && access == sandbox.ReadOnly && writing:
		x.note(readOnlyNote)
	case err == nil && info.Mode()&fs.ModeSocket != 0:
		x.offer(sandbox.GrantSocket, path, "the socket "+rel+" is out of reach")
	case access == sandbox.ReadOnly && writing && workspace.InGit(filepath.ToSlash(rel)):
		x.note(gitReadOnly)
	case access == sandbox.ReadOnly && writing && inside:
		x.note("%s is read-only to commands. Change it with the file tools", rel)
	case inside || access == sandbox.Writable || access == sandbox.Hidden:
	case access == sandbox.Absent && err == nil:
		x.outsidePath(sandbox.GrantFolder, path, "is outside the sandbox")
	case strings.Contains(strings.ToLower(line), "read-only") || err != nil && writing:
		x.outsidePath(sandbox.GrantFolderRW, path, "cannot be written; use the workspace or $TMPDIR if that will do")
	}
}

// outsidePath offers the folder of a path, or a file by itself where its folder
// is too wide. It never offers the system, the home folder or a place for secrets.
func (x *explanation) outsidePath(kind sandbox.GrantKind, path, why string) {
	home := cmp.Or(proc.Getenv(x.process.Env(), "HOME"), "/")
	tooWide := func(dir string) bool {
		holds := func(other string) bool { return strings.HasPrefix(other+"/", dir+"/") }
		return strings.Count(dir, "/") < 2 || holds(home) || holds(x.runner.config.Workspace.Dir())
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if slices.Contains([]string{"proc", "sys", "dev"}, top) {
		return
	}
	grant := path
	if info, err := os.Stat(path); (err != nil || !info.IsDir()) && !tooWide(filepath.Dir(path)) {
		grant = filepath.Dir(path)
	}
	system := slices.Contains([]string{"usr", "etc", "bin", "sbin", "lib"}, top)
	if _, err := os.Stat(grant); err != nil || system || tooWide(grant) || workspace.Sensitive(filepath.ToSlash(path)) {
		x.note("%s %s", path, why)
		return
	}
	x.offer(kind, grant, path+" "+why)
}

func (x *explanation) connections() {
	if x.network {
		return
	}
	refused, offline := x.signs.refused.MatchString(x.text), x.signs.offline.MatchString(x.text)
	before := len(x.grants)
	if refused {
		// A program that does not name the port may have read it from a granted file or variable.
		clues := []string{x.mentioned}
		for _, rel := range x.profile.Values(sandbox.GrantFile) {
			clues = append(clues, readSmall(x.runner.absolute(rel)))
		}
		for _, view := range x.secrets.views {
			clues = append(clues, string(view.Content))
		}
		for _, name := range x.profile.Values(sandbox.GrantEnv) {
			clues = append(clues, proc.Getenv(x.process.Env(), name))
		}
		listening := sandbox.HostPorts()
		for _, match := range x.signs.port.FindAllStringSubmatch(strings.Join(clues, "\n"), -1) {
			// Port 53 is a failed look-up of a name, which takes the network.
			if port, _ := strconv.Atoi(match[1]); port != 53 && slices.Contains(listening, port) {
				x.offer(sandbox.GrantPort, strconv.Itoa(port), "the host's port "+match[1]+" is out of reach")
			}
		}
	}
	if offline || refused && len(x.grants) == before && !strings.Contains(x.text, "127.0.0.1") && !strings.Contains(x.text, "localhost") {
		x.noNetwork()
	}
}

func (x *explanation) noNetwork() {
	switch {
	case x.readOnly:
		x.note(readOnlyNote)
	case x.gitWritable:
		x.note("if a hook needs more of the network than git_commit gives it, run git commit as a command, with network: true")
	case x.background:
		x.note("a background command has no network. Download what it needs in the foreground first, or call again with network: true")
	case x.hosts == nil:
		x.note("there is no network. If the command needs it, call again with network: true")
	case !x.hosts.tried():
		x.note("only HTTP and HTTPS reach the network, through the proxy in $HTTPS_PROXY. If the program cannot use that, call again with network: true")
	}
}
