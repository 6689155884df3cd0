# Every target needs only Go and make, except where `make help` says otherwise.

# The same two settings everywhere, so that one build cache serves all targets.
export CGO_ENABLED := 0
export GOFLAGS := $(sort -trimpath $(shell go env GOFLAGS))
# Property tests try the same cases each time. RAPID_SEED=0 tries new ones.
export RAPID_SEED ?= 1

OCB       := go run go.opentelemetry.io/collector/cmd/builder@v0.165.0
LINT      := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
VERSION   := $(shell sed -n 's/^  version: //p' builder-config.yaml)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
SHA256    := $(if $(shell command -v sha256sum 2>/dev/null),sha256sum,shasum -a 256)
SHIPPED   := LICENSE *.md config deploy docs processor/*/*.md exporter/*/*.md receiver/*/*.md extension/*/*.md record/schema.json
BIN       := bin
VERIFIER  := internal/cli/offline/built/page/verify.html
CONFIG    := config/default.yaml

.PHONY: build command cross generate test test-integration test-sdk lint lint-agents captures demo run bench dist clean help

# -mod=mod lets the generated module follow new imports of our own packages.
build: command .build/defaults.go ## Build bin/otelcol-spanseal and bin/spanseal
	go build -C .build -mod=mod -buildvcs=false -tags ocb -ldflags '-s -w' -o '$(abspath $(BIN))/otelcol-spanseal' .

command: $(VERIFIER) ## Build only bin/spanseal and bin/verify.html
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/ ./cmd/spanseal
	cp $(VERIFIER) $(BIN)/

# spanseal embeds it, for the console to hand out.
$(VERIFIER): go.mod builder-config.yaml $(shell find cmd/verify-html internal keys record verify -name '*_test.go' -o -path '*/built/*' -o -name testdata -prune -o -type f -print)
	GOOS= GOARCH= go run ./cmd/verify-html $(VERSION) $@

cross: ## Check that the verifier builds for Windows and browsers, and spanseal for Windows
	GOOS=windows GOARCH=amd64 go build ./verify ./cmd/spanseal
	GOOS=js GOARCH=wasm go build ./verify

# ocb resolves modules for several seconds, so it runs only when they may have changed.
.build/defaults.go: cmd/otelcol-spanseal/defaults.go builder-config.yaml go.mod
	GOOS= GOARCH= $(OCB) --config builder-config.yaml --skip-compilation --skip-strict-versioning=false
	cp $< $@

# Nothing uses mdatagen's test helpers, so they are not kept.
generate: ## Write the code and documentation.md that come from each metadata.yaml, from record/schema.json and from the table of fields
	set -e; for file in */*/metadata.yaml; do \
	  go tool -modfile tools/generate.mod mdatagen $$file; \
	  rm -r $${file%/*}/internal/metadatatest; \
	done
	go generate ./record ./sdk/generate

test: ## Run the tests that need only Go
	go test ./...

test-integration: build ## Run the tests that start the binaries and real servers (see .ci/run for the programs)
	go test -tags integration -count=1 -timeout 30m -p 1 $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build.*integration' ./*)))

test-sdk: build ## Lint, pack and test the libraries, and run their recipes (needs Node.js and uv)
	LINT='$(LINT)' sdk/check

lint: ## Run golangci-lint
	$(LINT) run

lint-agents: ## Run ruff and mypy on the scenario programs (needs uv)
	cd test/agents && uv run -q --isolated --no-project --python 3.12 --with-requirements requirements/lint.txt \
	  sh -c 'ruff check --no-cache && ruff format --check --no-cache && mypy --cache-dir /dev/null'

captures: ## Run the real frameworks, and renew testdata/captures (NAMES=...; see test/agents/README.md for what it needs)
	test/agents/capture.py $(NAMES)

demo: build ## Record an example agent's actions, verify the ledger, and catch a changed copy
	go build -o $(BIN)/invoice-agent ./examples/invoice-agent
	@go run ./tools/demo

run: build | data/keys ## Start the collector on localhost, with its files in data/ (CONFIG=...)
	$(BIN)/otelcol-spanseal --config $(CONFIG)

data/keys: | build
	$(BIN)/spanseal init $@

bench: build .build/stock/otelcol-stock ## Measure Spanseal beside a stock collector (BENCH_FLAGS=-help)
	go run ./tools/bench $(BENCH_FLAGS)

.build/stock/otelcol-stock: tools/bench/stock-builder.yaml | .build/defaults.go
	$(OCB) --config $<

# Windows gets the command alone, for auditors.
dist: ## Write archives and checksums to dist/ (PLATFORMS=...; Windows needs zip)
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; name=spanseal_$(VERSION)_$${os}_$${arch}; \
	  if [ $$os = windows ]; then target=command pack='zip -qr' suffix=zip; else target=build pack='tar -czf' suffix=tar.gz; fi; \
	  GOOS=$$os GOARCH=$$arch $(MAKE) $$target BIN=dist/$$name; \
	  tar -cf - $(SHIPPED) | tar -C dist/$$name -xf -; \
	  (cd dist && $$pack $$name.$$suffix $$name); \
	  rm -r dist/$$name; \
	done
	cp $(VERIFIER) dist/
	cd dist && $(SHA256) spanseal_* verify.html > SHA256SUMS

clean: ## Remove what was built; data/ stays
	rm -rf bin dist .build $(VERIFIER)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-18s%s\n", $$1, $$2}' Makefile
