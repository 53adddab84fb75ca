package proof

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/change/swap"
)

// maxManifest is how much of a project's file is read.
const maxManifest = 1 << 20

// Suggestion is a check that a project's files call for.
type Suggestion struct {
	Argv []string
	// Source is the file that does.
	Source string
}

// project is the top folder of a workspace.
type project struct{ *os.Root }

// Suggest returns the likely checks of the project in root. It runs nothing.
func Suggest(root *os.Root) []Suggestion {
	p := project{root}
	var all []Suggestion
	offer := func(source string, lines ...string) {
		for _, line := range lines {
			if source != "" {
				all = append(all, Suggestion{strings.Fields(line), source})
			}
		}
	}
	offer(p.first("go.mod"), "go test ./...", "go vet ./...")
	offer(p.first("package.json"), p.scripts()...)
	offer(p.first("Cargo.toml"), "cargo test")
	offer(p.pytestSource(), p.python()+" -m pytest")
	offer(p.first("gradlew"), "./gradlew --offline test")
	offer(p.first("pom.xml"), "mvn --offline test")
	makefile := p.first("GNUmakefile", "Makefile", "makefile")
	offer(makefile, p.targets(makefile)...)
	return all
}

// first returns the first of the names that exists.
func (p project) first(names ...string) string {
	for _, name := range names {
		if _, err := p.Lstat(name); err == nil {
			return name
		}
	}
	return ""
}

// text is empty for a file that cannot be read.
func (p project) text(name string) string {
	file, err := swap.Open(p.Root, name, swap.File)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(file, maxManifest), unicode.BOMOverride(transform.Nop)))
	return string(text)
}

func (p project) scripts() (lines []string) {
	var manifest struct{ Scripts map[string]any }
	_ = json.Unmarshal([]byte(p.text("package.json")), &manifest) // a broken one suggests nothing
	manager := map[string]string{"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun", "": "npm"}[p.first("pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")]
	for _, name := range []string{"test", "check", "typecheck", "lint"} {
		if script, _ := manifest.Scripts[name].(string); script != "" && !strings.Contains(script, "no test specified") {
			lines = append(lines, manager+" run "+name)
		}
	}
	return lines
}

func (p project) pytestSource() string {
	if name := p.first("pytest.ini", "pytest.toml", "conftest.py"); name != "" {
		return name
	}
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini"} {
		if strings.Contains(p.text(name), "pytest") {
			return name
		}
	}
	for _, pattern := range []string{"test_*.py", "test*/test_*.py"} {
		if found, _ := fs.Glob(p.FS(), pattern); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

func (p project) python() string {
	if own := p.first(".venv/bin/python", "venv/bin/python"); own != "" {
		return own
	}
	return "python3"
}

func (p project) targets(makefile string) (lines []string) {
	var defined []string
	for line := range strings.Lines(p.text(makefile)) {
		if names, rest, rule := strings.Cut(line, ":"); rule && line[0] != '\t' && !strings.ContainsAny(names, "#=") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			defined = append(defined, strings.Fields(names)...)
		}
	}
	for _, target := range []string{"test", "check", "lint"} {
		if slices.Contains(defined, target) {
			lines = append(lines, "make "+target)
		}
	}
	return lines
}
