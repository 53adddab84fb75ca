package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/workspace"
)

// environment returns Git's whole environment, but for the overrides.
func environment(dir string, environ []string) []string {
	return proc.SetEnv(proc.CleanEnv(environ),
		"PATH="+strings.Join(searchPath(dir, environ), string(os.PathListSeparator)),
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // for versions that do not know the line above
	)
}

// searchPath is PATH without the entries that the content of dir could supply.
func searchPath(dir string, environ []string) []string {
	path := proc.Getenv(environ, "PATH")
	if path == "" {
		path = os.Getenv("PATH")
	}
	return slices.DeleteFunc(filepath.SplitList(path), func(entry string) bool {
		_, inside := workspace.Within(dir, entry)
		return inside || !filepath.IsAbs(entry)
	})
}

func findProgram(dir string, environ []string) (string, error) {
	for _, entry := range searchPath(dir, environ) {
		program, err := proc.LookPath(filepath.Join(entry, "git"), "", nil)
		if err != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(program)
		if _, inside := workspace.Within(dir, target); err == nil && !inside {
			return program, nil
		}
	}
	return "", msg.New("git.not_installed", "{cause}: no git was found on PATH outside the workspace; install Git", ErrNoRepo)
}
