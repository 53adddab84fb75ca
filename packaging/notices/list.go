package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func goOutput(dir string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), "go", args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

// goModules lists those that the package in dir links on any system, after Go's own library.
func goModules(dir string) ([]dependency, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Version}}\t{{.Dir}}{{end}}{{end}}"
	var lines []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		output, err := goOutput(dir, []string{"GOOS=" + system, "CGO_ENABLED=1"}, "list", "-deps", "-f", format, ".")
		if err != nil {
			return nil, err
		}
		lines = append(lines, strings.Split(output, "\n")...)
	}
	toolchain, err := goOutput(dir, nil, "env", "GOVERSION", "GOROOT")
	version, root, _ := strings.Cut(toolchain, "\n")
	all := []dependency{{name: "Go", version: version, dir: root, declared: "BSD-3-Clause"}}
	slices.Sort(lines)
	for _, line := range slices.Compact(lines) {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			all = append(all, dependency{name: fields[0], version: fields[1], dir: fields[2]})
		}
	}
	return all, err
}

// npmPackages lists those of the lock file in dir that are not for development only.
func npmPackages(dir string) (all []dependency, _ error) {
	content, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err != nil {
		return nil, err
	}
	var lock struct {
		Packages map[string]struct {
			Version, License string
			Dev              bool
		}
	}
	err = json.Unmarshal(content, &lock)
	for _, path := range slices.Sorted(maps.Keys(lock.Packages)) {
		const within = "node_modules/"
		if p := lock.Packages[path]; !p.Dev && strings.Contains(path, within) {
			all = append(all, dependency{path[strings.LastIndex(path, within)+len(within):], p.Version, filepath.Join(dir, path), p.License})
		}
	}
	return all, err
}
