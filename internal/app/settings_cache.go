package app

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/extension"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// settingsCache holds what the settings files of some folders say, for as long as the file system shows them unchanged.
type settingsCache struct {
	mutex   sync.Mutex
	folders map[string]cachedSettings
}

type cachedSettings struct {
	roots extension.Roots
	stats []dirfd.Stat
	files []extension.Permissions
}

// permissions returns what a library would load from the folder dir alone. It fails if that cannot be opened.
func (c *settingsCache) permissions(l *extension.Library, dir string) ([]extension.Permissions, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	stats, reliable := statSettings(dir, l.Roots.Permissions)
	if known, ok := c.folders[dir]; ok && reliable && slices.Equal(known.stats, stats) && reflect.DeepEqual(known.roots, l.Roots) {
		return known.files, nil
	}
	delete(c.folders, dir)
	w, err := workspace.Open(dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	there := *l
	there.Workspace, there.Home = w, ""
	files, problems := there.Permissions() // what cannot be used asks, under its name
	if reliable && len(problems) == 0 {
		if c.folders == nil {
			c.folders = map[string]cachedSettings{}
		}
		c.folders[dir] = cachedSettings{l.Roots, stats, files}
	}
	return files, nil
}

// statSettings returns a Stat for each of the names that is in dir, which is zero if there is no such file.
// It reports false if a later change might not show in them, as for a link or a file that was written just now.
func statSettings(dir string, names []string) (stats []dirfd.Stat, reliable bool) {
	now := time.Now().UnixNano()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, false
	}
	defer root.Close()
	top, err := dirfd.Open(root)
	if err != nil {
		return nil, false
	}
	defer top.Close()
	for _, name := range names {
		if strings.HasPrefix(name, "~/") {
			continue
		}
		stat, err := statBeneath(top, name)
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || !stat.Mode.IsRegular() || stat.Racy(now)) {
			return nil, false
		}
		stats = append(stats, stat)
	}
	return stats, top.HasReliableTimes()
}

func statBeneath(top dirfd.Handle, name string) (dirfd.Stat, error) {
	folder, err := top.OpenDir(path.Dir(name))
	if err != nil {
		return dirfd.Stat{}, err
	}
	defer folder.Close()
	return folder.Stat(path.Base(name))
}
