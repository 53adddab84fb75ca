package seed

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// Matching returns a Lister of the folders that match a pattern, whatever the project.
// Files that match are copied if they are empty, as marks of a finished download are.
func Matching(pattern string) Lister {
	return func(user fs.FS, _ []Manifest) (entries []Entry) {
		for _, name := range glob(user, pattern) {
			if info, err := fs.Stat(user, name); err == nil && (info.IsDir() || info.Size() == 0) {
				entries = append(entries, Entry{Path: name, Copy: !info.IsDir()})
			}
		}
		return entries
	}
}

func glob(user fs.FS, pattern string) []string {
	names, _ := fs.Glob(user, pattern) // a bad pattern, made from a manifest, matches nothing
	return names
}

// files lists those beneath dir.
func files(user fs.FS, dir string) (names []string) {
	_ = fs.WalkDir(user, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return nil // what cannot be listed is left out
	})
	return names
}

// GoModules lists the modules that go.sum names, and the toolchains that Go has downloaded.
func GoModules(user fs.FS, manifests []Manifest) (entries []Entry) {
	add := func(module, version string) {
		version, onlyGoMod := strings.CutSuffix(version, "/go.mod")
		download := "cache/download/" + module + "/@v/" + version
		if onlyGoMod {
			entries = append(entries, Entry{Path: download + ".mod"}, Entry{Path: download + ".info"})
			return
		}
		entries = append(entries, Entry{Path: download + ".partial", Copy: true}, Entry{Path: download + ".zip"},
			Entry{Path: module + "@" + version}, Entry{Path: download + ".ziphash"})
	}
	for _, manifest := range manifests {
		for line := range bytes.Lines(manifest.Content) {
			if fields := strings.Fields(string(line)); len(fields) == 3 && strings.HasPrefix(fields[2], "h1:") {
				add(escapeCase(fields[0]), escapeCase(fields[1]))
			}
		}
	}
	for _, name := range glob(user, "golang.org/toolchain@*") {
		module, version, _ := strings.Cut(name, "@")
		add(module, version)
	}
	return entries
}

// escapeCase writes "A" as "!a", as Go's cache does.
func escapeCase(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(r))
	}
	return escaped.String()
}

// Crates lists the packages that Cargo.lock names, with their records in the index.
func Crates(user fs.FS, manifests []Manifest) (entries []Entry) {
	var registries []string
	for _, dir := range glob(user, "registry/index/*") {
		registries = append(registries, path.Base(dir))
		entries = append(entries, Entry{Path: dir + "/config.json", Copy: true})
	}
	seen := map[string]bool{}
	for _, manifest := range manifests {
		var lock struct {
			Package []struct{ Name, Version, Source string }
		}
		if manifest.Name != "Cargo.lock" || toml.Unmarshal(manifest.Content, &lock) != nil {
			continue
		}
		for _, p := range lock.Package {
			if strings.HasPrefix(p.Source, "git+") {
				if !seen[p.Source] {
					entries = append(entries, gitCrate(user, p.Source)...)
				}
				seen[p.Source] = true
			} else if p.Source != "" && p.Name != "" {
				for _, registry := range registries {
					crate := registry + "/" + p.Name + "-" + p.Version
					entries = append(entries, Entry{Path: "registry/cache/" + crate + ".crate"}, Entry{Path: "registry/src/" + crate},
						Entry{Path: "registry/index/" + registry + "/.cache/" + indexPath(p.Name), Copy: true})
				}
			}
		}
	}
	return entries
}

func indexPath(name string) string {
	name = strings.ToLower(name)
	switch len(name) {
	case 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// gitCrate lists the checkout of a source such as git+https://host/name.git?tag=v1#COMMIT, and its repository.
func gitCrate(user fs.FS, source string) (entries []Entry) {
	const short = 7
	address, commit, _ := strings.Cut(source, "#")
	address, _, _ = strings.Cut(address, "?")
	if len(commit) < short {
		return nil
	}
	name := strings.TrimSuffix(path.Base(address), ".git")
	for _, checkout := range glob(user, "git/checkouts/*/"+commit[:short]+"*") {
		repository := path.Base(path.Dir(checkout))
		if !strings.HasPrefix(strings.ToLower(repository), strings.ToLower(name)+"-") {
			continue
		}
		entries = append(entries, Entry{Path: checkout})
		for _, file := range files(user, "git/db/"+repository) {
			entries = append(entries, Entry{Path: file, Copy: !strings.Contains(file, "/objects/")})
		}
	}
	return entries
}

// Tarballs lists those that npm's lock file names by their hash. They are copied, so that the rest stays out of sight.
func Tarballs(_ fs.FS, manifests []Manifest) (entries []Entry) {
	for _, manifest := range manifests {
		for word := range bytes.FieldsFuncSeq(manifest.Content, func(r rune) bool { return r == '"' || r == ' ' }) {
			algorithm, encoded, _ := bytes.Cut(word, []byte("-"))
			if string(algorithm) != "sha512" && string(algorithm) != "sha1" {
				continue
			}
			const sha1Size = 20
			if sum, err := base64.StdEncoding.DecodeString(string(encoded)); err == nil && len(sum) >= sha1Size {
				name := hex.EncodeToString(sum)
				entries = append(entries, Entry{Path: path.Join("_cacache/content-v2", string(algorithm), name[:2], name[2:4], name[4:]), Copy: true})
			}
		}
	}
	return entries
}

// MavenArtifacts lists the whole repository, since Maven has no lock file. `mvn install` overwrites
// the project's own artifacts in place, so what was installed under a name in its POMs is copied.
func MavenArtifacts(user fs.FS, manifests []Manifest) (entries []Entry) {
	if len(manifests) == 0 {
		return nil
	}
	all := files(user, ".")
	ofProject := map[string]bool{}
	for _, name := range all {
		if artifact, found := strings.CutSuffix(name, "/maven-metadata-local.xml"); found {
			id := []byte(">" + path.Base(artifact) + "<")
			ofProject[artifact] = slices.ContainsFunc(manifests, func(pom Manifest) bool { return bytes.Contains(pom.Content, id) })
		}
	}
	for _, name := range all {
		base, version := path.Base(name), path.Dir(name)
		if slices.Contains([]string{".sha1", ".md5", ".lastUpdated", ".lock", ".part"}, path.Ext(name)) {
			continue
		}
		record := base == "_remote.repositories" || base == "resolver-status.properties" || strings.HasPrefix(base, "maven-metadata")
		entries = append(entries, Entry{Path: name, Copy: record || ofProject[path.Dir(version)]})
	}
	return entries
}
