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
	// maxGroupRows keeps the row groups of very compressible data small enough to share among readers.
	maxGroupRows = 1 << 20
)

// A file cuts its columns into pages and row groups, and writes them and the footer.
//
// It uses parquet-go's types, encodings and metadata but not its Writer, which
// takes a run-time schema only one boxed value at a time, and fixes a column's
// encoding before it has seen the data.
type file struct {
	out       *bufio.Writer // keeps its first error, which Flush returns
	offset    int64
	codec     codec
	columns   []*column
	groupSize int64
	groupRows int64
	footer    format.FileMetaData
}

func newFile(out io.Writer, codec codec, layout *layout, groupSize int64) *file {
	f := &file{out: bufio.NewWriter(out), codec: codec, columns: layout.columns, groupSize: groupSize}
	f.footer = format.FileMetaData{Version: 1, Schema: layout.elements, RowGroups: []format.RowGroup{}, CreatedBy: createdBy}
	for _, c := range f.columns {
		f.footer.ColumnOrders = append(f.footer.ColumnOrders, *c.typ.ColumnOrder())
	}
	f.write([]byte(magic))
	return f
}

func (f *file) write(data []byte) {
	n, _ := f.out.Write(data)
	f.offset += int64(n)
}

// endPages has every column end its page. With last it also completes their chunks.
func (f *file) endPages(last bool) error {
	pending := 0
	for _, c := range f.columns {
		pending += len(c.defs.fresh) + c.defs.repeats + len(c.values.data)
	}
	return inParallel(len(f.columns), pending, func(i int) error { return f.columns[i].endPage(f.codec, last) })
}

func (f *file) groupFull() bool {
	var size int64
	for _, c := range f.columns {
		size += c.size()
	}
	return size >= f.groupSize || f.groupRows >= maxGroupRows
}

func (f *file) endGroup() error {
	if f.groupRows == 0 {
		return nil
	}
	if err := f.endPages(true); err != nil {
		return err
	}
	group := format.RowGroup{NumRows: f.groupRows, FileOffset: f.offset, Columns: make([]format.ColumnChunk, len(f.columns))}
	for i, c := range f.columns {
		pages, meta := c.takeChunk(f.offset, f.codec.CompressionCodec())
		for _, page := range pages {
			f.write(page)
		}
		group.Columns[i].MetaData = meta
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	f.footer.RowGroups = append(f.footer.RowGroups, group)
	f.footer.NumRows += f.groupRows
	f.groupRows = 0
	return f.out.Flush()
}

func (f *file) close() error {
	if err := f.endGroup(); err != nil {
		return err
	}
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
