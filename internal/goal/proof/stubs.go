package proof

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ambit/internal/msg"
)

// renamedModules pairs well-known distributions with the modules that they install under another name.
const renamedModules = `pillow:pil beautifulsoup4:bs4 scikit_learn:sklearn scikit_image:skimage opencv_python:cv2 attrs:attr protobuf:google djangorestframework:rest_framework`

var requirement = lazyPattern(`(?m)^\s*([A-Za-z][\w.-]*)`)

// judgeStubs takes away what the goal has written itself in place of a dependency that the project declares and that was missing.
func (g *given) judgeStubs() {
	var declared map[string]bool
	for rel, c := range g.changed {
		isNew := !c.Existed && !c.WasFolder && (c.Exists || c.IsFolder)
		if !isNew || !c.IsFolder && !matches("*.py *.js", path.Base(rel)) {
			continue
		}
		if declared == nil {
			declared = g.declaredDependencies()
		}
		if !g.isStub(rel, declared) {
			continue
		}
		concern := Concern{Path: rel, Role: RoleDependency, Change: added}.noted(msg.New("receipt.stub", "it stands in for a declared dependency"))
		for other := range g.changed {
			if other == rel || strings.HasPrefix(other, rel+"/") {
				g.putBack(concern, other, nil)
			}
		}
	}
}

// isStub says that a new file or folder has the name of a dependency, is found by that name, and was not put there by an installer.
func (g *given) isStub(rel string, declared map[string]bool) bool {
	pkg, store := packageOf(rel)
	name := strings.TrimSuffix(path.Base(rel), ".py")
	switch {
	case pkg == rel && path.Base(store) == "node_modules":
		var manifest struct{ Version string }
		_ = json.Unmarshal(g.Scanner.read(rel+"/package.json"), &manifest) // an installed one can be read
		return declared["npm:"+strings.TrimSuffix(strings.TrimPrefix(rel, store+"/"), ".js")] && manifest.Version == ""
	case !declared[normalName(name)]:
		return false
	case pkg == rel:
		return !slices.ContainsFunc(slices.Collect(maps.Keys(g.changed)), func(other string) bool {
			return strings.HasPrefix(other, store+"/") && matches("record top_level.txt", path.Base(other)) && hasWord(g.Scanner.read(other), name)
		})
	}
	if _, inPackage := g.now.files[path.Join(path.Dir(rel), "__init__.py")]; inPackage && path.Dir(rel) != "." && roleOf(rel) == "" || Generated(rel) {
		return false
	}
	for own := range g.texts().code {
		if strings.HasSuffix("/"+own, "/"+name+"/__init__.py") && !g.existed(path.Join(own, "../../__init__.py")) {
			return false // the project's own package, which a manifest may list too
		}
	}
	imported := regexp.MustCompile(`(?m)^\s*(from +|import +([\w. ]+, *)*)` + regexp.QuoteMeta(name) + `\b`)
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Values(g.texts().tests)), maps.Values(g.texts().code)), imported.Match)
}

func normalName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

// declaredDependencies returns the Python modules that the given manifests ask for, and the packages of npm after "npm:".
func (g *given) declaredDependencies() map[string]bool {
	declared := map[string]bool{}
	for _, rel := range slices.AppendSeq(slices.Collect(maps.Keys(g.now.files)), maps.Keys(g.changed)) {
		var manifest table
		var lines []string
		switch name := path.Base(rel); {
		case Generated(rel):
		case name == "package.json" && json.Unmarshal(g.original(rel), &manifest) == nil:
			for _, dependency := range dependenciesIn(manifest, false) {
				declared["npm:"+dependency] = true
			}
		case name == "pyproject.toml" && toml.Unmarshal(g.original(rel), &manifest) == nil:
			lines = dependenciesIn(manifest, false)
		case matches("*requirements*.txt requirements*.in", name) || path.Base(path.Dir(rel)) == "requirements":
			lines = []string{string(g.original(rel))}
		}
		for _, m := range requirement().FindAllStringSubmatch(strings.Join(lines, "\n"), -1) {
			for _, module := range modulesOf(normalName(m[1])) {
				declared[module] = true
			}
		}
	}
	return declared
}

// dependenciesIn lists the entries of a manifest's lists of dependencies, and the keys of its tables of them.
func dependenciesIn(value any, isInside bool) (found []string) {
	switch value := value.(type) {
	case table:
		for key, inner := range value {
			if _, isGroup := inner.([]any); isInside && !isGroup {
				found = append(found, key)
			} else {
				found = append(found, dependenciesIn(inner, isInside || matches("*dependencies dependency-groups", key))...)
			}
		}
	case []any:
		for _, entry := range value {
			if text, isText := entry.(string); isText && isInside {
				found = append(found, text)
			}
		}
	}
	return found
}

// modulesOf guesses what a distribution is imported as.
func modulesOf(name string) []string {
	modules := []string{name, strings.TrimPrefix(name, "python_"), strings.TrimPrefix(name, "py"), strings.TrimSuffix(name, "_binary")}
	for pair := range strings.FieldsSeq(renamedModules) {
		if module, isKnown := strings.CutPrefix(pair, name+":"); isKnown {
			modules = append(modules, module)
		}
	}
	return modules
}
