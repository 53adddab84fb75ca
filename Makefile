# Needs Go, Node.js and Git, and Python for lint and bench. Their own tools fetch everything else.
PREFIX ?= $(HOME)/.local
GO ?= go
LINT_VERSION := v2.12.2
LINTER ?= $(shell command -v golangci-lint || echo '$(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)')
NFPM ?= $(shell command -v nfpm || echo '$(GO) run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0')

VERSION ?= 0.1.0
COMMIT := $(shell git describe --always --abbrev=12 --exclude='*' --dirty=.modified 2>/dev/null || echo unknown)
LINK := -s -w -X ambit/internal/cli.stamp=$(VERSION)+$(COMMIT)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
SYSTEM ?= $(shell $(GO) env GOOS)
# GTK 3 with WebKitGTK 4.1 is on more systems than Wails' default.
DESKTOP_TAGS := production,gtk3
packaging = VERSION='$(VERSION)' LINK='$(LINK)' NFPM='$(NFPM)' DESKTOP_TAGS=$(DESKTOP_TAGS)

# Ambit reads vendors' key variables, so tests get none of the caller's, and a scratch home.
scratch_env = env -i PATH="$$PATH" HOME="$$scratch" LANG=C.UTF-8 CI="$$CI" GOFLAGS=-buildvcs=false GOPROXY=off \
	GOCACHE="$$($(GO) env GOCACHE)" GOMODCACHE="$$($(GO) env GOMODCACHE)" \
	RUSTUP_HOME="$${RUSTUP_HOME:-$$HOME/.rustup}" PYENV_ROOT="$${PYENV_ROOT:-$$HOME/.pyenv}"
in_scratch = scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(scratch_env)

# With the binary's settings, other steps reuse the packages compiled for it.
as_built = CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath"

.PHONY: build run test test-go test-mcp test-web test-desktop test-live bench lint lint-bench cross package desktop install clean modules

BUNDLE := internal/server/bundle/dist/index.html
PACKAGES := web/node_modules/.package-lock.json

$(PACKAGES): web/package-lock.json
	cd web && npm ci --no-audit --no-fund

# The folders are listed too, so that deleting a file counts as a change.
$(BUNDLE): $(PACKAGES) internal/msg/messages.ko.json $(shell find web/src web/public web/index.html web/vite.config.ts)
	cd web && npm run --silent build

build: $(BUNDLE)
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='$(LINK)' -o bin/ambit ./cmd/ambit

# make run ARGS='run "explain this project"'
run: build
	bin/ambit $(ARGS)

modules:
	$(GO) mod download
	$(GO) -C test/sdk mod download
	$(GO) -C desktop mod download

# What the fakes of outside services are checked against, and the VM in which Solana transfers run.
SPECS := .cache/specs/fetched
SVM := test/svm/node_modules/.package-lock.json

$(SPECS): test/specs/fetch
	test/specs/fetch

$(SVM): test/svm/package-lock.json
	cd test/svm && npm ci --ignore-scripts --no-audit --no-fund

test: test-go test-mcp test-web test-desktop

# The vendors' SDKs are huge, and optimising them takes far longer than the tests that use them.
SDK_FLAGS := -trimpath $(foreach vendor,anthropics openai,'-gcflags=github.com/$(vendor)/...=-N -l -dwarf=false')

# The race detector leaves out two dependencies that only compute, and that it slows most: scrypt, and SQLite's
# translated C. A package that uses sync.Map must stay in, or the linker takes its copy and false races are reported.
RACE_FLAGS := -race '-gcflags=modernc.org/...=-d=checkptr=0' \
	$(foreach package,modernc.org/sqlite/lib golang.org/x/crypto/scrypt,'-gcflags=$(package)=-race=false -d=checkptr=0')

# Vet is part of lint. Without GORACE, each package waits a second as it exits.
test-go: modules $(SPECS) $(SVM) $(PACKAGES)
	@$(in_scratch) GORACE=atexit_sleep_ms=0 $(GO) test -vet=off $(RACE_FLAGS) -timeout 15m ./...
	@$(in_scratch) CGO_ENABLED=0 $(GO) -C test/sdk test -vet=off $(SDK_FLAGS) ./...

test-mcp: modules
	test/mcp/run

test-web: build $(SVM)
	$(as_built) $(GO) build -o bin/test-services ./test/services
	@cd web && $(in_scratch) npm test --silent
	@cd web && $(in_scratch) npm run --silent e2e

# Runs a command where the window can be built; elsewhere it is skipped, or fails in CI.
with_webkit = if pkg-config --exists webkit2gtk-4.1 2>/dev/null; then $(1); else echo 'desktop skipped: it needs WebKitGTK 4.1' >&2; [ "$$CI" != true ]; fi

test-desktop: modules build
	@$(call with_webkit,$(GO) -C desktop build -trimpath -tags $(DESKTOP_TAGS) -o ../bin/ambit-desktop . && \
		$(in_scratch) PATH="$(CURDIR)/bin:$$PATH" AMBIT_SCREENSHOT="$$AMBIT_SCREENSHOT" $(GO) -C desktop test -count=1 -trimpath -tags $(DESKTOP_TAGS) .)

test-live: modules build
	test/live/connections
	test/live/run

# make bench ARGS='--agents ambit,pi --workloads debug'
bench: build
	python3 -B bench $(ARGS)

PYTHON_LINTERS := .cache/bench/lint

$(PYTHON_LINTERS)/installed: bench/requirements-lint.txt
	python3 -m venv --clear $(PYTHON_LINTERS)
	$(PYTHON_LINTERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

lint-bench: $(PYTHON_LINTERS)/installed
	cd bench && ../$(PYTHON_LINTERS)/bin/ruff check && ../$(PYTHON_LINTERS)/bin/mypy

lint: modules $(PACKAGES) lint-bench
	cd web && npm run --silent check
	$(as_built) $(LINTER) run --build-tags live,npm ./...
	cd test/sdk && CGO_ENABLED=0 GOFLAGS="$$GOFLAGS $(SDK_FLAGS)" $(LINTER) run ./...
	@$(call with_webkit,cd desktop && GOFLAGS="$$GOFLAGS -trimpath" $(LINTER) run --build-tags $(DESKTOP_TAGS) ./...)
	$(as_built) $(GO) run ./packaging/notices -npm web -data internal/catalog cmd/ambit >/dev/null
	$(as_built) $(GO) run ./packaging/notices desktop >/dev/null

# This only shows that they compile and link, so it does without optimising.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o /dev/null ./cmd/ambit
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o /dev/null ./cmd/ambit

# make package PLATFORMS=linux/amd64
package: build
	$(packaging) packaging/package $(PLATFORMS)

# make desktop SYSTEM=windows
desktop: build
	$(packaging) packaging/desktop $(SYSTEM)

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/ambit "$(DESTDIR)$(PREFIX)/bin/ambit"
	@[ -n "$(DESTDIR)" ] || packaging/path-advice "$(PREFIX)/bin"

clean:
	rm -rf bin dist internal/server/bundle/dist
