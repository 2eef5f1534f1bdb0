BINARY  := bin/sorsa-etl
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X main.version=$(VERSION)
SEEDS   ?= 200
PREFIX  ?= /usr/local
# Only bash expands the ~ in PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(patsubst ~,$(HOME),$(PREFIX)))

# DuckDB links to the C++ runtime, whose unversioned name comes only with g++. Without it,
# the linker gets that name in a folder of ours. The compiler gives a path if it finds a file.
find_library = $(filter /%,$(shell $(or $(shell go env CC),cc) -print-file-name=$(1) 2>/dev/null))
CXX_RUNTIME := $(if $(call find_library,libstdc++.so),,$(call find_library,libstdc++.so.6))
ifneq ($(CXX_RUNTIME),)
$(shell mkdir -p bin/lib && ln -sf '$(CXX_RUNTIME)' bin/lib/libstdc++.so)
export LIBRARY_PATH := $(CURDIR)/bin/lib$(if $(LIBRARY_PATH),:$(LIBRARY_PATH))
endif

# Linters and the servers of the integration tests are installed here.
TOOLS         ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sorsa-etl-tools
LINT_VERSION  := v2.15.0
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build demo test test-seeds test-checks test-race test-integration soak lint bench docs install dist clean

build:
	go build -ldflags '$(LDFLAGS)' -o $(BINARY) .

demo: build
	$(BINARY) demo

test:
	go test -timeout 30m ./...

test-seeds:
	SORSA_TEST_SEEDS=$(SEEDS) go test -timeout 0 -run TestNothingIsCompleteWithoutEvidence ./pipeline

test-checks:
	SORSA_TEST_SEEDS=50 go test -timeout 0 ./internal/doctor
	SORSA_TEST_SEEDS=100 go test -timeout 0 -v ./pipeline/audit

# The packages in which goroutines share state.
test-race:
	go test -race -timeout 60m ./pipeline/... ./load/... ./extract/...

# Needs micromamba, with which it installs Airflow, MinIO, Valkey, Spark, pandas and DuckDB's command line.
test-integration:
	TOOLS='$(TOOLS)' .ci/integration

soak:
	SORSA_ETL_KILLS=$(or $(KILLS),1000) go test ./test/crash -run Soak -count 1 -timeout 0 -v

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# BENCH picks suites, as in `make bench BENCH=load`. It uses the valkey-server and the duckdb of test-integration.
bench: build
	PATH='$(TOOLS)/servers/bin:$(TOOLS)/engines/bin':"$$PATH" go run ./test/bench -binary $(BINARY) $(BENCH)

# Writes the pages of docs/ that derive from the code.
docs:
	SORSA_ETL_WRITE_DOCS=1 go test ./test/docs -run Generated -count 1

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 $(BINARY) '$(DESTDIR)$(PREFIX)/bin/sorsa-etl'

RELEASE = sorsa-etl-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

dist:
	rm -rf dist
	mkdir -p dist/$(RELEASE)/completions
	go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$(RELEASE)/sorsa-etl .
	for shell in bash zsh fish; do dist/$(RELEASE)/sorsa-etl completion $$shell > dist/$(RELEASE)/completions/sorsa-etl.$$shell || exit; done
	cp -R README.md CHANGELOG.md docs examples dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist demo-warehouse
