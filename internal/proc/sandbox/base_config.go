package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// baseConfig is what stays the same for all of a conversation's commands.
type baseConfig struct {
	// env is the user's environment, cleaned.
	env []string
	// wholeEnv is the same before cleaning. It says where the user's tools keep their files.
	wholeEnv  []string
	home      string
	workspace string
	// writable has the workspace, and the added folders that can be changed.
	writable []string
	// cache is the workspace's writable folder for tools' caches. A repository's worktrees share it.
	cache      string
	private    *privateDir
	layoutBase *layout
	// settings are the user's files of tools' settings.
	settings []userSettings
	// settingsEnv holds the variables that point tools to the copies.
	settingsEnv []string
	packages    []packageCache
	seeding     seeding
	// goSocket starts to lend the user's Go build cache, and returns where.
	goSocket func() (string, error)
	// keptHome is Config.KeptHome.
	keptHome string
}

// workspaceData is where Ambit keeps the sandbox's files for this workspace.
func (s *Sandbox) workspaceData() string { return s.dataOf(s.config.Workspace) }

func (s *Sandbox) dataOf(workspace string) string {
	home, _ := resolve(filepath.Clean(s.config.Home))
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(home, "sandbox", hex.EncodeToString(sum[:8]))
}

// NewIsolatedDir creates a folder for the workspace that only a Sandbox with it as Config.IsolatedDir can reach.
func (s *Sandbox) NewIsolatedDir() (string, error) {
	dir := filepath.Join(s.workspaceData(), "apart")
	return dir, os.MkdirAll(dir, 0o700)
}

// Caches returns the folders that a workspace which is gone needs no more. What was quarantined is not in them.
func (s *Sandbox) Caches() []string { return beneath(s.workspaceData(), "cache lent apart disclosure") }

// CacheDir returns the path of a folder in the workspace's own cache, which its commands can write.
func (s *Sandbox) CacheDir(name string) string {
	return filepath.Join(s.dataOf(inMainWorktree(s.config.Workspace)), "cache", name)
}

func (s *Sandbox) newBaseConfig() (*baseConfig, error) {
	if !filepath.IsAbs(s.config.Home) || !filepath.IsAbs(s.config.Workspace) {
		return nil, errors.New("the sandbox needs absolute paths for the workspace and for Ambit's data folder")
	}
	g := &baseConfig{env: proc.CleanEnv(s.Environ()), wholeEnv: s.Environ(), keptHome: s.config.KeptHome}
	g.cache = s.CacheDir("")
	g.seeding.done, g.goSocket = map[string]seeded{}, sync.OnceValues(g.startGoLender)
	g.workspace, _ = resolve(filepath.Clean(s.config.Workspace))
	dataHome, _ := resolve(filepath.Clean(s.config.Home))
	g.writable = append([]string{g.workspace}, s.config.Writable...)
	for _, dir := range g.writable {
		if dir == dataHome || dir == separator {
			return nil, msg.New("sandbox.bad_workspace", "commands cannot be confined to {workspace}, which is Ambit's own data folder or the whole file system; work in another folder", dir)
		}
	}
	if err := os.MkdirAll(g.cache, 0o700); err != nil {
		return nil, fmt.Errorf("create the workspace's cache: %w", err)
	}
	var err error
	if g.private, err = s.openPrivate(); err != nil {
		return nil, err
	}
	g.layoutBase = &layout{rules: map[string]rule{}, links: map[string]string{}, dataHome: dataHome}
	g.openSystem()
	for _, dir := range g.writable {
		if !withinAny(filepath.Dir(dir), g.writable) {
			g.layoutBase.rules[dir] = rule{path: dir, access: Writable}
		}
	}
	g.layoutBase.pin(filepath.Join(g.workspace, "_")) // where it lies in an added folder
	g.layoutBase.rules[g.cache] = rule{path: g.cache, access: Writable}
	if apart := s.config.IsolatedDir; apart != "" {
		g.layoutBase.rules[apart] = rule{path: apart, access: Writable}
	}
	for _, dir := range s.config.Added {
		g.layoutBase.open(dir, ReadOnly)
	}
	g.openToolchains()
	g.readSettings()
	g.openCaches()
	for _, dir := range s.config.Hidden {
		target, _ := resolve(filepath.Clean(dir))
		g.layoutBase.hide(target)
	}
	return g, g.copySettings()
}

