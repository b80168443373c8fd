package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/bucketline/bucketline/host/decode/parquet"
)

// Events makes JSON Lines with the fields id (name + "#0" and so on), n, app (one of three) and time (one of two days).
func Events(name string, count int) (text []byte, ids []string) {
	for n := range count {
		ids = append(ids, fmt.Sprintf("%s#%d", name, n))
		id, _ := json.Marshal(ids[n])
		text = fmt.Appendf(text, `{"id":%s,"n":%d,"app":"app-%d","time":"2026-01-0%dT12:00:00Z"}`+"\n", id, n, n%3, 1+n%2)
	}
	return text, ids
}

// Gzip compresses.
func Gzip(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data) // A buffer takes anything.
	_ = writer.Close()
	return packed.Bytes()
}

// Decode gives the events of an object in JSON Lines, gzipped JSON Lines or Parquet. It fails unless the object is whole.
func Decode(object []byte) (events []json.RawMessage, err error) {
	if bytes.HasPrefix(object, []byte("PAR1")) {
		var all rows
		err := parquet.Read(context.Background(), bytes.NewReader(object), int64(len(object)), &all)
		return all, err
	}
	if bytes.HasPrefix(object, []byte{0x1f, 0x8b}) {
		reader, err := gzip.NewReader(bytes.NewReader(object))
		if err != nil {
			return nil, err
		}
		if object, err = io.ReadAll(reader); err != nil {
			return nil, err
		}
	}
	for line := range bytes.Lines(object) {
		event, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole || !json.Valid(event) {
			return nil, fmt.Errorf("%.80q is no line of JSON", line)
		}
		events = append(events, event)
	}
	return events, nil
}

type rows []json.RawMessage

func (r *rows) Row(row []byte) error {
	*r = append(*r, slices.Clone(row))
	return nil
}

func (*rows) Reject(reason string) error { return errors.New(reason) }

// Values gives a string field of every event under a prefix. It fails if an object is not whole.
func Values(place Place, prefix, field string) (values []string, err error) {
	objects := place.Objects(prefix)
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		events, err := Decode(objects[key])
		if err != nil {
			return nil, fmt.Errorf("%s is not whole: %w", key, err)
		}
		for _, event := range events {
			var fields map[string]json.RawMessage
			var value string
			if json.Unmarshal(event, &fields) != nil || json.Unmarshal(fields[field], &value) != nil {
				return nil, fmt.Errorf("%s holds an event without the text field %s: %.80s", key, field, event)
			}
			values = append(values, value)
		}
	}
	return values, nil
}

// Compare fails unless got holds each of want once, and nothing else.
func Compare(got, want []string) error {
	left := map[string]bool{}
	for _, id := range want {
		left[id] = true
	}
	var repeated, foreign []string
	for _, id := range got {
		switch due, wanted := left[id]; {
		case !wanted:
			foreign = append(foreign, id)
		case !due:
			repeated = append(repeated, id)
		default:
			left[id] = false
		}
	}
	lost := slices.DeleteFunc(slices.Clone(want), func(id string) bool { return !left[id] })
	return errors.Join(unwanted("lost", lost), unwanted("repeated", repeated), unwanted("unexpected", foreign))
}

func unwanted(what string, list []string) error {
	if len(list) == 0 {
		return nil
	}
	return fmt.Errorf("%d %s, such as %q", len(list), what, list[:min(len(list), 10)])
}

// CheckDelivered fails unless the objects under the prefix are whole, their events
// have exactly these ids, and nothing in the place is still staged.
func CheckDelivered(place Place, prefix string, ids []string) error {
	got, err := Values(place, prefix, "id")
	if err != nil {
		return err
	}
	return errors.Join(Compare(got, ids), unwanted("still staged", place.Staged()))
}

// ExpectDelivered ends the test if [CheckDelivered] fails.
func ExpectDelivered(t testing.TB, place Place, prefix string, ids []string) {
	t.Helper()
	Must(t, CheckDelivered(place, prefix, ids))
}
