// Command mask-go hides email and IPv4 addresses wherever they are in an event.
// Its config is the text to put in their place.
//
//	wasm: {module: mask-go.wasm, config: "[hidden]"}
package main

import (
	"encoding/json"

	"github.com/bucketline/bucketline/sdk/guest"
)

func init() {
	with := "***"
	guest.Config(&with)
	quoted, _ := json.Marshal(with)
	cover := quoted[1 : len(quoted)-1]

	var masked []byte
	guest.Events(func(event []byte) ([]byte, error) {
		masked = mask(masked[:0], event, cover)
		return masked, nil
	})
}

func main() {}
