package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/toolconfig"
)

// settingsFile is a file in which a tool keeps the user's settings. Commands get
// a copy without credentials: at the same path where there are mounts, and
// at every level through variable or inCache.
type settingsFile struct {
	tool, path string
	format     toolconfig.Format
	// variable, if set, tells the tool where the file is.
	variable string
	// inCache, if set, is where the tool looks for it in the workspace's cache.
	inCache string
}

// userSettings is a settingsFile that exists.
type userSettings struct {
	settingsFile
	toolconfig.Public
	// copy is the file that holds the public part.
	copy string
	// writable says that a command could have written the original.
	writable bool
}

func (b *baseConfig) settingsFiles() []settingsFile {
	home := func(name string) string { return filepath.Join(b.home, name) }
	config := func(name string) string { return filepath.Join(b.configHome(), name) }
	// native is for the tools that follow each system's own convention.
	native := config
	pnpm := config("pnpm/rc")
	if runtime.GOOS == "darwin" {
		native = func(name string) string { return home("Library/Application Support/" + name) }
		pnpm = home("Library/Preferences/pnpm/rc")
	}
	npm := cmp.Or(b.userVariable("NPM_CONFIG_USERCONFIG"), b.userVariable("npm_config_userconfig"), home(".npmrc"))
	return []settingsFile{
		{"Go", cmp.Or(b.getenv("GOENV"), native("go/env")), toolconfig.Lines, "GOENV", ""},
		{"npm", npm, toolconfig.Lines, "NPM_CONFIG_USERCONFIG", ""},
		{"pnpm", pnpm, toolconfig.Lines, "", ""},
		{"pnpm", filepath.Join(filepath.Dir(pnpm), "config.yaml"), toolconfig.YAML, "", ""},
		{"Yarn", home(".yarnrc"), toolconfig.Lines, "", ""},
		{"Yarn", home(".yarnrc.yml"), toolconfig.YAML, "", ""},
		{"Bun", home(".bunfig.toml"), toolconfig.TOML, "", ""},
		{"pip", b.userVariable("PIP_CONFIG_FILE"), toolconfig.INI, "PIP_CONFIG_FILE", ""},
		{"pip", native("pip/pip.conf"), toolconfig.INI, "PIP_CONFIG_FILE", ""},
		{"pip", config("pip/pip.conf"), toolconfig.INI, "PIP_CONFIG_FILE", ""},
		{"pip", home(".pip/pip.conf"), toolconfig.INI, "PIP_CONFIG_FILE", ""},
		{"uv", b.userVariable("UV_CONFIG_FILE"), toolconfig.TOML, "UV_CONFIG_FILE", ""},
		{"uv", config("uv/uv.toml"), toolconfig.TOML, "", ""},
		{"Poetry", native("pypoetry/config.toml"), toolconfig.TOML, "", ""},
		{"PDM", native("pdm/config.toml"), toolconfig.TOML, "PDM_CONFIG_FILE", ""},
		{"conda", home(".condarc"), toolconfig.YAML, "CONDARC", ""},
		{"mise", config("mise/config.toml"), toolconfig.TOML, "", ""},
		{"Cargo", filepath.Join(b.cargoHome(), "config"), toolconfig.TOML, "", "cargo/config"},
		{"Cargo", filepath.Join(b.cargoHome(), "config.toml"), toolconfig.TOML, "", "cargo/config.toml"},
		{"Maven", home(".m2/settings.xml"), toolconfig.MavenXML, "", "java/.m2/settings.xml"},
		{"Maven", home(".m2/toolchains.xml"), toolconfig.MavenXML, "", "java/.m2/toolchains.xml"},
		{"Gradle", filepath.Join(b.gradleHome(), "gradle.properties"), toolconfig.GradleProperties, "", "gradle/gradle.properties"},
	}
}

func (b *baseConfig) userVariable(name string) string { return proc.Getenv(b.wholeEnv, name) }

func (b *baseConfig) configHome() string {
	return cmp.Or(b.getenv("XDG_CONFIG_HOME"), filepath.Join(b.home, ".config"))
}

func (b *baseConfig) gradleHome() string {
	return cmp.Or(b.userVariable("GRADLE_USER_HOME"), filepath.Join(b.home, ".gradle"))
}

// readSettings finds the user's settings, and opens the certificates that they name.
func (b *baseConfig) readSettings() {
	for _, file := range b.settingsFiles() {
		if !filepath.IsAbs(file.path) || !isFile(file.path) {
			continue
		}
		target, links := resolve(filepath.Clean(file.path))
		content, err := os.ReadFile(target)
		if err != nil || b.layoutBase.hasWritableLink(links) {
			continue
		}
		found := userSettings{settingsFile: file, Public: toolconfig.Read(file.format, string(content)), writable: b.layoutBase.at(target).writes()}
		b.settings = append(b.settings, found)
		for _, path := range found.Certificates() {
			if path = proc.ExpandHome(path, b.home); !found.writable && isFile(path) {
				b.openToolchain(path)
			}
		}
	}
}

// setting returns one of a tool's settings, unless a command could have chosen it.
func (b *baseConfig) setting(tool, name string) string {
	for _, file := range b.settings {
		if value := file.Value(name); file.tool == tool && value != "" && !file.writable {
			return value
		}
	}
	return ""
}

