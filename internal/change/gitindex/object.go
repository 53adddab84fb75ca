package gitindex

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/workspace/git"
)

// Object names a Git blob as a scan.Node does.
type Object struct {
	Source scan.Source
	Sum    [32]byte
}

func (o Object) hasher(size int64) hash.Hash {
	h := sha256.New()
	if o.Source == scan.GitSHA1 {
		h = sha1.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

func (o Object) id() []byte {
	if o.Source == scan.GitSHA1 {
		return o.Sum[:sha1.Size]
	}
	return o.Sum[:]
}

// MatchesContent says whether content of the given size is exactly the Object.
func (o Object) MatchesContent(content io.Reader, size int64) (bool, error) {
	h := o.hasher(size)
	_, err := blob.CopySmallBuffer(h, content)
	return bytes.Equal(h.Sum(nil), o.id()), err
}

// Wanted is a working file whose Stat matched its index entry.
type Wanted struct {
	Object
	Size int64
}

// Read calls got with the bytes of each Wanted file, in one Git process. It
// skips those that Git no longer has, or has in another form. env holds further variables.
func Read(ctx context.Context, client *git.Client, env []string, wanted []Wanted, got func(Wanted, []byte) error) error {
	var ids strings.Builder
	for _, w := range wanted {
		ids.WriteString(hex.EncodeToString(w.id()) + "\n")
	}
	return stream(ctx, client, env, strings.NewReader(ids.String()), func(r *bufio.Reader) error {
		var content bytes.Buffer
		for _, w := range wanted {
			content.Reset()
			if found, err := readObject(r, &content); err != nil {
				return err
			} else if !found {
				continue
			}
			if file, ok := w.workingFile(content.Bytes()); ok {
				if err := got(w, file); err != nil {
					return err
				}
			}
		}
		_, err := io.Copy(io.Discard, r)
		return err
	}, "--no-replace-objects", "cat-file", "--batch")
}

func readObject(r *bufio.Reader, content *bytes.Buffer) (found bool, err error) {
	head, err := r.ReadSlice('\n')
	if err != nil || bytes.HasSuffix(head, []byte(" missing\n")) {
		return false, err
	}
	size := leadingNumber(head[bytes.LastIndexByte(head, ' ')+1:])
	if size > blob.MaxSize {
		_, err = r.Discard(int(size) + 1)
		return false, err
	}
	content.Grow(int(size) + bytes.MinRead)
	if _, err = io.CopyN(content, r, size); err == nil {
		_, err = r.Discard(1)
	}
	return true, err
}

// workingFile checks an object. If the file was longer by one byte a line, it
// was checked out with CRLF under a setting that has since been removed.
func (w Wanted) workingFile(object []byte) ([]byte, bool) {
	if whole, _ := w.MatchesContent(bytes.NewReader(object), int64(len(object))); !whole {
		return nil, false
	}
	if int64(len(object)) != w.Size {
		object = bytes.ReplaceAll(object, []byte("\n"), []byte("\r\n"))
	}
	return object, int64(len(object)) == w.Size
}
