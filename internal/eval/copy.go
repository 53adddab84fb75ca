package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/workspace/git"
)

// createFolder makes the task's folder at dir, and returns the names of the files that belong to the project.
// The copy of a Git repository gets a history of one commit, since the real one may hold the solution.
func (t Task) createFolder(ctx context.Context, dir string) (names []string, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	var versioned bool
	if t.Repository != "" {
		if names, versioned, err = t.copyRepository(ctx, dir); err != nil {
			return nil, fmt.Errorf("copying %s: %w", t.Repository, err)
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, secret := range t.secrets() {
		if name, err := filepath.Rel(t.Repository, secret); err == nil && filepath.IsLocal(name) && name != "." {
			if err := root.RemoveAll(name); err != nil {
				return nil, err
			}
		}
	}
	if err := overwriteAll(root, t.Files); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.AppendSeq(names, maps.Keys(t.Files)), func(name string) bool {
		info, err := root.Lstat(name)
		return err != nil || info.IsDir()
	})
	if versioned {
		err = t.startHistory(ctx, dir, names)
	}
	return names, err
}

// secrets lists the paths that tell how the user's task is judged.
func (t Task) secrets() []string {
	if !filepath.IsAbs(t.source) {
		return nil
	}
	paths := []string{t.source, filepath.Dir(t.source)}
	if t.Hidden.Folder != "" {
		paths = append(paths, t.Hidden.Folder)
	}
	return paths
}

func (t Task) copyRepository(ctx context.Context, dir string) (names []string, versioned bool, err error) {
	if t.Commit != "" {
		names, err = t.export(ctx, dir)
		return names, true, err
	}
	if names, err = copyFolder(ctx, t.Repository, dir); err != nil {
		return nil, false, err
	}
	tracked, err := git.New(t.Repository, t.environ).Output(ctx, "ls-files", "-z")
	if errors.Is(err, git.ErrNoRepo) || err == nil && len(tracked) == 0 {
		return names, false, nil
	}
	return entries(tracked), true, err
}

// tree returns the ID of what the repository's folder holds at a revision.
func (t Task) tree(ctx context.Context, revision string) (string, error) {
	client := git.New(t.Repository, t.environ)
	if _, err := client.Repo(ctx); err != nil {
		return "", fmt.Errorf("%s: %w", t.Repository, err)
	}
	id, err := client.Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+":./")
	if git.ExitCode(err) > 0 {
		return "", fmt.Errorf("%s has no commit %q", t.Repository, revision)
	}
	return strings.TrimSpace(string(id)), err
}

// export writes the files of the task's commit. It uses an index of its own, so the repository is only read.
func (t Task) export(ctx context.Context, dir string) ([]string, error) {
	repo, err := git.New(t.Repository, t.environ).Repo(ctx)
	if err != nil {
		return nil, err
	}
	client, index := git.New(repo.Top, t.environ), dir+".index"
	var listing strings.Builder
	for _, args := range [][]string{
		{"-c", "core.splitIndex=false", "read-tree", t.Commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(dir) + "/"},
		{"ls-files", "-z"},
	} {
		if err := client.RunWith(ctx, []string{"GIT_INDEX_FILE=" + index}, nil, &listing, args...); err != nil {
			return nil, err
		}
	}
	return entries([]byte(listing.String())), os.Remove(index)
}

func (t Task) startHistory(ctx context.Context, dir string, names []string) error {
	if _, err := git.New(t.Repository, t.environ).Output(ctx, "init", "--quiet", "--template=", dir); err != nil {
		return err
	}
	client := git.New(dir, t.environ)
	if err := client.Run(ctx, strings.NewReader(strings.Join(names, "\x00")), io.Discard, "update-index", "--add", "-z", "--stdin"); err != nil {
		return err
	}
	_, err := client.Output(ctx, "-c", "user.name=Ambit", "-c", "user.email=ambit@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--message=Start")
	return err
}

// entries splits the output of a Git command with -z.
func entries(listing []byte) []string {
	return strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
}

// copyFolder copies files, folders and links, and returns the names of the files and links.
// It leaves out every .git, through which a command could reach the original.
func copyFolder(ctx context.Context, from, to string) (names []string, _ error) {
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir() && (entry.Name() == ".git" || source == filepath.Dir(to)):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case entry.Name() == ".git":
			return nil
		case entry.Type() == fs.ModeSymlink:
			names = append(names, name)
			return copyLink(source, target, from, to)
		case entry.Type().IsRegular():
			names = append(names, name)
			return copyFile(source, target)
		}
		return nil
	})
	return names, err
}

// copyLink points a link that leads into the original at the copy.
func copyLink(source, target, from, to string) error {
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	if inside, err := filepath.Rel(from, link); err == nil && filepath.IsLocal(inside) {
		link = filepath.Join(to, inside)
	}
	return os.Symlink(link, target)
}

// copyFile keeps the time, by which build tools tell what is up to date.
func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
