package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/proc"
)

// credentialLine matches a line of settings that may hold a credential.
var credentialLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(token|passw|secret|credential|_auth|authorization|api_?key|_key|\bkey\s*=|://[^/\s]*@)`)
})

// copySettings gives commands the user's settings for Git and package managers
// (identity, mirrors, flags) without the lines that hold credentials.
func (b *baseConfig) copySettings() error {
	copies := map[string]string{
		"GIT_CONFIG_GLOBAL":     b.gitSettings(),
		"NPM_CONFIG_USERCONFIG": readSettings(filepath.Join(b.home, ".npmrc")),
		"PIP_CONFIG_FILE":       cmp.Or(readSettings(filepath.Join(b.configHome(), "pip/pip.conf")), readSettings(filepath.Join(b.home, ".pip/pip.conf"))),
		"GOENV":                 readSettings(b.goSettingsFile()),
	}
	dir := b.private.settings()
	for variable, content := range copies {
		path := filepath.Join(dir, strings.ToLower(variable))
		if content == "" {
			if variable == "GIT_CONFIG_GLOBAL" {
				b.settings = append(b.settings, variable+"="+os.DevNull) // Git stops at one that it may not read
			}
			continue
		}
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(withoutCredentials(content)), 0o600)); err != nil {
			return fmt.Errorf("copy settings for the sandbox: %w", err)
		}
		b.layoutBase.rules[dir] = rule{path: dir, access: ReadOnly}
		b.settings = append(b.settings, variable+"="+path)
	}
	slices.Sort(b.settings)
	// Leaving lines out of TOML could break it, so Cargo's settings go whole or not at all.
	cargo := filepath.Join(b.cargoHome(), "config.toml")
	if content := readSettings(cargo); content != "" && withoutCredentials(content) == content && b.openToolchain(cargo) {
		return b.linkCargoSettings(cargo)
	}
	return nil
}

func readSettings(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	content, _ := os.ReadFile(path) // most people have few of these files
	return string(content)
}

func withoutCredentials(content string) string {
	var kept strings.Builder
	for line := range strings.Lines(content) {
		if !credentialLine().MatchString(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (b *baseConfig) configHome() string {
	return cmp.Or(b.getenv("XDG_CONFIG_HOME"), filepath.Join(b.home, ".config"))
}

func (b *baseConfig) goSettingsFile() string {
	if runtime.GOOS == "darwin" {
		return cmp.Or(b.getenv("GOENV"), filepath.Join(b.home, "Library/Application Support/go/env"))
	}
	return cmp.Or(b.getenv("GOENV"), filepath.Join(b.configHome(), "go/env"))
}

// goSetting returns what `go env -w` stored under a name.
func (b *baseConfig) goSetting(name string) string {
	return proc.Getenv(strings.Split(readSettings(b.goSettingsFile()), "\n"), name)
}

// gitSettings returns the user's global Git settings as they apply in the
// workspace, includes resolved, one to a line. Only the sections that shape
// local work are kept.
func (b *baseConfig) gitSettings() string {
	const sections = `user author committer core init alias safe commit tag gpg diff merge rebase log status branch apply
		blame grep format pretty filter lfs i18n index feature submodule mailmap`
	files := []string{b.getenv("GIT_CONFIG_GLOBAL"), filepath.Join(b.home, ".gitconfig"), filepath.Join(b.configHome(), "git/config")}
	if !slices.ContainsFunc(files, func(file string) bool { return readSettings(file) != "" }) {
		return ""
	}
	git, found := b.layoutBase.program("git", b.env)
	if !found {
		return ""
	}
	var listing, out strings.Builder
	// If Git rejects the settings, the listing stays empty.
	_, _ = proc.Run(context.Background(), proc.Cmd{
		Argv: []string{git, "config", "--list", "--show-scope", "--null"},
		Dir:  b.workspace, Env: b.env, Stdout: &listing, Timeout: 10 * time.Second,
	})
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for fields := strings.Split(listing.String(), "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, valued := strings.Cut(fields[1], "\n")
		section, rest, _ := strings.Cut(key, ".")
		if fields[0] != "global" || !slices.Contains(strings.Fields(sections), section) {
			continue
		}
		if !valued {
			value = "true"
		}
		if key == "core.excludesfile" || key == "core.attributesfile" || key == "commit.template" {
			b.openToolchain(strings.Replace(value, "~/", b.home+"/", 1))
		}
		if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
			section, rest = section+` "`+quoted(rest[:dot])+`"`, rest[dot+1:]
		}
		fmt.Fprintf(&out, "[%s] %s = \"%s\"\n", section, rest, quoted(value))
	}
	return out.String()
}
