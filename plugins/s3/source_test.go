package s3

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

func TestOddKeysAreListedAndRead(t *testing.T) {
	store := newStore(t)
	names := []string{"in/%41", "in/a b", "in/a+b", "in/c<&>", "in/q?x=1#y", "in/sub/日本語"}
	for _, key := range append(names, "other") {
		check(t, store.Put(t.Context(), key, []byte(key)))
	}
	s := newSource(t, store.options)
	objects := must(list(t, s, sdk.Query{Prefix: "in/"}))
	if !slices.Equal(keys(objects), names) {
		t.Fatalf("listed %q", keys(objects))
	}
	for _, object := range objects {
		if got := must(read(t, s, object, 0)); got != object.Key || object.Modified.IsZero() {
			t.Errorf("%+v holds %q", object, got)
		}
	}
	top := must(list(t, s, sdk.Query{Delimiter: "/"}))
	if !slices.Equal(keys(top), []string{"in/", "other"}) || !top[0].Folder || top[1].Folder {
		t.Errorf("the top level is %+v", top)
	}
	buckets := must(list(t, newSource(t, options{"url": "s3://", "endpoint": store.Endpoint}), sdk.Query{Delimiter: "/"}))
	if len(buckets) != 1 || buckets[0].Key != store.Name+"/" || !buckets[0].Folder {
		t.Errorf("the buckets are %+v", buckets)
	}
}

func TestAListingOfSeveralPages(t *testing.T) {
	store := newStore(t)
	for i := range 1001 {
		check(t, store.Put(t.Context(), fmt.Sprint("k ", i), nil))
	}
	s := newSource(t, store.options)
	for _, versions := range []bool{false, true} {
		if got := slices.Compact(keys(must(list(t, s, sdk.Query{Versions: versions})))); len(got) != 1001 {
			t.Errorf("listed %d keys, with versions %v", len(got), versions)
		}
	}
}

func TestListingsOfOtherStores(t *testing.T) {
	page := func(token, rest string) string {
		return "<IsTruncated>true</IsTruncated><NextContinuationToken>" + token + "</NextContinuationToken>" + rest
	}
	const entry = "<Contents><Key>a+b%21</Key></Contents>"
	for name, c := range map[string]struct {
		pages map[string]string
		want  string
	}{
		"ignores the encoding":  {map[string]string{"": entry}, "a+b%21"},
		"applies the encoding":  {map[string]string{"": entry + "<EncodingType>url</EncodingType>"}, "a b!"},
		"gives an empty page":   {map[string]string{"": page("x+%2", ""), "x+%2": entry}, "a+b%21"},
		"leaves out the token":  {map[string]string{"": page("", entry)}, ""},
		"goes round in circles": {map[string]string{"": page("x", entry), "x": page("y", ""), "y": page("x", "")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := list(t, newSource(t, mock(t, func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprintf(w, "<ListBucketResult><Name>raw</Name>%s</ListBucketResult>", c.pages[r.FormValue("continuation-token")])
			})), sdk.Query{})
			if c.want == "" {
				expect(t, err, passing, "incomplete")
			} else if err != nil || !slices.Equal(keys(got), []string{c.want}) {
				t.Errorf("listed %q, %v", keys(got), err)
			}
		})
	}
}

func TestACutListingIsAnError(t *testing.T) {
	store := newStore(t)
	check(t, store.Put(t.Context(), "k", nil))
	store.breakNext(1, "ListObjectsV2", after, testbed.CutBody())
	_, err := list(t, newSource(t, store.options), sdk.Query{})
	expect(t, err, passing)
}

func TestAReadResumesOnlyInTheListedObject(t *testing.T) {
	store, body := newStore(t), noise(200_000)
	check(t, store.Put(t.Context(), "k", body))
	s := newSource(t, store.options)
	object := must(list(t, s, sdk.Query{}))[0]

	store.breakNext(1, "GetObject", after, testbed.CutBody())
	first, err := read(t, s, object, 0)
	expect(t, err, passing)
	if first+must(read(t, s, object, int64(len(first)))) != string(body) || must(read(t, s, object, object.Size)) != "" {
		t.Fatal("the pieces do not make the object")
	}

	check(t, store.Put(t.Context(), "k", []byte("new")))
	for _, offset := range []int64{0, 1000} {
		_, err = read(t, s, object, offset)
		expect(t, err, sdk.ErrGone, "/k changed")
	}
	check(t, store.Delete(t.Context(), "k"))
	_, err = read(t, s, object, 0)
	expect(t, err, sdk.ErrGone, "/k")
	_, err = s.Stat(t.Context(), sdk.StatQuery{Key: "k"})
	expect(t, err, sdk.ErrGone, "/k")
}

func TestAStoreThatIgnoresRangesAndConditions(t *testing.T) {
	s := newSource(t, mock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") != "identity" || strings.Contains(r.Header.Get("Authorization"), "accept-encoding") {
			t.Errorf("Accept-Encoding must be identity, and unsigned: %v", r.Header)
		}
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("ETag", `"1"`)
		fmt.Fprint(w, "abcdef")
	}))
	if got := must(read(t, s, sdk.Object{Key: "k", ETag: "1", Size: 6}, 4)); got != "ef" {
		t.Errorf("read %q", got)
	}
	_, err := read(t, s, sdk.Object{Key: "k", ETag: "0", Size: 6}, 0)
	expect(t, err, sdk.ErrGone)
}

func TestVersions(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	check(t, store.EnableVersioning(ctx))
	check(t, store.Put(ctx, "k", []byte("one")))
	check(t, store.Put(ctx, "k", []byte("two")))
	s := newSource(t, store.options)

	store.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Request.URL.Query().Has("versionId") {
			return testbed.Refuse(403, "AccessDenied")
		}
		return nil
	})
	if got := must(read(t, s, must(s.Stat(ctx, sdk.StatQuery{Key: "k"})), 0)); got != "two" {
		t.Errorf("without the right to name versions, read %q", got)
	}
	store.SetHook(nil)

	check(t, store.Delete(ctx, "k"))
	var bodies []string
	for _, version := range must(list(t, s, sdk.Query{Versions: true})) {
		bodies = append(bodies, must(read(t, s, must(s.Stat(ctx, sdk.StatQuery{Key: "k", Version: version.Version})), 0)))
	}
	if !slices.Equal(bodies, []string{"two", "one"}) {
		t.Errorf("the versions hold %q", bodies)
	}
}

func BenchmarkReadSmall(b *testing.B) {
	store := newStore(b)
	check(b, store.Put(b.Context(), "k", noise(2000)))
	s := newSource(b, store.options, options{"endpoint": store.server.Endpoint})
	object := must(s.Stat(b.Context(), sdk.StatQuery{Key: "k"}))
	b.ReportAllocs()
	for b.Loop() {
		must(read(b, s, object, 0))
	}
}
