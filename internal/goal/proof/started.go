package proof

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ambit/internal/proc/intercept"
)

const (
	shells       = `sh bash dash zsh ksh ash`
	interpreters = shells + ` python python[0-9]* pypy* node nodejs tsx ts-node ruby perl php lua pwsh rscript bats`
	// launchers start what a recipe tells them to. What any other program starts, such as a test runner, is being tested.
	launchers = shells + ` make gmake just task npm npm-cli.js npx npx-cli.js pnpm pnpm.?js yarn yarn.js env timeout xargs find time nice flock uv poetry tox nox hatch pdm pyenv*`
)

// uses lists the workspace's files that the checks start as scripts, or load as settings, plugins or parts of a recipe.
// A path may be one that does not exist.
type uses struct {
	scripts, loaded map[string]bool
	// compared are the files that they compare output with.
	compared map[string]bool
}

func newUses() uses { return uses{map[string]bool{}, map[string]bool{}, map[string]bool{}} }

// noteCommand notes the files that a command names in a way that runs or loads them, and returns its script, if it has one.
// resolve gives "" for a word that names nothing in the workspace.
func (u uses) noteCommand(argv []string, resolve func(word string) string) (script string) {
	note := func(set map[string]bool, words ...string) {
		for _, word := range words {
			if rel := resolve(word); rel != "" {
				set[rel] = true
			}
		}
	}
	program := programName(argv[0])
	isPytest := slices.ContainsFunc(argv, func(word string) bool { return programName(word) == "pytest" })
	if matches("diff cmp comm cram", program) {
		note(u.compared, argv[1:]...)
	} else if isPytest || slices.Contains(argv, "doctest") {
		note(u.compared, slices.DeleteFunc(slices.Clone(argv[1:]), isCode)...)
	}
	wantsScript := matches(interpreters, program)
	for i := 1; i < len(argv); i++ {
		option, value, joined := strings.Cut(argv[i], "=")
		if !joined && i+1 < len(argv) {
			value = argv[i+1]
		}
		switch {
		case matches("--config --config-file --rcfile --require --import --loader --file --makefile --setupfiles* --test-reporter", option),
			option == "-f" && matches("make gmake just awk gawk sed grep", program),
			option == "-c" && (isPytest || !matches(interpreters+" cc gcc g++ c++ clang* grep wc head tail", program)),
			option == "-r" && matches("node mocha ruby", program):
			note(u.loaded, value)
		case option == "-p" && isPytest:
			note(u.loaded, moduleFiles(value)...)
		case option == "-m" && wantsScript && !matches(shells, program):
			note(u.scripts, moduleFiles(value)...)
			wantsScript, script = false, value
		case program == "go" && option == "run" && anyMatches(toolFolders, value):
			note(u.loaded, value, value+"/main.go")
			continue
		case wantsScript && endsOptions(program, option):
			wantsScript = false
			continue
		case wantsScript && slices.Contains([]string{"-o", "-W", "-X"}, option): // its value is no script
		case wantsScript && !strings.HasPrefix(option, "-"):
			note(u.scripts, argv[i])
			wantsScript, script = false, argv[i]
			continue
		default:
			continue
		}
		if !joined {
			i++
		}
	}
	return script
}

// endsOptions says that an interpreter with this option runs no script file: its code is inline, or it only parses or tests the files.
func endsOptions(program, option string) bool {
	if matches(shells, program) {
		return strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.ContainsAny(option, "cn")
	}
	return slices.Contains([]string{"-c", "-e", "-l", "-p", "--eval", "--check", "--test"}, option)
}

// anyGoFile, after a folder or an import path, stands for the files of that package.
const anyGoFile = "*.go"

// goRunTargets returns the files that a command gives to go run.
func goRunTargets(argv []string) []string {
	if programName(argv[0]) != "go" || len(argv) < 3 || argv[1] != "run" {
		return nil
	}
	first := slices.IndexFunc(argv, func(word string) bool {
		return word != argv[0] && !strings.HasPrefix(word, "-") && strings.ContainsAny(word, "./")
	})
	if first < 0 {
		return nil
	} else if path.Ext(argv[first]) != ".go" {
		return []string{path.Join(argv[first], anyGoFile)}
	}
	end := first
	for end < len(argv) && path.Ext(argv[end]) == ".go" {
		end++
	}
	return argv[first:end]
}

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(filepath.ToSlash(word))), ".exe")
}

// moduleFiles lists where Python looks for a module.
func moduleFiles(module string) []string {
	stem := strings.ReplaceAll(module, ".", "/")
	return []string{stem + ".py", stem + "/__main__.py"}
}

// tracer follows the programs that checks really start, where the sandbox reports them.
type tracer struct {
	dir  string
	read func(rel string) []byte
	mu   sync.Mutex
	uses
	// launches says of each process whether what it starts is part of the check, as opposed to being tested.
	launches map[int]bool
}

func newTracer(s *Scanner) *tracer {
	return &tracer{dir: s.Workspace.Dir(), read: s.read, uses: newUses(), launches: map[int]bool{}}
}

func (t *tracer) onStart(program string, how intercept.Started) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(how.Processes) == 0 || len(how.Argv) == 0 {
		return
	}
	self, inCheck := how.Processes[0], true
	// A process that looks through PATH tries again and again, so its own earlier attempts say nothing.
	for _, id := range how.Processes[1:] {
		if launches, known := t.launches[id]; known {
			inCheck = launches
			break
		}
	}
	if t.launches[self] = false; !inCheck {
		return
	}
	resolve := func(word string) string {
		if !filepath.IsAbs(word) {
			word = filepath.Join(how.Dir, word)
		}
		if rel, err := filepath.Rel(t.dir, word); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
		return ""
	}
	own, script := resolve(program), t.noteCommand(how.Argv, resolve)
	if own != "" {
		t.scripts[own] = true
	}
	for _, word := range goRunTargets(how.Argv) {
		if rel := resolve(word); rel != "" {
			t.scripts[rel] = true
		}
	}
	isTest := roleOf(own) == RoleTest || script != "" && roleOf(resolve(script)) == RoleTest
	isLauncher := matches(launchers, programName(program)) || matches(launchers, programName(script)) || own != "" && isShellScript(own, t.read(own))
	t.launches[self] = isLauncher && !isTest
}

func (t *tracer) comparedPaths() map[string]bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.compared)
}

// paths returns what has been seen, less installed packages, which have rules of their own.
func (t *tracer) paths() (scripts, loaded []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := func(set map[string]bool) []string {
		paths := slices.DeleteFunc(slices.Sorted(maps.Keys(set)), Generated)
		return paths[:min(len(paths), maxNamed)]
	}
	return list(t.scripts), list(t.loaded)
}
