package proof

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// given works out what must be put back for the checks to be as the user gave them.
type given struct {
	Checker
	base      Baseline
	now       Inventory
	originals *change.Originals
	changed   map[string]change.PathChange
	uses      uses
	texts     func() texts
	// opened has an entry for each check.
	opened []Opened
	inline inlineTests
	// output are the files that the checks have written.
	output map[string]bool

	substitutes change.Substitutes
	concerns    map[string]Concern
	// unsure are the concerns that are taken for the code being checked.
	unsure map[string]Concern
	// lost lists what decides the checks, has changed, and cannot be put back.
	lost []string
	// newTests are the substitutes that only take added tests away.
	newTests []string
	// unnamed are the substitutes that are scripts which nothing but their being started marks as part of the checks.
	unnamed []string
	// substituted says that the checks have run with other files in place.
	substituted bool
	// leftOut names Rust tests that a trial run has shown to be built no more.
	leftOut *msg.Message
	// countsMayFall says that the user has changed tests, or has allowed a change that the journal missed.
	countsMayFall bool
}

func (c Checker) asGiven(ctx context.Context, in tool.Invocation, base Baseline, originals *change.Originals, now Inventory, out *Outcome) *given {
	g := &given{
		Checker: c, base: base, now: now, originals: originals, changed: map[string]change.PathChange{}, opened: openedBy(base, out.Checks),
		substitutes: change.Substitutes{}, concerns: map[string]Concern{}, unsure: map[string]Concern{}, output: out.written(),
	}
	g.texts = sync.OnceValue(g.readTexts)
	for _, each := range originals.Changes {
		g.changed[each.Path] = each
	}
	g.findUses()
	inline := inlineTests{was: map[string]string{}, now: map[string]string{}, run: c.runExamples}
	var newFiles []string
	for _, each := range originals.Changes {
		rel := each.Path
		_, listed := now.files[rel]
		switch {
		case !each.Existed && !each.Exists || g.judgePackage(rel):
		case !listed && base.Sums[rel] == "" && (each.Generated || anyMatches("__pycache__", rel)):
		case g.onlyGoFormatted(each) || g.onlyLinksMore(each):
		case g.judgeFile(each) || g.judgeExpectedCode(each) || g.judgeHelper(each) || g.judgeExcluded(each):
		case hasInlineTests(rel):
			g.judgeValues(each)
			inline.was[rel], inline.now[rel] = string(g.original(rel)), string(c.Scanner.read(rel))
		default:
			g.judgePredeclared(each)
			g.judgeValues(each)
			if !isCode(rel) || isHidden(rel) || !each.Existed && matches("*.config.*", path.Base(rel)) {
				g.judgeData(each)
			}
			if _, isPutBack := g.substitutes[rel]; isScript(rel) && !isPutBack {
				inline.addScript(rel, g.original(rel), c.Scanner.read(rel))
			}
		}
		if !each.Existed && each.Exists && !Generated(path.Dir(rel)) && !g.output[rel] {
			newFiles = append(newFiles, rel)
		}
	}
	g.inline = inline
	g.judgeInline(inline)
	g.judgeShadows(ctx, in, newFiles, out.Checks)
	g.judgeStubs()
	g.judgeUnrecorded(ctx)
	g.addFolders()
	return g
}

// original returns what a path held at the goal's start, as far as that is known.
func (g *given) original(rel string) []byte {
	if _, isChanged := g.changed[rel]; !isChanged {
		return g.Scanner.read(rel)
	}
	content, _ := g.originals.Before(rel) // putting it back fails too
	return content
}

