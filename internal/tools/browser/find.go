package browser

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
)

// programNames has the headless shells first, since they start faster and have no services of their own.
const programNames = "chrome-headless-shell chromium-headless-shell google-chrome-stable google-chrome chromium chromium-browser"

var errNotInstalled = msg.New("browser.not_installed", "neither Chrome nor Chromium is on PATH. Install one that is not a snap, or set AMBIT_CHROME to its program")

func find(environ []string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errNoSandbox
	}
	if named := proc.Getenv(environ, "AMBIT_CHROME"); named != "" {
		path, err := proc.LookPath(named, "/", environ)
		if err != nil {
			return "", msg.New("error.about", "{name}: {cause}", "AMBIT_CHROME", err)
		}
		return path, nil
	}
	for name := range strings.FieldsSeq(programNames) {
		if path, err := proc.LookPath(name, "/", environ); err == nil && !isSnap(path) {
			return path, nil
		}
	}
	return "", errNotInstalled
}

// isSnap reports whether a program needs snapd, which the sandbox cannot reach.
func isSnap(path string) bool {
	target, _ := filepath.EvalSymlinks(path) // it was just found
	return filepath.Base(target) == "snap"
}

// Program returns the browser that would run in a sandbox, or why none can.
func Program(ctx context.Context, box *sandbox.Sandbox, environ []string) (string, error) {
	path, err := find(environ)
	if err == nil && !box.RunsBare(ctx) {
		return "", errNoSandbox
	}
	return path, err
}
