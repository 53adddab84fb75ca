package watch

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

const (
	defaultQuiet = 2 * time.Second
	maxQuiet     = time.Hour
)

// WatchedFiles chooses files of a workspace.
type WatchedFiles struct {
	Patterns []string `json:"patterns" maxItems:"50" doc:"Such as src/**/*.go, inbox/ or *.md; one without a slash is for a name at any depth. A leading ! leaves files out."`
	QuietMS  int      `json:"quiet_ms,omitempty" minimum:"0" doc:"How long the files must be left alone first. Default: 2000."`
}

// matcher is WatchedFiles understood.
type matcher struct {
	in, out []string
	quiet   time.Duration
}

// Check says what is wrong with the choice, if anything.
func (f WatchedFiles) Check() error {
	_, err := f.matcher()
	return err
}

func (f WatchedFiles) matcher() (matcher, error) {
	m := matcher{quiet: defaultQuiet}
	if f.QuietMS < 0 || int64(f.QuietMS) > maxQuiet.Milliseconds() {
		return m, msg.New("watch.quiet_too_long", "the wait after the last change to the files can be at most an hour")
	} else if f.QuietMS > 0 {
		m.quiet = time.Duration(f.QuietMS) * time.Millisecond
	}
	for _, text := range f.Patterns {
		pattern, excludes := strings.CutPrefix(workspace.NormalizeLookalikes(strings.TrimSpace(text)), "!")
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		} else if pattern != "" && !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if pattern = path.Clean(pattern); pattern == "." || path.IsAbs(pattern) || strings.HasPrefix(pattern+"/", "../") || !doublestar.ValidatePattern(pattern) {
			return m, msg.New("watch.pattern", "{text:q} is no pattern for paths within the workspace, such as src/**/*.go", text)
		}
		if excludes {
			m.out = append(m.out, pattern)
		} else {
			m.in = append(m.in, pattern)
		}
	}
	if len(m.in) == 0 {
		return m, msg.New("watch.no_pattern", "give at least one pattern of files to watch, such as src/**/*.go")
	}
	return m, nil
}

// matchesFile reports whether a file is watched.
func (m matcher) matchesFile(rel string) bool {
	rel = workspace.NormalizeLookalikes(rel)
	matching := func(pattern string) bool { return matches(pattern, rel) }
	return slices.ContainsFunc(m.in, matching) && !slices.ContainsFunc(m.out, matching) && !isTemporary(rel)
}

// matches takes a pattern that names a folder to stand for all in it.
func matches(pattern, rel string) bool {
	return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern+"/**", rel)
}

// matchesUnder reports whether watched files may lie under a folder.
func (m matcher) matchesUnder(dir string) bool {
	dir = workspace.NormalizeLookalikes(dir)
	return slices.ContainsFunc(m.in, func(pattern string) bool {
		base, _ := doublestar.SplitPattern(pattern)
		return base == "." || workspace.Under(dir, base) || workspace.Under(base, dir)
	})
}

// wantsIgnored reports whether a file or folder is watched although Git ignores it. A file is, unless only a pattern
// for all files matches it. A folder is if a pattern names it, or names one above it, and its own holds nothing that Git keeps.
func (m matcher) wantsIgnored(rel string, isDir, parentInUse bool) bool {
	rel = workspace.NormalizeLookalikes(rel)
	return slices.ContainsFunc(m.in, func(pattern string) bool {
		if !isDir {
			return strings.Trim(pattern, "*/") != "" && matches(pattern, rel)
		}
		start := literalStart(pattern)
		named := slices.ContainsFunc(strings.Split(pattern, "/"), func(part string) bool {
			return !strings.HasPrefix(part, "*") && doublestar.MatchUnvalidated(part, path.Base(rel))
		})
		return named || !parentInUse && start != "." && workspace.Under(rel, start)
	})
}

// literalStart returns as much of a pattern's path as has no wildcard, or ".".
func literalStart(pattern string) string {
	start, _ := doublestar.SplitPattern(pattern + "/")
	return start
}

// isTemporary reports whether a file is one that editors and downloads use in passing.
func isTemporary(rel string) bool {
	name := path.Base(rel)
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return name == ".DS_Store" || strings.HasSuffix(name, "~") || starts("#") && strings.HasSuffix(name, "#") ||
		slices.ContainsFunc([]string{".#", "~$", ".~lock.", ".goutputstream-", ".com.google.Chrome.", ".org.chromium.Chromium."}, starts) ||
		slices.Contains([]string{".swp", ".swx", ".crdownload", ".part", ".partial"}, path.Ext(name)) ||
		path.Ext(path.Dir(rel)) == ".download" // Safari's
}
