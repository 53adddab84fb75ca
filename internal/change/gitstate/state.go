// Package gitstate records what a repository holds, and puts it back.
//
// It goes by meaning and not by file, so refreshing the index or packing refs is no change.
// A State is a set of named values: HEAD, each local ref, each path of the index, each stash
// entry, and the operation in progress. Remote-tracking refs, reflogs and configuration are
// not part of it. Git runs through workspace/git, and so runs nothing that a repository names.
package gitstate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"ambit/internal/workspace/git"
)

// Kind is a part of a repository. The values are stored.
type Kind int

// The values of Kind, each with its Key's Name and its value. An empty value stands for none.
const (
	// Head has no name. Its value is the branch's ref, a space and the commit, of which either may be empty.
	Head Kind = iota
	// Operation has no name. Its value holds the files of a merge, rebase, cherry-pick, revert or bisection.
	Operation
	// Ref has the full name, and the object as its value.
	Ref
	// Stash has the entry's commit as its name, and the message as its value.
	Stash
	// Index has a path from the top of the working tree. Its value has a line for each stage: mode, object, stage and flags.
	Index
)

// Key names one value of a State.
type Key struct {
	Kind Kind
	Name string
}

// Compare orders keys by kind and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), strings.Compare(k.Name, other.Name))
}

// State is a repository at one moment, as one of its working trees sees it.
type State struct {
	Values map[Key]string
	// Stashes lists the entries' commits, oldest first.
	Stashes []string
	// Elsewhere holds the branches that another working tree has checked out.
	Elsewhere map[string]bool
}

// Change is a value's way from one State to another.
type Change struct {
	Key
	Before, After string
	// Place is a stash entry's index in the Stashes that hold it.
	Place int
}

// Repository is the repository of one working tree.
type Repository struct {
	git *git.Client
	git.Repo
	// env leads Git to further objects.
	env []string
}

// Open fails with git.ErrNoRepo unless the client's folder is the top of a working tree.
func Open(ctx context.Context, client *git.Client) (*Repository, error) {
	repo, err := client.Repo(ctx)
	if err == nil && repo.Prefix != "" {
		err = git.ErrNoRepo
	}
	if err != nil {
		return nil, err
	}
	return &Repository{git: client, Repo: repo}, nil
}

// Read returns the present State.
func (r *Repository) Read(ctx context.Context) (*State, error) {
	s := &State{Values: map[Key]string{}, Elsewhere: map[string]bool{}}
	var index []byte
	var listing errgroup.Group
	listing.Go(func() (err error) {
		index, err = r.git.Output(ctx, "ls-files", "-z", "--stage", "--debug")
		return err
	})
	err := r.readRefs(ctx, s)
	if err == nil {
		s.Values[Key{Kind: Operation}], err = readOperation(r.GitDir)
	}
	if err = errors.Join(err, listing.Wait()); err != nil {
		return nil, err
	}
	return s, s.addIndex(string(index))
}

