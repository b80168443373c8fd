package parquet

import (
	"encoding/binary"
	"io"
	"math"
	"strconv"
)

// A shredder deals the rows of a tape out to the columns of a file, with the
// repetition and definition levels that say where each value belongs.
type shredder struct {
	tapeReader
	layout *layout
	file   *file

	// The columns end their pages together, once they have gained about pageSize between them.
	pageSize int
	pageFrom int // where on this tape the pages began; negative if on an earlier one
	nulls    int // added to the pages, which the tape does not account for

	objects uint64
	err     error
}

func newShredder(out io.Writer, codec codec, s *schema, memory int64) *shredder {
	const pageSizePerColumn = 96 << 10
	layout := newLayout(s)
	return &shredder{
		layout:   layout,
		file:     newFile(out, codec, layout, memory/3),
		pageSize: int(min(int64(len(layout.columns))*pageSizePerColumn, memory/16)),
	}
}

func (s *shredder) addRows(rows []byte) error {
	s.pageFrom -= s.at
	s.tapeReader = tapeReader{tape: rows}
	for s.at < len(rows) && s.err == nil {
		s.value(s.layout.root, 0)
		if s.layout.extra != nil {
			s.value(s.layout.extra, 0)
		} else {
			s.tag()
		}
		s.file.groupRows++
		if s.pending() >= s.pageSize {
			s.endPages()
			if s.err == nil && s.file.groupFull() {
				s.err = s.file.endGroup()
			}
		}
	}
	return s.err
}

func (s *shredder) pending() int { return s.at - s.pageFrom + 2*s.nulls }

func (s *shredder) endPages() {
	s.pageFrom, s.nulls = s.at, 0
	if err := s.file.endPages(false); err != nil {
		s.err = err
	}
}

func (s *shredder) value(n *node, rep uint8) {
	switch tag := s.tag(); {
	case tag == tagNull:
		s.absent(n, rep, n.def-1)
	case n.kind == kindStruct:
		s.object(n, rep)
	case n.kind == kindList:
		s.array(n, rep)
	default:
		c := n.columns[0]
		c.addLevels(rep, n.def)
		c.values.data = s.appendLeaf(c.values.data, n.field, tag)
		c.values.endValue()
	}
}

// absent tells each column beneath n that its path stops at level def.
func (s *shredder) absent(n *node, rep, def uint8) {
	for _, c := range n.columns {
		c.addLevels(rep, def)
	}
	s.nulls += len(n.columns)
}

func (s *shredder) object(n *node, rep uint8) {
	s.objects++
	object, missing := s.objects, len(n.members)
	for ; !s.end(); missing-- {
		member := n.members[s.key()]
		member.visit = object
		s.value(member, rep)
	}
	if missing == 0 {
		return
	}
	for _, member := range n.members {
		if member.visit != object {
			s.absent(member, rep, n.def)
		}
	}
}

func (s *shredder) array(n *node, rep uint8) {
	if s.end() {
		s.absent(n, rep, n.def)
		return
	}
	for ; !s.end(); rep = n.rep {
		// A long list of sparse objects has far more nulls than text. Only then does a page end inside a row.
		if s.nulls > 2*s.pageSize {
			s.endPages()
		}
		s.value(n.item, rep)
	}
}

func (s *shredder) appendLeaf(dst []byte, f *field, tag byte) []byte {
	switch {
	case f.kind == kindJSON:
		return s.appendJSON(dst, f, tag)
	case tag == tagFalse:
		return append(dst, 0)
	case tag == tagTrue:
		return append(dst, 1)
	case tag != tagNumber:
		return append(dst, s.text()...)
	case f.kind == kindInt64:
		return binary.LittleEndian.AppendUint64(dst, uint64(parseInteger(s.text())))
	}
	value, _ := strconv.ParseFloat(string(s.text()), 64) // it was found to fit when it was recorded
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
}
