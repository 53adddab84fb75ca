package files

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/dustin/go-humanize"

	"ambit/internal/document"
	"ambit/internal/edit"
	"ambit/internal/imaging"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// maxLearned is how much of a sensitive file is looked through for values to mask elsewhere.
const maxLearned = 256 << 10

type readInput struct {
	Path     string `json:"path" alias:"file_path file filename target_file absolute_path"`
	Offset   int    `json:"offset,omitempty" alias:"start_line line_start" jsonschema:"First line"`
	Limit    int    `json:"limit,omitempty" alias:"max_lines num_lines"`
	Encoding string `json:"encoding,omitempty"`
	Pages    string `json:"pages,omitempty" alias:"page page_range"`
}

func (t *toolset) prepareRead(ctx context.Context, in readInput) (*tool.Action, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return nil, errors.New("offset and limit cannot be negative. offset is the first line to read, counted from 1")
	}
	if _, err := document.ParseRange(in.Pages); err != nil {
		return nil, err
	}
	declared, err := t.existing(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	title := msg.New("title.read", "Read {path}", display(declared.Name()))
	action := &tool.Action{Title: title.Text, TitleMsg: title, Reads: declared.Name()}
	if declared.Is(workspace.Sensitive) {
		action.Effects.SensitiveReads = []string{declared.Name()}
	}
	action.Run = func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		path, err := t.resolve(in.Path)
		if err != nil {
			return tool.Result{}, err
		}
		if path.Abs != declared.Abs || path.Is(workspace.Sensitive) != declared.Is(workspace.Sensitive) {
			return tool.Result{}, fmt.Errorf("%s now leads to another file than when the call was made. Call read_file again", display(in.Path))
		}
		result, err := t.read(ctx, path, in, resultLimit(call))
		return result, t.explain(ctx, path, err)
	}
	return action, nil
}

func (t *toolset) read(ctx context.Context, path workspace.Path, in readInput, room int) (tool.Result, error) {
	file, info, err := path.Open()
	if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()
	if path.Is(workspace.Sensitive) {
		t.learnSecrets(path, io.NewSectionReader(file, 0, maxLearned), in.Encoding)
	}
	t.maskNear(path)
	// The revision is that of the very bytes shown. A file too large to change needs none.
	hash, small := sha256.New(), info.Size() <= edit.MaxSize
	var source io.Reader = file
	if small {
		source = io.TeeReader(file, hash)
	}
	content := bufio.NewReaderSize(source, headSize)
	result, lines, err := t.presentFile(ctx, path, content, info.Size(), in, room)
	if err != nil {
		return tool.Result{}, err
	}
	result.Text = t.Masker.Mask(realName(path)) + result.Text
	if !small || path.ReadOnly {
		return result, nil
	}
	if _, err := io.CopyN(io.Discard, content, edit.MaxSize+1); !errors.Is(err, io.EOF) {
		return result, err // no error means that it has grown past the limit
	}
	seen := seenUpdate{Path: path.Name(), seenFile: seenFile{Revision: revisionFrom(hash.Sum(nil)), Read: true, Encoding: in.Encoding}}
	if !path.Is(workspace.Sensitive) {
		seen.Lines = lines
	}
	t.seen.note(seen)
	result.ResumeState = seen.encode()
	return result, nil
}

// present shows content as an image, a page of text or a note on what other kind of file it is.
func (t *toolset) present(ctx context.Context, content *bufio.Reader, size int64, in readInput, room int) (tool.Result, lineSet, error) {
	head, _ := content.Peek(content.Size()) // an error comes again at the next read
	kind := http.DetectContentType(head)
	if imaging.MediaType(head) != "" {
		result, err := readImage(content, kind)
		return result, nil, err
	}
	text, err := edit.NewReader(content, in.Encoding, make([]byte, edit.HeadSize))
	if errors.Is(err, edit.ErrBinary) {
		return tool.Result{Text: fmt.Sprintf("[This is a binary file (%s, %s), which cannot be shown. "+
			"Inspect it with a command; if it is UTF-16 without a byte-order mark, set encoding.]", kind, byteSize(size))}.WithSummary(msg.New("summary.binary", "binary")), nil, nil
	} else if err != nil {
		return tool.Result{}, nil, err
	}
	page := newPage(in.Offset, in.Limit, room)
	if err := page.read(ctx, text, t.Masker.Stream(), size <= edit.MaxSize); err != nil {
		return tool.Result{}, nil, err
	}
	result, err := page.result()
	return result, newLineSet(page.hashes), err
}

// learnSecrets has the values of a sensitive file masked from now on, wherever they appear.
func (t *toolset) learnSecrets(path workspace.Path, file io.Reader, encoding string) {
	// A file that is not text has no values, and one that cannot be read fails the call anyway.
	if text, err := edit.NewReader(file, encoding, make([]byte, edit.HeadSize)); err == nil {
		content, _ := io.ReadAll(text)
		if t.Disclosure != nil {
			content = t.Disclosure.Secrets(path.Abs, content)
		}
		t.Masker.AddFile(content)
	}
}

func byteSize(size int64) string { return humanize.IBytes(uint64(size)) }
