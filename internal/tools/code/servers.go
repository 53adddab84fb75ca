package code

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/tools/code/lsp"
	"ambit/internal/workspace"
)

// Server describes a language server.
type Server struct {
	Name string
	Argv []string
	// Extensions are those of its files, each with its dot.
	Extensions []string
	// Path is the program. Find sets it.
	Path string

	// projectFiles are patterns for the names of the files that make a project of its language.
	// The server is started anew when one of them changes.
	projectFiles string
	options      lsp.Options
	// wholeProject says that it reports on the files that it has not been shown, too.
	wholeProject bool
	// usable, if set, tells the server from another program of its name.
	usable func(path string, environ []string) bool
}

type settings = map[string]any

// known lists the servers that need no setting up, the better of two first.
func known() []Server {
	scripts := strings.Fields(".ts .tsx .mts .cts .js .jsx .mjs .cjs")
	const nodeProject = "tsconfig*.json jsconfig.json package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock"
	return []Server{{
		Name: "gopls", Argv: []string{"gopls"}, Extensions: []string{".go"}, projectFiles: "go.mod go.sum go.work", wholeProject: true,
		options: lsp.Options{Section: "gopls", Progress: "diagnosing", Settings: settings{
			"verboseWorkDoneProgress": true, "diagnosticsDelay": "0s", "staticcheck": false,
			// These give only warnings, and would first analyse every dependency.
			"analyses": settings{"printf": false, "lostcancel": false, "deprecated": false, "gofix": false, "inline": false, "nilness": false, "unusedwrite": false},
		}},
	}, {
		Name: "tsc", Argv: []string{"tsc", "--lsp", "--stdio"}, Extensions: scripts, projectFiles: nodeProject, usable: isNativeTypeScript,
	}, {
		Name: "typescript-language-server", Argv: []string{"typescript-language-server", "--stdio"}, Extensions: scripts, projectFiles: nodeProject,
		// The syntax server would answer from one file while the project loads.
		options: lsp.Options{Settings: settings{"disableAutomaticTypingAcquisition": true, "tsserver": settings{"useSyntaxServer": "never"}}},
	}, {
		Name: "pyright", Argv: []string{"pyright-langserver", "--stdio"}, Extensions: []string{".py", ".pyi"},
		projectFiles: "pyproject.toml pyrightconfig.json setup.py setup.cfg requirements*.txt uv.lock poetry.lock",
	}, {
		Name: "rust-analyzer", Argv: []string{"rust-analyzer"}, Extensions: []string{".rs"}, projectFiles: "Cargo.toml Cargo.lock", usable: isNoEmptyProxy,
		options: lsp.Options{Section: "rust-analyzer", Status: true, Settings: settings{
			"checkOnSave": false, "cachePriming": settings{"enable": false},
			// Most errors about names and types are among these.
			"diagnostics": settings{"experimental": settings{"enable": true}},
		}},
	}}
}

// Find returns the servers that are installed, the user's own first. It starts nothing.
// A known server is not looked for in the folders that runs can change. One of the user's may be there, by a path from dir.
func Find(own []Server, environ []string, dir string, writable []string) (found []Server) {
	folders := slices.DeleteFunc(filepath.SplitList(proc.Getenv(environ, "PATH")), func(folder string) bool {
		resolved, _ := filepath.EvalSymlinks(folder) // one that is missing holds nothing
		return slices.ContainsFunc(writable, func(top string) bool {
			_, inside := workspace.Within(top, cmp.Or(resolved, folder))
			return inside
		})
	})
	path := []string{"PATH=" + strings.Join(folders, string(os.PathListSeparator))}
	for _, s := range slices.Concat(own, known()) {
		var err error
		if s.Path, err = proc.LookPath(s.Argv[0], dir, path); err == nil && (s.usable == nil || s.usable(s.Path, environ)) {
			found = append(found, s.likeKnown())
		}
	}
	return found
}

// likeKnown gives a server of the user's the settings of the known one that is the same program.
func (s Server) likeKnown() Server {
	for _, other := range known() {
		if filepath.Base(s.Argv[0]) == other.Argv[0] {
			s.projectFiles, s.options, s.wholeProject = other.projectFiles, other.options, other.wholeProject
		}
	}
	return s
}

// isNativeTypeScript reports whether a tsc is of version 7 or later, and so is a language server too.
func isNativeTypeScript(path string, _ []string) bool {
	target, _ := filepath.EvalSymlinks(path) // on failure nothing is found
	manifest, _ := os.ReadFile(filepath.Join(target, "..", "..", "package.json"))
	var installed struct{ Name, Version string }
	if json.Unmarshal(manifest, &installed) != nil {
		return false
	}
	major, _, _ := strings.Cut(installed.Version, ".")
	number, _ := strconv.Atoi(major)
	return installed.Name == "typescript" && number >= 7
}

// isNoEmptyProxy is false for the program that rustup puts on PATH when no toolchain has the real one.
func isNoEmptyProxy(path string, environ []string) bool {
	program, _ := os.Stat(path)
	if rustup, err := os.Stat(filepath.Join(filepath.Dir(path), "rustup")); err != nil || !os.SameFile(program, rustup) {
		return true
	}
	home := cmp.Or(proc.Getenv(environ, "RUSTUP_HOME"), filepath.Join(proc.Getenv(environ, "HOME"), ".rustup"))
	installed, _ := filepath.Glob(filepath.Join(home, "toolchains", "*", "bin", filepath.Base(path)))
	return len(installed) > 0
}

func (s Server) handles(name string) bool { return slices.Contains(s.Extensions, filepath.Ext(name)) }

func (s Server) isProjectFile(name string) bool {
	for pattern := range strings.FieldsSeq(s.projectFiles) {
		if matches, _ := filepath.Match(pattern, name); matches {
			return true
		}
	}
	return false
}

// languageOf returns the protocol's name for a file's language.
func languageOf(path string) string {
	switch extension := strings.TrimPrefix(filepath.Ext(path), "."); extension {
	case "ts", "mts", "cts":
		return "typescript"
	case "js", "mjs", "cjs":
		return "javascript"
	case "tsx":
		return "typescriptreact"
	case "jsx":
		return "javascriptreact"
	case "py", "pyi":
		return "python"
	case "rs":
		return "rust"
	case "rb":
		return "ruby"
	case "cs":
		return "csharp"
	case "kt":
		return "kotlin"
	case "sh":
		return "shellscript"
	case "h", "hpp", "cc", "cxx":
		return "cpp"
	default:
		return extension
	}
}
