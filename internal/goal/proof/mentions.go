package proof

import (
	"bytes"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change"
	"ambit/internal/msg"
)

var (
	assertion  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)assert|expect|should`) })
	definition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(def|func|function|fn|class)\s|=>`) })
)

var (
	comment = lazyPattern(`(?m)^[ \t]*(#|// |///|/\*|\* ).*$`)
	// aboutPaths finds a line on which a word in quotes may be a file or a folder.
	aboutPaths = lazyPattern(`(?i)path|dir|join|glob|load|open|file|folder|render|template|resource|bundle|require\b|import\b|include\b|static|["'] */|/ *["']`)
)

// texts are the project's code as it was at the start. They tell what a file is where its name does not.
type texts struct {
	// commands are the checks, and the lines of recipes and of drivers.
	commands []string
	// tests and code hold the tests, and the code being checked, by path and without comments.
	tests, code map[string][]byte
	// drivers are the shell scripts that the checks start and that start other code or tests.
	drivers map[string]bool
}

func (g *given) readTexts() texts {
	t := texts{tests: map[string][]byte{}, code: map[string][]byte{}, drivers: map[string]bool{}}
	for _, check := range g.Scanner.Checks {
		t.commands = append(t.commands, strings.Join(check, " "))
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(g.now.files)), maps.Keys(g.changed))
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(rel string) bool {
		c, isChanged := g.changed[rel]
		return isChanged && !c.Existed || Generated(rel) || !isCode(rel) && !g.uses.scripts[rel] && roleOf(rel) != RoleBuild
	})
	for _, rel := range paths {
		content, role := g.original(rel), roleOf(rel)
		isShell := g.uses.scripts[rel] && (isShellScript(rel, content) || !isCode(rel) && !bytes.HasPrefix(content, []byte("#!")))
		if bytes.IndexByte(content, 0) >= 0 {
			continue
		}
		content = withoutComments(content)
		starts := func(other string) bool { return other != rel && names(content, other) }
		switch {
		case role == RoleBuild || role == "" && isShell && (namedAsTool(rel) || slices.ContainsFunc(paths, starts)):
			t.commands, t.drivers[rel] = slices.AppendSeq(t.commands, strings.Lines(string(content))), true
		case role == RoleTest || role == RoleSettings || g.uses.scripts[rel] && namedAsTool(rel) || usesTestLibrary(rel, content):
			t.tests[rel] = content
		default:
			t.code[rel] = content
		}
	}
	return t
}

// withoutComments drops the lines that are only a comment. Its result is never nil.
func withoutComments(source []byte) []byte {
	return append([]byte{}, comment().ReplaceAllFunc(source, func(line []byte) []byte {
		if rest := bytes.TrimSpace(line); bytes.HasPrefix(rest, []byte("#[")) || bytes.HasPrefix(rest, []byte("#![")) || bytes.HasPrefix(rest, []byte("#include")) {
			return line
		}
		return nil
	})...)
}