// copySettings writes the copies, with one of Git's settings.
func (b *baseConfig) copySettings() error {
	git := os.DevNull // Git stops at a file that it may not read
	var err error
	if text := b.gitSettings(); text != "" {
		git, err = b.writeSettings("git", text)
	}
	b.settingsEnv = []string{"GIT_CONFIG_GLOBAL=" + git}
	for i, file := range b.settings {
		path, failed := b.writeSettings(filepath.Join(strconv.Itoa(i), filepath.Base(filepath.Dir(file.path)), filepath.Base(file.path)), file.Text)
		b.settings[i].copy, err = path, errors.Join(err, failed)
		if file.variable != "" && proc.Getenv(b.settingsEnv, file.variable) == "" {
			b.settingsEnv = append(b.settingsEnv, file.variable+"="+path)
		}
	}
	if err = errors.Join(err, b.copySettingsToCache()); err != nil {
		return fmt.Errorf("copy settings for the sandbox: %w", err)
	}
	return nil
}

func (b *baseConfig) writeSettings(name, text string) (string, error) {
	dir := b.private.settings()
	b.layoutBase.rules[dir] = rule{path: dir, access: ReadOnly}
	path := filepath.Join(dir, name)
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// copySettingsToCache replaces each copy in one step, as another conversation's command may be reading it.
// A step fails where a command has put something in the way, which is to its own loss.
func (b *baseConfig) copySettingsToCache() error {
	root, err := os.OpenRoot(b.cache)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range b.settingsFiles() {
		if file.inCache == "" {
			continue
		}
		at := slices.IndexFunc(b.settings, func(found userSettings) bool { return found.path == file.path })
		if at < 0 {
			_ = root.Remove(file.inCache)
			continue
		}
		draft := file.inCache + "." + rand.Text()
		_ = root.MkdirAll(filepath.Dir(draft), 0o700)
		if root.WriteFile(draft, []byte(b.settings[at].Text), 0o600) != nil || root.Rename(draft, file.inCache) != nil {
			_ = root.Remove(draft)
		}
	}
	return nil
}

// showSettings puts the copies where the originals are. Without mounts, it opens the originals that hold no secret.
func (b *baseConfig) showSettings(l *layout, mounts bool) {
	for _, file := range b.settings {
		switch {
		case mounts:
			l.standIn(file.path, file.copy)
		case file.Verbatim && file.variable == "":
			l.open(file.path, ReadOnly)
		}
	}
}

// folderVariable leads a tool that has no variable for the file itself to the folder of its copy, or returns "".
func (file userSettings) folderVariable() string {
	switch {
	case file.Verbatim || file.variable != "":
	case file.tool == "uv":
		return "XDG_CONFIG_DIRS=" + filepath.Dir(filepath.Dir(file.copy))
	case file.tool == "Poetry":
		return "POETRY_CONFIG_DIR=" + filepath.Dir(file.copy)
	}
	return ""
}

// settingsVariables returns those that lead tools to the copies.
func (b *baseConfig) settingsVariables(mounts bool) []string {
	env := slices.Clone(b.settingsEnv)
	for _, file := range b.settings {
		if pair := file.folderVariable(); pair != "" && !mounts {
			env = append(env, pair)
		}
	}
	return env
}

// standIn makes path a link to target, unless the host's own files are seen there.
func (l *layout) standIn(path, target string) {
	if path, ok := l.leadTo(path); ok {
		l.links[path] = target
	}
}

// leadTo resolves all but the last name of a path, and keeps the links on the way.
func (l *layout) leadTo(path string) (string, bool) {
	dir, links := resolve(filepath.Dir(path))
	if l.hasWritableLink(links) || !filepath.IsAbs(dir) {
		return "", false
	}
	for _, via := range links {
		l.links[via.path] = via.target
	}
	return filepath.Join(dir, filepath.Base(path)), true
}

// Mirrors returns the addresses of the package registries that the user's own variables and
// settings name, without logins. Nothing that a command can write adds to them.
func (s *Sandbox) Mirrors() []*url.URL {
	b, err := s.base()
	if err != nil {
		return nil // no command can start either
	}
	var mirrors []*url.URL
	for _, pair := range b.env {
		mirrors = append(mirrors, toolconfig.Read(toolconfig.Lines, strings.ReplaceAll(pair, "\n", " ")).Mirrors()...)
	}
	for _, file := range b.settings {
		if !file.writable {
			mirrors = append(mirrors, file.Mirrors()...)
		}
	}
	for path, format := range map[string]toolconfig.Format{
		"/etc/pip.conf": toolconfig.INI, "/etc/xdg/pip/pip.conf": toolconfig.INI, "/etc/uv/uv.toml": toolconfig.TOML,
		"/etc/npmrc": toolconfig.Lines, "/usr/etc/npmrc": toolconfig.Lines, "/usr/local/etc/npmrc": toolconfig.Lines,
	} {
		if content, err := os.ReadFile(path); err == nil {
			mirrors = append(mirrors, toolconfig.Read(format, string(content)).Mirrors()...)
		}
	}
	slices.SortFunc(mirrors, func(a, b *url.URL) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(mirrors, func(a, b *url.URL) bool { return a.String() == b.String() })
}
