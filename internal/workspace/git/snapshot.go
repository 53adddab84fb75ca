package git

import (
	"cmp"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"

	"ambit/internal/proc"
)

// snapshot holds the state of files by path. It goes by content, since a time
// stamp misses a quick rewrite, and the files are few and small.
type snapshot map[string]string

func takeSnapshot(paths []string) snapshot {
	taken := make(snapshot, len(paths))
	for _, path := range paths {
		taken[path] = stateOf(path)
	}
	return taken
}

// unchanged says whether each of paths is in the snapshot, and unchanged.
func (s snapshot) unchanged(paths []string) bool {
	for _, path := range paths {
		if s[path] != stateOf(path) {
			return false
		}
	}
	return true
}

// stateOf is never empty.
func stateOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "absent"
	}
	if !info.Mode().IsRegular() {
		return info.Mode().Type().String()
	}
	file, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, info.Size()+1)); err != nil { // the limit sizes the buffer
		return "unreadable"
	}
	return string(sum.Sum(nil))
}

// discoveryFiles returns the files that decide which repository dir is in, and
// whether it can be in one at all.
func discoveryFiles(dir string) (files []string, found bool) {
	for {
		dotGit := filepath.Join(dir, ".git")
		// A file named HEAD can make a folder pass for a bare repository.
		files = append(files, dotGit, filepath.Join(dir, "HEAD"))
		if info, err := os.Stat(dotGit); err == nil {
			if info.IsDir() {
				files = append(files, repositoryFiles(dotGit, dotGit)...)
			}
			return files, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil, false
		}
		dir = parent
	}
}

// repositoryFiles includes HEAD because an include can depend on the branch.
func repositoryFiles(gitDir, commonDir string) []string {
	return []string{
		filepath.Join(commonDir, "config"),
		filepath.Join(gitDir, "config.worktree"),
		filepath.Join(gitDir, "commondir"),
		filepath.Join(gitDir, "HEAD"),
	}
}

// userFiles returns the usual places of the user's and the system's configuration.
func userFiles(environ []string) []string {
	return []string{
		cmp.Or(proc.Getenv(environ, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(proc.Getenv(environ, "GIT_CONFIG_GLOBAL"), filepath.Join(homeFolder(environ), ".gitconfig")),
		filepath.Join(configFolder(environ), "config"),
	}
}

func homeFolder(environ []string) string {
	return cmp.Or(proc.Getenv(environ, "HOME"), proc.Getenv(environ, "USERPROFILE"))
}

func configFolder(environ []string) string {
	return filepath.Join(cmp.Or(proc.Getenv(environ, "XDG_CONFIG_HOME"), filepath.Join(homeFolder(environ), ".config")), "git")
}
