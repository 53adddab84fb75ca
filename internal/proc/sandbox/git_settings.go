package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/toolconfig"
)

// gitSettings returns the user's global Git settings as they apply in the
// workspace, includes resolved, one to a line. Only the sections that shape
// local work are kept.
func (b *baseConfig) gitSettings() string {
	const sections = `user author committer core init alias safe commit tag gpg diff merge rebase log status branch apply
		blame grep format pretty filter lfs i18n index feature submodule mailmap`
	files := []string{b.getenv("GIT_CONFIG_GLOBAL"), filepath.Join(b.home, ".gitconfig"), filepath.Join(b.configHome(), "git/config")}
	if !slices.ContainsFunc(files, func(file string) bool { return filepath.IsAbs(file) && exists(file) }) {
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
		if toolconfig.NamesCredential(key + "=" + value) {
			continue
		}
		if key == "core.excludesfile" || key == "core.attributesfile" || key == "commit.template" {
			b.openToolchain(strings.Replace(value, "~/", b.home+"/", 1))
		}
		if key == "core.hookspath" {
			b.openHooks(strings.Replace(value, "~/", b.home+"/", 1))
		}
		if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
			section, rest = section+` "`+quoted(rest[:dot])+`"`, rest[dot+1:]
		}
		fmt.Fprintf(&out, "[%s] %s = \"%s\"\n", section, rest, quoted(value))
	}
	return out.String()
}

// openHooks opens the user's own folder of hooks, and what they link to. Git skips a hook that it cannot see without a word.
func (b *baseConfig) openHooks(dir string) {
	if !filepath.IsAbs(dir) || !b.openToolchain(dir) {
		return
	}
	hooks, _ := os.ReadDir(dir) // what Ambit cannot list, the user's Git cannot either
	for _, hook := range hooks {
		if hook.Type() == os.ModeSymlink {
			b.openToolchain(filepath.Join(dir, hook.Name()))
		}
	}
}
