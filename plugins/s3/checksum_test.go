package s3

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/sdk"
)

func TestPartsCarryAChecksumThatTheStoreChecks(t *testing.T) {
	for name, test := range map[string]struct {
		// ignores takes any part that has a CRC32, unchecked.
		ignores bool
		want    string
	}{"a real store": {false, "X-Amz-Checksum-Crc32"}, "a store that ignores CRC32": {true, "Content-Md5"}} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			var damage atomic.Bool
			var damaged atomic.Pointer[http.Header]
			forward := store.forward(func(r *http.Request) {
				if r.Method == http.MethodPut && damage.Swap(false) {
					body := must(io.ReadAll(r.Body))
					body[len(body)/2]++
					r.Body = io.NopCloser(bytes.NewReader(body))
					damaged.Store(&r.Header)
				}
			})
			front := mock(t, func(w http.ResponseWriter, r *http.Request) {
				if test.ignores && r.Header.Get("X-Amz-Checksum-Crc32") != "" {
					must(io.Copy(io.Discard, r.Body))
					w.Header().Set("ETag", `"1"`)
					return
				}
				forward(w, r)
			})
			s, body := newSink(t, front, options{"bucket-name": store.Name}), noise(6<<20)
			for _, key := range []string{"first", "damaged", "listed"} {
				damage.Store(key == "damaged")
				target := sdk.Target{Key: key, WriteID: "w1"}
				staged := must(parseReceipt(stage(t, s, target, string(body))))
				if key == "listed" {
					staged.Parts = nil
				}
				check(t, s.Publish(t.Context(), target, must(staged.receipt())))
				store.expectObject(t, key, body)
			}
			if header := *damaged.Load(); header.Get(test.want) == "" {
				t.Errorf("a part had no %s in %v", test.want, header)
			}
		})
	}
}
