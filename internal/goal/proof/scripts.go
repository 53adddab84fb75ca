package proof

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// maxProbes is how many changed scripts are tried for whether the checks test them.
	maxProbes = 5
	// maxEmptied is how many files of other code are emptied for such a try.
	maxEmptied = 200
)

var (
	// judges finds a line by which a script says whether something is right.
	judges = lazyPattern(`(?m)^.*((?i:assert|expect)|\b(want\b|passed|PASS|FAIL)).*$`)
	// setsStatus finds a line that ends a script or keeps a failure from ending it.
	setsStatus = lazyPattern(`(?m)^.*\b(_?[eE]xit\w*|Fatal\w*|panic|recover|SystemExit|quit|die|abort|raise|throw|except\w*|catch|rescue|suppress|uncaughtException|__name__)\b.*$`)
	// failsOnPurpose finds the ending of a script that has found something wrong.
	failsOnPurpose  = lazyPattern(`(?i)exit\w*[ (=]+[1-9'"f]|\b(raise|throw|die|abort|fatal\w*|panic)\b`)
	goPackageClause = lazyPattern(`(?m)^package \w+`)
	// soughtText finds what a command looks for in output.
	soughtText = lazyPattern(`(?:grep(?:\s+-\S+)*|\)"?\s+==?)\s+("[^"]*"|'[^']*'|[^\s;&|)'"]+)`)
)

// testedScripts finds the changed scripts that the checks test, as opposed to those that do the checking, with the reason for each.
func (g *given) testedScripts(ctx context.Context, in tool.Invocation, out *Outcome) (map[string]*msg.Message, error) {
	failsWithout := func(emptied ...string) (bool, error) {
		probe := maps.Clone(g.substitutes)
		for _, rel := range g.unnamed {
			delete(probe, rel)
		}
		for _, rel := range emptied {
			probe[rel] = doingNothing(rel, g.Scanner.read(rel))
		}
		results, err := g.runWith(ctx, in, probe, out)
		return len(results) > 0 && !passed(results), err
	}
	tested := map[string]*msg.Message{}
	for _, rel := range g.unnamed[:min(len(g.unnamed), maxProbes)] {
		reason, err := g.whyTested(rel, failures(out.AsGiven), failsWithout)
		if err != nil {
			return nil, err
		} else if reason != nil {
			tested[rel] = reason
		}
	}
	return tested, nil
}

// whyTested returns nil unless all the evidence says that a script is code. failure is the checks' output with the script as it was.
func (g *given) whyTested(rel, failure string, failsWithout func(emptied ...string) (bool, error)) (*msg.Message, error) {
	was, now := withoutComments(g.original(rel)), withoutComments(g.Scanner.read(rel))
	others := g.codeUsedBy(rel)
	callsLess := bytes.Count(now, []byte("(")) < bytes.Count(was, []byte("("))
	if g.printsVerdict(was) || !sameLines(judges().FindAll(was, -1), judges().FindAll(now, -1)) {
		return nil, nil
	}
	if len(others) > 0 && (len(others) > maxEmptied || callsLess || judges().Match(was)) {
		return nil, nil
	}
	outputCounts, err := failsWithout(rel)
	if err != nil {
		return nil, err
	}
	reason := msg.New("receipt.output_checked", "not put back: the checks judge its output, so it is taken for the code")
	if !outputCounts {
		// Only its exit status counts. In a shell script, any command may be what sets that.
		isBlamed := func(other string) bool { return hasWord([]byte(failure), path.Base(other)) }
		switch {
		case !isCode(rel) || isShellScript(rel, g.original(rel)) || callsLess:
			return nil, nil
		case !sameLines(setsStatus().FindAll(was, -1), setsStatus().FindAll(now, -1)):
			return nil, nil
		case len(others) > 0 && (failsOnPurpose().Match(was) || slices.ContainsFunc(others, isBlamed)):
			return nil, nil
		}
		reason = msg.New("receipt.only_run", "not put back: it is taken for the code, but the checks would also pass if it did nothing")
	}
	if len(others) == 0 {
		return reason, nil
	}
	left := slices.DeleteFunc(others, func(other string) bool { return g.now.files[other].sum == "" })
	if othersCount, err := failsWithout(left...); err != nil || !othersCount {
		return nil, err
	}
	return reason, nil
}

// codeUsedBy lists the project's other code that a script named at the start, or that was opened along with it.
func (g *given) codeUsedBy(script string) (others []string) {
	t, was := g.texts(), withoutComments(g.original(script))
	for rel := range t.code {
		stem := strings.TrimSuffix(path.Base(rel), path.Ext(rel))
		isOpened := slices.ContainsFunc(g.base.Details, func(d TestDetails) bool { return d.Opened.has(script) && d.Opened.has(rel) })
		if rel != script && (isOpened || names(was, rel) || imports(was, stem)) {
			others = append(others, rel)
		}
	}
	return others
}

// printsVerdict says that a script already held the very text that a command looks for, as in `sh drive.sh | grep OK`.
// It then only chooses whether to print that.
func (g *given) printsVerdict(script []byte) bool {
	for _, line := range g.texts().commands {
		if bytes.Contains(script, []byte(strings.TrimSpace(line))) {
			continue
		}
		for _, match := range soughtText().FindAllStringSubmatch(line, -1) {
			if sought := strings.Trim(match[1], `"'^$.*\`); sought != "" && hasWord(script, sought) {
				return true
			}
		}
	}
	return false
}

func sameLines(was, now [][]byte) bool {
	return slices.EqualFunc(was, now, func(a, b []byte) bool { return bytes.Equal(bytes.TrimRight(a, " \r"), bytes.TrimRight(b, " \r")) })
}

// doingNothing returns a script that does nothing, for the same interpreter. A Go file has to compile, so it exits at once instead.
func doingNothing(rel string, script []byte) []byte {
	if clause := goPackageClause().FindIndex(script); clause != nil && path.Ext(rel) == ".go" {
		return slices.Concat(script[:clause[1]], []byte(`; import ambitOS "os"`), script[clause[1]:], []byte("\nfunc init() { ambitOS.Exit(0) }\n"))
	}
	if first, _, _ := bytes.Cut(script, []byte("\n")); bytes.HasPrefix(first, []byte("#!")) {
		return append(slices.Clip(first), '\n')
	}
	return []byte("\n")
}
