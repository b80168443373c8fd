package decode_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
)

// bzippedAB is "a\nb\n" as libbz2 compresses it. Go has no encoder.
const bzippedAB = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x3c\x85\x41\x12\x00\x00\x01\x41\x00\x00\x10\x30\x00\x20\x00\x30\xcc\x0c\x7a\x82\x71\x77\x24\x53\x85\x09\x03\xc8\x54\x11\x20"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zstded(text string) string {
	return compress(text, func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) })
}

// zipped takes names and contents in turn, and stores them uncompressed.
func zipped(flags uint16, files ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		must(io.WriteString(must(archive.CreateHeader(&zip.FileHeader{Name: files[i], Flags: flags})), files[i+1]))
	}
	must(0, archive.Close())
	return packed.String()
}

func tarred(text string) string {
	return compress(text, func(w io.Writer) io.WriteCloser {
		archive := tar.NewWriter(w)
		must(0, archive.WriteHeader(&tar.Header{Name: "a.log", Size: int64(len(text))}))
		return archive
	})
}

type item struct {
	A int `parquet:"a"`
}

func parquetOf[T any](rows ...T) string {
	var file strings.Builder
	must(0, parquet.Write(&file, rows))
	return file.String()
}

func TestPreprocessors(t *testing.T) {
	type envelope struct {
		Records []item `parquet:"Records,list"`
	}
	table := parquetOf(item{1}, item{2}, item{3})
	checkReadings(t, []reading{
		{name: "gzip members", body: gzipped("a\n") + gzipped("") + gzipped("b\n"), events: rawAB},
		{name: "gzip in gzip", body: gzipped(gzipped(a1) + gzipped(a2+a3)), events: threeEvents},
		{name: "zstd frames", body: zstded("a\n") + zstded("b\n"), events: rawAB},
		{name: "zstd after a skippable frame", body: "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zstded("a\nb"), events: rawAB},
		{name: "bzip2 streams", body: bzippedAB + bzippedAB, events: lines(rawAB, rawAB)},
		{name: "a name that lies", key: "a.gz", body: "a\nb", events: rawAB},
		{name: "text that spells magic", body: "ORCID\nPAR1", events: lines(`{"_raw":"ORCID"}`, `{"_raw":"PAR1"}`)},
		{name: "in order", options: `{"preprocessors":["zstd","gzip"]}`, body: zstded(gzipped("a\nb")), events: rawAB},
		{name: "extension", options: `{"preprocessors":["extension"]}`, key: "A.CSV.GZ.ZST", body: zstded(gzipped("a\n1")), events: `{"a":"1"}`},
		{name: "Parquet", body: table, events: threeEvents},
		{name: "Parquet in gzip", options: `{"preprocessors":["gzip","parquet"]}`, body: gzipped(table), events: threeEvents},
		{name: "events in Parquet rows", options: records, body: parquetOf(envelope{[]item{{1}, {2}}}, envelope{}, envelope{[]item{{3}}}), events: threeEvents},
		{name: "Parquet rows without events", options: records, body: parquetOf(item{1}, item{2}), rejected: []string{"record 1: " + a1, "record 2: " + a2}},
		{name: "oversized Parquet row", options: `{"max-record-size":7}`, body: parquetOf(item{10}, item{2}), events: a2, rejected: []string{"record 1: "}},
		{name: "base64", options: `{"preprocessors":["base64"]}`, key: "a.csv", body: "\x1f\x8b\n\x00", events: `{"_raw":"H4sKAA=="}`},
		{name: "base64 of Parquet", options: `{"preprocessors":["auto","base64"]}`, body: gzipped(table), events: `{"_raw":"` + base64.StdEncoding.EncodeToString([]byte(table)) + `"}`},
		{
			name: "zip", key: "all.zip",
			body:   zipped(0, "d/", "", "d/x.csv", "a,b\n1,2", "__MACOSX/d/._x.csv", "\x00\x05", "d/.DS_Store", "\x00", "y.csv.gz", gzipped("b;a\n3;4"), "empty", "", "z", a1+"\nx"),
			events: lines(`{"a":"1","b":"2"}`, `{"b":"3","a":"4"}`, a1), rejected: []string{"line 2: x"}, reason: `zip member "z"`,
		},
		{name: "empty zip", body: zipped(0)},
	})
}

func TestBrokenObjectsFailByCause(t *testing.T) {
	member, frame := gzipped(threeEvents), zstded(threeEvents)
	deep := threeEvents
	for range 8 {
		deep = gzipped(deep)
	}
	checkReadings(t, []reading{
		{name: "cut gzip", body: member[:20], broken: "the gzip stream ends early at byte 20"},
		{name: "after gzip", body: member + "\n", broken: fmt.Sprint("followed by other data at byte ", len(member))},
		{name: "after zstd", body: frame + "garbage", broken: fmt.Sprint("followed by other data at byte ", len(frame))},
		{name: "after bzip2", body: bzippedAB + "garbage", broken: "bzip2 stream is corrupt before byte"},
		{name: "checksum", body: member[:len(member)-8] + "\x00\x00\x00\x00" + member[len(member)-4:], broken: "checksum"},
		{name: "zstd window", body: "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a", broken: "window of more than 128 MiB"},
		{name: "as deep as allowed", body: deep, events: threeEvents},
		{name: "too deep", body: gzipped(deep), broken: "more than 8 layers"},
		{name: "not gzip", options: `{"preprocessors":["gzip"]}`, body: a1, broken: "not gzip data"},
		{name: "another format", options: `{"preprocessors":["extension"]}`, key: "a.gz", body: frame, broken: "is zstd data, not gzip"},
		{name: "still compressed", options: `{"preprocessors":[]}`, body: member, broken: "still gzip data"},
		{name: "zip member", body: zipped(0, "a.gz", member[:20]), broken: `zip member "a.gz": the gzip stream ends early`},
		{name: "zip checksum", body: strings.Replace(zipped(0, "a", a1), a1, a2, 1), broken: "checksum"},
		{name: "encrypted zip", body: zipped(1, "a.csv", "x"), broken: `"a.csv" is encrypted`},
		{name: "xlsx", body: zipped(0, "[Content_Types].xml", "<Types/>"), broken: "xlsx"},
		{name: "tar", body: gzipped(tarred(a1)), broken: "holds tar data"},
		{name: "Snappy", body: compress(a1, func(w io.Writer) io.WriteCloser { return s2.NewWriter(w, s2.WriterSnappyCompat()) }), broken: "holds Snappy data"},
		{name: "Hadoop Snappy", key: "a.snappy", body: "\x00\x00\x00\x07\x00\x00\x00\x09\x07\x18" + a1, broken: "holds Snappy data"},
		{name: "xz", body: "\xfd7zXZ\x00\x00\x04", broken: "holds xz data"},
		{name: "LZ4", body: "\x04\x22\x4d\x18\x64\x40", broken: "holds LZ4 data"},
		{name: "Avro", body: "Obj\x01\x04\x14avro.codec", broken: "holds Avro data"},
		{name: "ORC", body: "ORC\x11\x00\x00\x0a\x06", broken: "holds ORC data"},
	})
}

func TestAnObjectCutAnywhereFails(t *testing.T) {
	decoder := newDecoder(t, "")
	for key, whole := range map[string]string{
		"a.gz": gzipped(threeEvents), "a.zst": zstded(threeEvents), "a.bz2": bzippedAB, "a.zip": zipped(0, "a", a1), "a.parquet": parquetOf(item{1}),
	} {
		for cut := 1; cut < len(whole); cut++ {
			bodies := []string{whole[:cut]}
			if key != "a.zip" && key != "a.parquet" {
				bodies = append(bodies, whole+whole[:cut])
			}
			for _, body := range bodies {
				if err := decoder.Decode(t.Context(), key, strings.NewReader(body), new(result)); !isBroken(err) {
					t.Errorf("%s of %d bytes, cut at %d: error %v", key, len(whole), len(body), err)
				}
			}
		}
	}
}

func isBroken(err error) bool {
	_, broken := errors.AsType[*decode.Error](err)
	return broken
}

type refusingBatches struct {
	result
	err error
}

func (r *refusingBatches) Emit(*event.Batch) error { return r.err }

func TestOutsideErrorsDoNotBlameTheObject(t *testing.T) {
	text := strings.Repeat(a1+"\n", 50_000)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for key, body := range map[string]string{
		"a": text, "a.csv": "a\n" + strings.Repeat("12\n", 50_000), "a.gz": gzipped(gzipped(text)), "a.zst": zstded(text),
		"a.bz2": bzippedAB, "a.zip": zipped(0, "a", text), "a.parquet": parquetOf(make([]item, 50_000)...),
	} {
		decoder := newDecoder(t, "")
		check := func(what string, err, want error) {
			if !errors.Is(err, want) || isBroken(err) {
				t.Errorf("%s, %s: error %v, want %v", key, what, err, want)
			}
		}
		for _, cut := range []int{0, 1, len(body) / 2, len(body) - 2, len(body)} {
			var got result
			reset := fmt.Errorf("download: %w", []error{io.EOF, io.ErrUnexpectedEOF}[cut%2])
			stored := io.MultiReader(strings.NewReader(body[:cut]), iotest.ErrReader(reset))
			check("cut download", decoder.Decode(t.Context(), key, stored, &got), reset)
			if len(got.rejected) > 0 {
				t.Errorf("%s: half a record came out: %q", key, got.rejections())
			}
		}
		refusal := errors.New("refused")
		check("refused batch", decoder.Decode(t.Context(), key, strings.NewReader(body), &refusingBatches{err: refusal}), refusal)
		check("cancelled", decoder.Decode(cancelled, key, strings.NewReader(body), new(result)), context.Canceled)
	}
}

func TestALargeArchiveGoesThroughTheDisk(t *testing.T) {
	const events = 700_000
	archive, folder := zipped(0, "a", strings.Repeat(a1+"\n", events)), t.TempDir()
	decoder := newDecoder(t, "")
	var got tally
	t.Setenv("TMPDIR", folder)
	if err := decoder.Decode(t.Context(), "", strings.NewReader(archive), &got); err != nil || got.records != events {
		t.Errorf("%d records, error %v", got.records, err)
	}
	if left := must(os.ReadDir(folder)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	if err := decoder.Decode(t.Context(), "", strings.NewReader(archive), &got); !errors.Is(err, os.ErrNotExist) || isBroken(err) {
		t.Errorf("with no temporary folder: error %v", err)
	}
}

func TestCopy(t *testing.T) {
	noise := make([]byte, 100_001)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	packed, table := gzipped(string(noise)), parquetOf(item{1})
	for _, test := range []struct{ preprocessors, body, want string }{
		{`null`, packed, packed},
		{`["auto"]`, packed, string(noise)},
		{`["auto"]`, zipped(0, "a.parquet", table), table},
		{`["gzip","base64"]`, packed, base64.StdEncoding.EncodeToString(noise)},
	} {
		decoder := newDecoder(t, `{"payload-mode":"binary","preprocessors":`+test.preprocessors+`}`)
		var got bytes.Buffer
		if err := decoder.Copy(t.Context(), "a", strings.NewReader(test.body), &got); err != nil || got.String() != test.want || !decoder.Binary() {
			t.Errorf("%s: %d bytes, error %v; want %d bytes", test.preprocessors, got.Len(), err, len(test.want))
		}
	}
	decoder := newDecoder(t, `{"payload-mode":"binary","preprocessors":["auto"]}`)
	if err := decoder.Copy(t.Context(), "a", strings.NewReader(zipped(0, "a", "1", "b", "2")), io.Discard); !isBroken(err) {
		t.Errorf("two files in one: error %v", err)
	}
	_, closed := io.Pipe()
	must(0, closed.Close())
	if err := decoder.Copy(t.Context(), "a", strings.NewReader(packed), closed); !errors.Is(err, io.ErrClosedPipe) || isBroken(err) {
		t.Errorf("closed writer: error %v", err)
	}
}
