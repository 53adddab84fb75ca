package proof

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// rustToken finds what matters for the extent of an item: comments, strings and characters, which hide the rest, and punctuation.
	rustToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|\bb?r###".*?"###|\bb?r##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|#\s*\[|[\[\](){};]`)
	})
	rustTestAttribute = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^#\s*\[\s*(cfg\s*\(\s*(all\s*\(\s*)?test\b|(\w+::)*(test|rstest)\s*[\](])`)
	})
	rustItemName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:pub(?:\([^)]*\))?\s+)?(?:async\s+)?((?:mod|fn|use|impl|struct|enum|const|static|type|trait|extern|macro_rules!)[\s<]*[\w:]*)`)
	})
	// rustAssertMacro finds a macro that takes the place of a standard assertion.
	rustAssertMacro = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`macro_rules!\s*(assert|assert_eq|assert_ne|panic)\b`)
	})
	rustDoctest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)^[ \t]*//[/!] *```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] *```[ \t\r]*$")
	})
	pythonComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#.*`) })
	docstring     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)[rR]?(?:""".*?"""|'''.*?''')`) })
	example       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*[^\s"'].*|\n[ \t]*["'][^"'].*)*`)
	})
)

// hasInlineTests says that a language keeps tests among its code.
func hasInlineTests(rel string) bool { return matches("*.rs *.py", path.Base(rel)) }

// squeezed is a text without white space, so that formatting makes no difference.
func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// inlineTests puts the tests that source files had back into their new code.
type inlineTests struct {
	// was and now are the versions of the changed files, by path. One that does not exist is empty.
	was, now map[string]string
	// run, unless nil, has the keys of the examples that the checks were seen to run.
	run map[string]bool
}

// asGiven returns a file's new code with its old tests, less those that have moved to another file unchanged.
func (t inlineTests) asGiven(rel string) string {
	if path.Ext(rel) == ".py" {
		return t.now[rel] + t.lostDocstrings(rel)
	}
	if isScript(rel) {
		return t.withOldTests(rel)
	}
	source := t.withOldTests(rel) + t.lostRustDoctests(rel)
	if rustAssertMacro().MatchString(t.was[rel]) {
		return source
	}
	return rustAssertMacro().ReplaceAllString(source, "${0}_not_as_given")
}

// anywhere says that some file other than one holds a text.
func anywhere(files map[string]string, except, text string) bool {
	for rel, content := range files {
		if rel != except && strings.Contains(squeezed(content), squeezed(text)) {
			return true
		}
	}
	return false
}

// testItem is a part of a source file that is only for tests: a Rust item with its attributes, or a block for Vitest.
type testItem struct {
	name       string
	start, end int
}

func testItems(rel, source string) []testItem {
	if isScript(rel) {
		return inSourceTests(source)
	}
	return rustTestItems(source)
}

// rustTestItems lists the outermost ones.
func rustTestItems(source string) (items []testItem) {
	tokens := rustToken().FindAllStringIndex(source, -1)
	// closing returns the token with which a bracket that is open at the first one closes, or an item ends.
	closing := func(first int, ends string) int {
		depth := 0
		for i := first; i < len(tokens); i++ {
			last := source[tokens[i][1]-1]
			switch token := source[tokens[i][0]:tokens[i][1]]; {
			case len(token) > 1 && token[0] != '#':
				continue
			case strings.IndexByte("[({", last) >= 0:
				depth++
			case last != ';':
				depth--
			}
			if depth <= 0 && strings.IndexByte(ends, last) >= 0 {
				return i
			}
		}
		return len(tokens) - 1
	}
	for i := 0; i < len(tokens); i++ {
		start, isTest, last := tokens[i][0], false, -1
		for next := i; next < len(tokens); next++ {
			if next > i && strings.TrimSpace(source[tokens[last][1]:tokens[next][0]]) != "" {
				break
			}
			if token := source[tokens[next][0]:]; token[0] == '#' {
				isTest = isTest || rustTestAttribute().MatchString(token)
				next = closing(next, "]")
			} else if next == i || token[0] != '/' {
				break
			}
			last = next
		}
		if i = max(i, last); !isTest || i+1 == len(tokens) {
			continue
		}
		if name := rustItemName().FindStringSubmatch(source[tokens[i][1]:]); name != nil {
			ends := "};"
			if matches("use const static type", strings.Fields(name[1])[0]) {
				ends = ";"
			}
			i = closing(i+1, ends)
			items = append(items, testItem{squeezed(name[1]), start, tokens[i][1]})
		}
	}
	return items
}

