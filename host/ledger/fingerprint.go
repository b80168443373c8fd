package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

// A Fingerprint stands for one state of one object.
type Fingerprint [16]byte

// FingerprintOf hashes an object of the store at a URL. The server is left out, so
// that another endpoint for the same bucket repeats nothing.
func FingerprintOf(storeURL string, object sdk.Object) Fingerprint {
	var room [512]byte
	text := room[:0]
	for _, part := range [...]string{storeURL, object.Key, strings.Trim(object.ETag, `"`), object.Version} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	text = binary.AppendVarint(text, object.Size)
	if object.ETag == "" { // a source with no ETags has only the time to show a change by
		text = binary.AppendVarint(text, object.Modified.UnixNano())
	}
	sum := sha256.Sum256(text)
	return Fingerprint(sum[:len(Fingerprint{})])
}

// MarshalText gives the fingerprint in hex.
func (f Fingerprint) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, f[:]), nil }

// UnmarshalText undoes MarshalText.
func (f *Fingerprint) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(f)) {
		return fmt.Errorf("%q is no fingerprint", text)
	}
	_, err := hex.Decode(f[:], text)
	return err
}

// An Object is an object to read, pinned to the state in which it was listed.
type Object struct {
	Fingerprint Fingerprint `json:"fingerprint"`
	Key         string      `json:"key"`
	Size        int64       `json:"size"`
	ETag        string      `json:"etag,omitempty"`
	Version     string      `json:"version,omitempty"`
	Modified    time.Time   `json:"modified,omitzero"`
}

// Pin records an object of the store at a URL.
func Pin(storeURL string, o sdk.Object) Object {
	return Object{Fingerprint: FingerprintOf(storeURL, o), Key: o.Key, Size: o.Size, ETag: o.ETag, Version: o.Version, Modified: o.Modified}
}

// Listed is the object as its source knows it.
func (o Object) Listed() sdk.Object {
	return sdk.Object{Key: o.Key, Size: o.Size, ETag: o.ETag, Version: o.Version, Modified: o.Modified}
}
