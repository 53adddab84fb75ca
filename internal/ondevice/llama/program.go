package llama

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

const program = "llama-server"

// ErrMissing says that llama.cpp is not installed.
var ErrMissing = msg.New("program.not_on_path", "{program} is not on PATH", program)

// Find returns the path of llama-server. If there is none, the error says how to get it.
func Find(environ []string) (string, error) {
	path, err := proc.LookPath(program, "", environ)
	if err != nil {
		return "", msg.New("device.needs_llama", "{cause}, and Ambit needs it to run a model here. Install it with:\n  {command}\nor take a build from https://github.com/ggml-org/llama.cpp/releases. Or run `ambit` and choose a model in the browser, which needs nothing installed", ErrMissing, InstallCommand(environ))
	}
	return path, nil
}

// InstallCommand returns the command that installs llama.cpp on this system.
func InstallCommand(environ []string) string {
	return installCommand(runtime.GOOS, func(name string) bool {
		_, err := proc.LookPath(name, "", environ)
		return err == nil && (name != "apt" || aptHasIt())
	})
}

// aptHasIt reports whether this system descends from Debian 14 or later. Earlier ones have no such package.
func aptHasIt() bool {
	text, _ := os.ReadFile("/etc/debian_version") // a number, or a name as in "trixie/sid"
	release, _, _ := strings.Cut(strings.TrimSpace(string(text)), "/")
	if version, err := strconv.ParseFloat(release, 64); err == nil {
		return version >= 14
	}
	return !slices.Contains([]string{"", "buster", "bullseye", "bookworm", "trixie"}, release)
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
	return "brew install llama.cpp  # after installing Homebrew, from https://brew.sh"
}
