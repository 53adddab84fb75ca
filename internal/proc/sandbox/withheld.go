package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Withheld returns the user's files and folders that bear on a command's tools, and that it did not get whole.
// Those in logins came without their credentials, or not at all. Those in others did not come.
func (p *Process) Withheld(argv []string) (logins, others []string) {
	b := p.base
	if p.layout == nil {
		return nil, nil
	}
	const python, node = "pip,pip3,uv,uvx,poetry,pdm,tox", "npm,npx,pnpm,yarn,bun"
	work := work{words: phraseText(commandWords(argv))}
	missed := func(path string) bool { return exists(path) && p.Access(path) < ReadOnly }
	programs := map[string]string{"npm": node, "pip": python, "Maven": "mvn,mvnw", "Gradle": "gradle,gradlew", "Cargo": "cargo"}
	for _, file := range b.settings {
		if !work.runs(programs[file.tool]+","+strings.ToLower(file.tool)) || !missed(file.path) {
			continue
		}
		if file.Withheld {
			logins = append(logins, file.path)
		}
		linked := slices.Contains(slices.Collect(maps.Values(p.layout.links)), file.copy)
		if !linked && file.variable == "" && file.inCache == "" && file.folderVariable() == "" {
			others = append(others, file.path)
		}
	}
	home := func(name string) string { return filepath.Join(b.home, name) }
	for _, known := range []struct {
		programs, path string
		list           *[]string
	}{
		{"go,curl,git," + python, home(".netrc"), &logins},
		{"cargo", filepath.Join(b.cargoHome(), "credentials.toml"), &logins},
		{"poetry", filepath.Join(b.configHome(), "pypoetry/auth.toml"), &logins},
		{"gradle,gradlew", filepath.Join(b.gradleHome(), "init.d"), &others},
		{"gradle,gradlew", filepath.Join(b.gradleHome(), "init.gradle"), &others},
		{"gradle,gradlew", filepath.Join(b.gradleHome(), "init.gradle.kts"), &others},
		{"poetry", filepath.Join(b.nativeCaches(), "pypoetry/virtualenvs"), &others},
		{"pipenv", home(".local/share/virtualenvs"), &others},
		{"bundle,bundler", home(".bundle/config"), &others},
		{"gem,bundle", home(".gemrc"), &others},
		{"dotnet,nuget", home(".nuget/NuGet/NuGet.Config"), &others},
		{"composer", filepath.Join(b.configHome(), "composer"), &others},
		{"sbt", home(".sbt"), &others},
		{"bazel,bazelisk", home(".bazelrc"), &others},
	} {
		if work.runs(known.programs) && missed(known.path) {
			*known.list = append(*known.list, known.path)
		}
	}
	return slices.Compact(logins), slices.Compact(others)
}

// Fetcher returns the command that adds to the package cache in which a path lies, or "" if it lies in none.
func (p *Process) Fetcher(path string) string {
	if p.layout == nil {
		return ""
	}
	for _, cache := range p.base.packages {
		if slices.ContainsFunc(beneath(cache.user, cache.parts), func(part string) bool { return within(path, part) }) {
			first, _, _ := strings.Cut(cache.fetchers, ",")
			return first
		}
	}
	return ""
}
