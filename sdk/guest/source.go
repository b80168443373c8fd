//go:build !wasip1

package guest

import "embed"

// Source holds this package's files. "bucketline wasm new" copies them into a new
// module, which then builds with nothing to download.
//
//go:embed guest.go export_wasip1.go
var Source embed.FS
