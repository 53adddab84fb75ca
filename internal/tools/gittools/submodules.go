package gittools

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/workspace/git"
)

// submodule is one that is checked out. Git is kept from looking inside, since a submodule has a
// configuration of its own, so each is read through a Client of its own.
type submodule struct {
	// prefix leads to it from the folder of the tools that found it, and ends in a slash.
	prefix string
	// tools can only be asked what Git alone answers, in paths relative to the submodule.
	tools tools
}

func (t tools) submodules(ctx context.Context) (found []submodule, _ error) {
	repo, err := t.Git.Repo(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(filepath.Join(repo.Top, ".gitmodules")); os.IsNotExist(err) {
		return nil, nil
	}
	staged, err := t.fields(ctx, "ls-files", "-z", "--stage")
	for _, line := range staged {
		head, path, _ := strings.Cut(line, "\t")
		if !strings.HasPrefix(head, modeSubmodule) || !strings.HasSuffix(head, " 0") {
			continue
		}
		dir := filepath.Join(repo.Top, repo.Prefix, path)
		client := t.Git.In(dir)
		if inner, err := client.Repo(ctx); err == nil && inner.Top == dir {
			found = append(found, submodule{path + "/", tools{Config{Git: client}}})
		}
	}
	return found, err
}

// submoduleRecords is porcelain for what is uncommitted inside submodules.
func (t tools) submoduleRecords(ctx context.Context, untracked string) (all []record, _ error) {
	submodules, err := t.submodules(ctx)
	for _, s := range submodules {
		_, records, err := s.tools.porcelain(ctx, "", untracked)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			r.path, r.from, r.inSubmodule = s.prefix+r.path, s.prefixed(r.from), true
			all = append(all, r)
		}
	}
	return all, err
}

// submoduleEntries is compare for what is uncommitted inside submodules.
func (t tools) submoduleEntries(ctx context.Context, in diffInput) (all []entry, _ error) {
	if in.Base != "" {
		in.Base = "HEAD" // the submodule's own entry tells of its commits
	}
	submodules, err := t.submodules(ctx)
	for _, s := range submodules {
		entries, err := s.tools.compare(ctx, in, ".")
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			e.path, e.from = s.prefix+e.path, s.prefixed(e.from)
			if e.owner == nil {
				e.owner = s.tools.Git
			}
			all = append(all, e)
		}
	}
	return all, err
}

// untrackedEverywhere is untracked, inside submodules too.
func (t tools) untrackedEverywhere(ctx context.Context, within scope) ([]string, error) {
	names, err := t.untracked(ctx, within)
	if err != nil {
		return nil, err
	}
	records, err := t.submoduleRecords(ctx, "all")
	for _, r := range records {
		if r.untracked() && within.covers(r.path) {
			names = append(names, r.path)
		}
	}
	return names, err
}

func (s submodule) prefixed(path string) string {
	if path == "" {
		return ""
	}
	return s.prefix + path
}

// ownerOf is the Client of the repository that holds an entry's objects.
func (t tools) ownerOf(e entry) *git.Client {
	if e.owner == nil {
		return t.Git
	}
	return e.owner
}
