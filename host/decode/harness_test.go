package decode_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// A result collects an object's events. Like the next stage, it rejects records that are not JSON.
type result struct {
	events    []string
	positions []event.Position
	rejected  []event.Rejection
	batch     event.Batch
}

func (r *result) Next() *event.Batch {
	// Whatever still points into the last batch must show.
	clear(r.batch.Text)
	r.batch.Reset(nil)
	return &r.batch
}

func (r *result) Emit(b *event.Batch) error {
	r.rejected = append(r.rejected, b.Rejected...)
	for _, record := range b.Records {
		text := b.Text[record.Start:record.End]
		values, err := compactValues(text)
		if err != nil {
			r.rejected = append(r.rejected, event.Rejection{Position: record.Position, Reason: "invalid JSON", Text: bytes.Clone(text)})
			continue
		}
		r.events = append(r.events, values...)
		r.positions = append(r.positions, record.Position)
	}
	return nil
}

// compactValues reads JSON values in a row with encoding/json.
func compactValues(text []byte) (values []string, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err == io.EOF {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, value); err != nil {
			return nil, err
		}
		values = append(values, compact.String())
	}
}

// rejections spells each as "position: text", in the order of the object.
func (r *result) rejections() (all []string) {
	slices.SortStableFunc(r.rejected, func(a, b event.Rejection) int { return int(a.Position.Line - b.Position.Line) })
	for _, rejection := range r.rejected {
		all = append(all, fmt.Sprintf("%s: %s", rejection.Position, rejection.Text))
	}
	return all
}

func newDecoder(t testing.TB, options string) *decode.Decoder {
	t.Helper()
	parsed, err := option.Decode[decode.Options]([]byte(options))
	if err != nil {
		t.Fatal(err)
	}
	decoder, err := decode.New(parsed)
	if err != nil {
		t.Fatal(err)
	}
	return decoder
}

func read(t testing.TB, options, key, body string) *result {
	t.Helper()
	var r result
	if err := newDecoder(t, options).Decode(t.Context(), key, strings.NewReader(body), &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

// A reading is an object and what must come of it.
type reading struct {
	name, options, key, body string
	// events are separated by line breaks.
	events   string
	rejected []string
	// reason is part of the first rejection's reason.
	reason string
	// broken is part of the error, for an object that must fail.
	broken string
}

func checkReadings(t *testing.T, readings []reading) {
	for _, want := range readings {
		t.Run(want.name, want.check)
	}
}

func (want reading) check(t *testing.T) {
	var got result
	err := newDecoder(t, want.options).Decode(t.Context(), want.key, strings.NewReader(want.body), &got)
	if want.broken != "" || err != nil {
		if _, ok := errors.AsType[*decode.Error](err); !ok || want.broken == "" || !strings.Contains(err.Error(), want.broken) {
			t.Fatalf("error %v, want %q", err, want.broken)
		}
		return
	}
	if events := strings.Join(got.events, "\n"); events != want.events {
		t.Errorf("events\n%.600s\nwant\n%.600s", events, want.events)
	}
	if rejected := got.rejections(); !slices.Equal(rejected, want.rejected) {
		t.Fatalf("rejected %.200q, want %.200q", rejected, want.rejected)
	}
	if want.reason != "" && !strings.Contains(got.rejected[0].Reason, want.reason) {
		t.Errorf("reason %q, want %q", got.rejected[0].Reason, want.reason)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") }

func compress(text string, newWriter func(io.Writer) io.WriteCloser) string {
	var packed strings.Builder
	w := newWriter(&packed)
	_, err := io.WriteString(w, text)
	if err := errors.Join(err, w.Close()); err != nil {
		panic(err)
	}
	return packed.String()
}

func gzipped(text string) string {
	return compress(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}
