package batch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/internal/corpus"
)

func TestBodies(t *testing.T) {
	const a, b = `{"v":"x\"é","_raw":"AAH/"}`, `{"v":[1],"_raw":"aGk="}`
	for options, want := range map[string][]string{
		``:                                     {a + "\n" + b + "\n"},
		`"framing":"none"`:                     {a + b},
		`"input-field":"v"`:                    {"x\"é\n[1]\n"},
		`"input-field":"v","framing":"length"`: {"0000000004x\"é0000000003[1]"},
		`"preprocessors":["base64"]`:           {"\x00\x01\xffhi"},
		`"input-field":"v","batch":{"wrap-as-json":true}`:                             {`["x\"é",[1]]`},
		`"batch":{"wrap-as-json":true,"header":"{\"Records\":","footer":"}"}`:         {`{"Records":[` + a + "," + b + "]}"},
		`"batch":{"mode":"fixed","fixed-size":1,"wrap-as-json":true}`:                 {"[" + a + "]", "[" + b + "]"},
		`"batch":{"header":"first","footer":"last\n"}`:                                {"first\n" + a + "\n" + b + "\nlast\n"},
		`"batch":{"fixed-size":1,"header":"${stat|_BATCH_NUMBER}:"},"framing":"none"`: {"1:" + a, "2:" + b},
	} {
		var got []string
		for _, object := range newTask(t, "{"+options+"}", objects).deliver(a, b).written() {
			got = append(got, object.body)
		}
		equal(t, got, want...)
	}
}

func TestBadBase64IsRejectedAlone(t *testing.T) {
	k := newTask(t, `{"input-field":"d","preprocessors":["base64"]}`, objects).deliver(`{"d":"aGk"}`, `{"d":"aGk!"}`, `{"d":1}`, `{"d":"-_8="}`)
	equal(t, k.listing(), "GUID.bin hi\xfb\xff")
	equal(t, k.rejected, "the input-field d has illegal base64 data at input byte 3", "the input-field d is a number, not base64 text")
}

func TestInputsMergeIntoFullObjects(t *testing.T) {
	lines := linesOf(corpus.WebLogs(1, 0, 12_000))
	k := newTask(t, `{"max-object-size":2,"preprocessors":["gzip"]}`, objects)
	for input := range slices.Chunk(lines, 500) {
		must(t, k.read("in", input...))
	}
	must(t, k.Close())

	var all []byte
	for i, object := range k.written() {
		text, err := corpus.Gunzip([]byte(object.body))
		must(t, err)
		if len(text) > 2_000_000 || i < 2 && len(text) < 1_999_000 || object.SizeLimit < int64(len(object.body)) {
			t.Errorf("object %d holds %d bytes, with the limit %d", i, len(text), object.SizeLimit)
		}
		equal(t, []string{object.ContentType, object.ContentEncoding}, "application/gzip", "")
		all = append(all, text...)
	}
	if string(all) != joined(lines) {
		t.Error("the objects do not hold the events in order")
	}
}

func TestAnEventLargerThanAnObjectGoesAlone(t *testing.T) {
	large := `"` + strings.Repeat("x", 5_000_000) + `"`
	var sizes []int
	for _, object := range newTask(t, `{"max-object-size":1}`, objects).deliver("1", large, "2").written() {
		sizes = append(sizes, len(object.body))
	}
	equal(t, sizes, 2, len(large)+1, 2)
}

func TestNoEventsGiveNoObject(t *testing.T) {
	equal(t, newTask(t, `{"batch":{"header":"a"}}`, objects).deliver().listing())
}

func TestALiteralDocumentIsNeverSplit(t *testing.T) {
	lines := linesOf(corpus.WebLogs(1, 0, 6000))
	k := newTask(t, `{"object-name":{"name":"${object|name}"},"disable-object-name-guid":true,"max-object-size":1,"batch":{"mode":"document"}}`, objects)
	must(t, k.read("a", lines...))
	must(t, k.read("b", "1"))
	must(t, k.Close())
	if !slices.Equal(k.listing(), []string{"a " + joined(lines), "b 1\n"}) {
		t.Error("the documents did not arrive whole")
	}
}

func TestDocumentMarker(t *testing.T) {
	k := newTask(t, `{"batch":{"fixed-size":2,"use-document-marker":true}}`, objects)
	must(t, k.read("é 1", "1", "2", "3", "4"))
	must(t, k.read("b", "5"))
	must(t, k.Close())
	var got []string
	for _, object := range k.written() {
		m := object.Metadata
		got = append(got, fmt.Sprintf("%s %s %s %q", m["bucketline-document"], m["bucketline-document-piece"], m["bucketline-document-last"], object.body))
	}
	equal(t, got, `s3://raw/%C3%A9%201 1 false "1\n2\n"`, `s3://raw/%C3%A9%201 2 true "3\n4\n"`, `s3://raw/b 1 true "5\n"`)
}

func TestDocumentMarkerWithTimeout(t *testing.T) {
	k := newTask(t, `{"batch":{"timeout":"1ms","use-document-marker":true}}`, objects)
	must(t, k.read("a", "1"))
	time.Sleep(5 * time.Millisecond)
	must(t, k.Close())
	if written := k.written(); len(written) != 1 || written[0].Metadata["bucketline-document-last"] != "true" {
		t.Errorf("got %v, want one last piece", written)
	}
}

