package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/proc/sandbox/seed"
)

// packageCache is a tool's store of downloaded packages. No command can change the
// user's. It either reads that in place, or gets the workspace's, seeded from the user's.
type packageCache struct {
	// user is the user's cache, of which only parts is ever opened. Own is the name of the workspace's.
	user, parts, own string
	// assign is the start of the NAME=value pair that names the cache. Without one, the workspace's is always used.
	assign string
	// manifests names the files that list reads.
	manifests string
	list      seed.Lister
	// fetchers are the words, separated by commas, of the commands that may add to the cache. The first is the one to advise.
	fetchers string
	// builder is set for a tool that builds again if a package's path changes.
	builder string
	// private says that the user's cache is not opened, since list copies what is needed.
	private bool
}

func (b *baseConfig) packageCaches() []packageCache {
	home := func(name string) string { return filepath.Join(b.home, name) }
	maven := strings.NewReplacer("${user.home}", b.home, "${env.HOME}", b.home).Replace(b.setting("Maven", "settings.localRepository"))
	xdg := cmp.Or(b.getenv("XDG_CACHE_HOME"), home(".cache"))
	return []packageCache{{
		user: b.goModules(), parts: ".", own: "go/pkg/mod", assign: "GOMODCACHE=", manifests: "go.mod go.sum go.work.sum", list: seed.GoModules,
		fetchers: "go mod download,go get,go install,go mod tidy,go work sync", builder: "go",
	}, {
		user: b.cargoHome(), parts: "registry git", own: "cargo", assign: "CARGO_HOME=", manifests: "Cargo.toml Cargo.lock", list: seed.Crates,
		fetchers: "cargo fetch,cargo add,cargo generate-lockfile,cargo install,cargo update", builder: "cargo",
	}, {
		user: cmp.Or(maven, home(".m2/repository")), parts: ".", own: "maven", manifests: "pom.xml", list: seed.MavenArtifacts, fetchers: "mvn,mvnw",
		assign: "MAVEN_OPTS=-Duser.home=" + filepath.Join(b.cache, "java") + " -Dmaven.repo.local=",
	}, {
		user: cmp.Or(b.userVariable("npm_config_cache"), b.setting("npm", "cache"), home(".npm")), own: "npm", private: true,
		manifests: "package-lock.json npm-shrinkwrap.json", list: seed.Tarballs, fetchers: "npm ci,npm i,npm install",
	}, {
		user: cmp.Or(b.userVariable("NUGET_PACKAGES"), home(".nuget/packages")), parts: ".", own: "nuget", assign: "NUGET_PACKAGES=",
		list: seed.Matching("*/*"), fetchers: "dotnet,nuget",
	}, {
		user: filepath.Join(xdg, "node/corepack"), parts: ".", own: "corepack", assign: "COREPACK_HOME=",
		list: seed.Matching("v1/*/*"), fetchers: "corepack,pnpm,yarn",
	}, {
		user: filepath.Join(b.nativeCaches(), "ms-playwright"), parts: ".", own: "playwright", assign: "PLAYWRIGHT_BROWSERS_PATH=",
		list: seed.Matching("*-*"), fetchers: "playwright install",
	}, {
		user: filepath.Join(b.gradleHome(), "wrapper/dists"), parts: ".", own: "gradle/wrapper/dists", list: seed.Matching("*/*/*"), fetchers: "gradlew",
	}, {
		user: home(".m2/wrapper/dists"), parts: ".", own: "java/.m2/wrapper/dists", list: seed.Matching("*/*"), fetchers: "mvnw",
	}}
}

// nativeCaches is where the tools that follow each system's own convention keep their caches.
func (b *baseConfig) nativeCaches() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(b.home, "Library/Caches")
	}
	return cmp.Or(b.getenv("XDG_CACHE_HOME"), filepath.Join(b.home, ".cache"))
}

func (b *baseConfig) goModules() string {
	gopath := append(filepath.SplitList(cmp.Or(b.getenv("GOPATH"), b.setting("Go", "GOPATH"))), filepath.Join(b.home, "go"))[0]
	return cmp.Or(b.getenv("GOMODCACHE"), b.setting("Go", "GOMODCACHE"), filepath.Join(gopath, "pkg/mod"))
}

func (b *baseConfig) cargoHome() string {
	return cmp.Or(b.getenv("CARGO_HOME"), filepath.Join(b.home, ".cargo"))
}

func (b *baseConfig) openCaches() {
	b.packages = b.packageCaches()
	for _, cache := range b.packages {
		for _, path := range beneath(cache.user, cache.parts) {
			b.openToolchain(path)
		}
	}
	b.openToolchain(filepath.Join(b.gradleHome(), "caches/modules-2"))
}

