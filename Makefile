# Needs Go, Node.js and Git. Their own tools fetch everything else.
PREFIX ?= $(HOME)/.local
GO ?= go
LINT_VERSION := v2.12.2
LINTER ?= $(shell command -v golangci-lint || echo '$(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)')

# Ambit reads vendors' key variables, so tests get none of the caller's, and a scratch home.
scratch_env = env -i PATH="$$PATH" HOME="$$scratch" LANG=C.UTF-8 CI="$$CI" GOFLAGS=-buildvcs=false GOPROXY=off \
	GOCACHE="$$($(GO) env GOCACHE)" GOMODCACHE="$$($(GO) env GOMODCACHE)" \
	RUSTUP_HOME="$${RUSTUP_HOME:-$$HOME/.rustup}" PYENV_ROOT="$${PYENV_ROOT:-$$HOME/.pyenv}"
in_scratch = scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(scratch_env)

# With the binary's settings, other steps reuse the packages compiled for it.
as_built = CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath"

.PHONY: build run test test-go test-mcp test-web test-live lint cross install clean modules

BUNDLE := internal/server/bundle/dist/index.html
PACKAGES := web/node_modules/.package-lock.json

$(PACKAGES): web/package-lock.json
	cd web && npm ci --no-audit --no-fund

# The folders are listed too, so that deleting a file counts as a change.
$(BUNDLE): $(PACKAGES) $(shell find web/src web/index.html web/vite.config.ts)
	cd web && npm run --silent build

build: $(BUNDLE)
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w' -o bin/ambit ./cmd/ambit

# make run ARGS='run "explain this project"'
run: build
	bin/ambit $(ARGS)

modules:
	$(GO) mod download
	$(GO) -C test/sdk mod download

# What the fakes of outside services are checked against, and the VM in which Solana transfers run.
SPECS := .cache/specs/fetched
SVM := test/svm/node_modules/.package-lock.json

$(SPECS): test/specs/fetch
	test/specs/fetch

$(SVM): test/svm/package-lock.json
	cd test/svm && npm ci --ignore-scripts --no-audit --no-fund

test: test-go test-mcp test-web

test-go: modules $(SPECS) $(SVM)
	@$(in_scratch) $(GO) test -race -timeout 15m ./...
	@$(in_scratch) CGO_ENABLED=0 $(GO) -C test/sdk test -trimpath ./...

test-mcp: modules
	test/mcp/run

test-web: build $(SVM)
	$(as_built) $(GO) build -o bin/test-services ./test/services
	@cd web && $(in_scratch) npm test --silent
	@cd web && $(in_scratch) npm run --silent e2e

test-live: modules build
	test/live/connections
	test/live/run

lint: modules $(PACKAGES)
	cd web && npm run --silent check
	$(as_built) $(LINTER) run --build-tags live,npm ./...
	cd test/sdk && $(as_built) $(LINTER) run ./...

# This only shows that they compile and link, so it does without optimising.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build -gcflags='all=-N -l' -ldflags='-s -w' -o /dev/null ./cmd/ambit
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build -gcflags='all=-N -l' -ldflags='-s -w' -o /dev/null ./cmd/ambit

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/ambit "$(DESTDIR)$(PREFIX)/bin/ambit"

clean:
	rm -rf bin internal/server/bundle/dist
