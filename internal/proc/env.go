package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/msg"
)

// passed names the variables that CleanEnv keeps: who and where the user is,
// and where toolchains, mirrors and certificates are. None is meant for a secret.
const passed = ` PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TMPDIR CI SOURCE_DATE_EPOCH
 XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
 GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL EMAIL
 GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH GIT_CEILING_DIRECTORIES
 GOROOT GOPATH GOMODCACHE GOCACHE GOENV GOFLAGS GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE
 GOTOOLCHAIN GOEXPERIMENT GOWORK GOOS GOARCH CGO_ENABLED CGO_CFLAGS CGO_CXXFLAGS CGO_LDFLAGS
 GOAMD64 GOARM GOARM64 GO386 GODEBUG GOFIPS140 GO111MODULE CGO_CPPFLAGS
 CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUSTC_BOOTSTRAP CARGO_ENCODED_RUSTFLAGS
 CARGO_INCREMENTAL CARGO_BUILD_TARGET CARGO_BUILD_RUSTFLAGS CARGO_BUILD_JOBS MACOSX_DEPLOYMENT_TARGET
 VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_ROOT PYENV_VERSION PYTHONPATH PIP_INDEX_URL PIP_EXTRA_INDEX_URL
 PIP_TRUSTED_HOST PIP_CERT UV_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_EXTRA_INDEX_URL UV_NATIVE_TLS UV_PYTHON
 YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
 NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL NODE_PATH NODE_ENV NODE_EXTRA_CA_CERTS NPM_CONFIG_REGISTRY
 JAVA_HOME MAVEN_HOME GRADLE_HOME SDKMAN_DIR ANDROID_HOME DOTNET_ROOT RBENV_ROOT RBENV_VERSION GEM_HOME GEM_PATH
 ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR DEVELOPER_DIR SDKROOT
 CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
 NIX_CFLAGS_COMPILE NIX_LDFLAGS NIX_SSL_CERT_FILE LOCALE_ARCHIVE
 SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE CARGO_HTTP_CAINFO
 SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
 PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE OS `

// CleanEnv returns the part of environ that is on an allow list, with pagers,
// prompts and colour switched off. A value that holds a URL with a user or
// password is left out, and so are relative entries of PATH.
func CleanEnv(environ []string) []string {
	names := strings.Fields(passed)
	var env []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		upper := strings.ToUpper(name)
		if !slices.Contains(names, upper) && !inPassedFamily(name) || hasUserInfo(value) {
			continue
		}
		if upper == "PATH" {
			value = strings.Join(absoluteEntries(value), string(os.PathListSeparator))
		}
		env = SetEnv(env, name+"="+value)
	}
	return NonInteractive(env)
}

func inPassedFamily(name string) bool {
	cargoIndex := strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX")
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "CARGO_PROFILE_") || cargoIndex
}

// NonInteractive returns env with pagers, editors, prompts and colour switched off.
func NonInteractive(env []string) []string {
	return SetEnv(env, "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1")
}

func hasUserInfo(value string) bool {
	for _, rest := range strings.Split(value, "://")[1:] {
		if authority, _, _ := strings.Cut(rest, "/"); strings.Contains(authority, "@") {
			return true
		}
	}
	return false
}

func absoluteEntries(list string) []string {
	return slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// Getenv returns the value of a variable in env, or "".
func Getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if sets(pair, name) {
			return pair[len(name)+1:]
		}
	}
	return ""
}

// SetEnv returns a copy of env in which NAME=value pairs replace those of the same name.
func SetEnv(env []string, pairs ...string) []string {
	env = slices.Clone(env)
	for _, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return sets(old, name) }), pair)
	}
	return env
}

func sets(pair, name string) bool {
	have, _, found := strings.Cut(pair, "=")
	return found && (have == name || runtime.GOOS == "windows" && strings.EqualFold(have, name))
}

// ErrNotFound says that a program is not on PATH.
var ErrNotFound = msg.New("system.no_program", "executable file not found in $PATH")

// LookPath returns the absolute path of the program that name means to a
// process with that working directory and environment. Relative entries of PATH
// do not count. Symbolic links are kept, since programs such as a virtual
// environment's python act on the name by which they were called. A program
// that is not on PATH gives an error that wraps ErrNotFound.
func LookPath(name, dir string, env []string) (string, error) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		path, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	for _, entry := range absoluteEntries(Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(entry, name)); err == nil {
			return path, nil
		}
	}
	return "", msg.New("error.about", "{name}: {cause}", Join([]string{name}), ErrNotFound)
}
