package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// A digest stands for a set of events, or of objects, in any order.
type digest struct {
	Count int64
	Sum   uint64
}

// sumDigests adds up n digests, taken on all cores.
func sumDigests(ctx context.Context, n int, part func(context.Context, int) (digest, error)) (digest, error) {
	var mu sync.Mutex
	var total digest
	err := inParallel(ctx, n, runtime.NumCPU(), func(ctx context.Context, i int) error {
		d, err := part(ctx, i)
		mu.Lock()
		defer mu.Unlock()
		total.Count += d.Count
		total.Sum += d.Sum
		return err
	})
	return total, err
}

// digestBytes is the digest of the one object that fill writes.
func digestBytes(fill func(io.Writer) error) (digest, error) {
	hash := xxh3.New()
	err := fill(hash)
	return digest{1, hash.Sum64()}, err
}

// digestEvents digests the values of a stream of JSON events. It ignores the order
// of events and of members, how a string is escaped, and ".0" after a number. Each
// name=value folder of the key counts as a member of every event.
func digestEvents(r io.Reader, key string) (digest, error) {
	var folders uint64
	for segment := range strings.SplitSeq(key, "/") {
		if name, value, ok := strings.Cut(segment, "="); ok {
			folders += pair(xxh3.HashString(name), xxh3.HashString(value))
		}
	}
	h := valueHasher{json: jsontext.NewDecoder(r)}
	var d digest
	for {
		event, err := h.next()
		if errors.Is(err, io.EOF) {
			return d, nil
		}
		if err != nil {
			return digest{}, err
		}
		d.Count++
		d.Sum += mix(event + folders)
	}
}

type valueHasher struct {
	json     *jsontext.Decoder
	unquoted []byte
}

func (h *valueHasher) next() (uint64, error) {
	switch h.json.PeekKind() {
	case '{':
		return h.container('}', func(members, name uint64) (uint64, error) {
			value, err := h.next()
			return members + pair(name, value), err
		})
	case '[':
		return h.container(']', func(elements, element uint64) (uint64, error) { return pair(elements, element), nil })
	}
	text, err := h.json.ReadValue()
	switch {
	case err != nil:
		return 0, err
	case text[0] != '"':
		return ^xxh3.Hash(bytes.TrimSuffix(text, []byte(".0"))), nil
	case bytes.IndexByte(text, '\\') < 0:
		return xxh3.Hash(text[1 : len(text)-1]), nil
	}
	h.unquoted, err = jsontext.AppendUnquote(h.unquoted[:0], text)
	return xxh3.Hash(h.unquoted), err
}

// container folds the elements of an array, or the names of an object, into one hash.
func (h *valueHasher) container(end jsontext.Kind, fold func(hash, item uint64) (uint64, error)) (uint64, error) {
	hash := uint64(end)
	_, err := h.json.ReadToken()
	for err == nil && h.json.PeekKind() != end {
		var item uint64
		if item, err = h.next(); err == nil {
			hash, err = fold(hash, item)
		}
	}
	if err == nil {
		_, err = h.json.ReadToken()
	}
	return hash, err
}

func pair(a, b uint64) uint64 { return mix(mix(a) + b) }

// mix is SplitMix64's finaliser. Without it, values could trade places within a sum.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
