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

// matchesFile reports whether a file is watched. A pattern that names a folder stands for all in it.
func (m matcher) matchesFile(rel string) bool {
	rel = workspace.NormalizeLookalikes(rel)
	matches := func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern+"/**", rel)
	}
	return slices.ContainsFunc(m.in, matches) && !slices.ContainsFunc(m.out, matches) && !isTempName(path.Base(rel))
}

// matchesUnder reports whether watched files may lie under a folder.
func (m matcher) matchesUnder(dir string) bool {
	dir = workspace.NormalizeLookalikes(dir)
	return slices.ContainsFunc(m.in, func(pattern string) bool {
		base, _ := doublestar.SplitPattern(pattern)
		return base == "." || workspace.Under(dir, base) || workspace.Under(base, dir)
	})
}

// isTempName reports whether a name is one that editors and downloads use in passing.
func isTempName(name string) bool {
	return name == ".DS_Store" || strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "~$") ||
		slices.Contains([]string{".swp", ".swx", ".crdownload", ".part"}, path.Ext(name))
}
