// Package parquet turns the rows of a Parquet file into JSON text.
//
// Each column renders a few values at a time as JSON (chunk.go, render.go), and a tree that mirrors
// the schema joins them into rows (schema.go, row.go). parquet-go supplies the format's structures,
// Thrift and bit unpacking. Its page readers are not used: they decode whole pages into memory that
// the file itself sizes.
package parquet

import (
	"context"
	"io"
)

// The limits, as docs/parquet-in.md states them.
const (
	maxFooterSize   = 256 << 20
	maxSchemaFields = 50_000
	maxDepth        = 100       // of a schema, and of a variant
	maxRowSize      = 64 << 20  // as JSON; a larger row is rejected
	maxSkippedRow   = 1 << 30   // a row that is still growing here fails the file
	maxPieceSize    = 256 << 20 // of what must be held whole: a value, a dictionary, an LZ4 page
	maxHeld         = 512 << 20 // by all columns together
	maxSpillSize    = 32 << 30
)

// Rows receives a file's rows in order, each through one call.
type Rows interface {
	// Row takes a JSON object without line breaks. The bytes are valid only during the call.
	Row(json []byte) error
	// Reject stands for a row that has no JSON form.
	Reject(reason string) error
}

// Read passes every row of a file to out. Errors from out, file and ctx come back as they are, and
// those of the temporary disk wrap ErrTemporaryFile. Any other error says why the file is broken or
// which of its features is unsupported.
func Read(ctx context.Context, file io.ReaderAt, size int64, out Rows) error {
	return newReader(ctx, file, size, defaultBudget).read(out)
}

// A budget says how many bytes of pages and dictionaries stay in memory.
type budget struct {
	page     int // a larger page is decompressed piece by piece
	resident int // beyond this total, columns move to a temporary file
}

var defaultBudget = budget{page: 8 << 20, resident: 32 << 20}

// A reader holds what the columns of one file share.
type reader struct {
	ctx      context.Context
	file     *input
	budget   budget
	held     int // bytes, by all columns
	metadata *metadataDecoder
	codecs   codecs
	spill    spillFile
	row      assembler

	columns   []*column
	batchSize int     // entries that a column prepares at a time
	filling   *column // the column at work, which errors name
	inRows    bool    // the caller's code is running
}

func newReader(ctx context.Context, file io.ReaderAt, size int64, b budget) *reader {
	return &reader{ctx: ctx, file: &input{file: file, size: size}, budget: b, metadata: newMetadataDecoder()}
}

func (r *reader) read(out Rows) (err error) {
	defer r.release()
	defer func() {
		if !r.inRows {
			if cause := recover(); cause != nil {
				err = r.explain(cause)
			}
		}
	}()

	footer := r.readFooter()
	root := r.buildSchema(footer.Schema)
	r.checkRowGroups(footer.RowGroups)
	for _, c := range r.columns {
		if c.maxRep > 0 {
			r.row.repeated = append(r.row.repeated, c)
		}
	}
	r.batchSize = min(max(64<<10/max(len(r.columns), 1), 8), 256)
	for _, group := range footer.RowGroups {
		if group.NumRows == 0 {
			continue
		}
		if err := r.readRowGroup(root, group, out); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) release() {
	r.spill.close()
	recycle(r.codecs.stored)
	for _, c := range r.columns {
		if c.chunk != nil {
			recycle(c.chunk.buffer)
		}
	}
}

func (r *reader) readRowGroup(root *node, group rowGroup, out Rows) error {
	r.spill.rewind()
	for i, c := range r.columns {
		c.open(group.Columns[i].Meta)
	}
	for range group.NumRows {
		if err := r.deliver(root, out); err != nil {
			return err
		}
	}
	for _, c := range r.columns {
		if c.peek(); !c.ended {
			fail(brokenf("column %q has more values than its row group has rows", c.name))
		}
	}
	return nil
}

func (r *reader) deliver(root *node, out Rows) (err error) {
	json, rejection := r.row.assemble(root)
	r.inRows = true
	if rejection != "" {
		err = out.Reject(rejection)
	} else {
		err = out.Row(json)
	}
	r.inRows = false
	return err
}

// input remembers the file's own error, which decompressors and Thrift would pass off as damage.
type input struct {
	file io.ReaderAt
	size int64
	err  error
}

func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.file.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	if err != io.EOF {
		in.err = err
	}
	return n, err
}
