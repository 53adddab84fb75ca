package sandbox

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
)

// packageCache is a tool's store of downloaded packages. A command reads the
// user's own until one with network has filled the workspace's. So nothing is
// fetched twice for a plain build, and no command can alter what other projects
// build with.
type packageCache struct {
	// assign is the start of the NAME=value pair that names the cache.
	assign string
	// userCache is the user's cache, of which only parts is opened.
	userCache, parts string
	// workspaceCache is the name of the workspace's cache, which is in use once it holds one of filled.
	workspaceCache, inUseSigns string
}

func (b *baseConfig) packageCaches() []packageCache {
	caches := cmp.Or(b.getenv("XDG_CACHE_HOME"), filepath.Join(b.home, ".cache"))
	return []packageCache{
		{"GOMODCACHE=", b.goModules(), ".", "go/pkg/mod", "cache/download"},
		{"CARGO_HOME=", b.cargoHome(), "registry git", "cargo", "registry/src git/db"},
		{"MAVEN_OPTS=-Duser.home=" + filepath.Join(b.cache, "java") + " -Dmaven.repo.local=", filepath.Join(b.home, ".m2/repository"), ".", "maven", "."},
		{"NUGET_PACKAGES=", filepath.Join(b.home, ".nuget/packages"), ".", "nuget", "."},
		{"COREPACK_HOME=", filepath.Join(caches, "node/corepack"), ".", "corepack", "."},
		{"PLAYWRIGHT_BROWSERS_PATH=", filepath.Join(caches, "ms-playwright"), ".", "playwright", "."},
	}
}

func (b *baseConfig) goModules() string {
	gopath := append(filepath.SplitList(b.getenv("GOPATH")), filepath.Join(b.home, "go"))[0]
	return cmp.Or(b.getenv("GOMODCACHE"), b.setting("Go", "GOMODCACHE"), filepath.Join(gopath, "pkg/mod"))
}

func (b *baseConfig) cargoHome() string {
	return cmp.Or(b.getenv("CARGO_HOME"), filepath.Join(b.home, ".cargo"))
}

func (b *baseConfig) openCaches() {
	for _, cache := range b.packageCaches() {
		for _, path := range beneath(cache.userCache, cache.parts) {
			b.openToolchain(path)
		}
	}
	b.openToolchain(filepath.Join(b.home, ".gradle/caches/modules-2"))
}

func (b *baseConfig) cacheVariables(network bool) []string {
	own := func(name string) string { return filepath.Join(b.cache, name) }
	env := []string{
		"XDG_CACHE_HOME=" + own("xdg"), "GOCACHE=" + own("go-build"), "GOPATH=" + own("go"), "npm_config_cache=" + own("npm"),
		"npm_config_update_notifier=false", "PIP_CACHE_DIR=" + own("pip"), "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_CACHE_DIR=" + own("uv"),
		"BUN_INSTALL_CACHE_DIR=" + own("bun"), "YARN_GLOBAL_FOLDER=" + own("yarn"), "GRADLE_USER_HOME=" + own("gradle"),
	}
	if !network {
		// Cargo would otherwise wait for its index, and fail although every crate is in the cache.
		env = append(env, "CARGO_NET_OFFLINE=true")
	}
	if shared := filepath.Join(b.home, ".gradle/caches"); exists(filepath.Join(shared, "modules-2")) {
		env = append(env, "GRADLE_RO_DEP_CACHE="+shared)
	}
	for _, cache := range b.packageCaches() {
		dir := cache.userCache
		if network || !slices.ContainsFunc(beneath(dir, cache.parts), exists) || slices.ContainsFunc(beneath(own(cache.workspaceCache), cache.inUseSigns), exists) {
			dir = own(cache.workspaceCache)
		}
		env = append(env, cache.assign+dir)
	}
	if downloads := filepath.Join(b.goModules(), "cache/download"); !network && exists(downloads) && exists(own("go/pkg/mod/cache/download")) {
		// Go can still take what the workspace's cache lacks from the user's, as from a proxy.
		source := url.URL{Scheme: "file", Path: downloads}
		env = append(env, "GOPROXY="+source.String()+",off", "GONOPROXY=none")
	}
	return env
}
