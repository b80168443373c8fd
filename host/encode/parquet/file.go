package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic = "PAR1"
	// createdBy has the form that Java readers parse before they trust statistics.
	createdBy = "bucketline version 1"
)

// A file writes row groups and the footer.
//
// It uses parquet-go's types, encodings and metadata but not its Writer, which
// takes a run-time schema only one boxed value at a time, and fixes a column's
// encoding before it has seen the data.
type file struct {
	out    *bufio.Writer // keeps its first error, which Flush returns
	offset int64
	paths  [][]string
	footer format.FileMetaData
}

func newFile(out io.Writer, s *schema) *file {
	layout := newLayout(s)
	f := &file{out: bufio.NewWriter(out), paths: layout.paths}
	f.footer = format.FileMetaData{Version: 1, Schema: layout.elements, RowGroups: []format.RowGroup{}, CreatedBy: createdBy, ColumnOrders: layout.orders}
	f.write([]byte(magic))
	return f
}

func (f *file) write(data []byte) {
	n, _ := f.out.Write(data)
	f.offset += int64(n)
}

// addGroup writes the chunks of a schema that has the file's columns.
func (f *file) addGroup(s *schema) error {
	group := format.RowGroup{NumRows: int64(s.root.count), FileOffset: f.offset}
	for _, column := range flatten(nil, s.top()...) {
		if column.chunk.meta == nil {
			continue
		}
		meta := *column.chunk.meta
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = f.offset
		}
		meta.DataPageOffset += f.offset
		meta.PathInSchema = f.paths[len(group.Columns)]
		for _, p := range column.chunk.pages {
			f.write(p.front)
			f.write(p.back)
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	f.footer.RowGroups = append(f.footer.RowGroups, group)
	f.footer.NumRows += group.NumRows
	return f.out.Flush()
}

func (f *file) close() error {
	// Ordinals have 16 bits. Readers take all zeros to mean that there are none.
	if groups := f.footer.RowGroups; len(groups) <= math.MaxInt16 {
		for i := range groups {
			groups[i].Ordinal = int16(i)
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &f.footer)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	f.write(append(footer, magic...))
	return f.out.Flush()
}
