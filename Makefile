# Needs Go and Git. The Go tool fetches everything else.
PREFIX ?= $(HOME)/.local
GO ?= go
LINT_VERSION := v2.12.2
LINT ?= $(shell command -v golangci-lint || echo '$(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)')

# Ambit reads vendors' key variables, so tests get none of the caller's, and a scratch home.
scratch_env = env -i PATH="$$PATH" HOME="$$scratch" LANG=C.UTF-8 CI="$$CI" GOFLAGS=-buildvcs=false GOPROXY=off \
	GOCACHE="$$($(GO) env GOCACHE)" GOMODCACHE="$$($(GO) env GOMODCACHE)" \
	RUSTUP_HOME="$${RUSTUP_HOME:-$$HOME/.rustup}" PYENV_ROOT="$${PYENV_ROOT:-$$HOME/.pyenv}"
in_scratch = scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(scratch_env)

.PHONY: build run test test-live lint cross install clean modules

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w' -o bin/ambit ./cmd/ambit

# make run ARGS='run "explain this project"'
ARGS ?= run
run: build
	bin/ambit $(ARGS)

modules:
	$(GO) mod download
	$(GO) -C test/sdk mod download

test: modules
	@$(in_scratch) $(GO) test -race -timeout 15m ./...
	@$(in_scratch) $(GO) -C test/sdk test ./...

test-live: modules
	test/live/run

lint: modules
	$(GO) vet -tags live ./...
	$(LINT) run --build-tags live ./...
	cd test/sdk && $(GO) vet ./... && $(LINT) run ./...

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build -o /dev/null ./cmd/ambit
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build -o /dev/null ./cmd/ambit

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/ambit "$(DESTDIR)$(PREFIX)/bin/ambit"

clean:
	rm -rf bin