// provideCaches adds the caches to a job's layout, and returns the variables that lead to them.
func (b *baseConfig) provideCaches(j *job, mounts bool) []string {
	own := func(name string) string { return filepath.Join(b.cache, name) }
	env := []string{
		"XDG_CACHE_HOME=" + own("xdg"), "GOCACHE=" + own("go-build"), "GOPATH=" + own("go"), "npm_config_cache=" + own("npm"),
		"npm_config_update_notifier=false", "PIP_CACHE_DIR=" + own("pip"), "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_CACHE_DIR=" + own("uv"),
		"BUN_INSTALL_CACHE_DIR=" + own("bun"), "YARN_GLOBAL_FOLDER=" + own("yarn"), "GRADLE_USER_HOME=" + own("gradle"),
		"CARGO_INSTALL_ROOT=" + own("cargo"), "MAVEN_USER_HOME=" + own("java/.m2"),
	}
	if j.spec.Path == "" {
		return env // the self-test builds nothing
	}
	if !j.network && !j.proxied {
		// Cargo would otherwise wait for its index, and fail although every crate is in the cache.
		env = append(env, "CARGO_NET_OFFLINE=true")
	}
	if shared := filepath.Join(b.gradleHome(), "caches"); exists(filepath.Join(shared, "modules-2")) {
		env = append(env, "GRADLE_RO_DEP_CACHE="+shared)
	}
	work := b.workOf(j.spec)
	for _, cache := range b.packages {
		if dir := b.provide(cache, j, work, mounts); cache.assign != "" {
			env = append(env, cache.assign+dir)
		}
	}
	if work.runs("go") || len(work.manifests("go.mod")) > 0 {
		env = append(env, b.lendGoCache(j.layout)...)
	}
	if work.runs("pre-commit") || work.runs("git") && exists(filepath.Join(b.workspace, ".pre-commit-config.yaml")) {
		env = append(env, b.lendPreCommit(j.layout)...)
	}
	return env
}

// provide returns the path at which the command finds a cache.
func (b *baseConfig) provide(cache packageCache, j *job, work work, mounts bool) string {
	l, own := j.layout, filepath.Join(b.cache, cache.own)
	manifests, fetches := work.manifests(cache.manifests), work.runs(cache.fetchers)
	access := func(part string) rule {
		target, _ := resolve(part)
		return l.at(target)
	}
	parts := slices.DeleteFunc(beneath(cache.user, cache.parts), func(part string) bool { return !access(part).shows() || !exists(part) })
	switch {
	case !filepath.IsAbs(cache.user):
		return own
	case cache.private:
		if fetches {
			b.seed(l, cache, manifests, fetches)
		}
		return own
	case slices.ContainsFunc(parts, func(part string) bool { return access(part).writes() }):
		return cache.user // the user has granted that
	}
	builds := cache.builder != "" && (len(manifests) > 0 || work.runs(cache.builder))
	// `go mod verify` takes a link for a changed module.
	samePath := builds && mounts && l.canReplace(cache) && !work.runs("go mod verify")
	if len(parts) > 0 {
		// Without the user's path, a builder keeps to the user's cache for as long as that is enough.
		inUse := cache.builder == "" && exists(own)
		useOwn := fetches || inUse || j.network && cache.assign != ""
		ownOnly := (builds || fetches || useOwn && cache.manifests == "") && b.seed(l, cache, manifests, fetches || j.network)
		if !useOwn && !ownOnly && !samePath {
			return cache.user
		}
		for _, part := range parts {
			b.lend(l, cache, part, mounts)
		}
	}
	if samePath {
		b.replace(l, cache)
		return cache.user
	}
	return own
}

// lentPath is where the links in a seeded cache lead, at every level.
func (b *baseConfig) lentPath(cache packageCache) string {
	return filepath.Join(filepath.Dir(b.cache), "lent", strings.ReplaceAll(cache.own, "/", "-"))
}

// lend shows a part of the user's cache beneath lentPath.
func (b *baseConfig) lend(l *layout, cache packageCache, part string, mounts bool) {
	lent := b.lentPath(cache)
	if mounts {
		path := filepath.Join(lent, strings.TrimPrefix(part, filepath.Clean(cache.user)))
		l.rules[path] = rule{path: path, access: ReadOnly, source: part}
	} else if target, _ := os.Readlink(lent); target != cache.user {
		// If a step fails, the tool finds nothing behind the links, and says so.
		_ = os.MkdirAll(filepath.Dir(lent), 0o700)
		_ = os.Remove(lent)
		_ = os.Symlink(cache.user, lent)
	}
}

// canReplace reports whether links can stand where the parts of the user's cache are.
func (l *layout) canReplace(cache packageCache) bool {
	for _, part := range beneath(cache.user, cache.parts) {
		dir, links := resolve(filepath.Dir(part))
		if l.hasWritableLink(links) || l.at(dir).shows() {
			return false
		}
		path := filepath.Join(dir, filepath.Base(part))
		for other := range l.rules {
			if other != path && within(other, path) {
				return false
			}
		}
		for other := range l.links {
			if other != path && within(other, path) {
				return false
			}
		}
	}
	return true
}

// replace puts the workspace's cache at the user's path, so that Go's action IDs and Cargo's fingerprints are as by hand.
// It takes links, since the source of a mount must not lie where a command can swap it.
func (b *baseConfig) replace(l *layout, cache packageCache) {
	for name := range strings.FieldsSeq(cache.parts) {
		if own, err := b.openOwn(filepath.Join(cache.own, name)); err == nil {
			own.Close()
		}
		path, _ := l.leadTo(filepath.Join(cache.user, name))
		delete(l.rules, path)
		l.links[path] = filepath.Join(b.cache, cache.own, name)
	}
	if cache.builder == "cargo" {
		// Commands that run at once must share its locks.
		for name := range strings.FieldsSeq(".package-cache .package-cache-mutate .global-cache") {
			l.standIn(filepath.Join(cache.user, name), filepath.Join(b.cache, cache.own, name))
		}
	}
}
