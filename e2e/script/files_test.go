package script

import (
	"archive/zip"
	"bytes"
	"os"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"

	"github.com/bucketline/bucketline/internal/corpus"
)

// pack writes each file as one member of a gzip, zstd or zip file, or encodes it as windows-1252.
func (s *script) pack(args []string) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range args[2:] {
		data := []byte(s.ReadFile(name))
		switch args[0] {
		case "gzip":
			out.Write(corpus.Gzip(data))
		case "zstd":
			out.Write(zstd.EncodeTo(nil, data))
		case "windows-1252":
			encoded, err := charmap.Windows1252.NewEncoder().Bytes(data)
			s.Check(err)
			out.Write(encoded)
		case "zip":
			member, err := archive.Create(name)
			s.Check(err)
			_, err = member.Write(data)
			s.Check(err)
		default:
			s.Fatalf("no format is named %s", args[0])
		}
	}
	if args[0] == "zip" {
		s.Check(archive.Close())
	}
	s.Check(os.WriteFile(s.MkAbs(args[1]), out.Bytes(), 0o644))
}

// halve cuts off a file's second half.
func (s *script) halve(args []string) {
	s.Check(os.Truncate(s.MkAbs(args[0]), int64(len(s.ReadFile(args[0]))/2)))
}
