package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/workspace"
)

const (
	instructionsFile = "AGENTS.md"
	maxInstructions  = 64 << 10
)

// Instructions returns the text of the workspace's AGENTS.md, or nothing if it has none.
func Instructions(w *workspace.Workspace) (string, error) {
	text, err := readInstructions(w)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is not used: %w", instructionsFile, err)
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), nil
}

func readInstructions(w *workspace.Workspace) (string, error) {
	path, err := w.Resolve(instructionsFile)
	if err != nil {
		return "", err
	}
	switch info, err := path.Root.Stat(path.Rel); {
	case err != nil:
		return "", err
	case workspace.Sensitive(path.Rel):
		return "", errors.New("it is a link to a sensitive file")
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxInstructions:
		return "", fmt.Errorf("it is over the limit of %d KB", maxInstructions>>10)
	}
	file, err := path.Root.Open(path.Rel)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	return string(text), err
}
