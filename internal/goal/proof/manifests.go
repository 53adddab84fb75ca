package proof

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A manifest lists dependencies, which a goal may change, beside settings that decide what the checks do.
// These are the paths of those settings.
const (
	packageSettings = `scripts config workspaces overrides resolutions pnpm jest vitest mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier xo standard`
	cargoSettings   = `patch replace profile lints test bench example lib/test lib/doctest lib/harness lib/path package/build package/autotests package/autolib package/autobins
		package/autoexamples workspace/default-members workspace/exclude workspace/lints`
	pythonSettings = `tool/pytest tool/coverage tool/tox tool/mypy tool/pyright tool/ty tool/ruff tool/black tool/isort tool/pylint tool/flake8 tool/poe tool/taskipy
		tool/hatch/envs tool/pdm/scripts tool/uv/override-dependencies project/entry-points/pytest11`
)

type table = map[string]any

// manifestAsGiven returns a manifest with its new dependencies and its old settings, which is now itself if those
// have not changed. It returns nil if the file is no manifest, or cannot be read as one.
func manifestAsGiven(name string, was, now []byte) []byte {
	switch name {
	case "go.mod":
		return goModAsGiven(was, now)
	case "package.json":
		encode := func(value any) ([]byte, error) { return json.MarshalIndent(value, "", "  ") }
		return settingsAsGiven(was, now, packageSettings, json.Unmarshal, encode)
	case "Cargo.toml":
		return settingsAsGiven(was, now, cargoSettings, toml.Unmarshal, toml.Marshal)
	case "pyproject.toml":
		return settingsAsGiven(was, now, pythonSettings, toml.Unmarshal, toml.Marshal)
	}
	return nil
}

func settingsAsGiven(was, now []byte, settings string, decode func([]byte, any) error, encode func(any) ([]byte, error)) []byte {
	var old, current, merged table
	if len(was) > 0 && decode(was, &old) != nil || decode(now, &current) != nil || decode(now, &merged) != nil || merged == nil {
		return nil
	}
	for setting := range strings.FieldsSeq(settings) {
		restoreKey(old, merged, strings.Split(setting, "/"))
	}
	keepSources(old, merged)
	if reflect.DeepEqual(current, merged) {
		return now
	}
	text, err := encode(merged)
	if err != nil {
		return nil
	}
	return append(text, '\n')
}

func restoreKey(old, merged table, keys []string) {
	value, existed := old[keys[0]]
	switch inner, isTable := merged[keys[0]].(table); {
	case len(keys) > 1:
		oldInner, _ := value.(table)
		if !isTable {
			inner = table{}
		}
		if restoreKey(oldInner, inner, keys[1:]); len(inner) > 0 {
			merged[keys[0]] = inner
		}
	case existed:
		merged[keys[0]] = value
	default:
		delete(merged, keys[0])
	}
}

// keepSources has each dependency of a crate come from where it did, and keeps the members that a workspace had.
func keepSources(old, merged table) {
	for key, value := range old {
		oldInner, _ := value.(table)
		inner, _ := merged[key].(table)
		switch {
		case inner == nil:
		case strings.HasSuffix(key, "dependencies"):
			for name, was := range oldInner {
				if is, kept := inner[name]; kept && sourceOf(is) != sourceOf(was) {
					inner[name] = was
				}
			}
		case key == "workspace":
			was, _ := oldInner["members"].([]any)
			is, _ := inner["members"].([]any)
			for _, member := range was {
				if !slices.ContainsFunc(is, func(other any) bool { return reflect.DeepEqual(other, member) }) {
					is = append(is, member)
					inner["members"] = is
				}
			}
			keepSources(oldInner, inner)
		}
	}
}

func sourceOf(dependency any) (source [3]string) {
	fields, _ := dependency.(table)
	for i, key := range []string{"path", "git", "package"} {
		source[i], _ = fields[key].(string)
	}
	return source
}

// goModAsGiven keeps the old replace, exclude, ignore and godebug directives. A new module may come with a replacement.
func goModAsGiven(was, now []byte) []byte {
	_, old := splitGoMod(was)
	rest, current := splitGoMod(now)
	wanted := slices.Clone(old)
	for _, directive := range current {
		words := strings.Fields(directive)
		if words[0] == "replace" && len(words) > 1 && !slices.Contains(strings.Fields(string(was)), strings.Trim(words[1], "\"`")) {
			wanted = append(wanted, directive)
		}
	}
	slices.Sort(wanted)
	if slices.Sort(current); slices.Equal(wanted, current) {
		return now
	}
	return []byte(rest + "\n" + strings.Join(wanted, "\n") + "\n")
}

// splitGoMod takes those directives out of a go.mod, and gives each on a line of its own.
func splitGoMod(content []byte) (rest string, directives []string) {
	var kept strings.Builder
	block := ""
	for line := range strings.Lines(string(content)) {
		code, _, _ := strings.Cut(line, "//")
		words := strings.Fields(strings.Replace(code, "(", " (", 1))
		switch {
		case len(words) == 0:
			kept.WriteString(line)
		case block != "" && words[0] == ")":
			block = ""
		case block != "":
			directives = append(directives, block+" "+strings.Join(words, " "))
		case !matches("replace exclude ignore godebug", words[0]):
			kept.WriteString(line)
		case words[len(words)-1] == "(":
			block = words[0]
		default:
			directives = append(directives, strings.Join(words, " "))
		}
	}
	return kept.String(), directives
}
