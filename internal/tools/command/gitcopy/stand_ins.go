package gitcopy

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
)

var objectID = lazyRegexp(`(?m)^[0-9a-f]{40}(?:[0-9a-f]{24})?\b`)

// refuseStandIns drops all the command's changes if a ref would gain a commit that holds a hidden file's stand-in.
// Checking that commit out would overwrite the real file.
func (r *reviewer) refuseStandIns(ctx context.Context) error {
	if r.Repository == nil || len(r.Repository.StandIns) == 0 {
		return nil
	}
	for gitDir, tips := range r.newTips() {
		commit, file, err := r.findStandIn(ctx, gitDir, tips)
		if err == nil && commit == "" {
			continue
		}
		r.Harmless, r.Held = nil, nil
		if err == nil {
			r.warn(msg.New("git.stand_in_committed", "The command's changes to Git were not applied, because its commit {commit} holds the stand-in that commands see for {path}, not the real content. Its changes to files stand. Commit again without that file", commit, file))
		}
		return err
	}
	return nil
}

// newTips returns, by the Git folder that has their objects, the IDs that the changes write into refs.
func (r *reviewer) newTips() map[string][]string {
	tips := map[string][]string{}
	for _, change := range slices.Concat(r.Harmless, r.Held) {
		gitDir, name := r.locate(change.Path)
		if name != "HEAD" && name != "packed-refs" && name != "logs/refs/stash" && !strings.HasPrefix(name, "refs/") {
			continue
		}
		known := map[string]bool{}
		for _, id := range objectID().FindAll(change.Before.Bytes, -1) {
			known[string(id)] = true
		}
		for _, id := range objectID().FindAll(change.After.Bytes, -1) {
			if !known[string(id)] && len(bytes.Trim(id, "0")) > 0 {
				tips[gitDir] = append(tips[gitDir], string(id))
			}
		}
	}
	return tips
}

// findStandIn searches the commits that lead to tips and that no real ref has yet.
func (r *reviewer) findStandIn(ctx context.Context, gitDir string, tips []string) (commit, file string, _ error) {
	var env []string
	if parent, isWorktree := r.parentOf(gitDir); isWorktree {
		gitDir = parent
	}
	if folder := path.Join(r.Real, gitDir); gitDir != "." {
		if !exists(folder + "/HEAD") {
			return "", "", nil // a new submodule has no hidden files
		}
		env = []string{"GIT_DIR=" + folder, "GIT_WORK_TREE=" + r.Repository.Top}
	}
	// A submodule or an inner worktree knows a file by the end of its path.
	input := slices.Concat(tips, []string{"--"})
	for hidden := range maps.Keys(r.Repository.StandIns) {
		for name, more := hidden, !strings.Contains(hidden, "\n"); more; _, name, more = strings.Cut(name, "/") {
			input = append(input, ":(literal)"+name)
		}
	}
	var listed strings.Builder
	err := r.Repository.Client.RunWith(ctx, env, strings.NewReader(strings.Join(input, "\n")+"\n"), &listed, "log", "--ignore-missing", "--stdin", "--not", "--all",
		"--full-history", "--diff-merges=separate", "--root", "--no-renames", "--no-follow", "--no-show-signature", "--raw", "--no-abbrev", "--format=%h", "-z")
	if err != nil {
		return "", "", err
	}
	for fields := strings.Split(listed.String(), "\x00"); len(fields) > 1; fields = fields[1:] {
		// A file is ":MODE MODE OLD NEW STATUS" and then its path.
		words := strings.Fields(fields[0])
		if len(words) == 1 {
			commit = words[0]
		} else if len(words) == 5 {
			if fields = fields[1:]; r.isStandIn(fields[0], words[3]) {
				return commit, fields[0], nil
			}
		}
	}
	return "", "", nil
}

// isStandIn says that a blob is the stand-in of a hidden file of that name, and differs from the real one.
func (r *reviewer) isStandIn(name, id string) bool {
	for hidden, standIn := range r.Repository.StandIns {
		if !strings.HasSuffix("/"+hidden, "/"+name) {
			continue
		}
		blob := fmt.Appendf(nil, "blob %d\x00%s", len(standIn), standIn)
		if id != fmt.Sprintf("%x", sha1.Sum(blob)) && id != fmt.Sprintf("%x", sha256.Sum256(blob)) {
			continue
		}
		if content, err := os.ReadFile(filepath.Join(r.Repository.Top, hidden)); err != nil || !bytes.Equal(content, standIn) {
			return true
		}
	}
	return false
}
