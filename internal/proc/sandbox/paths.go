package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	separator = string(filepath.Separator)
	// maxLinks is where the kernel, too, gives up on a chain of symbolic links.
	maxLinks = 40
)

// link is a symbolic link of the host.
type link struct{ path, target string }

// resolve returns where a clean, absolute path leads, and the links on the way.
// The path need not exist.
func resolve(path string) (string, []link) {
	if !filepath.IsAbs(path) {
		return path, nil
	}
	var links []link
	here := filepath.VolumeName(path) + separator
	rest := strings.Split(path[len(here):], separator)
	for len(rest) > 0 {
		next := filepath.Join(here, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			here = next
			continue
		}
		links = append(links, link{next, target})
		if filepath.IsAbs(target) {
			here = separator
		}
		rest = append(strings.Split(target, separator), rest...)
	}
	return here, links
}

// within reports whether path is dir or lies beneath it. Both are clean.
func within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && dir != "" && (rest == "" || dir == separator || strings.HasPrefix(rest, separator))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// beneath joins each of the space-separated names to dir.
func beneath(dir, names string) []string {
	var paths []string
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}
