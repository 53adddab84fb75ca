package gitstate

import (
	"context"
	"io"
	"regexp"
	"slices"

	"ambit/internal/workspace/git"
)

const submoduleMode = "160000"

// refs lists the objects that the refs lead to.
func (s *State) refs() (objects []string) {
	for key, value := range s.Values {
		if key.Kind == Ref {
			objects = append(objects, value)
		}
	}
	return objects
}

func excluding(objects []string) (excluded []string) {
	for _, object := range objects {
		excluded = append(excluded, "^"+object)
	}
	return excluded
}

// needs lists the objects that the changes' After values name: commits and tags, and staged content.
func needs(changes []Change) (commits, blobs []string) {
	for _, c := range changes {
		_, commit := splitHead(c.After)
		switch {
		case c.After == "":
		case c.Kind == Head && commit != "":
			commits = append(commits, commit)
		case c.Kind == Ref:
			commits = append(commits, c.After)
		case c.Kind == Stash:
			commits = append(commits, c.Name)
		case c.Kind == Index:
			for _, e := range parseIndexValue(c.After) {
				// A partial clone lacks the content of what is not checked out.
				if e.mode != submoduleMode && e.flags&(intentToAdd|skipWorktree) == 0 {
					blobs = append(blobs, e.object)
				}
			}
		}
	}
	return commits, blobs
}

// Abandoned lists the objects that reversing the changes needs and that nothing refers to once they are made,
// so that Git may prune them. now is the State on either side of the changes.
func (r *Repository) Abandoned(ctx context.Context, now *State, changes []Change) ([]string, error) {
	commits, blobs := needs(Reverse(changes))
	kept, _ := needs(changes)
	changed := map[Key]bool{}
	base := ""
	for _, c := range changes {
		changed[c.Key] = true
		if c.Kind == Head {
			_, base = splitHead(c.Before)
		}
		if c.Kind == Operation {
			for _, content := range parseOperation(c.Before) {
				commits = append(commits, regexp.MustCompile(`\b[0-9a-f]{40,64}\b`).FindAllString(content, -1)...)
			}
		}
	}
	for key, value := range now.Values {
		if key.Kind == Ref && !changed[key] {
			kept = append(kept, value)
		}
	}
	list := []string{"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"}
	objects, err := r.lines(ctx, slices.Concat(commits, excluding(kept)), append(list, "--not", "--remotes")...)
	if err != nil || len(blobs) == 0 {
		return objects, err
	}
	if base != "" {
		blobs = append(blobs, "^"+base+"^{tree}")
	}
	staged, err := r.lines(ctx, blobs, list...)
	return append(objects, staged...), err
}

// Pack writes objects as one pack.
func (r *Repository) Pack(ctx context.Context, objects []string, w io.Writer) error {
	return r.git.RunWith(ctx, r.env, joined(objects, "\n"), w, "pack-objects", "--quiet", "--stdout")
}

// Unpack adds those of a pack's objects that the repository lacks.
func (r *Repository) Unpack(ctx context.Context, pack io.Reader) error {
	return r.git.Run(ctx, pack, nil, "unpack-objects", "-q")
}

// HasObjects says that the repository has all that the changes need.
func (r *Repository) HasObjects(ctx context.Context, changes []Change) (bool, error) {
	commits, blobs := needs(changes)
	_, err := r.lines(ctx, slices.Concat(commits, blobs), "rev-list", "--objects", "--quiet", "--stdin", "--not", "--all")
	if git.ExitCode(err) > 0 {
		return false, nil
	}
	return err == nil, err
}
