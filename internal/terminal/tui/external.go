package tui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// editor runs the user's editor on a file, with the terminal.
type editor struct {
	config Config
	path   string
}

func (editor) SetStdin(io.Reader)  {}
func (editor) SetStdout(io.Writer) {}
func (editor) SetStderr(io.Writer) {}

// Run does not go through proc, whose processes have no terminal.
func (e editor) Run() error {
	environ, usual := e.config.Environ, "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	argv, err := proc.Split(cmp.Or(strings.TrimSpace(proc.Getenv(environ, "VISUAL")), strings.TrimSpace(proc.Getenv(environ, "EDITOR")), usual))
	if err != nil {
		return err
	}
	program, err := proc.LookPath(argv[0], os.TempDir(), environ)
	if err != nil {
		return err
	}
	process, err := os.StartProcess(program, append(argv, e.path), &os.ProcAttr{Env: environ, Files: []*os.File{e.config.In, e.config.Out, e.config.Out}})
	if err != nil {
		return err
	}
	state, err := process.Wait()
	if err == nil && !state.Success() {
		err = errors.New(state.String())
	}
	return err
}

// edit has the user write the message in their editor. If that fails, the composer keeps what it held.
func (m *model) edit() tea.Cmd {
	failed := func(err error) *msg.Message {
		return msg.New("tui.editor_failed", "The editor failed, so the message is as it was: {cause}. VISUAL or EDITOR chooses the editor.", err)
	}
	file, err := os.CreateTemp("", "ambit-message-*.md")
	if err != nil {
		m.notice(failed(err))
		return nil
	}
	_, err = file.WriteString(m.composer.forEditor())
	if err = errors.Join(err, file.Close()); err != nil {
		m.notice(failed(errors.Join(err, os.Remove(file.Name()))))
		return nil
	}
	m.editing.Store(true)
	return tea.Exec(editor{m.config, file.Name()}, func(err error) tea.Msg {
		defer os.Remove(file.Name())
		text, readErr := os.ReadFile(file.Name())
		return change(func(m *model) tea.Cmd {
			m.editing.Store(false)
			if err := errors.Join(err, readErr); err != nil {
				m.notice(failed(err))
			} else {
				m.composer.setEdited(strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"), "\n"))
			}
			return nil
		})
	})
}

// pasteImage adds the clipboard's image, which no terminal passes on by itself.
func (m *model) pasteImage() tea.Cmd {
	environ := m.config.Environ
	return func() tea.Msg {
		image, err := clipboardImage(environ)
		return change(func(m *model) tea.Cmd {
			if err != nil {
				m.notice(msg.New("tui.no_image", "No image was pasted: {cause}. You can also name an image file with @.", err))
			} else {
				m.composer.addImage(image)
			}
			return nil
		})
	}
}

func clipboardImage(environ []string) ([]byte, error) {
	argv, decode := []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}, func(text string) ([]byte, error) { return []byte(text), nil }
	switch {
	case runtime.GOOS == "darwin":
		argv = []string{"osascript", "-e", "the clipboard as «class PNGf»"}
		decode = func(text string) ([]byte, error) {
			return hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "«data PNGf"), "»"))
		}
	case runtime.GOOS == "windows":
		argv = []string{"powershell", "-NoProfile", "-Command", "$s = New-Object IO.MemoryStream; (Get-Clipboard -Format Image).Save($s, 'Png'); [Convert]::ToBase64String($s.ToArray())"}
		decode = base64.StdEncoding.DecodeString
	case proc.Getenv(environ, "WAYLAND_DISPLAY") != "":
		argv = []string{"wl-paste", "--type", "image/png"}
	}
	var output strings.Builder
	if _, err := proc.Run(context.Background(), proc.Cmd{Argv: argv, Dir: os.TempDir(), Env: environ, Stdout: &output, Timeout: 5 * time.Second}); err != nil {
		return nil, err
	}
	image, err := decode(output.String())
	if err != nil || !bytes.HasPrefix(image, []byte("\x89PNG")) {
		return nil, msg.New("tui.clipboard_empty", "the clipboard holds none")
	}
	return image, nil
}
