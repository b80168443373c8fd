package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/internal/corpus"
)

const byPartition = `{"object-name":{"field":"p"}}`

func partitioned(partition, size int) string {
	return fmt.Sprintf(`{"p":%d,"pad":"%s"}`, partition, strings.Repeat("x", size))
}

func TestEachPartitionGivesOneObjectInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, memory := range []int64{1, 1 << 20, 16 << 20, 256 << 20} {
		dir := t.TempDir()
		t.Setenv("TMPDIR", dir)
		k := newTaskWithin(t, byPartition, objects, batch.Limits{Memory: memory})
		var lines []string
		byName := map[string][]string{}
		for i := range 20_000 {
			// A few partitions are large enough to stream, and most are tiny.
			partition, size := random.IntN(1+random.IntN(2)*2000+3), random.IntN(900)
			if i%5000 == 0 {
				size = 300_000
			}
			line := partitioned(partition, size)
			lines, byName[fmt.Sprint(partition)] = append(lines, line), append(byName[fmt.Sprint(partition)], line)
		}
		got, want := map[string]string{}, map[string]string{}
		for name, lines := range byName {
			want[name] = joined(lines)
		}
		for _, object := range k.deliver(lines...).written() {
			got[path.Dir(object.Key)] = object.body
		}
		equalMaps(t, got, want)
		left, err := os.ReadDir(dir)
		must(t, err)
		equal(t, []int{len(k.written()), len(left)}, len(want), 0)
	}
}

func TestManyPartitionsStayWithinMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var lines []string
	for partition := range 5000 {
		lines = append(lines, partitioned(partition, 400))
	}
	before := heap()
	k := newTask(t, byPartition, objects)
	var count, size atomic.Int64
	k.put = func(_ context.Context, _ batch.Object, body io.Reader) error {
		n, err := io.Copy(io.Discard, body)
		count.Add(1)
		size.Add(n)
		return err
	}
	for range 30 {
		must(t, k.read("a", lines...))
	}
	if used := heap() - before; used > 8<<20 {
		t.Errorf("the open partitions take %d bytes of a budget of 16 MiB", used)
	}
	must(t, k.Close())
	equal(t, []int64{count.Load(), size.Load()}, 5000, 30*int64(len(joined(lines))))
}

func TestMoreNamesThanCanBeOpen(t *testing.T) {
	var lines []string
	for partition := range 10_050 {
		lines = append(lines, partitioned(partition, 0))
	}
	k := newTask(t, byPartition, objects)
	must(t, k.read("a", lines...))
	k.deliver(lines[0], lines[10_049])
	equal(t, []int{len(k.written())}, 10_051)
}

func TestTheNextObjectStartsWhileTheLastFinishes(t *testing.T) {
	lines := linesOf(corpus.WebLogs(1, 0, 20_000))
	synctest.Test(t, func(t *testing.T) {
		k := newTask(t, `{"max-object-size":2}`, objects)
		var started atomic.Int32
		reply := make(chan struct{})
		k.put = func(_ context.Context, _ batch.Object, body io.Reader) error {
			started.Add(1)
			_, err := io.Copy(io.Discard, body)
			<-reply
			return err
		}
		done := make(chan error)
		go func() { done <- errors.Join(k.read("a", lines...), k.Close()) }()
		synctest.Wait()
		if n := started.Load(); n < 2 || n > 3 {
			t.Errorf("%d of 5 objects are under way", n)
		}
		close(reply)
		must(t, <-done)
		equal(t, []int32{started.Load()}, 5)
	})
}

func TestAFailedPutNamesItsSources(t *testing.T) {
	refused := errors.New("refused")
	for _, preprocessors := range []string{``, `"gzip"`, `"zstd"`} {
		for _, count := range []int{1, 9000} {
			k := newTask(t, `{"object-name":{"field":"p"},"preprocessors":[`+preprocessors+`]}`, objects)
			k.put = func(_ context.Context, object batch.Object, body io.Reader) error {
				if path.Dir(object.Key) == "1" {
					return refused
				}
				_, err := io.Copy(io.Discard, body)
				return err
			}
			must(t, k.read("a", partitioned(1, 0)))
			must(t, k.read("b", partitioned(2, 0)))
			_ = k.read("c", slices.Repeat([]string{partitioned(1, 500)}, count)...) // Close repeats any error.
			failure, ok := errors.AsType[*batch.PutError](k.Close())
			if !ok || !errors.Is(failure, refused) || path.Dir(failure.Key) != "1" {
				t.Fatalf("got %v", failure)
			}
			equal(t, failure.Sources, 0, 2)
		}
	}
}

func TestAPutThatStopsReadingIsAnError(t *testing.T) {
	k := newTask(t, `{}`, objects)
	k.put = func(context.Context, batch.Object, io.Reader) error { return nil }
	if err := errors.Join(k.read("a", partitioned(1, 2<<20)), k.Close()); err == nil {
		t.Error("an object that was not read counts as written")
	}
}

func TestAbortFailsTheBody(t *testing.T) {
	for _, preprocessors := range []string{``, `"gzip"`, `"zstd"`, `"zstd","gzip"`} {
		k := newTask(t, `{"preprocessors":[`+preprocessors+`]}`, objects)
		must(t, k.read("a", linesOf(corpus.WebLogs(1, 0, 8000))...))
		k.Abort()
		if len(k.written()) > 0 || k.read("b", "1") == nil {
			t.Errorf("%s: the writer went on after Abort", preprocessors)
		}
	}
}

func TestAMissingTemporaryFolderIsNoObjectsFault(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "gone"))
	k := newTaskWithin(t, byPartition, objects, batch.Limits{})
	err := k.read("a", partitioned(1, 100_000))
	if _, blamed := errors.AsType[*batch.PutError](err); blamed || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
