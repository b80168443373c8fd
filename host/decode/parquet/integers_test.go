package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

func TestRunsAreTakenInPiecesOfAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var want []int32
	for range 2000 {
		want = append(want, slices.Repeat([]int32{random.Int32N(1000)}, 1+random.IntN(200)*(random.IntN(50)/49))...)
	}
	encoded, err := (&rle.Encoding{BitWidth: 10}).EncodeInt32(nil, want)
	if err != nil {
		t.Fatal(err)
	}
	var r runs
	r.reset(over(encoded), 10)
	for at := 0; at < len(want); {
		limit := min(1+random.IntN(100), len(want)-at)
		got := r.take(limit)
		if len(got) == 0 || len(got) > limit || !slices.EqualFunc(got, want[at:][:len(got)], func(a uint32, b int32) bool { return a == uint32(b) }) {
			t.Fatalf("at %d, took %v of %v", at, got, want[at:][:limit])
		}
		at += len(got)
	}
}
