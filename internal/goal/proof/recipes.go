package proof

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	makefiles = `makefile makefile.* gnumakefile *.mk justfile .justfile`
	// prefixes are the words that may come before a command.
	prefixes = `if then else elif do while until ! { exec env time nice command timeout npx uv poetry pdm hatch run [0-9]* -*`
)

var (
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(?:export )?(\w+) *[:?]?= *(.*)$`) })
	variable   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[({]?(\w+)[)}]?`) })
	// ownFolder is how a script or a makefile says "beside me".
	ownFolder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"?\$(\(dirname [^)]*\)|\{0%/\*\}|\(CURDIR\))"?`)
	})
	// loadedBySetting finds the settings whose values are code that a runner loads.
	loadedBySetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|testRunner|preset|reporters|pytest_plugins|extends|require)["']?\s*[:=(]|from)\s*(\[[^\]]*\]|\([^)]*\)|"[^"]*"|'[^']*')`)
	})
)

// recipeReader finds by reading what the checks may start or load. That covers what a tracer
// cannot see: the files that are included, the steps that no run has reached, and other systems.
type recipeReader struct {
	uses
	// read gives a file as it was at the goal's start.
	read func(rel string) []byte
	seen map[string]bool
}

// readAll reads the checks, the given build scripts and settings, and then every shell script that turns up.
func (r recipeReader) readAll(checks [][]string, files []string) {
	for _, check := range checks {
		r.command(check, ".")
	}
	for _, rel := range files {
		r.file(rel)
	}
	for known := -1; known != len(r.seen); {
		known = len(r.seen)
		for _, rel := range slices.Concat(slices.Collect(maps.Keys(r.scripts)), slices.Collect(maps.Keys(r.loaded))) {
			r.file(rel)
		}
	}
}

func (r recipeReader) file(rel string) {
	if r.seen[rel] || roleOf(rel) == RoleTest { // what a test starts is being tested
		return
	}
	r.seen[rel] = true
	content, dir, name := r.read(rel), path.Dir(rel), path.Base(rel)
	switch {
	case bytes.IndexByte(content, 0) >= 0: // a compiled program
	case name == "package.json":
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal(content, &manifest) // a broken one starts nothing
		r.script(strings.Join(slices.Collect(maps.Values(manifest.Scripts)), "\n"), dir)
		r.settings(content, dir)
	case matches(makefiles+" tox.ini", name) || isShellScript(rel, content) || r.scripts[rel] && path.Ext(rel) == "" && !bytes.HasPrefix(content, []byte("#!")):
		r.script(string(content), dir)
	case roleOf(rel) == RoleSettings || r.loaded[rel]:
		r.settings(content, dir)
	}
}

func (r recipeReader) settings(content []byte, dir string) {
	for _, match := range loadedBySetting().FindAllSubmatch(content, -1) {
		for _, word := range strings.FieldsFunc(string(match[1]), func(c rune) bool { return strings.ContainsRune("[](),'\" \t\r\n", c) }) {
			word = strings.TrimPrefix(word, "<rootDir>/")
			for _, name := range append(moduleFiles(word), word, word+".js", word+".ts", word+".json") {
				r.loaded[path.Join(dir, name)] = true
			}
		}
	}
}

// script reads the text of a shell script or a makefile, loosely.
func (r recipeReader) script(text, dir string) {
	text = ownFolder().ReplaceAllString(strings.ReplaceAll(text, "\\\n", " "), ".")
	values := map[string]string{"PYTHON": "python", "SHELL": "sh", "MAKE": "make"}
	expand := func(text string) string {
		return variable().ReplaceAllStringFunc(text, func(use string) string {
			if value, known := values[strings.Trim(use, "$(){}")]; known {
				return value
			}
			return use
		})
	}
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		if value := expand(match[2]); len(value) < maxLine {
			values[match[1]] = value
		}
	}
	text = strings.NewReplacer(`"`, "", "'", "").Replace(expand(assignment().ReplaceAllStringFunc(text, withoutPlainValue)))
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\n;&|()`", c) }) {
		r.command(strings.Fields(strings.TrimLeft(line, " \t@+-")), dir)
	}
}

// withoutPlainValue drops a line that only lists words for make, such as SOURCES = lib/a.sh.
func withoutPlainValue(line string) string {
	if before, _, _ := strings.Cut(line, "="); strings.HasSuffix(before, " ") || strings.ContainsAny(before, ":?") {
		return ""
	}
	return line
}

func (r recipeReader) command(argv []string, dir string) {
	for len(argv) > 0 && (matches(prefixes, argv[0]) || strings.Contains(argv[0], "=")) {
		argv = argv[1:]
	}
	if len(argv) == 0 || strings.HasPrefix(argv[0], "#") {
		return
	}
	// A relative path may start from the recipe's folder or from the top.
	for _, from := range []string{dir, "."} {
		resolve := func(word string) string {
			if rel := path.Join(from, filepath.ToSlash(word)); filepath.IsLocal(rel) && !filepath.IsAbs(word) {
				return rel
			}
			return ""
		}
		switch {
		case argv[0] == "include" || argv[0] == "sinclude":
			for _, word := range argv[1:] {
				r.loaded[resolve(word)] = true
				r.script(r.unread(resolve(word)), from)
			}
		case (argv[0] == "." || argv[0] == "source") && len(argv) > 1:
			r.loaded[resolve(argv[1])] = true
		case strings.ContainsAny(argv[0], `/\`):
			r.scripts[resolve(argv[0])] = true
		}
		r.noteCommand(argv, resolve)
	}
	if matches(shells, programName(argv[0])) && len(argv) > 2 && endsOptions("sh", argv[1]) && strings.Contains(argv[1], "c") {
		r.script(strings.Join(argv[2:], " "), dir)
	}
}

// unread returns a file's text the first time only.
func (r recipeReader) unread(rel string) string {
	if r.seen[rel] {
		return ""
	}
	r.seen[rel] = true
	return string(r.read(rel))
}

func isShellScript(rel string, content []byte) bool {
	first, _, _ := bytes.Cut(content, []byte("\n"))
	isShell := func(word string) bool { return matches(shells, path.Base(word)) }
	return matches("*.sh *.bash", path.Base(rel)) || bytes.HasPrefix(first, []byte("#!")) && slices.ContainsFunc(strings.Fields(string(first)), isShell)
}
