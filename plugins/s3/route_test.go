package s3

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

func TestARouteAsksWhatTheSDKAsks(t *testing.T) {
	asked := make(chan string, 1)
	scope := regexp.MustCompile(`Credential=\w+|/[\w-]+/s3/`)
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		h := r.Header
		asked <- fmt.Sprint(r.Host, r.URL.EscapedPath(), r.URL.Query(), scope.FindAllString(h.Get("Authorization"), -1),
			h["If-Match"], h["Range"], h["X-Amz-Request-Payer"], h["X-Amz-Content-Sha256"], h["Accept-Encoding"])
		fmt.Fprint(w, "body")
	})
	for _, more := range []options{{}, {"requester-pays": true, "region": "eu-north-1"}, {"endpoint": fmt.Sprint(store["endpoint"], "/under")}} {
		routed := newSource(t, store, more)
		for i, key := range []string{"k", "a b+c%20&?#=é", "/a", "a//b/", "../a/./b", "*'()!$,;:@~"} {
			object := sdk.Object{Key: key, Size: 4, ETag: "e", Version: []string{"", "v +/1"}[i%2]}
			must(read(t, newSource(t, store, more), object, int64(i%3)))
			want := <-asked
			must(read(t, routed, object, int64(i%3)))
			if got := <-asked; got != want || routed.client.Load().route.Load() == nil {
				t.Errorf("asked %s, not %s, or had no route", got, want)
			}
		}
	}
}

func TestARouteIsSignedAndExplained(t *testing.T) {
	store := newStore(t)
	s, object := newSource(t, store.options), sdk.Object{Key: "a b+c%20&=é"}
	check(t, store.Put(t.Context(), object.Key, []byte("body")))
	for class, fault := range map[sdk.Class]testbed.Fault{
		sdk.ErrDenied: testbed.Refuse(http.StatusForbidden, "AccessDenied"), sdk.ErrGone: testbed.Refuse(http.StatusNotFound, "NoSuchKey"), passing: testbed.Reset(),
	} {
		store.SetHook(nil)
		for range 2 {
			if got := must(read(t, s, object, 0)); got != "body" {
				t.Fatalf("read %q", got)
			}
		}
		store.breakNext(9, "GetObject", before, fault)
		_, err := read(t, s, object, 0)
		expect(t, err, class, object.Key)
	}
}

func TestNoRouteIsKeptWhenTheClocksDiffer(t *testing.T) {
	s := newSource(t, mock(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
	}))
	if must(read(t, s, sdk.Object{Key: "k"}, 0)); s.client.Load().route.Load() != nil {
		t.Error("a route would sign with the wrong time")
	}
}