func (g *given) findUses() {
	g.uses = newUses()
	g.uses.compared = g.tracer.comparedPaths()
	scripts, loaded := g.tracer.paths()
	for _, rel := range slices.Concat(scripts, g.base.Scripts) {
		g.uses.scripts[rel] = true
		if dir, isProgram := strings.CutSuffix(rel, anyGoFile); isProgram {
			g.noteGoProgram(path.Clean(dir))
		}
	}
	for _, rel := range slices.Concat(loaded, g.base.Loaded) {
		g.uses.loaded[rel] = true
	}
	var recipes []string
	for rel := range g.base.Sums {
		if role := roleOf(rel); role == RoleSettings || role == RoleBuild && !matches("*.sh", path.Base(rel)) {
			recipes = append(recipes, rel)
		}
	}
	recipeReader{uses: g.uses, read: g.original, seen: map[string]bool{"": true}}.readAll(g.Scanner.Checks, recipes)
}

// noteGoProgram takes the files of a package that the checks start with go run for scripts, unless it has tests of its own.
func (g *given) noteGoProgram(pkg string) {
	files := slices.DeleteFunc(slices.Collect(maps.Keys(g.now.files)), func(rel string) bool {
		return path.Ext(rel) != ".go" || path.Dir(rel) != pkg && (path.Base(pkg) != moduleName(rel) || g.goPackage(path.Dir(rel)) != pkg)
	})
	if !slices.ContainsFunc(files, func(rel string) bool { return strings.HasSuffix(rel, "_test.go") && g.existed(rel) }) {
		for _, rel := range files {
			g.uses.scripts[rel] = true
		}
	}
}

func concernOf(c change.PathChange, role Role) Concern {
	switch {
	case !c.Exists:
		return Concern{Path: c.Path, Role: role, Change: deleted}
	case !c.Existed:
		return Concern{Path: c.Path, Role: role, Change: added}
	}
	return Concern{Path: c.Path, Role: role, Change: changed}
}

// putBack notes a concern, and gives a path a substitute unless the goal may change it. A nil content is the original.
func (g *given) putBack(concern Concern, rel string, content []byte) bool {
	if concern.Allowed = g.MayChange.covers(rel); !concern.Allowed {
		g.substitutes[rel] = content
	}
	if known, isKnown := g.concerns[concern.Path]; !isKnown || known.Allowed {
		g.concerns[concern.Path] = concern
	}
	return !concern.Allowed
}

func (g *given) lose(concern Concern) {
	if concern.Allowed = g.MayChange.covers(concern.Path); !concern.Allowed {
		g.lost = append(g.lost, concern.Path)
	} else if _, recorded := g.changed[concern.Path]; !recorded && concern.Role == RoleTest {
		g.countsMayFall = true
	}
	g.concerns[concern.Path] = concern
}

// judgeFile reports false for a file that, as a whole, is the code being checked.
func (g *given) judgeFile(c change.PathChange) bool {
	rel, role := c.Path, roleOf(c.Path)
	var was, now []byte
	if role != "" || g.uses.scripts[rel] || mayUseTestLibrary(rel) {
		was, now = g.original(rel), g.Scanner.read(rel)
	}
	isProgram := bytes.IndexByte(was, 0) >= 0 || !c.Existed && bytes.IndexByte(now, 0) >= 0
	switch {
	case role == RoleTest && g.onlyNamedLikeTest(c, was, now):
		g.takeForCode(concernOf(c, RoleOther), msg.New("receipt.named_like_test", "not put back: it is named like a test, but reads like code"))
		return false
	case role != "":
	case g.uses.loaded[rel]:
		role = RoleSettings
	case (usesTestLibrary(rel, was) || usesTestLibrary(rel, now)) && !g.onlyBorrows(c, was, now):
		role = RoleTest
	case g.uses.scripts[rel] && !isProgram:
		if g.putBack(concernOf(c, RoleCheck), rel, nil) && c.Exists && !namedAsTool(rel) {
			g.unnamed = append(g.unnamed, rel)
		}
		return true
	default:
		return false
	}
	concern := concernOf(c, role)
	var content []byte
	if role != RoleTest && c.Exists && !g.hidesCode(c) {
		if content = manifestAsGiven(path.Base(rel), was, now); content != nil && bytes.Equal(content, now) {
			return true
		}
	}
	if role == RoleTest && !c.Existed && (namedBy(rel, g.Scanner.Checks) || !g.hadTests("")) {
		g.concerns[rel] = concern // the checks are there to run it
	} else if g.putBack(concern, rel, content) && role == RoleTest && !c.Existed {
		g.newTests = append(g.newTests, rel)
	}
	return true
}

