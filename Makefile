# Everything here needs only Go, apart from console (Node.js), wasm-examples, and bench, which also needs micromamba.
export CGO_ENABLED := 0

BUF := go tool -modfile=tools/buf/go.mod buf
LINT := go tool -modfile=tools/lint/go.mod golangci-lint
FUZZTIME ?= 30s

.PHONY: wasm-examples build test race demo console cluster soak bench dist generate lint fuzz s3server

build:
	go build -o bin/ ./cmd/bucketline

# -count=1, since Go's test cache cannot see the binary that some tests run.
test: build s3server
	go test -count=1 ./...

# The binary and its plugins get the detector too, and report to files, since many are killed. Needs a C compiler.
race: s3server
	rm -rf bin/races && mkdir -p bin/races
	CGO_ENABLED=1 GORACE="log_path=$(CURDIR)/bin/races/report atexit_sleep_ms=0" go test -race -count=1 -timeout 30m $(or $(ARGS),./...)
	! grep -r "" bin/races

# Into bin/wasm. Two of them need cargo and zig; see wasm-examples/Makefile.
wasm-examples:
	$(MAKE) -C wasm-examples

# make demo ARGS=-console leaves the console running.
demo:
	@go run ./cmd/demo $(ARGS)

# Into host/console/static, which is committed so that building needs only Go.
console:
	cd host/console/web && npm ci --ignore-scripts --no-audit --no-fund && npm run check && npm run build

# Not through go run, which would return before the clean-up after Ctrl-C.
cluster:
	@go build -o bin/ ./cmd/cluster
	@bin/cluster

# make soak ARGS="-faults 26 -seed 1"
soak:
	go test ./e2e/soak -count=1 -v -timeout 0 -faults 500 $(ARGS)

# make bench ARGS="-cases filter,small -rounds 1"
bench:
	go build -o bin/ ./cmd/bench
	bin/bench $(ARGS)

# make dist PLATFORMS=linux/amd64
dist:
	tools/dist $(PLATFORMS)

generate:
	$(BUF) generate
	go run ./cmd/docgen

# proto/released.binpb is the protocol as last released: $(BUF) build --exclude-source-info -o proto/released.binpb
lint:
	$(BUF) lint
	$(BUF) breaking --against proto/released.binpb
	go vet ./...
	$(LINT) run --allow-serial-runners ./...

# Go fuzzes one target at a time.
fuzz:
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

# The tests' S3 server. Its first build takes minutes, which no test should wait for.
s3server:
	go tool -modfile=tools/s3server/go.mod -n versitygw >/dev/null
