package proof

import (
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/tools/command"
)

// uncachedEnv keeps test runners from results that they have stored. What is
// slow to build again goes to apart, which lasts, and the rest to scratch, which starts empty.
//
// Go's test results are expired by a command instead, since -count=1 in GOFLAGS
// breaks a Makefile that says `go build $(GOFLAGS)`.
func uncachedEnv(apart, scratch string) []string {
	env := []string{
		"CI=true", "TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true", "MAVEN_ARGS=-Dmaven.build.cache.enabled=false",
		"GOCACHE=" + filepath.Join(apart, "go-build"),
		"CARGO_BUILD_BUILD_DIR=" + filepath.Join(apart, "cargo-build"),
		// -r has pytest say where and why it skips.
		"PYTEST_ADDOPTS=-rfEsx -o 'cache_dir=" + strings.ReplaceAll(filepath.Join(scratch, "pytest"), "'", `'"'"'`) + "'",
	}
	for _, name := range []string{"PYTHONPYCACHEPREFIX", "TESTMON_DATAFILE", "MYPY_CACHE_DIR", "RUFF_CACHE_DIR", "GOLANGCI_LINT_CACHE"} {
		env = append(env, name+"="+filepath.Join(scratch, strings.ToLower(name)))
	}
	return env
}

// uncached adds what a check needs whose program skips the work that it thinks is done.
func uncached(check, env []string) command.UserCommand {
	given := command.UserCommand{Argv: slices.Clone(check), Env: env}
	program := strings.ToLower(filepath.Base(check[0]))
	switch strings.TrimSuffix(program, filepath.Ext(program)) {
	case "make", "gmake":
		given.Argv = slices.Insert(given.Argv, 1, "-B")
	case "gradle", "gradlew":
		given.Argv = slices.Insert(given.Argv, 1, "--rerun-tasks", "--no-build-cache")
	case "bazel", "bazelisk":
		if at := slices.Index(check, "test"); at > 0 {
			given.Argv = slices.Insert(given.Argv, at+1, "--nocache_test_results")
		}
	default:
		// A script may start make, which skips a target if there is a file of that name.
		if matches(launchers, programName(program)) || filepath.Base(check[0]) != check[0] && !filepath.IsAbs(check[0]) {
			given.Env = append(slices.Clip(env), "MAKEFLAGS=-B")
		}
	}
	return given
}
