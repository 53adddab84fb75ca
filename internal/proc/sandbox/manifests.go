package sandbox

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/proc/sandbox/seed"
)

const (
	// maxProjectFolders bounds the search for manifests near the top of the workspace, and maxNamedFolders that in a command.
	maxProjectFolders, maxNamedFolders = 100, 32
	maxManifest                        = 32 << 20
)

// work is what a command may build, as far as can be told before it runs. A wrong guess costs a download or a rebuild.
type work struct {
	// words are those of the command, without folders, each between spaces.
	words string
	// files are the manifests in the folders that it concerns.
	files []string
}

func commandWords(argv []string) []string {
	return strings.FieldsFunc(strings.Join(argv, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()"'=`, r) })
}

// phraseText makes work.words.
func phraseText(words []string) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(" " + filepath.Base(word))
	}
	return text.String() + " "
}

// runs reports whether the command has any of the phrases, which are separated by commas.
func (w work) runs(phrases string) bool {
	return slices.ContainsFunc(strings.Split(phrases, ","), func(phrase string) bool { return strings.Contains(w.words, " "+phrase+" ") })
}

func (w work) manifests(names string) []string {
	return slices.DeleteFunc(slices.Clone(w.files), func(path string) bool { return !slices.Contains(strings.Fields(names), filepath.Base(path)) })
}

// seeding is what a conversation knows of its project's manifests.
type seeding struct {
	search sync.Once
	// nearTop are the manifests that lay near the top of the workspace at the first command.
	nearTop []string

	mu sync.Mutex
	// done is the last seeding of each cache.
	done map[string]seeded
}

type seeded struct {
	// manifests tells their paths, sizes and times.
	manifests string
	ownOnly   bool
	// fetched says that the command after it may have changed ownOnly.
	fetched bool
}

// workOf looks near the top of the workspace, in and above the command's folder, and in the folders that it names.
func (b *baseConfig) workOf(spec helper.Spec) work {
	b.seeding.search.Do(b.findManifests)
	words := commandWords(spec.Argv)
	w := work{words: phraseText(words), files: slices.Clone(b.seeding.nearTop)}
	dirs := []string{b.workspace}
	for dir := spec.Dir; dir != b.home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, word := range words[:min(len(words), maxNamedFolders)] {
		if !filepath.IsAbs(word) {
			word = filepath.Join(spec.Dir, word)
		}
		if isDir(word) {
			dirs = append(dirs, word)
		}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, cache := range b.packages {
			w.files = append(w.files, slices.DeleteFunc(beneath(dir, cache.manifests), func(path string) bool { return !isFile(path) })...)
		}
	}
	w.files = slices.Compact(slices.Sorted(slices.Values(w.files)))
	return w
}

// findManifests searches two levels of folders.
func (b *baseConfig) findManifests() {
	var names []string
	for _, cache := range b.packages {
		names = append(names, strings.Fields(cache.manifests)...)
	}
	dirs := []string{b.workspace}
	for i := 0; i < min(len(dirs), maxProjectFolders); i++ {
		entries, _ := os.ReadDir(dirs[i]) // what cannot be listed is found when a command names it
		deep := strings.Count(strings.TrimPrefix(dirs[i], b.workspace), separator) == 2
		for _, entry := range entries {
			name := entry.Name()
			generated := strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "target", "vendor", "testdata"}, name)
			if entry.IsDir() && !deep && !generated {
				dirs = append(dirs, filepath.Join(dirs[i], name))
			} else if slices.Contains(names, name) {
				b.seeding.nearTop = append(b.seeding.nearTop, filepath.Join(dirs[i], name))
			}
		}
	}
}

// seed fills the workspace's cache for the manifests, unless they are as they were the
// last time. It reports whether that cache has something they name which the user's lacks.
func (b *baseConfig) seed(l *layout, cache packageCache, paths []string, fetches bool) (ownOnly bool) {
	b.seeding.mu.Lock()
	defer b.seeding.mu.Unlock()
	refetch := fetches && cache.builder != ""
	state := "manifests:"
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
			return true
		}
		state += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		return false
	})
	if last := b.seeding.done[cache.own]; last.manifests == state && !last.fetched && !refetch {
		return last.ownOnly
	}
	if !isDir(cache.user) {
		return false
	}
	own, err := b.openOwn(cache.own)
	if err != nil {
		return false // a command has put something in the way, and the tool will say so
	}
	defer own.Close()
	var manifests []seed.Manifest
	for _, path := range paths {
		manifests = append(manifests, seed.Manifest{Name: filepath.Base(path), Content: l.readManifest(path)})
	}
	ownOnly = seed.Cache{User: cache.user, Lent: b.lentPath(cache), Own: own}.Fill(cache.list(os.DirFS(cache.user), manifests))
	b.seeding.done[cache.own] = seeded{manifests: state, ownOnly: ownOnly, fetched: refetch}
	return ownOnly
}

func (b *baseConfig) openOwn(name string) (*os.Root, error) {
	root, err := os.OpenRoot(b.cache)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(name, 0o700); err != nil {
		return nil, err
	}
	return root.OpenRoot(name)
}

// readManifest reads only what commands can, or a link to another project's lock file would fetch its packages.
// It does not wait for a pipe that a running command has put there.
func (l *layout) readManifest(path string) []byte {
	if target, _ := resolve(path); !l.at(target).shows() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxManifest)) // a part of it names fewer packages
	return content
}