// isRecorded leaves out the refs that follow a remote, and those that Ambit keeps for itself.
func isRecorded(ref string) bool {
	return !slices.ContainsFunc([]string{"refs/remotes/", "refs/prefetch/", "refs/ambit-"}, func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
}

func (r *Repository) readRefs(ctx context.Context, s *State) error {
	lines, err := r.lines(ctx, nil, "for-each-ref", "--format=%(refname)%00%(objectname)%00%(symref)%00%(HEAD)%00%(worktreepath)")
	if err != nil {
		return err
	}
	head, hasStash := "", false
	for _, line := range lines {
		fields := strings.Split(line, "\x00")
		if len(fields) != 5 || fields[2] != "" || !isRecorded(fields[0]) {
			continue
		}
		ref, object, worktree := fields[0], fields[1], fields[4]
		if ref == stashRef {
			hasStash = true
			continue
		}
		s.Values[Key{Ref, ref}] = object
		if fields[3] == "*" {
			head = ref + " " + object
		} else if worktree != "" && filepath.Clean(worktree) != r.Top {
			s.Elsewhere[ref] = true
		}
	}
	if head == "" {
		if head, err = r.readHeadWithoutBranch(ctx); err != nil {
			return err
		}
	}
	s.Values[Key{Kind: Head}] = head
	if hasStash {
		return r.readStash(ctx, s)
	}
	return nil
}

// readHeadWithoutBranch reads a HEAD that is detached, or on a branch that has no commit yet.
func (r *Repository) readHeadWithoutBranch(ctx context.Context) (string, error) {
	branch, err := r.git.Output(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.ExitCode(err) != 1 {
		return string(bytes.TrimSpace(branch)) + " ", err
	}
	commit, err := r.git.Output(ctx, "rev-parse", "--verify", "HEAD")
	return " " + string(bytes.TrimSpace(commit)), err
}

// splitHead takes a value of Head apart.
func splitHead(value string) (branch, commit string) {
	branch, commit, _ = strings.Cut(value, " ")
	return branch, commit
}

// The flags of an index entry that mean something to the user, as Git numbers them.
const (
	assumeUnchanged = 1 << 15
	intentToAdd     = 1 << 29
	skipWorktree    = 1 << 30
)

// addIndex reads entries of the form "mode object stage\tpath\0", each followed by five lines that end in its flags.
func (s *State) addIndex(listing string) error {
	for listing != "" {
		entry, rest, _ := strings.Cut(listing, "\x00")
		_, rest, _ = strings.Cut(rest, "\tflags: ")
		hex, rest, _ := strings.Cut(rest, "\n")
		flags, err := strconv.ParseUint(hex, 16, 32)
		if err != nil {
			return fmt.Errorf("git ls-files printed something unknown: %w", err)
		}
		fields, path, _ := strings.Cut(entry, "\t")
		s.Values[Key{Index, path}] += fields + " " + strconv.FormatUint(flags&(assumeUnchanged|intentToAdd|skipWorktree), 16) + "\n"
		listing = rest
	}
	return nil
}

// Diff lists what has changed, in order. Branches that another working tree had checked out, or has begun, are that tree's business.
// The index and an operation only make sense with their HEAD, so a change to one of the three lists Head and Operation, changed or not.
func Diff(before, after *State) (changes []Change) {
	changed := map[Key]bool{}
	for _, s := range []*State{before, after} {
		for key := range s.Values {
			elsewhere := before.Elsewhere[key.Name] || after.Elsewhere[key.Name] && before.Values[key] == ""
			if key.same(before.Values[key], after.Values[key]) || key.Kind == Ref && elsewhere {
				continue
			}
			changed[key] = true
			if key.IsCheckout() {
				changed[Key{Kind: Head}], changed[Key{Kind: Operation}] = true, true
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(changed), Key.Compare) {
		change := Change{Key: key, Before: before.Values[key], After: after.Values[key]}
		if key.Kind == Stash {
			change.Place = max(slices.Index(before.Stashes, key.Name), slices.Index(after.Stashes, key.Name))
		}
		changes = append(changes, change)
	}
	return changes
}

// OfCheckout keeps, of a Diff, what only this working tree has, and the branches that it had or has checked out. It also returns those.
func OfCheckout(changes []Change) (own []Change, branches []Key) {
	var names []string
	for _, c := range changes {
		switch {
		case c.Kind == Head:
			names = append(names, headTarget(c.Before), headTarget(c.After))
		case c.Kind == Ref && slices.Contains(names, c.Name):
			branches = append(branches, c.Key)
		case !c.IsCheckout() && !isOfWorktree(c.Name):
			continue
		}
		own = append(own, c)
	}
	return own, branches
}

// isOfWorktree says that each working tree has its own ref of a name.
func isOfWorktree(ref string) bool {
	return strings.HasPrefix(ref, "refs/bisect/") || strings.HasPrefix(ref, "refs/rewritten/") || strings.HasPrefix(ref, "refs/worktree/")
}

// same takes what an operation has left behind, such as a prepared message, for no operation.
func (k Key) same(a, b string) bool {
	return a == b || k.Kind == Operation && operationName(a)+operationName(b) == ""
}

// IsNone says that a Change is only listed for the sake of others.
func (c Change) IsNone() bool { return c.same(c.Before, c.After) }

// Reverse returns the changes that lead back.
func Reverse(changes []Change) []Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		changes[i].Before, changes[i].After = c.After, c.Before
	}
	return changes
}

// IsCheckout says that the key belongs to what is checked out: HEAD, the index or the operation in progress.
func (k Key) IsCheckout() bool { return k.Kind != Ref && k.Kind != Stash }

// lines runs Git with lines as its input, and returns those that it prints.
func (r *Repository) lines(ctx context.Context, input []string, args ...string) ([]string, error) {
	var output strings.Builder
	err := r.git.RunWith(ctx, r.env, joined(input, "\n"), &output, args...)
	return strings.FieldsFunc(output.String(), func(c rune) bool { return c == '\n' }), err
}

// joined ends each item with end.
func joined(items []string, end string) *strings.Reader {
	if len(items) == 0 {
		return strings.NewReader("")
	}
	return strings.NewReader(strings.Join(items, end) + end)
}
