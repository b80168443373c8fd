package main

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzMask(f *testing.F) {
	f.Add(`"a\nb@c.d \u00e9@e.f 1.2.3.4"`, "text")
	f.Add(`{"1.2.3.4":[1.5,"\\u0031.2.3.4"]}`, `\`)
	f.Fuzz(func(t *testing.T, event, text string) {
		if masked := mask(nil, []byte(event), []byte("*")); json.Valid([]byte(event)) && !json.Valid(masked) {
			t.Errorf("%s became %s", event, masked)
		}
		quoted, _ := json.Marshal(text + " jo@example.org, 192.0.2.7 " + text)
		if masked := mask(nil, quoted, []byte("*")); !bytes.Contains(masked, []byte(" *, * ")) {
			t.Errorf("%s became %s", quoted, masked)
		}
	})
}
