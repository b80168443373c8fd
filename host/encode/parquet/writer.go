package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bucketline/bucketline/host/event"
)

const (
	minMemory = 1 << 20
	// maxMemory keeps the counts and offsets of a row group within 32 bits.
	maxMemory = 256 << 20
	// maxGroupRows keeps the row groups of very compressible data small enough to share among readers.
	maxGroupRows = 1 << 20
	// The columns cut their segments together, after about this much text for each.
	roundSizePerField = 128 << 10
	// A segment this small, as in a sparse column, is not yet worth a page.
	maxSmallSegment = 4 << 10
)

// A Writer makes one Parquet file from JSON Lines. One goroutine calls it, and
// none of its own outlives a call.
type Writer struct {
	out    io.Writer
	codec  codec
	memory int
	// schema holds the open row group, whose rows its root counts.
	schema *schema
	// These count the text since the last segments were cut, and in the row group.
	roundText, groupText int

	// An inferred schema is settled only by the last event, so its row groups wait on the shelf.
	dealer dealer
	shelf  shelf

	// Those of a declared one go straight to the file.
	event     event.Event
	converter converter
	file      *file

	err error
}

// NewWriter starts a file. The Writer holds about memory bytes at most, and
// keeps the rest in a temporary file. It must be closed or aborted.
func (f *Format) NewWriter(out io.Writer, memory int64) *Writer {
	w := &Writer{out: out, codec: f.codec, memory: int(min(max(memory, minMemory), maxMemory))}
	if f.declared != nil {
		w.schema = f.declared.clone()
		w.converter.schema, w.file = w.schema, newFile(out, w.schema)
	} else {
		w.schema = newSchema()
		w.dealer.schema, w.dealer.codec = w.schema, w.codec
	}
	return w
}

// Write adds whole events, one a line, that have passed [Checker.Check] and are as
// [event.Event.AppendJSON] writes them.
// After an error the file is lost, and every later call returns that error.
func (w *Writer) Write(text []byte) (int, error) {
	w.dealer.text = text
	for at := 0; at < len(text) && w.err == nil; {
		var end int
		if end, w.err = w.addRow(text, at); w.err == nil {
			w.err = w.endRow(end - at)
		}
		at = end + len("\n")
	}
	if w.dealer.text = nil; w.err != nil {
		return 0, w.err
	}
	return len(text), nil
}

func (w *Writer) addRow(text []byte, at int) (end int, err error) {
	if w.schema.declared {
		line, _, _ := bytes.Cut(text[at:], []byte("\n"))
		if err = w.event.Parse(line); err == nil {
			err = w.converter.row(w.event.Root())
		}
		if err != nil {
			return 0, fmt.Errorf("cannot write an event as Parquet: %w", err)
		}
		return at + len(line), nil
	}
	if end, err = w.dealer.row(at); err == nil || !errors.Is(err, errRepeat) {
		return end, err
	}
	// A row group takes only the values of whole rows, so ending it drops those of this one.
	if err := w.endGroup(); err != nil {
		return 0, err
	}
	return w.dealer.row(at)
}

func (w *Writer) endRow(size int) error {
	if w.roundText += size; w.roundText < min((w.schema.fields+1)*roundSizePerField, w.memory/12) {
		return nil
	}
	fields := flatten(nil, w.schema.top()...)
	err := inParallel(len(fields), w.roundText, func(i int) error {
		switch v := &fields[i].values; {
		case len(v.fresh) > maxSmallSegment:
			return fields[i].cut(false)
		case cap(v.fresh) > 4*maxSmallSegment: // The column has gone quiet.
			v.fresh = bytes.Clone(v.fresh)
		}
		return nil
	})
	w.groupText, w.roundText = w.groupText+w.roundText, 0
	// The limit on text is for the memory that a column takes if it has to become JSON.
	if err == nil && (sizeOf(w.schema.top()) >= w.memory/3 || w.schema.root.count >= maxGroupRows || w.groupText >= 4*w.memory) {
		return w.endGroup()
	}
	return err
}

func (w *Writer) endGroup() (err error) {
	s := w.schema
	if s.declared {
		err = w.writeGroup(s)
	} else if s.root.count > 0 {
		if err = w.encode(s); err == nil {
			err = w.shelf.put(s)
		}
	}
	for _, f := range flatten(nil, s.top()...) {
		f.empty()
	}
	s.root.count, w.roundText, w.groupText = 0, 0, 0
	return err
}

func (w *Writer) encode(group *schema) error {
	return encodeAll(group.top(), w.codec, rowLevels(group.root.count))
}

func (w *Writer) writeGroup(group *schema) error {
	if group.root.count == 0 {
		return nil
	}
	if err := group.conform(w.schema, w.codec); err != nil {
		return err
	}
	if err := w.encode(group); err != nil {
		return err
	}
	return w.file.addGroup(group)
}

// Close completes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	last := w.schema.clone()
	if !w.schema.declared {
		w.schema.settle()
		w.file = newFile(w.out, w.schema)
	}
	for len(w.shelf.groups) > 0 {
		group, err := w.shelf.take()
		if err != nil {
			return err
		}
		if err := w.writeGroup(group); err != nil {
			return err
		}
	}
	if err := w.writeGroup(last); err != nil {
		return err
	}
	return w.file.close()
}

// Abort gives up the file, and releases its memory and disk. After Close it does nothing.
func (w *Writer) Abort() {
	w.shelf.release()
	*w = Writer{err: fs.ErrClosed}
}
