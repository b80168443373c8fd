package parquet

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/bucketline/bucketline/host/scratch"
)

// A shelf keeps encoded row groups in a temporary file until their schema is settled.
type shelf struct {
	file   *scratch.File
	groups []shelved
	taken  int64
	buffer []byte
}

// A shelved row group is a schema whose parts are in the file, end to end.
type shelved struct {
	schema *schema
	sizes  []int
	total  int
}

// parts lists what is bulky in an encoded row group.
func (s *schema) parts() (parts []*[]byte) {
	for _, f := range flatten(nil, s.top()...) {
		parts = append(parts, &f.filled.runs, &f.notes)
		for i := range f.chunk.pages {
			parts = append(parts, &f.chunk.pages[i].front, &f.chunk.pages[i].back)
		}
	}
	return parts
}

func (s *shelf) put(encoded *schema) (err error) {
	if s.file == nil {
		if s.file, err = scratch.Create(); err != nil {
			return tempFileError(err)
		}
	}
	group, out := shelved{schema: encoded.clone()}, bufio.NewWriterSize(s.file, 256<<10)
	for _, f := range flatten(nil, group.schema.top()...) {
		f.values = vector{} // Its buffer is the open row group's.
	}
	for _, part := range group.schema.parts() {
		_, _ = out.Write(*part) // Flush reports the error.
		group.sizes, group.total, *part = append(group.sizes, len(*part)), group.total+len(*part), nil
	}
	s.groups = append(s.groups, group)
	return tempFileError(out.Flush())
}

// take gives back the oldest row group, which is valid until the next call.
func (s *shelf) take() (*schema, error) {
	group := s.groups[0]
	s.groups[0], s.groups = shelved{}, s.groups[1:]
	s.buffer = slices.Grow(s.buffer[:0], group.total)
	data := s.buffer[:group.total]
	if _, err := s.file.ReadAt(data, s.taken); err != nil {
		return nil, tempFileError(err)
	}
	s.taken += int64(group.total)
	for i, part := range group.schema.parts() {
		*part, data = slices.Clip(data[:group.sizes[i]]), data[group.sizes[i]:]
	}
	return group.schema, nil
}

func (s *shelf) release() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

func tempFileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the rows of a Parquet file on the temporary disk: %w", err)
}
