package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"ambit/internal/edit"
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
	switch {
	case errors.Is(err, workspace.ErrOutside):
		return "", errors.New("it is a link to a file outside the workspace; --add-dir with that file's folder allows it")
	case err != nil:
		return "", err
	case path.Is(workspace.Sensitive):
		return "", errors.New("it is a link to a sensitive file")
	}
	file, info, err := path.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info.Size() > maxInstructions {
		return "", fmt.Errorf("it is over the limit of %d KB", maxInstructions>>10)
	}
	decoded, err := edit.NewReader(file, "", make([]byte, edit.HeadSize))
	if err != nil {
		return "", fmt.Errorf("%w; save it as UTF-8", err)
	}
	text, err := io.ReadAll(decoded)
	// Valid text is stored as it is, so the prompt is the same after a resume.
	return strings.ToValidUTF8(string(text), "\ufffd"), err
}
