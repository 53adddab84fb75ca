package llama

import (
	"errors"
	"fmt"
	"runtime"

	"ambit/internal/proc"
)

const program = "llama-server"

// ErrMissing says that llama.cpp is not installed.
var ErrMissing = errors.New(program + " is not on PATH")

// Find returns the path of llama-server. If there is none, the error says how to get it.
func Find(environ []string) (string, error) {
	path, err := proc.LookPath(program, "", environ)
	if err != nil {
		return "", fmt.Errorf("%w, and Ambit needs it to run a model here. Install it with:\n  %s\nOr run `ambit` and choose a model in the browser, which needs nothing installed", ErrMissing, InstallCommand(environ))
	}
	return path, nil
}

// InstallCommand returns the command that installs llama.cpp on this system.
func InstallCommand(environ []string) string {
	return installCommand(runtime.GOOS, func(name string) bool {
		_, err := proc.LookPath(name, "", environ)
		return err == nil
	})
}

// installCommand picks among the package managers that are there. Homebrew is what can be had on any Mac or Linux.
func installCommand(system string, has func(program string) bool) string {
	if system == "windows" {
		return "winget install llama.cpp"
	}
	for _, manager := range []struct{ program, command string }{
		{"brew", "brew install llama.cpp"},
		{"port", "sudo port install llama.cpp"},
		{"nix", "nix profile install nixpkgs#llama-cpp"},
		{"pixi", "pixi global install llama.cpp"},
		{"conda", "conda install -c conda-forge llama.cpp"},
		{"micromamba", "micromamba install -c conda-forge llama.cpp"},
		{"dnf", "sudo dnf install llama-cpp"},
		{"apt", "sudo apt install llama.cpp"},
	} {
		if has(manager.program) {
			return manager.command
		}
	}
	return "brew install llama.cpp"
}
