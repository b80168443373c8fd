package parquet

import (
	"bytes"
	"io"
	"io/fs"
	"sync"
)

const (
	// A piece is the text that one core records at a time, and a round is the
	// pieces that are recorded side by side.
	pieceSize   = 32 << 10
	roundPieces = 16
	// maxPooledTape keeps a huge event from pinning its memory.
	maxPooledTape = 1 << 20
	minMemory     = 1 << 20
)

// A Writer makes one Parquet file from JSON Lines. One goroutine calls it, and
// none of its own outlives a call.
type Writer struct {
	format *Format
	out    io.Writer
	memory int64
	schema *schema
	// An inferred schema is settled only by the last event, so its rows wait in
	// the spool. Those of a declared one go straight to the shredder.
	spool    spool
	shredder *shredder
	err      error
}

// NewWriter starts a file. The Writer holds about memory bytes at most, and
// keeps the rest in a temporary file. It must be closed or aborted.
func (f *Format) NewWriter(w io.Writer, memory int64) *Writer {
	memory = max(memory, minMemory)
	writer := &Writer{format: f, out: w, memory: memory}
	if f.declared != nil {
		writer.schema, writer.shredder = f.declared, newShredder(w, f.codec, f.declared, memory)
	} else {
		writer.schema, writer.spool = newSchema(), spool{room: memory / 3 * 2}
	}
	return writer
}

// Write adds whole events, one a line, that have passed [Checker.Check].
// After an error the file is lost, and every later call returns that error.
func (w *Writer) Write(lines []byte) (int, error) {
	for rest := lines; len(rest) > 0 && w.err == nil; {
		rest, w.err = w.writeRound(rest)
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(lines), nil
}

// A round is the room to record some lines on several cores.
type round [roundPieces]recorder

var roundPool = sync.Pool{New: func() any { return new(round) }}

// writeRound records pieces side by side for as long as they fit the schema.
// What does not fit is then recorded in order, so the file never depends on timing.
func (w *Writer) writeRound(lines []byte) (rest []byte, err error) {
	round := roundPool.Get().(*round)
	defer round.release()
	pieces, rest := round[:0], lines
	for len(rest) > 0 && len(pieces) < roundPieces {
		size := min(pieceSize, len(rest))
		line, _, found := bytes.Cut(rest[size:], []byte("\n"))
		if size += len(line); found {
			size++
		}
		pieces = pieces[:len(pieces)+1]
		pieces[len(pieces)-1].start(w.schema, rest[:size])
		rest = rest[size:]
	}
	if err := inParallel(len(pieces), len(lines)-len(rest), func(i int) error { return pieces[i].record(false) }); err != nil {
		return nil, err
	}
	for i := range pieces {
		if err := pieces[i].record(true); err != nil {
			return nil, err
		}
		if err := w.addRows(pieces[i].tape); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (r *round) release() {
	for i := range r {
		if cap(r[i].tape) > maxPooledTape {
			r[i] = recorder{}
		}
	}
	roundPool.Put(r)
}

func (w *Writer) addRows(rows tape) error {
	if w.shredder != nil {
		return w.shredder.addRows(rows)
	}
	return w.spool.add(rows)
}

// Close completes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if w.shredder == nil {
		w.schema.settle()
		w.shredder = newShredder(w.out, w.format.codec, w.schema, w.memory)
		if err := w.spool.drain(w.shredder.addRows); err != nil {
			return err
		}
	}
	return w.shredder.file.close()
}

// Abort gives up the file, and releases its memory and disk. After Close it does nothing.
func (w *Writer) Abort() {
	w.spool.release()
	*w = Writer{err: fs.ErrClosed}
}
