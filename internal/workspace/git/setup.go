package git

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// setup is how to run Git safely for as long as the watched files stay as they were.
type setup struct {
	program string
	env     []string
	repo    Repo
	watched []string
	// excludes is the user's own ignore file, which may not exist.
	excludes string
	// before was taken before Git read anything, so no change is missed. A file
	// that only that reading brought to light is not in it, which costs one more load.
	before snapshot
}

// current returns a setup that fits the configuration as it is now.
func (c *Client) current(ctx context.Context) (*setup, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var known []string
	if c.setup != nil {
		if c.setup.before.unchanged(c.setup.watched) {
			return c.setup, nil
		}
		known = c.setup.watched
	}
	loaded, err := c.load(ctx, known)
	if err != nil {
		return nil, err
	}
	c.setup = loaded
	return loaded, nil
}

func (c *Client) load(ctx context.Context, known []string) (*setup, error) {
	watched, found := discoveryFiles(c.dir)
	if !found {
		return nil, ErrNoRepo
	}
	program, err := c.Program()
	if err != nil {
		return nil, err
	}
	watched = append(watched, userFiles(c.environ)...)
	s := &setup{program: program, before: takeSnapshot(slices.Concat(watched, known))}

	// A folder of ordinary files can be made to look like a bare repository.
	explicit := []setting{{"safe.bareRepository", "explicit"}}
	env := environment(c.dir, c.environ)
	probe := slices.Concat(env, asVariables(explicit))
	var places, listing bytes.Buffer
	var listed errgroup.Group
	listed.Go(func() error {
		return c.spawn(ctx, program, proc.Cmd{Env: probe, Stdout: &listing}, []string{"config", "--list", "--null", "--show-origin"})
	})
	err = c.spawn(ctx, program, proc.Cmd{Env: probe, Stdout: &places},
		[]string{"rev-parse", "--is-inside-work-tree", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--git-path", "hooks", "--show-prefix"})
	listErr := listed.Wait()
	if failure, ok := errors.AsType[*Error](err); ok {
		return nil, msg.New("git.unusable", "{cause} that Git can use: {stderr}", ErrNoRepo, failure.Stderr)
	}
	if err = errors.Join(err, listErr); err != nil {
		return nil, err
	}
	if s.repo, err = parseRepo(c.dir, places.String()); err != nil {
		return nil, err
	}
	overrides, files, err := readListing(listing.String(), s.repo.Top, proc.Getenv(c.environ, "HOME"))
	if err != nil {
		return nil, err
	}
	s.excludes = excludesFile(listing.String(), s.repo.Top, c.environ)
	s.env = slices.Concat(env, asVariables(slices.Concat(explicit, fixedOverrides(), overrides)))
	s.watched = slices.Concat(watched, files, repositoryFiles(s.repo.GitDir, s.repo.CommonDir))
	slices.Sort(s.watched)
	s.watched = slices.Compact(s.watched)
	return s, nil
}

func parseRepo(dir, output string) (Repo, error) {
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	switch {
	case lines[0] != "true":
		return Repo{}, msg.New("git.outside_tree", "{cause}: the folder is outside the working tree", ErrNoRepo)
	case len(lines) != 6:
		return Repo{}, msg.New("git.line_break", "{cause} that Ambit can use: one of its paths has a line break in it", ErrNoRepo)
	}
	return Repo{
		Top:       absolute(dir, lines[1]),
		GitDir:    absolute(dir, lines[2]),
		CommonDir: absolute(dir, lines[3]),
		HooksDir:  absolute(dir, lines[4]),
		Prefix:    lines[5],
	}, nil
}

// readListing returns the overrides that a listed configuration calls for, and
// the files that it comes from or would include if they existed.
func readListing(listing, top, home string) (overrides []setting, files []string, err error) {
	obeyed := false
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		origin, fromFile := strings.CutPrefix(fields[0], "file:")
		key, value, _ := strings.Cut(fields[1], "\n")
		overrides = append(overrides, overridesFor(key)...)
		if !fromFile {
			obeyed = obeyed || key == "safe.barerepository"
			continue
		}
		origin = joinUncleaned(top, origin)
		files = append(files, origin)
		if key == "include.path" || strings.HasPrefix(key, "includeif.") {
			files = append(files, includedFile(origin, value, home))
		}
	}
	if !obeyed {
		return nil, nil, msg.New("git.too_old", "{cause} that Ambit can read safely: install Git 2.31 or later", ErrNoRepo)
	}
	return overrides, files, nil
}

func excludesFile(listing, top string, environ []string) string {
	file := filepath.Join(configFolder(environ), "ignore")
	for setting := range strings.SplitSeq(listing, "\x00") {
		if path, is := strings.CutPrefix(setting, "core.excludesfile\n"); is {
			file = includedFile(top+string(filepath.Separator), path, proc.Getenv(environ, "HOME"))
		}
	}
	return file
}

func includedFile(origin, path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return joinUncleaned(home, rest)
	}
	dir, _ := filepath.Split(origin)
	return joinUncleaned(dir, path)
}

// joinUncleaned leaves ".." for the system to resolve after symbolic links, as Git does.
func joinUncleaned(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimRight(dir, `/\`) + string(filepath.Separator) + filepath.FromSlash(path)
}

func absolute(dir, path string) string {
	return filepath.Clean(joinUncleaned(dir, path))
}
