package proof

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/tool"
)

// exampleMark, with a number, is what an example fails with while Ambit finds out whether the checks run it.
const exampleMark = "ambit_example_"

func examplesOf(rel, source string) []string {
	switch path.Ext(rel) {
	case ".py":
		return pythonExamples(source)
	case ".rs":
		return rustExamples(source)
	}
	return nil
}

// exampleKey is the same for an example however it is indented.
func exampleKey(example string) string { return strings.Join(strings.Fields(example), " ") }

// examplesMoved says that some file has an example that it did not have, while an old one is still around. That may no longer be run.
func (t inlineTests) examplesMoved() bool {
	had, gained := false, false
	for rel, now := range t.now {
		old := map[string]int{}
		for _, example := range examplesOf(rel, t.was[rel]) {
			old[exampleKey(example)]++
			had = true
		}
		for _, example := range examplesOf(rel, now) {
			old[exampleKey(example)]--
			gained = gained || old[exampleKey(example)] < 0
		}
	}
	return had && gained
}

// findRunExamples makes each doctest in the changed files fail with a mark of its own, and returns those whose mark the checks
// print. It adds one to each file, and returns nil if not even those are run.
func (g *given) findRunExamples(ctx context.Context, in tool.Invocation, out *Outcome) (map[string]bool, error) {
	var marked [][]string
	mark := func(examples ...string) string {
		marked = append(marked, examples)
		return fmt.Sprint(exampleMark, len(marked)-1)
	}
	probe := maps.Clone(g.substitutes)
	for _, rel := range slices.Sorted(maps.Keys(g.inline.now)) {
		switch source := g.inline.now[rel]; {
		case path.Ext(rel) == ".py":
			probe[rel] = []byte(markPython(source, mark))
		case path.Ext(rel) == ".rs" && g.changed[rel].Exists:
			probe[rel] = []byte(markRust(source, mark))
		}
	}
	results, err := g.runWith(ctx, in, probe, out)
	var run map[string]bool
	for _, result := range results {
		for _, n := range result.details.marks {
			if run == nil {
				run = map[string]bool{}
			}
			for _, example := range slices.Concat(marked[min(n, len(marked)):min(n+1, len(marked))]...) {
				run[exampleKey(example)] = true
			}
		}
	}
	return run, err
}

func markPython(source string, mark func(...string) string) string {
	source = docstring().ReplaceAllStringFunc(source, func(text string) string {
		examples := examplesIn(text)
		if len(examples) == 0 {
			return text
		}
		indent, _, _ := strings.Cut(examples[0], ">>>")
		return strings.Replace(text, examples[0], indent+">>> "+mark(examples...)+"\n"+examples[0], 1)
	})
	return source + fmt.Sprintf("\n\ndef _is_run():\n    \"\"\"\n    >>> %s\n    \"\"\"\n", mark())
}

func markRust(source string, mark func(...string) string) string {
	source = rustDoctest().ReplaceAllStringFunc(source, func(block string) string {
		fence, rest, _ := strings.Cut(block, "\n")
		comment, _, _ := strings.Cut(fence, "```")
		return fmt.Sprintf("%s```\n%[1]scompile_error!(%q);\n%s", comment, mark(block), rest)
	})
	return source + fmt.Sprintf("\n/// ```\n/// compile_error!(%q);\n/// ```\n#[cfg(doctest)]\nstruct IsRun;\n", mark())
}
