package command

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/change"
	"ambit/internal/workspace"
)

// maxSearched bounds the entries looked at in one folder outside the scan.
const maxSearched = 200_000

// SensitiveUnder lists the sensitive paths of folders that no checkpoint scans.
func SensitiveUnder(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		walk(dir, func(path string, entry fs.DirEntry) bool {
			rel := filepath.ToSlash(strings.TrimPrefix(path[len(dir):], string(filepath.Separator)))
			if entry.IsDir() {
				rel += "/"
			}
			if workspace.Sensitive(rel) {
				found = append(found, path)
				return false
			}
			return entry.Name() != ".git" && !change.InPackageFolder(entry.Name())
		})
	}
	return found
}

// sensitiveByPlace lists those of the folders, or of their entries, that only their whole paths show to be sensitive, such as ~/.config/gh.
func sensitiveByPlace(dirs []string) (found []string) {
	for _, dir := range dirs {
		if workspace.Sensitive(filepath.ToSlash(dir) + "/") {
			found = append(found, dir)
			continue
		}
		entries, _ := os.ReadDir(dir) // what Ambit cannot list, a command cannot either
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); workspace.Sensitive(filepath.ToSlash(path)) && !workspace.Sensitive(entry.Name()) {
				found = append(found, path)
			}
		}
	}
	return found
}

// ControlFilesUnder lists the Git folders and control files in folders that no checkpoint scans.
func ControlFilesUnder(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		walk(dir, func(path string, entry fs.DirEntry) bool {
			if rel := filepath.ToSlash(path[len(dir):]); workspace.InGit(rel) || workspace.IsControlFile(rel) {
				found = append(found, path)
				return false
			}
			return !change.InPackageFolder(entry.Name())
		})
	}
	return found
}

// walk visits top and what is beneath it, entering the folders for which visit returns true.
func walk(top string, visit func(path string, entry fs.DirEntry) bool) {
	seen := 0
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		// What Ambit cannot read, a command cannot either.
		if seen++; seen > maxSearched {
			return fs.SkipAll
		} else if err == nil && !visit(path, entry) && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