// openSystem opens the system's folders, and leaves the home folder empty.
func (b *baseConfig) openSystem() {
	folders := `usr bin sbin lib lib32 lib64 libx32 etc opt nix/store gnu/store snap run/current-system
		etc/resolv.conf etc/hosts etc/localtime sys/devices/system/cpu sys/fs/cgroup`
	if runtime.GOOS == "darwin" {
		folders = `usr bin sbin opt etc System/Library System/Cryptexes System/Volumes/Preboot Library/Apple Library/Developer
			Library/Frameworks Library/Java Library/Perl Library/Preferences Library/Python Library/Ruby Applications nix/store
			var/db/dyld var/db/timezone var/db/xcode_select_link var/select var/run/resolv.conf`
	}
	for _, path := range beneath("/", folders) {
		b.layoutBase.open(path, ReadOnly)
	}
	if os.Geteuid() == 0 {
		etc, _ := resolve("/etc")
		b.hideRestricted(etc, 3)
	}
	if home := filepath.Clean(b.getenv("HOME")); filepath.IsAbs(home) && home != separator {
		var links []link
		b.home, links = resolve(home)
		for _, via := range links {
			b.layoutBase.links[via.path] = via.target
		}
		if _, system := b.layoutBase.rules[b.home]; !system && !withinAny(b.home, b.writable) && isDir(b.home) {
			b.layoutBase.rules[b.home] = rule{path: b.home, access: Writable, source: blankFolder}
		}
	}
}

// hideRestricted hides what only root may read. Root owns it, so dropping capabilities is not enough.
func (b *baseConfig) hideRestricted(dir string, depth int) {
	entries, _ := os.ReadDir(dir) // what Ambit cannot list, a command cannot either
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil:
		case info.Mode()&0o004 == 0 && info.Size() > 0:
			b.layoutBase.hide(path)
		case entry.IsDir() && depth > 1:
			b.hideRestricted(path, depth-1)
		}
	}
}

func (b *baseConfig) getenv(name string) string { return proc.Getenv(b.env, name) }

// layout draws up one command's layout. With mounts, the private temporary folder appears as /tmp.
func (b *baseConfig) layout(guard Guard, profile Profile, mounts bool) (*layout, error) {
	l := b.layoutBase.clone()
	b.showSettings(l, mounts)
	for _, path := range profile.Values(GrantFolderRW) {
		l.open(path, Writable)
	}
	for _, path := range profile.Values(GrantFolder) {
		l.open(path, ReadOnly)
	}
	for _, path := range profile.Values(GrantSocket) {
		if target, ok := l.open(path, ReadOnly); ok {
			l.rules[target] = rule{path: target, access: ReadOnly, sockets: true, guarded: l.at(target).writes()}
		}
	}
	if l.rules[b.home].source == blankFolder && slices.ContainsFunc(profile.grants, func(grant Grant) bool {
		return strings.HasPrefix(string(grant.Kind), string(GrantFolder)) && within(b.home, grant.Value)
	}) {
		delete(l.rules, b.home)
	}
	l.hide(l.dataHome)
	l.hide(b.private.path)
	if err := l.apply(guard, b.home); err != nil {
		return nil, err
	}
	if temp := b.private.temp(); b.ownsTmp(mounts) {
		l.rules["/tmp"] = rule{path: "/tmp", access: Writable, source: temp, sockets: true}
	} else {
		l.rules[temp] = rule{path: temp, access: Writable, sockets: true}
	}
	return l, nil
}

func (b *baseConfig) ownsTmp(mounts bool) bool { return mounts && !b.layoutBase.at("/tmp").shows() }

// environment holds the variables that lead tools to the places where they may
// write, and Git past the mounts between the workspace and its repository. It adds the caches to the job's layout.
func (b *baseConfig) environment(j *job, mounts bool) []string {
	temp := b.private.temp()
	if b.ownsTmp(mounts) {
		temp = "/tmp"
	}
	return slices.Concat([]string{"TMPDIR=" + temp, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}, withoutHousekeeping(), b.settingsVariables(mounts), b.provideCaches(j, mounts), b.keepHome(j.layout))
}

// withoutHousekeeping keeps Git from starting gc or maintenance by itself, which the command's end would cut off.
// Variables outrank a repository's own settings.
func withoutHousekeeping() []string {
	return []string{"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0", "GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false"}
}
