package command

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"ambit/internal/kept"
	"ambit/internal/tool"
	"ambit/internal/tools/command/excerpt"
	"ambit/internal/workspace"
)

// unread is the output that came since the model last had any.
type unread struct {
	// ends is all of it if whole is set, or else its head and its tail.
	ends, tail string
	whole      bool
	// file has what is not whole, unless failure says why not.
	file    *kept.File
	failure error
}

func (u unread) close() {
	if u.file != nil {
		u.file.Close()
	}
}

// report is what the model is told of an output.
type report struct {
	text string
	// fingerprint is what was shown, and a digest of the words in the rest.
	fingerprint string
}

// report gives a short output whole. Of a long one it gives an excerpt, and says where the rest is kept.
func (r *Runner) report(output unread, in tool.Invocation, failed bool) report {
	defer output.close()
	var source io.Reader = strings.NewReader(output.ends)
	if output.file != nil {
		source = output.file.Reader()
		if output.file.Truncated() {
			source = io.MultiReader(source, strings.NewReader(output.tail))
		}
	}
	digest := sha256.New()
	part, err := excerpt.Of(io.TeeReader(source, &withoutNumbers{to: digest}), min(cmp.Or(in.ResultLimit, maxShown), maxShown), failed)
	switch {
	case err != nil && output.file != nil:
		return r.report(unread{ends: output.ends, failure: err}, in, failed)
	case part.Whole:
		return report{output.ends, output.ends}
	}
	return report{part.Text + r.keep(output, part.Lines), fmt.Sprintf("%s%x", part.Text, digest.Sum(nil))}
}

// withoutNumbers drops decimal and hexadecimal digits, so that times and addresses do not change a digest.
type withoutNumbers struct {
	to     io.Writer
	buffer []byte
}

func (w *withoutNumbers) Write(data []byte) (int, error) {
	w.buffer = slices.DeleteFunc(append(w.buffer[:0], data...), func(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b && b <= 'f' })
	_, err := w.to.Write(w.buffer)
	return len(data), err
}

// keep stores an output unless that has been done, and returns the note that says where it is.
func (r *Runner) keep(output unread, lines int) string {
	path, err := "", output.failure
	switch {
	case output.file != nil && output.file.Truncated():
		return fmt.Sprintf("[The first %d MB are kept as %s, for read_file and search]", kept.MaxText>>20, output.file.Path)
	case output.file != nil:
		path = output.file.Path
	case output.whole && r.config.Kept != nil:
		path, err = r.config.Kept.Save(output.ends)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("[The whole output could not be kept (%v). To see more, make the command print less]", workspace.Cause(err))
	case path == "":
		return "[The whole output is not kept. To see more, make the command print less]"
	}
	return fmt.Sprintf("[All %d lines are kept as %s, for read_file and search]", lines, path)
}
