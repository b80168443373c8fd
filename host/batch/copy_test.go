package batch_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/batch"
)

func (k *task) copy(key, content string, failure error) error {
	return k.Copy(k.newOrigin(key), int64(len(content)), func(w io.Writer) error {
		for chunk := range slices.Chunk([]byte(content), 100_000) {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
		return failure
	})
}

func TestCopyNames(t *testing.T) {
	for options, want := range map[string]string{
		``:                          "in/a.tar.gz",
		`"global-prefix":"backup/"`: "backup/in/a.tar.gz",
		`"global-prefix":"backup","partition-by":"year"`: "backup/year=2026/in/a.tar.gz",
		`"preprocessors":["zstd"]`:                       "in/a.tar.gz.zst",
		`"guid-prefix":"."`:                              "in/a.tar.gz.GUID.tar.gz",
		`"object-name":{"name":"all"}`:                   "all/GUID.tar.gz",
		`"object-name":{"name":"${object|name}.bak"},"disable-object-name-guid":true`: "in/a.tar.gz.bak",
	} {
		k := newTask(t, "{"+options+"}", binary)
		must(t, k.copy("in/a.tar.gz", "x", nil))
		must(t, k.Close())
		key := k.written()[0].Key
		if got := guid.ReplaceAllString(key, "GUID"); got != want || !k.layout.Owns(key) {
			t.Errorf("%s: got %q, want %q; owned: %v", options, got, want, k.layout.Owns(key))
		}
	}
}

func TestCopyKeepsBytesAndDropsABrokenSource(t *testing.T) {
	large, broken := strings.Repeat("\x00\xff\n", 1<<20), errors.New("broken")
	for _, sink := range []batch.Sink{binary, {Kind: batch.Stream, Binary: true}} {
		k := newTask(t, `{"max-object-size":1}`, sink)
		must(t, k.copy("a", large, nil))
		for _, content := range []string{"small", large, large} {
			if err := k.copy("b", content, broken); !errors.Is(err, broken) {
				t.Fatalf("got %v", err)
			}
		}
		must(t, k.copy("c", "", nil))
		must(t, k.copy("d.png", "\x89PNG", nil))
		must(t, k.Close())
		written := k.written()
		if len(written) != 3 || written[0].body != large || written[1].body != "" || written[2].body != "\x89PNG" {
			t.Fatalf("%d objects arrived, or not as they were", len(written))
		}
		equal(t, []string{written[0].ContentType, written[2].ContentType}, "application/octet-stream", "image/png")
	}
}

func TestCopyRefusesAKeyThatClimbs(t *testing.T) {
	k := newTask(t, `{"global-prefix":"out/"}`, binary)
	failure, ok := errors.AsType[*batch.PutError](k.copy("../a", "x", nil))
	if !ok {
		t.Fatal("the key was taken")
	}
	equal(t, failure.Sources, 0)
}
