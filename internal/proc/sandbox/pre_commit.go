package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// lendPreCommit lets a command use the hook environments that the user has installed with pre-commit, and returns the
// variable for that. The command gets a store of its own with a copy of the user's database, which leads to the user's
// environments by their paths. The rest of the user's store stays closed, since it holds patches of other projects.
func (b *baseConfig) lendPreCommit(l *layout) []string {
	const own, database, source = "pre-commit", "db.db", "copied-from"
	user := cmp.Or(b.userVariable("PRE_COMMIT_HOME"), filepath.Join(cmp.Or(b.getenv("XDG_CACHE_HOME"), filepath.Join(b.home, ".cache")), "pre-commit"))
	target, links := resolve(filepath.Join(user, database))
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(user) || l.at(target).writes() || l.hasWritableLink(links) {
		return nil
	}
	store, err := b.openOwn(own)
	if err != nil {
		return nil
	}
	defer store.Close()
	// Between the user's changes, the copy keeps what commands have installed.
	version := fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())
	if copied, _ := store.Readlink(source); copied != version {
		content, err := os.ReadFile(target)
		if cmp.Or(err, store.RemoveAll(source), store.RemoveAll(database)) != nil || store.WriteFile(database, content, 0o600) != nil {
			return nil
		}
		_ = store.Symlink(version, source) // without it the next command copies again
	}
	entries, _ := os.ReadDir(user) // pre-commit names what it cannot find
	for _, entry := range entries {
		if entry.IsDir() {
			l.open(filepath.Join(user, entry.Name()), ReadOnly)
		}
	}
	return []string{"PRE_COMMIT_HOME=" + filepath.Join(b.cache, own)}
}
