// Package wasmexamples holds the example modules.
package wasmexamples

import "embed"

// RustGuest holds mask-rust/src/bucketline.rs, which "bucketline wasm new" copies into a new module.
//
//go:embed mask-rust/src/bucketline.rs
var RustGuest embed.FS
