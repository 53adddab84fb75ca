package gitcopy

import (
	"cmp"
	"compress/zlib"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// importObjects adds the Copy's new objects to the real stores. Each must be what its name says,
// or a command could decide what the user gets for a commit that they fetch later.
func (r *reviewer) importObjects(ctx context.Context) error {
	for _, rel := range r.objects {
		if info, err := r.root.Lstat(rel); err != nil || !info.Mode().IsRegular() {
			continue
		}
		gitDir, name := r.locate(rel)
		if _, isWorktree := r.parentOf(gitDir); isWorktree || !r.hasHead(gitDir) || r.isSandboxWorktree(gitDir) || exists(filepath.Join(r.Real, rel)) {
			continue
		}
		if err := r.importObject(ctx, rel, name); err != nil {
			return fmt.Errorf("%s: %w", rel, err)
		}
	}
	return nil
}

func (r *reviewer) importObject(ctx context.Context, rel, name string) error {
	file, err := r.root.Open(rel)
	if err != nil {
		return err
	}
	defer file.Close()
	target := filepath.Join(r.Real, rel)
	switch {
	case strings.HasPrefix(name, "lfs/"):
		return addFile(target, file, func(content io.Reader) error { return hasSum(content, sha256.New(), path.Base(name)) })
	case strings.HasSuffix(name, ".pack"):
		if !exists(filepath.Join(r.Dir, strings.TrimSuffix(rel, "pack")+"idx")) {
			return nil // it was cut short
		}
		args := []string{"index-pack", "--stdin"}
		if exists(filepath.Join(r.Dir, strings.TrimSuffix(rel, "pack")+"promisor")) {
			args = append(args, "--promisor")
		}
		store := filepath.Dir(filepath.Dir(target))
		return cmp.Or(os.MkdirAll(filepath.Dir(target), 0o777), r.Repository.Client.RunWith(ctx, []string{"GIT_OBJECT_DIRECTORY=" + store}, file, io.Discard, args...))
	}
	id := path.Base(path.Dir(name)) + path.Base(name)
	return addFile(target, file, func(packed io.Reader) error {
		content, err := zlib.NewReader(packed)
		if err != nil {
			return err
		}
		if len(id) == 2*sha256.Size {
			return hasSum(content, sha256.New(), id)
		}
		return hasSum(content, sha1.New(), id)
	})
}

func hasSum(content io.Reader, sum hash.Hash, want string) error {
	if _, err := io.Copy(sum, content); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return errors.New("its content does not match its name")
	}
	return nil
}

// addFile writes a read-only file under a temporary name first. check, if set, reads the content.
func addFile(target string, content io.ReadSeeker, check func(io.Reader) error) error {
	if check != nil {
		if err := check(content); err != nil {
			return err
		}
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	// Git's own housekeeping removes files of this name that a crash has left.
	name := filepath.Join(filepath.Dir(target), "tmp_obj_"+rand.Text()[:8])
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = io.Copy(temp, content)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(name, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