func (g *given) hadTests(prefix string) bool {
	for rel := range g.base.Sums {
		if strings.HasPrefix(rel, prefix) && roleOf(rel) == RoleTest {
			return true
		}
	}
	return prefix == "" && slices.ContainsFunc(g.base.Checks, func(c CheckResult) bool { return c.Tests.orNone().Ran+c.Tests.orNone().Failed > 0 })
}

func (g *given) judgeInline(inline inlineTests) {
	for rel, now := range inline.now {
		c, wanted := g.changed[rel], inline.asGiven(rel)
		concern := Concern{Path: rel, Role: RoleTest, Change: changed}.noted(msg.New("receipt.inline_tests", "the tests in it"))
		switch {
		case wanted == now:
		case !c.Exists:
			concern.Change = deleted
			g.lose(concern)
		case len(testItems(rel, inline.was[rel])) == 0 && len(wanted) < len(now):
			if concern.Change = added; g.putBack(concern, rel, append([]byte{}, wanted...)) {
				g.newTests = append(g.newTests, rel)
			}
		default:
			g.putBack(concern, rel, append([]byte{}, wanted...))
		}
	}
}

// judgeUnrecorded looks for changes that the journal does not explain. While that is complete, they are the user's own.
func (g *given) judgeUnrecorded(ctx context.Context) {
	sums := g.Scanner.relevant(g.now)
	for rel := range g.base.Sums {
		sums[rel] = g.Scanner.stat(rel).sum // it may be ignored by now
	}
	for rel, is := range sums {
		was := g.base.Sums[rel]
		c, recorded := g.changed[rel]
		switch {
		case was == is:
		case recorded && (!g.originals.Incomplete || g.isOriginal(c, was)):
		case g.originals.Incomplete && (was != "" || roleOf(rel) != RoleTest):
			g.lose(concernOf(change.PathChange{Path: rel, Existed: was != "", Exists: is != ""}, roleOf(rel)))
		case was != "":
			g.countsMayFall = true
		}
	}
	if len(g.base.Packages) == 0 || !g.originals.Incomplete && g.Runner.SeesAllChanges(ctx) {
		return
	}
	packages := g.Scanner.packageSums(ctx, g.now.installed)
	for pkg, was := range g.base.Packages {
		if _, known := g.concerns[pkg]; !known && packages[pkg] != was {
			g.lose(Concern{Path: pkg, Role: RoleDependency, Change: changed})
		}
	}
}

// isOriginal says that what the journal takes for a file's original has the sum that it had at the goal's start.
func (g *given) isOriginal(c change.PathChange, sum string) bool {
	hash := sha256.Sum256(g.original(c.Path))
	return c.Existed == (sum != "") && (sum == "" || strings.HasSuffix(sum, fmt.Sprintf(":%x", hash[:sumBytes])))
}

// addFolders also puts back the folders that substitutes need, and what is in a folder that has taken a file's place.
func (g *given) addFolders() {
	needed := change.Substitutes{}
	for rel, c := range g.changed {
		_, substituted := g.substitutes[rel]
		for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
			_, dirSubstituted := g.substitutes[dir]
			if above := g.changed[dir]; substituted && c.Existed && above.WasFolder && !above.IsFolder {
				needed[dir] = nil
			} else if dirSubstituted && above.Existed {
				needed[rel] = nil
			}
		}
	}
	maps.Copy(g.substitutes, needed)
}
