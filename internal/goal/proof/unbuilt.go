package proof

import (
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// stillUntested asks for one more test for each package or module that did not build or load at the start,
// unless that has no tests and is still part of the check.
func (g *given) stillUntested(check []string, was TestCount, start TestDetails, now CheckResult) *msg.Message {
	owing := slices.DeleteFunc(slices.Clone(start.Unbuilt), func(pkg string) bool {
		return slices.Contains(now.details.withoutTests, pkg) && len(g.goTestsOf([]string{pkg}, check)) == 0
	})
	owing = append(owing, slices.DeleteFunc(slices.Clone(start.Unloaded), g.isPackageWithoutTests)...)
	wanted := was.Ran + len(owing)
	isNamed := len(start.Unbuilt)+len(start.Unloaded) > 0
	if wanted == 0 && was.Failed > 0 && !isNamed && (!start.RustFailed || now.Tests == nil || g.hadRustTests()) {
		wanted = 1
	}
	switch ran := now.Tests.orNone().Ran + now.details.uncounted; {
	case ran >= wanted || ran >= wanted-g.testsGivenUp(check):
		return nil
	case len(owing) == 0:
		return noTestRan(check)
	}
	return msg.New("receipt.still_untested", "In `{command}`, these did not build or load at the start, and some seem to be left out now: {names}.", proc.Join(check), owing[:min(len(owing), maxListed)])
}

// isPackageWithoutTests says that a Python package is still there, and was given no tests.
func (g *given) isPackageWithoutTests(module string) bool {
	folder := "/" + strings.ReplaceAll(module, ".", "/") + "/"
	for test := range g.texts().tests {
		if strings.Contains("/"+test, folder) {
			return false
		}
	}
	for rel := range g.now.files {
		if strings.HasSuffix("/"+rel, folder+"__init__.py") && g.existed(rel) {
			return true
		}
	}
	return false
}

func (g *given) hadRustTests() bool {
	for _, sources := range []map[string][]byte{g.texts().tests, g.texts().code} {
		for rel := range sources {
			if path.Ext(rel) == ".rs" && (roleOf(rel) == RoleTest || declaresTest().Match(g.original(rel)) || len(rustTestItems(string(g.original(rel)))) > 0) {
				return true
			}
		}
	}
	return false
}
