package decode

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A format is a kind of file that is not text. Its value is its name in messages.
type format string

// The formats that we read.
const (
	formatGzip    format = "gzip"
	formatZstd    format = "zstd"
	formatBzip2   format = "bzip2"
	formatZip     format = "zip"
	formatParquet format = "Parquet"
)

func (f format) readable() bool {
	return f == formatGzip || f == formatZstd || f == formatBzip2 || f == formatZip || f == formatParquet
}

// signatures has the formats that we do not read too, so that they fail by name.
var signatures = []struct {
	format format
	offset int
	magic  string
	// couldBeText marks magic that a line might spell by chance.
	couldBeText bool
}{
	{formatGzip, 0, "\x1f\x8b", false},
	{formatZstd, 0, "\x28\xb5\x2f\xfd", false},
	{formatZstd, 1, "\x2a\x4d\x18", false}, // a skippable frame, which pzstd writes first
	{formatBzip2, 0, "BZh", true},
	{formatZip, 0, "PK\x03\x04", false},
	{formatZip, 0, "PK\x05\x06", false}, // an empty archive
	{formatParquet, 0, "PAR1", true},
	{"encrypted Parquet", 0, "PARE", true},
	{"Snappy", 0, "\xff\x06\x00\x00sNaPpY", false},
	{"Snappy", 0, "\x82SNAPPY\x00", false},
	{"xz", 0, "\xfd7zXZ\x00", false},
	{"LZ4", 0, "\x04\x22\x4d\x18", false},
	{"LZO", 0, "\x89LZO\x00", false},
	{"7z", 0, "7z\xbc\xaf\x27\x1c", false},
	{"RAR", 0, "Rar!\x1a\x07", false},
	{"tar", 257, "ustar", true},
	{"Avro", 0, "Obj\x01", false},
	{"ORC", 0, "ORC", true},
	{"Arrow", 0, "ARROW1\x00", false},
	{"xls (or encrypted Office)", 0, "\xd0\xcf\x11\xe0", false},
}

var endings = map[string]format{
	".gz": formatGzip, ".gzip": formatGzip, ".tgz": formatGzip,
	".zst": formatZstd, ".zstd": formatZstd,
	".bz2": formatBzip2, ".bzip2": formatBzip2,
	".zip":     formatZip,
	".parquet": formatParquet,
	// These have no magic bytes, or not always.
	".snappy": "Snappy", ".br": "Brotli", ".deflate": "deflate", ".lz4": "LZ4",
}

// formatByMagic names the format of the stream that starts with head, or returns "".
func formatByMagic(name string, head []byte) format {
	byEnding := formatByEnding(name)
	for _, s := range signatures {
		found, named := bytes.HasPrefix(head[min(s.offset, len(head)):], []byte(s.magic)), s.format == byEnding
		cutShort := named && len(head) < len(s.magic) && string(head) == s.magic[:len(head)]
		if cutShort || found && (named || !s.couldBeText || slices.ContainsFunc(head, isBinary)) {
			return s.format
		}
	}
	return ""
}

// isBinary reports whether c is a control character that text has no use for.
func isBinary(c byte) bool { return c < '\a' || c > '\r' && c < '\x1b' }

func formatByEnding(name string) format { return endings[ending(name)] }

func ending(name string) string { return strings.ToLower(path.Ext(name)) }

// innerName takes f's ending off a name, if it has it.
func innerName(name string, f format) string {
	if formatByEnding(name) == f {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// payloadEnding is a name's last ending, those of compression aside.
func payloadEnding(name string) string {
	for f := formatByEnding(name); f.readable(); f = formatByEnding(name) {
		name = innerName(name, f)
	}
	return ending(name)
}

// unreadable is the error for a payload that is still in format f.
func unreadable(f format) error {
	if f.readable() {
		return broken("the payload is still %s data; end the input's preprocessors with auto or %s", f, strings.ToLower(string(f)))
	}
	return broken("the object holds %s data, which Bucketline does not read; leave it out with exclude-regex, or copy it with payload-mode: binary", f)
}
