package proof

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/workspace"
)

// Role is how a file affects checks.
type Role string

// The values of Role.
const (
	RoleTest     Role = "test"
	RoleBuild    Role = "build_script"
	RoleSettings Role = "runner_setting"
	// RoleCheck is a script that a check starts.
	RoleCheck Role = "check"
	// RoleDependency is an installed package, or a file that takes its place.
	RoleDependency Role = "dependency"
	// RoleOther is any other file.
	RoleOther Role = "file"
)

// The patterns below are in lower case, and apply to one name of a path.
const (
	testFolders = `test tests testdata testing __tests__ __mocks__ __snapshots__ __fixtures__ fixtures spec specs e2e cypress *.tests *.test *_test *_tests *-tests
		testutil* test[_\-]util* testhelper* test[_\-]helper* snapshots golden expected`
	// Of those folders, these may as well hold the code being checked.
	ambiguousFolders = `spec specs snapshots testing fixtures`
	testFiles        = `*_test.* *_tests.* test_* test.* tests.* *.test.* *.spec.* *_spec.* *-test.* *.cy.* *.snap *.golden *.feature *.bats *.t
		expected.* *.expected *[._\-]expected.* *.approved.* *.ambr testutil*.* testhelper*.*`
	buildFiles = `makefile makefile.* gnumakefile *.mk cmakelists.txt *.cmake meson.build configure configure.ac justfile .justfile taskfile.y*ml rakefile *.rake magefile.go
		package.json setup.py noxfile.py build.rs cargo.toml go.mod go.work pom.xml *.gradle *.gradle.kts gradlew gradlew.bat mvnw mvnw.cmd build.sbt
		build build.bazel module.bazel workspace *.bzl *.csproj *.fsproj *.sln directory.build.* gemfile composer.json mix.exs build.zig package.swift deno.json*
		build.sh check.sh ci.sh lint.sh run[_\-]tests* run[_\-]test.sh runtests*`
	settingsFolders = `.cargo .mvn .nextest`
	settingsFiles   = `conftest.py pytest.ini .pytest.ini pytest.toml pyproject.toml tox.ini setup.cfg .coveragerc mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 .pylintrc
		sitecustomize.py usercustomize.py *.pth pytest.py unittest.py pyrightconfig.json
		jest.config.* vite.config.* babel.config.* eslint.config.* prettier.config.* playwright.config.* cypress.config.* ava.config.* jest.setup.* vitest.* setuptests.* karma.conf.* .mocharc* .nycrc* .c8rc* .babelrc* .swcrc
		tsconfig*.json .eslintrc* .eslintignore .oxlintrc* biome.json* .npmrc .yarnrc* .pnpmfile.* bunfig.toml turbo.json nx.json project.json pnpm-workspace.yaml
		.golangci.* rust-toolchain* clippy.toml .clippy.toml nextest.toml gradle.properties gradle-wrapper.* junit-platform.properties testng.xml .bazelrc
		.rspec .rubocop.yml phpunit.xml* *.runsettings .pre-commit-config.yaml .gitignore .gitattributes .tool-versions .python-version .pytest.toml`
	// A script of one of these names or in one of these folders is a tool of the project, and never the code being checked.
	toolFolders = `scripts script tools tool hack ci .ci .github`
	toolNames   = `check* selfcheck* selftest* self[_\-]check* verify* validate* lint* build* ci ci.*`
	// Python's -m looks in the working folder first, so a top folder of one of these names takes the runner's place.
	shadowFolders     = `pytest _pytest unittest`
	dependencyFolders = `node_modules .venv venv .tox`
	fixtureFolders    = `testdata fixtures __fixtures__ __snapshots__`
	sourceFiles       = `*.go *.py *.rs *.ts *.tsx *.jsx *.java *.kt *.c *.cc *.cpp *.h *.rb *.sh *.cs *.php *.test.js *.test.?js *.spec.js *.spec.?js`
	otherCodeFiles    = `*.js *.[cm][jt]s *.vue *.svelte *.hpp *.swift *.scala *.lua *.pl *.pm *.ex *.exs *.zig *.dart *.bash
		*.pyi *.pyx *.pxd *.cxx *.hh *.hxx *.inl *.s *.asm *.m *.mm *.cu *.f *.f90 *.hs *.ml *.mli *.fs *.vb *.erl *.hrl *.clj *.clj[sc] *.lisp *.el *.scm *.rkt
		*.r *.jl *.nim *.cr *.d *.v *.sv *.vhd *.elm *.gleam *.groovy *.kts *.sol *.tf *.tcl *.awk *.ps1 *.zsh *.fish *.astro *.css *.s[ac]ss *.less *.proto *.y *.l`
	// lockFiles follow from the dependencies, which a goal may change.
	lockFiles = `*.lock *.lockb *.lockfile *-lock.* *.lock.json go.sum go.work.sum npm-shrinkwrap.json package.resolved requirements*.txt modules.txt`
	// Frameworks load what is in these folders though no code names it.
	resourceFolders = `templates views layouts locale locales i18n translations resources static public assets migrations config`
	expectedNames   = `expected expected[._\-]* *[._\-]expected.* golden golden[._\-]* *.golden.* *.approved.*`
)

