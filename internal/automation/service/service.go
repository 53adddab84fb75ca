// Package service keeps the workbench running from login on, as a systemd user
// unit or a launchd agent. It writes one file, which holds no secret, and leaves
// the rest to the system's own tool.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"ambit/internal/proc"
)

// restartSeconds is the pause before a new start. A service that finds a workbench
// running ends at once, so this is also how soon it takes over from that one.
const restartSeconds = 15

// Program is what the service runs.
type Program struct {
	Argv []string
	// Env holds NAME=value pairs. They are written in plain text.
	Env []string
	// Log is the file for its standard error, where the system keeps no journal.
	Log string
}

// Manager is a system's service manager, as one user sees it.
type Manager struct {
	// File describes the service.
	File string
	// Logs says where its messages are.
	Logs string

	environ []string
	render  func(Program) []byte
	// The commands of each step. The failure of stop is no error: the service may not be loaded.
	stop, start, forget [][]string
	query               []string
	running             string
}

// For returns the manager of a system, named as in runtime.GOOS.
func For(system string, environ []string) (Manager, error) {
	home := proc.Getenv(environ, "HOME")
	switch {
	case system != "linux" && system != "darwin":
		return Manager{}, errors.New("there is a service for systemd and launchd only. On Windows, have Task Scheduler run `ambit serve` when you log on")
	case !filepath.IsAbs(home):
		return Manager{}, errors.New("HOME is not set, so there is no place for the service's file")
	case system == "darwin":
		return launchd(home, environ), nil
	}
	return systemd(home, environ), nil
}

// Install writes the file and starts the service, or starts it anew. If that fails, the file is as it was.
func (m Manager) Install(ctx context.Context, p Program) error {
	if slices.ContainsFunc(slices.Concat(p.Argv, p.Env), func(word string) bool { return strings.ContainsFunc(word, unicode.IsControl) }) {
		return errors.New("a path or a value for the service holds a line break or another control character")
	}
	if _, err := proc.LookPath(m.query[0], "", m.environ); err != nil {
		return fmt.Errorf("this system has no %s; have its own service manager run `ambit serve`", m.query[0])
	}
	if err := os.MkdirAll(filepath.Dir(m.File), 0o700); err != nil {
		return err
	}
	before, missing := os.ReadFile(m.File)
	if missing == nil {
		_ = m.run(ctx, m.stop)
	}
	if err := os.WriteFile(m.File, m.render(p), 0o600); err != nil {
		return err
	}
	err := m.run(ctx, m.start)
	if err != nil && missing == nil {
		return errors.Join(err, os.WriteFile(m.File, before, 0o600), m.run(ctx, m.start))
	} else if err != nil {
		_ = m.run(ctx, m.stop)
		return errors.Join(err, os.Remove(m.File))
	}
	return nil
}

// Uninstall stops the service and removes its file. It reports whether there was one.
func (m Manager) Uninstall(ctx context.Context) (bool, error) {
	if !m.Installed() {
		return false, nil
	}
	if err := m.run(ctx, m.stop); err != nil && m.Running(ctx) {
		return true, err
	}
	if err := os.Remove(m.File); err != nil {
		return true, err
	}
	_ = m.run(ctx, m.forget) // a manager that cannot be reached has nothing to forget
	return true, nil
}

// Installed reports whether the service's file exists.
func (m Manager) Installed() bool {
	_, err := os.Stat(m.File)
	return !errors.Is(err, fs.ErrNotExist)
}

// Running reports whether the manager says that the service is running.
func (m Manager) Running(ctx context.Context) bool {
	output, err := m.output(ctx, m.query)
	return err == nil && strings.Contains(output, m.running)
}

func (m Manager) run(ctx context.Context, commands [][]string) error {
	for _, argv := range commands {
		if _, err := m.output(ctx, argv); err != nil {
			return err
		}
	}
	return nil
}

func (m Manager) output(ctx context.Context, argv []string) (string, error) {
	var output bytes.Buffer
	exit, err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: m.environ, Stdout: &output, Stderr: &output, Timeout: time.Minute})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("`%s` failed: %s", proc.Join(argv), strings.TrimSpace(output.String()))
	}
	return output.String(), err
}
