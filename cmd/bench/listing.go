package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

const (
	listingPlugin = "listing"
	listingPrefix = "AWSLogs/123456789012/web/eu-west-1/2026/03/02/"
)

// A listing is a source that makes up its keys, since no S3 server lists a million quickly
// enough to show the host's cost. It has one object for each event id, which holds that web log.
type listing struct {
	From int `json:"from" doc:"The first id."`
	To   int `json:"to" doc:"The id after the last."`
}

// An object is padded to one size, so that listing it needs no event.
const listedSize = 1024

func (l listing) List(_ context.Context, _ sdk.Query, page func([]sdk.Object) error) error {
	const pageSize = 1000
	modified := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for first := l.From; first < l.To; first += pageSize {
		objects := make([]sdk.Object, min(pageSize, l.To-first))
		for i := range objects {
			id := strconv.Itoa(first + i)
			objects[i] = sdk.Object{Key: listingPrefix + id + ".jsonl", Size: listedSize, ETag: "9b2cf535f27731c974343645a" + id, Modified: modified}
		}
		if err := page(objects); err != nil {
			return err
		}
	}
	return nil
}

func (listing) Read(_ context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	id, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(object.Key, listingPrefix), ".jsonl"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object.Key, sdk.ErrGone)
	}
	text := webLog(nil, id)
	text = append(text, strings.Repeat(" ", listedSize-1-len(text))+"\n"...)
	return io.NopCloser(bytes.NewReader(text[offset:])), nil
}
