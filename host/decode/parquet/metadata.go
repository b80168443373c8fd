package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of format.FileMetaData and format.PageHeader that reading needs. Without the
// statistics, the footer of a wide file takes a tenth of the memory.
type (
	footer struct {
		Schema     []format.SchemaElement `thrift:"2,required"`
		RowGroups  []rowGroup             `thrift:"4,required"`
		Encryption *struct{}              `thrift:"8,optional"`
	}
	rowGroup struct {
		Columns []columnChunk `thrift:"1,required"`
		NumRows int64         `thrift:"3,required"`
	}
	columnChunk struct {
		FilePath string    `thrift:"1,optional"`
		Meta     chunkMeta `thrift:"3,required"`
	}
	chunkMeta struct {
		Codec            format.CompressionCodec `thrift:"4,required"`
		NumValues        int64                   `thrift:"5,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	}

	pageHeader struct {
		Type       format.PageType    `thrift:"1,required"`
		Size       int32              `thrift:"2,required"`
		StoredSize int32              `thrift:"3,required"`
		CRC        thrift.Null[int32] `thrift:"4,optional"`
		V1         pageV1             `thrift:"5,optional"`
		Dictionary dictionaryPage     `thrift:"7,optional"`
		V2         pageV2             `thrift:"8,optional"`
	}
	pageV1 struct {
		NumValues   int32           `thrift:"1,required"`
		Encoding    format.Encoding `thrift:"2,required"`
		DefEncoding format.Encoding `thrift:"3,required"`
		RepEncoding format.Encoding `thrift:"4,required"`
	}
	dictionaryPage struct {
		NumValues int32           `thrift:"1,required"`
		Encoding  format.Encoding `thrift:"2,required"`
	}
	pageV2 struct {
		NumValues  int32             `thrift:"1,required"`
		Encoding   format.Encoding   `thrift:"4,required"`
		DefSize    int32             `thrift:"5,required"`
		RepSize    int32             `thrift:"6,required"`
		Compressed thrift.Null[bool] `thrift:"7,optional"`
	}
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, then the magic
)

func (r *reader) readFooter() *footer {
	size := r.file.size
	if size < int64(len(magic)+trailerSize) {
		fail(brokenf("it is only %d bytes long", size))
	}
	head := string(load(nil, io.NewSectionReader(r.file, 0, int64(len(magic)))))
	trailer := load(nil, io.NewSectionReader(r.file, size-trailerSize, trailerSize))
	length, tail := int64(binary.LittleEndian.Uint32(trailer)), string(trailer[4:])
	start := size - trailerSize - length
	switch {
	case head == encryptedMagic || tail == encryptedMagic:
		fail(unsupportedf("encryption"))
	case head != magic:
		fail(brokenf("it does not start with %s, so it may not be Parquet at all", magic))
	case tail != magic:
		fail(brokenf("it does not end with %s, so it was cut short or is still being written", magic))
	case start < int64(len(magic)):
		fail(brokenf("its footer is longer than the file"))
	case length > maxFooterSize:
		fail(unsupportedf("a footer over the limit of %d MiB", maxFooterSize>>20))
	}

	var f footer
	if _, err := r.metadata.decode(io.NewSectionReader(r.file, start, length), &f); err != nil {
		fail(brokenf("its footer cannot be decoded"))
	}
	if f.Encryption != nil {
		fail(unsupportedf("encryption"))
	}
	return &f
}

// checkRowGroups refuses a file before its first row if a later one is known to be unreadable.
func (r *reader) checkRowGroups(groups []rowGroup) {
	for i, group := range groups {
		if group.NumRows == 0 {
			continue
		}
		if group.NumRows < 0 || len(group.Columns) != len(r.columns) || len(r.columns) == 0 {
			fail(brokenf("row group %d does not match the schema", i+1))
		}
		for j, chunk := range group.Columns {
			if chunk.FilePath != "" {
				fail(unsupportedf("columns that are kept in other files"))
			}
			checkCodec(chunk.Meta.Codec)
			if start := chunk.Meta.start(); start < int64(len(magic)) || start >= r.file.size {
				fail(brokenf("column %q of row group %d lies outside the file", r.columns[j].name, i+1))
			}
		}
	}
}

// start is the offset of the chunk's first page. Writers put zero for an offset that they lack.
func (m chunkMeta) start() int64 {
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		return m.DictionaryOffset
	}
	return m.DataOffset
}

// A metadataDecoder is a Thrift reader that bounds lengths and nesting. The library allocates
// whatever a length claims and recurses without limit, and recover helps with neither.
type metadataDecoder struct {
	thriftReader
	buffer *bufio.Reader
	size   int64   // of the input
	open   []int32 // for each level of nesting, the structs that have yet to end
}

type thriftReader = thrift.Reader // embedded under a name that does not hide its Reader method

const (
	maxThriftDepth  = 32
	maxThriftList   = 1 << 20
	maxThriftString = 64 << 10
)

var errThriftShape = errors.New("not the shape of Parquet metadata")

func newMetadataDecoder() *metadataDecoder {
	buffer := bufio.NewReader(nil)
	return &metadataDecoder{thriftReader: new(thrift.CompactProtocol).NewReader(buffer), buffer: buffer}
}

// decode reads the struct at the start of section, and returns its length.
func (d *metadataDecoder) decode(section *io.SectionReader, into any) (int64, error) {
	d.buffer.Reset(section)
	d.size, d.open = section.Size(), append(d.open[:0], 1)
	if err := thrift.NewDecoder(d).Decode(into); err != nil {
		return 0, err
	}
	end, err := section.Seek(0, io.SeekCurrent)
	return end - int64(d.buffer.Buffered()), err
}

func (d *metadataDecoder) ReadField() (thrift.Field, error) {
	field, err := d.thriftReader.ReadField()
	switch innermost := len(d.open) - 1; {
	case err != nil:
	case innermost < 0 || innermost >= maxThriftDepth || field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errThriftShape
	case field.Type == thrift.STRUCT:
		d.open = append(d.open, 1)
	case field.Type == thrift.STOP:
		if d.open[innermost]--; d.open[innermost] == 0 {
			d.open = d.open[:innermost]
		}
	}
	return field, err
}

func (d *metadataDecoder) ReadList() (thrift.List, error) {
	list, err := d.thriftReader.ReadList()
	nested := list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP
	if nested || int64(list.Size) > min(d.size, maxThriftList) {
		return list, errThriftShape
	}
	if list.Type == thrift.STRUCT && list.Size > 0 {
		d.open = append(d.open, list.Size)
	}
	return list, err
}

func (d *metadataDecoder) ReadString() (string, error) {
	n, err := d.ReadLength()
	if err != nil || n > maxThriftString {
		return "", errThriftShape
	}
	text := make([]byte, n)
	_, err = io.ReadFull(d.buffer, text)
	return string(text), err
}
