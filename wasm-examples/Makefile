# Builds the example modules into bin/wasm. Those in Go need only Go. The others need
# cargo with its wasm32-unknown-unknown target, and zig: tools/wasm-toolchains installs both.
OUT := ../bin/wasm

.PHONY: all mask-go xml-go mask-rust grep-c

all: mask-go xml-go mask-rust grep-c

mask-go xml-go: | $(OUT)
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -o $(OUT)/$@.wasm ./$@

mask-rust: | $(OUT)
	cargo build --quiet --locked --release --target wasm32-unknown-unknown --manifest-path $@/Cargo.toml --target-dir $(OUT)/target
	cp $(OUT)/target/wasm32-unknown-unknown/release/mask_rust.wasm $(OUT)/$@.wasm

grep-c: | $(OUT)
	zig cc -target wasm32-wasi -O2 -s -o $(OUT)/$@.wasm $@/grep.c

$(OUT):
	mkdir -p $@
