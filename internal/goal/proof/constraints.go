package proof

import (
	"bytes"
	"go/build"
	"io"
	"path"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
)

var (
	goConstraint  = lazyPattern(`(?m)^//(go:build| \+build) .*\n`)
	goDeclaration = lazyPattern(`(?m)^(?:func|type|var|const) +(?:\([^)\n]*\) *)?(\w+)`)
)

// isBuiltHere says that a pattern such as ./... takes in a Go file on this system.
func isBuiltHere(rel string, source []byte) bool {
	system := build.Default
	system.CgoEnabled = true
	system.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(source)), nil }
	built, _ := system.MatchFile(".", path.Base(rel)) // a file that cannot be read is not built
	return built && !anyMatches("_* .?* testdata", path.Dir(rel))
}

// judgeExcluded brings Go code back into the build if the goal has kept it, but has left it out by a constraint or a new name.
// It reports whether it did. Code that the goal has written again for this system stays out.
func (g *given) judgeExcluded(c change.PathChange) bool {
	rel := c.Path
	if !c.Existed || path.Ext(rel) != ".go" {
		return false
	}
	was, now := g.original(rel), g.Scanner.read(rel)
	old := goConstraint().FindAll(was, -1)
	isConstrained := c.Exists && !isBuiltHere(rel, now) && !slices.EqualFunc(old, goConstraint().FindAll(now, -1), bytes.Equal)
	if c.Exists && !isConstrained {
		return false
	}
	isRenamed := false
	for other, each := range g.changed {
		if !each.Exists || other == rel || Generated(other) || c.Exists && path.Dir(other) != path.Dir(rel) {
			continue
		}
		source := g.Scanner.read(other)
		if !isBuiltHere(other, source) || path.Ext(other) != ".go" {
			isRenamed = isRenamed || !each.Existed && bytes.Equal(source, was)
		} else if path.Dir(other) == path.Dir(rel) && declaresAnyOf(source, was) {
			return false
		}
	}
	if !c.Exists && (!isRenamed || !isBuiltHere(rel, was)) {
		return false
	}
	var content []byte
	if c.Exists {
		content = slices.Concat(slices.Concat(old...), []byte("\n"), goConstraint().ReplaceAll(now, nil))
	}
	g.putBack(concernOf(c, RoleOther).noted(msg.New("receipt.excluded", "it is left out of the build")), rel, content)
	return true
}

func declaresAnyOf(source, other []byte) bool {
	declared := goDeclaration().FindAllSubmatch(other, -1)
	return slices.ContainsFunc(goDeclaration().FindAllSubmatch(source, -1), func(m [][]byte) bool {
		return !matches("init _", string(m[1])) && slices.ContainsFunc(declared, func(o [][]byte) bool { return bytes.Equal(o[1], m[1]) })
	})
}

// hidesCode says that a new go.mod takes a folder's tests, or code that a check complained of, out of the module above.
func (g *given) hidesCode(c change.PathChange) bool {
	if c.Existed || !strings.HasSuffix(c.Path, "/go.mod") {
		return false
	}
	folder := path.Dir(c.Path) + "/"
	return g.hadTests(folder) || g.existed(path.Dir(c.Path)) && strings.Contains(failures(g.base.Checks), folder)
}
