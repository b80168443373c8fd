package batch

import (
	"bytes"
	"encoding/binary"
)

// An address says where an event goes: events with equal addresses may share a body.
// It is a draft key, a zero byte, and the sink's values, each after its length.
type address []byte

func (a address) endKey() address { return append(a, 0) }

func (a address) appendValue(value []byte) address {
	return append(binary.BigEndian.AppendUint32(a, uint32(len(value))), value...)
}

func (a address) draftKey() []byte { return a[:bytes.IndexByte(a, 0)] }

func (a address) values() []string {
	var values []string
	for rest := a[len(a.draftKey())+1:]; len(rest) > 0; {
		end := 4 + binary.BigEndian.Uint32(rest)
		values = append(values, string(rest[4:end]))
		rest = rest[end:]
	}
	return values
}