func matches(patterns, name string) bool {
	name = strings.ToLower(name)
	for pattern := range strings.FieldsSeq(patterns) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

func anyMatches(patterns, rel string) bool {
	return slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool { return matches(patterns, name) })
}

// Generated reports whether a path is, or is in, a tool's cache or a folder of installed packages.
func Generated(rel string) bool {
	return workspace.InCache(rel) || anyMatches(dependencyFolders, rel)
}

func holdsDependencies(folder string) bool { return matches(dependencyFolders, path.Base(folder)) }

// IsReport says that checks are expected to write the path. A fixture is none, whatever its name.
func IsReport(rel string) bool {
	isOutput := workspace.InReport(rel) || anyMatches("target", rel)
	return isOutput && !isSource(rel) && !anyMatches(fixtureFolders, path.Dir(rel)) && !anyMatches(expectedNames, rel)
}

// isSource goes by the name. Of JavaScript it takes only tests, since reports and bundles are full of the rest.
func isSource(rel string) bool { return matches(sourceFiles, path.Base(rel)) }

func isCode(rel string) bool { return isSource(rel) || matches(otherCodeFiles, path.Base(rel)) }

// roleOf returns how a file's name says that it affects the checks, or nothing if it is just a file.
func roleOf(rel string) Role {
	folder, name := path.Split(rel)
	top, _, _ := strings.Cut(folder, "/")
	switch {
	case IsReport(rel):
		return ""
	case matches(settingsFiles, name) || anyMatches(settingsFolders, folder) || matches(shadowFolders, top):
		return RoleSettings
	case matches(buildFiles, name):
		return RoleBuild
	case namedAsTest(name) || anyMatches(testFolders, folder):
		return RoleTest
	}
	return ""
}

func namedAsTool(rel string) bool {
	return anyMatches(toolFolders, path.Dir(rel)) || matches(toolNames, path.Base(rel))
}

// testLibrary finds an import of what only tests and their helpers use.
var testLibrary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(import\s+)?([\w.]+\s+)?"testing"\s*(//.*)?$|;\s*import[\s(]+([\w.]+\s+)?"testing"|` +
		`^([^#\n]*[;:])?\s*(from|import)\s+([\w.]+(\s+as\s+\w+)?\s*,\s*)*(_?pytest|unittest)\b|` +
		`(modules\[|modules\.get\(|__import__\(|import_module\()['"](_?pytest|unittest)\b|` +
		`(from|import|require)[\s(]*['"](vitest|@jest/globals|node:test|chai|@playwright/test)['"]`)
})

// mainBlock finds the part of a Python module that does not run when a test imports it.
var mainBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^if __name__ *== *['"]__main__['"] *:.*(\n([ \t].*|\r?$))*`)
})

// setsName finds a module that makes that part run anyway.
var setsName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|[^.])__name__['"\]\s]*=[^=]`) })

func mayUseTestLibrary(rel string) bool {
	return matches("*.go *.py *.[jt]s *.[cm][jt]s *.[jt]sx", path.Base(rel))
}

func usesTestLibrary(rel string, content []byte) bool {
	if !mayUseTestLibrary(rel) || !testLibrary().Match(content) {
		return false
	}
	return path.Ext(rel) != ".py" || setsName().Match(content) || testLibrary().Match(mainBlock().ReplaceAll(content, nil))
}

func namedAsTest(name string) bool {
	return matches(testFiles, name) || namedAsTestClass(name) || matches(`expected[_\-]*`, name) && !isCode(name)
}

// namedAsTestClass goes by case, which tells ParserTest.java from latest.java.
func namedAsTestClass(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	return slices.ContainsFunc([]string{"Test", "Tests", "Spec"}, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// wordsOf splits a line of a script into what may be paths.
func wordsOf(line string) (words []string) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()<>='\":`", r) }) {
		words = append(words, path.Clean(filepath.ToSlash(word)))
	}
	return words
}

// namedBy also looks into words that are a script for a shell, or an option with a value.
func namedBy(rel string, checks [][]string) bool {
	for _, word := range slices.Concat(checks...) {
		if path.Clean(filepath.ToSlash(word)) == rel || slices.Contains(wordsOf(word), rel) {
			return true
		}
	}
	return false
}