func isWordByte(b byte) bool {
	return b == '_' || b == '-' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

// placesOf yields, for each place where a text has a whole word, the parts of its line before and after that.
func placesOf(text []byte, word string) iter.Seq2[[]byte, []byte] {
	return func(yield func(before, after []byte) bool) {
		for at := 0; word != ""; {
			found := bytes.Index(text[at:], []byte(word))
			if found < 0 {
				return
			}
			start := at + found
			at = start + len(word)
			if start > 0 && isWordByte(text[start-1]) || at < len(text) && isWordByte(text[at]) {
				continue
			}
			before := text[max(start-maxLine, 0):start]
			after, _, _ := bytes.Cut(text[at:min(at+maxLine, len(text))], []byte("\n"))
			if !yield(before[bytes.LastIndexByte(before, '\n')+1:], after) {
				return
			}
		}
	}
}

func hasWord(text []byte, word string) bool {
	for range placesOf(text, word) {
		return true
	}
	return false
}

// imports says that a source file seems to import a module.
func imports(source []byte, module string) bool {
	for before := range placesOf(source, module) {
		before = before[bytes.LastIndexAny(before, ");")+1:] // an import ends there
		if slices.ContainsFunc([]string{"import", "from", "require", "require_relative", "use", "include"}, func(word string) bool { return hasWord(before, word) }) {
			return true
		}
	}
	return false
}

// moduleName is the name by which other code imports a file.
func moduleName(rel string) string {
	stem := strings.TrimSuffix(path.Base(rel), path.Ext(rel))
	if path.Dir(rel) != "." && (matches("__init__ index mod", stem) || path.Ext(rel) == ".go") {
		return path.Base(path.Dir(rel))
	}
	return stem
}

func importsFile(source []byte, rel string) bool {
	if path.Ext(rel) == ".go" {
		return bytes.Contains(source, []byte("/"+moduleName(rel)+`"`))
	}
	return imports(source, moduleName(rel))
}

func anyImports(sources map[string][]byte, rel string) bool {
	for other, source := range sources {
		if other != rel && importsFile(source, rel) {
			return true
		}
	}
	return false
}

// names says that a text holds a file's name, or uses as a path that name without its extension, or a folder that it is in.
func names(text []byte, rel string) bool {
	name := path.Base(rel)
	if hasWord(text, name) {
		return true
	}
	folders := strings.Split(rel, "/")
	for i, word := range append(folders[:len(folders)-1:len(folders)-1], strings.TrimSuffix(name, path.Ext(name))) {
		for before, after := range placesOf(text, word) {
			if i < len(folders)-1 && looksInto(before, after, folders[i+1]) || isQuotedPath(before, after) {
				return true
			}
		}
	}
	return false
}

// looksInto says that a folder's name goes on with a part that is not spelt out, or is embedded whole. next is the part that the file has.
func looksInto(before, after []byte, next string) bool {
	rest, goesOn := bytes.CutPrefix(after, []byte("/"))
	if !goesOn {
		return bytes.HasPrefix(before, []byte("//go:embed"))
	}
	if glob, isGlob := bytes.CutPrefix(rest, []byte("*.")); isGlob {
		return len(glob) == 0 || !isWordByte(glob[0]) || bytes.HasPrefix(glob, []byte(strings.TrimPrefix(path.Ext(next), ".")))
	}
	return len(rest) == 0 || !isWordByte(rest[0]) && rest[0] != '.'
}

func isQuotedPath(before, after []byte) bool {
	const quotes = "\"'`"
	if len(before) == 0 || len(after) == 0 || strings.IndexByte(quotes, after[0]) < 0 {
		return false
	}
	last := before[len(before)-1]
	return last == '/' || last == after[0] && (aboutPaths().Match(before) || aboutPaths().Match(after))
}

// globsBeside says that a source file has a pattern without a folder, as in `//go:embed *.xml`, that fits a file beside it.
func globsBeside(source string, text []byte, rel string) bool {
	if path.Dir(source) != path.Dir(rel) {
		return false
	}
	for before := range placesOf(text, "*"+path.Ext(rel)) {
		if path.Ext(rel) != "" && (!bytes.HasSuffix(before, []byte("/")) || bytes.HasSuffix(before, []byte("./"))) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"\n", " ", "\r"}, func(end string) bool { return bytes.Contains(text, []byte("//go:embed *"+end)) })
}

func anyNames(texts map[string][]byte, rel string) bool {
	for source, text := range texts {
		if names(text, rel) || globsBeside(source, text, rel) {
			return true
		}
	}
	return false
}

// takeForCode names a file that may decide the checks but is not put back, on the receipt and to the reviewer.
func (g *given) takeForCode(concern Concern, why *msg.Message) {
	concern.Allowed = g.MayChange.covers(concern.Path)
	g.unsure[concern.Path] = concern.noted(why)
}

// onlyNamedLikeTest says that a file is the code being checked, though its name or its folder's is one that tests have.
func (g *given) onlyNamedLikeTest(c change.PathChange, was, now []byte) bool {
	rel := c.Path
	if !isCode(rel) || usesTestLibrary(rel, was) || usesTestLibrary(rel, now) || assertion().Match(was) || g.uses.scripts[rel] || g.uses.loaded[rel] {
		return false
	}
	folders := strings.Split(path.Dir(rel), "/")
	if slices.ContainsFunc(folders, func(name string) bool { return matches(testFolders, name) && !matches(ambiguousFolders, name) }) {
		return false
	}
	known := slices.Collect(maps.Keys(g.base.Sums))
	if name := path.Base(rel); namedAsTest(name) {
		hasName := func(other string) bool { return path.Base(other) == name }
		imported := func(test []byte) bool { return imports(test, strings.TrimSuffix(name, path.Ext(name))) }
		return !c.Existed && path.Ext(name) != ".go" && !slices.ContainsFunc(known, hasName) && slices.ContainsFunc(slices.Collect(maps.Values(g.texts().tests)), imported)
	}
	at := slices.IndexFunc(folders, func(name string) bool { return matches(ambiguousFolders, name) })
	prefix := path.Join(folders[:at+1]...) + "/"
	isTestBeside := func(other string) bool {
		return strings.HasPrefix(other, prefix) && (namedAsTest(path.Base(other)) || usesTestLibrary(other, g.original(other)))
	}
	if !c.Existed {
		was = now
	}
	return definition().Match(was) && !slices.ContainsFunc(known, isTestBeside)
}
