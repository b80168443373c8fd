package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/bucketline/bucketline/host/scratch"
)

const blockSize = 512 << 10

var blockPool = sync.Pool{New: func() any { return new([blockSize]byte) }}

// A spool keeps rows until their schema is known: the first in memory, the rest
// in a temporary file. They are packed in blocks, and no row spans two.
type spool struct {
	room int64 // memory left for held blocks

	held    [][]byte
	file    *scratch.File // blocks, each after its length
	spilled int
	current []byte
}

func (s *spool) add(rows []byte) error {
	if len(rows) > cap(s.current)-len(s.current) {
		if err := s.retireCurrent(); err != nil {
			return err
		}
		s.current = newBlock(len(rows))
	}
	s.current = append(s.current, rows...)
	return nil
}

func (s *spool) retireCurrent() error {
	block := s.current
	s.current = nil
	if s.room -= int64(cap(block)); s.room >= 0 {
		s.held = append(s.held, block)
		return nil
	}
	defer freeBlock(block)
	return tempFileError(s.spill(block))
}

func (s *spool) spill(block []byte) (err error) {
	if s.file == nil {
		if s.file, err = scratch.Create(); err != nil {
			return err
		}
	}
	if err := binary.Write(s.file, binary.LittleEndian, int64(len(block))); err != nil {
		return err
	}
	s.spilled++
	_, err = s.file.Write(block)
	return err
}

// drain hands over all rows, in order, giving up their memory as it goes.
func (s *spool) drain(use func(rows []byte) error) error {
	for i, block := range s.held {
		if err := use(block); err != nil {
			return err
		}
		s.held[i] = nil
		freeBlock(block)
	}
	if s.file != nil {
		if err := s.drainFile(use); err != nil {
			return err
		}
	}
	return use(s.current)
}

func (s *spool) drainFile(use func(rows []byte) error) error {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return tempFileError(err)
	}
	var block []byte
	for range s.spilled {
		var size int64
		if err := binary.Read(s.file, binary.LittleEndian, &size); err != nil {
			return tempFileError(err)
		}
		block = slices.Grow(block[:0], int(size))[:size]
		if _, err := io.ReadFull(s.file, block); err != nil {
			return tempFileError(err)
		}
		if err := use(block); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) release() {
	for _, block := range s.held {
		freeBlock(block)
	}
	freeBlock(s.current)
	if s.file != nil {
		s.file.Close()
	}
	*s = spool{}
}

func newBlock(size int) []byte {
	if size > blockSize {
		return make([]byte, 0, size)
	}
	return blockPool.Get().(*[blockSize]byte)[:0]
}

func freeBlock(block []byte) {
	if cap(block) == blockSize {
		blockPool.Put((*[blockSize]byte)(block[:blockSize]))
	}
}

func tempFileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the rows of a Parquet file on the temporary disk: %w", err)
}