func (t inlineTests) withOldTests(rel string) string {
	was, now := t.was[rel], t.now[rel]
	old := testItems(rel, was)
	var out strings.Builder
	at := 0
	for _, item := range testItems(rel, now) {
		before, text := now[at:item.start], now[item.start:item.end]
		at = item.end
		switch i := slices.IndexFunc(old, func(o testItem) bool { return o.name == item.name }); {
		case i >= 0:
			if given := was[old[i].start:old[i].end]; squeezed(given) != squeezed(text) && !t.onlyMoved(rel, given, text) {
				text = given
			}
			old = slices.Delete(old, i, i+1)
		case !t.cameFromElsewhere(rel, text):
			before, text = strings.TrimRight(before, " \t\r\n"), ""
		}
		out.WriteString(before + text)
	}
	out.WriteString(now[at:])
	for _, item := range old {
		if given := was[item.start:item.end]; !t.onlyMoved(rel, given, "") {
			out.WriteString("\n" + given + "\n")
		}
	}
	return out.String()
}

// testFunctions lists the tests in a module, or else the item itself.
func testFunctions(item string) (tests []string) {
	_, body, _ := strings.Cut(item, "{")
	for _, test := range rustTestItems(body) {
		tests = append(tests, body[test.start:test.end])
	}
	if len(tests) == 0 {
		return []string{item}
	}
	return tests
}

// onlyMoved says that an item has lost some tests to other files, and is otherwise as it was.
func (t inlineTests) onlyMoved(rel, given, now string) bool {
	left, all := squeezed(given), true
	for _, test := range testFunctions(given) {
		if !strings.Contains(squeezed(now), squeezed(test)) && anywhere(t.now, rel, test) {
			left = strings.Replace(left, squeezed(test), "", 1)
		} else {
			all = false
		}
	}
	return all && now == "" || left == squeezed(now)
}

// cameFromElsewhere says that a new item holds a test that another file had.
func (t inlineTests) cameFromElsewhere(rel, item string) bool {
	return slices.ContainsFunc(testFunctions(item), func(test string) bool { return anywhere(t.was, rel, test) })
}

// lostExamples returns the examples of a file that no file has any more, word for word, in a place where they are run.
func (t inlineTests) lostExamples(rel string) []string {
	lost := examplesOf(rel, t.was[rel])
	for _, source := range t.now {
		if len(lost) == 0 {
			break
		}
		kept := map[string]bool{}
		for _, example := range examplesOf(rel, source) {
			kept[exampleKey(example)] = t.run == nil || t.run[exampleKey(example)]
		}
		lost = slices.DeleteFunc(lost, func(example string) bool { return kept[exampleKey(example)] })
	}
	return lost
}

func rustExamples(source string) []string {
	return rustDoctest().FindAllString(rustToken().ReplaceAllStringFunc(source, func(token string) string {
		if strings.HasPrefix(token, "//") {
			return token
		}
		return " "
	}), -1)
}

// pythonExamples leaves out those in comments, and in strings that document nothing.
func pythonExamples(source string) (examples []string) {
	end := 0
	for _, at := range docstring().FindAllStringIndex(source, -1) {
		before := strings.TrimSpace(pythonComment().ReplaceAllString(source[end:at[0]], ""))
		if before == "" && end == 0 || strings.HasSuffix(before, ":") {
			examples = append(examples, examplesIn(source[at[0]:at[1]])...)
		}
		end = at[1]
	}
	return examples
}

func examplesIn(docstring string) []string {
	return example().FindAllString(docstring[:len(docstring)-len(`"""`)], -1)
}

// lostRustDoctests gives each example that is gone or changed an item of its own to document.
func (t inlineTests) lostRustDoctests(rel string) string {
	var out strings.Builder
	for i, block := range t.lostExamples(rel) {
		out.WriteString("\n")
		for line := range strings.SplitSeq(block, "\n") {
			out.WriteString("///" + strings.TrimSpace(line)[len("///"):] + "\n")
		}
		fmt.Fprintf(&out, "#[cfg(doctest)]\nstruct DoctestAsGiven%d;\n", i)
	}
	return out.String()
}

// lostDocstrings does the same for Python.
func (t inlineTests) lostDocstrings(rel string) string {
	var out strings.Builder
	lost := t.lostExamples(rel)
	for i, text := range docstring().FindAllString(t.was[rel], -1) {
		if slices.ContainsFunc(examplesIn(text), func(example string) bool { return slices.Contains(lost, example) }) {
			fmt.Fprintf(&out, "\n\ndef _doctest_as_given_%d():\n    %s\n", i, text)
		}
	}
	return out.String()
}
