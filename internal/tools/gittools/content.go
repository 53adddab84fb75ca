package gittools

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"ambit/internal/workspace/git"
)

// maxTextBytes is the size of the largest file that gets a diff.
const maxTextBytes = 4 << 20

// content is one side of a file. The zero value is an absent file.
type content struct {
	// sum is the SHA-256 of all of it, in hex.
	sum      string
	bytes    []byte
	tooLarge bool
}

func readContent(source io.Reader) (content, error) {
	hash := sha256.New()
	kept, err := io.ReadAll(io.TeeReader(io.LimitReader(source, maxTextBytes), hash))
	if err != nil {
		return content{}, err
	}
	rest, err := io.Copy(hash, source)
	if rest > 0 {
		kept = nil
	}
	return content{sum: hex.EncodeToString(hash.Sum(nil)), bytes: kept, tooLarge: rest > 0}, err
}

// blobs reads objects from one Git process, in the order in which they were asked for.
type blobs struct {
	stream *bufio.Reader
	close  func()
}

// openBlobs asks for the stored sides of entries, before and then after.
func openBlobs(ctx context.Context, client *git.Client, entries []entry) blobs {
	var ids strings.Builder
	for _, e := range entries {
		for _, s := range []side{e.before, e.after} {
			if s.hasBlob() {
				ids.WriteString(s.id + "\n")
			}
		}
	}
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		writer.CloseWithError(client.Run(ctx, strings.NewReader(ids.String()), writer, "cat-file", "--batch=%(objectsize)"))
	}()
	return blobs{bufio.NewReader(reader), func() { reader.Close(); <-done }}
}

func (b blobs) next() (content, error) {
	header, err := b.stream.ReadString('\n')
	if err != nil {
		return content{}, err
	}
	var size int64
	if _, err := fmt.Sscanf(header, "%d\n", &size); err != nil {
		return content{}, fmt.Errorf("the repository lacks its content (%s), as a partial clone may. Ask the user to fetch it", strings.TrimSpace(header))
	}
	blob, err := readContent(io.LimitReader(b.stream, size))
	if err == nil {
		_, err = b.stream.Discard(len("\n"))
	}
	return blob, err
}

// load returns one side of the file at path.
func (t tools) load(stored blobs, path string, s side) (content, error) {
	switch {
	case s.hasBlob():
		return stored.next()
	case s.mode == modeAbsent:
		return content{}, nil
	case s.mode == modeSubmodule:
		return readContent(strings.NewReader("Subproject commit " + s.id + "\n"))
	}
	place, err := t.Workspace.ResolveEntry("./" + path)
	if err != nil {
		return content{}, err
	}
	// Where a file system has no links, Git keeps a link's target in a file.
	if target, err := place.Root.Readlink(place.Rel); err == nil {
		return readContent(strings.NewReader(target))
	}
	file, _, err := place.Open()
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	return readContent(file)
}

// asStored returns a working file with the line ends that Git would store, so
// that a checkout with CRLF does not differ in every line.
func (t tools) asStored(ctx context.Context, path string, before, after []byte) ([]byte, error) {
	crlf := []byte("\r\n")
	if !bytes.Contains(after, crlf) || bytes.Contains(before, crlf) {
		return after, nil
	}
	var converted, plain strings.Builder
	if err := t.Git.Run(ctx, bytes.NewReader(after), &converted, "hash-object", "--stdin", "--path="+path); err != nil {
		return nil, err
	}
	withLF := bytes.ReplaceAll(after, crlf, []byte("\n"))
	if err := t.Git.Run(ctx, bytes.NewReader(withLF), &plain, "hash-object", "--stdin"); err != nil {
		return nil, err
	}
	if converted.String() == plain.String() {
		return withLF, nil
	}
	return after, nil
}
