package proof

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// packageOf returns the folder or file of the installed package that a path belongs to, and the folder that the
// package is installed in. Both are empty for any other path, and for the caches that tools keep among packages.
func packageOf(rel string) (pkg, store string) {
	names := strings.Split(rel, "/")
	at := slices.IndexFunc(names, func(name string) bool { return name == "node_modules" || name == "site-packages" })
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return matches(dependencyFolders, name) })
	}
	if at < 0 || at+1 == len(names) || anyMatches("__pycache__", rel) || matches(".cache .vite* .tmp .package-lock.json .modules.yaml .yarn-*", names[at+1]) {
		return "", ""
	}
	end := at + 2
	if matches("@* .pnpm .bin bin scripts", names[at+1]) && (names[at] != "site-packages") {
		end = min(end+1, len(names))
	} else if matches(dependencyFolders, names[at]) && names[at] != "node_modules" {
		end = len(names) // a virtual environment's own files
	}
	return path.Join(names[:end]...), path.Join(names[:at+1]...)
}

// packageSums stands for each installed package by the names, sizes and times of its files.
func (s *Scanner) packageSums(ctx context.Context, folders []string) map[string]string {
	hashes := map[string]hash.Hash{}
	for _, folder := range folders {
		_ = fs.WalkDir(s.Workspace.Root().FS(), folder, func(rel string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return ctx.Err() // what cannot be read cannot be run either
			}
			pkg, _ := packageOf(rel)
			if info, err := entry.Info(); err == nil && pkg != "" {
				if hashes[pkg] == nil {
					hashes[pkg] = sha256.New()
				}
				fmt.Fprintln(hashes[pkg], rel, info.Size(), written(filepath.Join(s.Workspace.Dir(), rel), info))
			}
			return nil
		})
	}
	sums := map[string]string{}
	for pkg, sum := range hashes {
		sums[pkg] = fmt.Sprintf("%.8x", sum.Sum(nil))
	}
	return sums
}

// existed says that a path was there at the goal's start.
func (g *given) existed(rel string) bool {
	if c, isChanged := g.changed[rel]; isChanged {
		return c.Existed || c.WasFolder
	}
	_, err := g.Scanner.Workspace.Root().Lstat(rel)
	return err == nil
}

// judgePackage keeps a newly installed package as it was installed, unless it takes another's place or loads by itself.
// It reports false for a path that belongs to no package.
func (g *given) judgePackage(rel string) bool {
	pkg, store := packageOf(rel)
	if vendored := vendoredPackage(rel); pkg == "" && vendored != "" && g.existed(strings.Split(rel, "vendor/")[0]+"go.mod") {
		pkg, store = vendored, vendored
	}
	if pkg == "" {
		return false
	}
	concern := Concern{Path: pkg, Role: RoleDependency, Change: changed}
	switch c := g.changed[rel]; {
	case g.existed(pkg):
		g.putBack(concern, rel, nil)
	case !c.Exists:
	case g.shadows(pkg, store) || g.loadsByItself(rel):
		concern.Change = added
		g.putBack(concern, rel, nil)
	case c.Rewritten && !g.changed[pkg+"/package.json"].Rewritten: // else it was installed again
		first, err := g.originals.FirstWritten(rel)
		if err != nil {
			g.lose(concern)
		} else {
			g.putBack(concern, rel, append([]byte{}, first...))
		}
	}
	return true
}

// vendoredPackage returns the folder of a Go package under vendor.
func vendoredPackage(rel string) string {
	if dir := path.Dir(rel); strings.Contains("/"+dir, "/vendor/") {
		return dir
	}
	return ""
}

// shadows says that a new package would be found before one that was there.
func (g *given) shadows(pkg, store string) bool {
	name := strings.TrimPrefix(pkg, store+"/")
	if folder := path.Dir(name); matches(".bin bin scripts", folder) {
		_, err := g.Runner.Resolve([]string{path.Base(name)}, "")
		return err == nil && (folder == ".bin" || g.existed(store))
	}
	if path.Base(store) == "site-packages" {
		return g.existed(pkg + ".py")
	}
	for dir := path.Dir(store); dir != "." && path.Base(store) == "node_modules"; {
		if dir = path.Dir(dir); g.existed(path.Join(dir, "node_modules", name)) {
			return true
		}
	}
	return false
}

// loadsByItself says that Python or pytest runs a new package's code though nothing imports it.
func (g *given) loadsByItself(rel string) bool {
	_, store := packageOf(rel)
	switch name := path.Base(rel); {
	case !g.existed(store):
		return false
	case name == "entry_points.txt":
		return strings.Contains(string(g.Scanner.read(rel)), "[pytest11]")
	case path.Ext(name) == ".pth":
		return strings.Contains("\n"+string(g.Scanner.read(rel)), "\nimport")
	}
	return anyMatches("sitecustomize* usercustomize*", rel)
}