func TestTimeouts(t *testing.T) {
	for _, c := range []struct {
		options string
		sink    batch.Sink
		after   time.Duration
	}{
		{`{}`, stream, 100 * time.Millisecond},
		{`{"batch":{"timeout":"30m"}}`, objects, 30 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			k := newTask(t, c.options, c.sink)
			for round := range 2 {
				must(t, k.read("a", "1"))
				time.Sleep(c.after - time.Millisecond)
				must(t, k.read("a", "2"))
				synctest.Wait()
				before := len(k.written())
				time.Sleep(time.Millisecond)
				synctest.Wait()
				equal(t, []int{before, len(k.written())}, round, round+1)
			}
			// Close does not wait for the timeout.
			start := time.Now()
			k.deliver("3")
			if len(k.written()) != 3 || time.Since(start) > 0 {
				t.Errorf("Close took %v and left %q", time.Since(start), k.listing())
			}
		})
	}
}

func TestWritersShareTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTask(t, `{"rate-limit":100}`, stream)
		start, lines := time.Now(), slices.Repeat([]string{"1"}, 500)
		k.deliver(lines...)
		k.Writer = k.layout.NewWriter(t.Context(), k.store, k.store, batch.Limits{})
		k.deliver(lines...)
		if took := time.Since(start); took < 9900*time.Millisecond || took > 10*time.Second {
			t.Errorf("1,000 events at 100 a second took %v", took)
		}
		for _, request := range k.written() {
			if len(request.body) > 2*20 {
				t.Fatalf("%d events went at once", len(request.body)/2)
			}
		}
	})
}

func TestAStreamGetsSmallBodiesInOrder(t *testing.T) {
	lines := linesOf(corpus.WebLogs(1, 0, 8000))
	var all []byte
	for _, request := range newTask(t, `{"preprocessors":["gzip"]}`, stream).deliver(lines...).written() {
		text, err := corpus.Gunzip([]byte(request.body))
		must(t, err)
		if len(text) > 1_000_000 {
			t.Errorf("a body holds %d bytes", len(text))
		}
		equal(t, []string{request.Key, request.ContentType, request.ContentEncoding}, "", "application/x-ndjson", "gzip")
		all = append(all, text...)
	}
	if string(all) != joined(lines) {
		t.Error("the bodies do not hold the events in order")
	}
}

func TestABodyHoldsOneSetOfValues(t *testing.T) {
	sink := batch.Sink{Kind: batch.Stream, Placeholders: []string{"${a}", "${b||-}"}}
	k := newTask(t, `{"input-field":"n","batch":{"wrap-as-json":true,"timeout":"1h"}}`, sink)
	k.deliver(`{"a":"x\u0000","n":1}`, `{"a":"x","b":2,"n":2}`, `{"n":3}`, `{"a":"x\u0000","n":4}`)
	var got []string
	for _, request := range k.written() {
		got = append(got, strings.Join(request.Values, "|")+" "+request.body)
	}
	equal(t, got, "x\x00|- [1,4]\n", "x|2 [2]\n")
	equal(t, k.rejected, "cannot fill ${a}: the field is missing or null")
}

func TestMessages(t *testing.T) {
	sink := batch.Sink{Kind: batch.Events, Placeholders: []string{"${app}"}}
	k := newTask(t, `{"input-field":"m","batch":{"fixed-size":2,"timeout":"1h"}}`, sink)
	k.deliver(`{"app":"a","m":"one"}`, `{}`, `{"app":"b","m":{}}`, `{"app":"a","m":""}`)
	var got []string
	for i, send := range k.sends {
		for _, m := range send {
			got = append(got, fmt.Sprintf("%d: %s %s %v %q", i, m.Origin.Key, m.Position, m.Values, m.Data))
		}
	}
	equal(t, got, `0: in/a.json line 1 [a] "one"`, `0: in/a.json line 3 [b] "{}"`, `1: in/a.json line 4 [a] ""`)
}

func TestASendIsBoundedByItsValuesToo(t *testing.T) {
	line := `{"m":"","app":"` + strings.Repeat("x", 1000) + `"}`
	k := newTask(t, `{"input-field":"m"}`, batch.Sink{Kind: batch.Events, Placeholders: []string{"${app}"}})
	sent := 0
	for _, send := range k.deliver(slices.Repeat([]string{line}, 3000)...).sends {
		if sent += len(send); len(send) > 1000 {
			t.Errorf("one call has %d events", len(send))
		}
	}
	equal(t, []int{sent}, 3000)
}

func TestDeletesUseKeysAsTheyAre(t *testing.T) {
	lines := []string{`{"k":"/a//b/"}`, `{"k":"../c"}`}
	for i := range 1500 {
		lines = append(lines, fmt.Sprintf(`{"k":"k%d"}`, i))
	}
	k := newTask(t, `{"mode":"delete","object-name":{"field":"k"}}`, objects).deliver(lines...)
	equal(t, []int{len(k.deletes[0]), len(k.deletes[1]), len(k.rejected), len(k.bodies)}, 1000, 501, 1, 0)
	equal(t, k.deletes[0][:2], "/a//b/", "k0")
}

func TestRouteDoesNotAllocate(t *testing.T) {
	k := newTask(t, `{"object-name":{"name":"${service}/${time|%Y}"},"partition-by":"hour","timestamp-field":"time"}`, objects)
	var e event.Event
	must(t, e.Parse(corpus.WebLogs(1, 0, 1)))
	e.Locate(k.newOrigin("a"), event.Position{})
	allocations := testing.AllocsPerRun(100, func() {
		k.routed.Reset()
		must(t, k.router.Route(&e, &k.routed))
		must(t, k.Write(&k.routed))
	})
	equal(t, []float64{allocations}, 0)
}
