package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// managers are the folders in which version managers keep whole toolchains.
	managers = `.pyenv .rbenv .nodenv .goenv .jenv .nvm .fnm .volta .asdf .sdkman .rvm .ghcup .opam .bun .deno .dotnet .gem
		.rustup .linuxbrew .local/share/mise .local/share/fnm .local/share/pnpm .local/share/gem .local/share/pipx
		.local/pipx .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs .virtualenvs`
	// markers are the files that show a folder to be one installed toolchain.
	markers = `pyvenv.cfg conda-meta pkg/tool lib/modules include/node lib/rustlib libexec/pyenv libexec/rbenv`
	// credentials are the files that toolchains keep beside their programs.
	credentials = `credentials credentials.toml .credentials .npmrc etc/npmrc .condarc .netrc pip.conf corefx/cryptography`
	// locations are the variables that name a toolchain, a library path or certificates.
	locations = `GOROOT JAVA_HOME MAVEN_HOME GRADLE_HOME ANDROID_HOME DOTNET_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME PYENV_ROOT
		RBENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL SDKMAN_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GEM_HOME GEM_PATH
		NODE_PATH PYTHONPATH DEVELOPER_DIR GIT_EXEC_PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH
		SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE CARGO_HTTP_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT`
	// atHome are the things that serve commands without being on PATH.
	atHome = `.rustup .local/share/uv/python .local/lib .config/git/ignore .config/git/attributes`
	// versionFiles choose a toolchain for the folder that they are in, and for all beneath it.
	versionFiles = `.tool-versions .python-version .ruby-version .node-version .nvmrc .java-version .go-version rust-toolchain rust-toolchain.toml`
)

// openToolchains opens, to be read, the programs on the user's PATH and what they need.
func (b *baseConfig) openToolchains() {
	for _, dir := range filepath.SplitList(b.getenv("PATH")) {
		b.openPrograms(filepath.Clean(dir))
	}
	for name := range strings.FieldsSeq(locations) {
		for _, path := range filepath.SplitList(b.getenv(name)) {
			b.openToolchain(path)
		}
	}
	for _, path := range beneath(b.home, atHome) {
		b.openToolchain(path)
	}
	b.openVersionFiles(b.home)
	for dir := b.workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		b.openVersionFiles(filepath.Dir(dir))
	}
}

// openVersionFiles follows links only in the home folder, since any other may be a stranger's checkout.
func (b *baseConfig) openVersionFiles(dir string) {
	for _, path := range beneath(dir, versionFiles) {
		if info, err := os.Lstat(path); err == nil && (dir == b.home || info.Mode().IsRegular()) {
			b.openToolchain(path)
		}
	}
}

// openPrograms opens an entry of PATH, and the toolchains that its links lead to.
func (b *baseConfig) openPrograms(dir string) {
	if target, _ := resolve(dir); b.layoutBase.at(target).shows() {
		b.layoutBase.open(dir, ReadOnly) // for the links on the way
		return
	}
	if !b.openWithToolchain(dir) {
		return
	}
	entries, _ := os.ReadDir(dir) // an entry of PATH need not be readable
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		target, _ := resolve(path)
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if root := toolchainRoot(filepath.Dir(target)); root != "" {
			b.openToolchain(root)
		}
		b.openToolchain(path)
	}
}

// openWithToolchain opens a folder of programs with the rest of its toolchain, if it
// has one, or else with the libraries beside it.
func (b *baseConfig) openWithToolchain(dir string) bool {
	if root := toolchainRoot(dir); root != "" {
		b.openToolchain(root)
	} else if filepath.Base(dir) == "bin" && filepath.Dir(dir) != b.home {
		for _, path := range beneath(filepath.Dir(dir), "lib lib64 libexec include") {
			b.openToolchain(path)
		}
	}
	return b.openToolchain(dir)
}

// toolchainRoot returns the installation that a folder of programs belongs to, or "".
func toolchainRoot(dir string) string {
	for manager := range strings.FieldsSeq(managers) {
		if before, _, found := strings.Cut(dir+"/", "/"+manager+"/"); found {
			return before + "/" + manager
		}
	}
	if parent := filepath.Dir(dir); slices.ContainsFunc(beneath(parent, markers), exists) {
		return parent
	}
	return ""
}

// openToolchain opens a path without its credentials, unless it holds the home
// folder, the workspace's neighbours or the system's temporary files.
func (b *baseConfig) openToolchain(path string) bool {
	target, _ := resolve(filepath.Clean(path))
	if within(b.home, target) || within(b.workspace, target) || within(b.private.path, target) {
		return false
	}
	seen := b.layoutBase.at(target).shows()
	if _, ok := b.layoutBase.open(path, ReadOnly); !ok || seen {
		return ok
	}
	for _, file := range beneath(target, credentials) {
		if actual, _ := resolve(file); within(actual, target) {
			b.layoutBase.hide(actual)
		}
	}
	// A virtual environment needs the Python that it was made from.
	settings, _ := os.ReadFile(filepath.Join(target, "pyvenv.cfg"))
	for line := range strings.Lines(string(settings)) {
		if dir, found := strings.CutPrefix(line, "home = "); found {
			b.openWithToolchain(strings.TrimSpace(dir))
		}
	}
	return true
}
