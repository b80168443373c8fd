package parquet

import (
	"slices"
	"time"
)

// The basic types, in the low bits of a variant's first byte.
const (
	variantPrimitive = iota
	variantShortString
	variantObject
	variantArray
)

// A variantDecoder writes a value in the variant encoding as JSON. parquet-go's builds a tree with
// no bound on depth or size, and members that share bytes make a tiny value unfold without end.
type variantDecoder struct {
	metadata variantMetadata
	json     []byte
}

// value appends the variant that starts data, and reports whether it is sound and within the limits.
func (d *variantDecoder) value(data []byte, depth int) bool {
	if len(data) == 0 || depth > maxDepth || len(d.json) > maxRowSize {
		return false
	}
	header, body := int(data[0]>>2), data[1:]
	switch data[0] & 3 {
	case variantPrimitive:
		return d.primitive(header, body)
	case variantShortString:
		return d.scalar(appendText, body, header)
	case variantObject:
		return d.collection("{}", parseTable(body, 1+3*(header>>4&1), 1+header>>2&3, 1+header&3), depth)
	default:
		return d.collection("[]", parseTable(body, 1+3*(header>>2&1), 0, 1+header&3), depth)
	}
}

func (d *variantDecoder) collection(brackets string, t table, depth int) bool {
	d.json = append(d.json, brackets[0])
	for i := range t.count {
		if i > 0 {
			d.json = append(d.json, ',')
		}
		if t.idSize > 0 {
			name, ok := d.metadata.name(t.id(i))
			if !ok || !d.scalar(appendText, name, len(name)) {
				return false
			}
			d.json = append(d.json, ':')
		}
		if !d.value(t.data[t.offset(i):], depth+1) {
			return false
		}
	}
	d.json = append(d.json, brackets[1])
	return t.valid
}

func (d *variantDecoder) primitive(kind int, body []byte) bool {
	switch kind {
	case 0, 1, 2:
		d.json = append(d.json, [...]string{"null", "true", "false"}[kind]...)
		return true
	case 3, 4, 5, 6:
		return d.scalar(appendSigned, body, 1<<(kind-3))
	case 7:
		return d.scalar(appendFloat, body, 8)
	case 8, 9, 10:
		return d.scalar(appendVariantDecimal, body, 1+4<<(kind-8))
	case 11:
		return d.scalar(appendDate, body, 4)
	case 12, 13:
		return d.scalar(clock{time.Microsecond, kind == 12}.appendTimestamp, body, 8)
	case 14:
		return d.scalar(appendFloat, body, 4)
	case 15:
		return len(body) >= 4 && d.scalar(appendBase64, body[4:], int(littleEndian(body[:4])))
	case 16:
		return len(body) >= 4 && d.scalar(appendText, body[4:], int(littleEndian(body[:4])))
	case 17:
		return d.scalar(clock{unit: time.Microsecond}.appendTime, body, 8)
	case 18, 19:
		return d.scalar(clock{time.Nanosecond, kind == 18}.appendTimestamp, body, 8)
	case 20:
		return d.scalar(appendUUID, body, 16)
	default:
		return false
	}
}

func (d *variantDecoder) scalar(render renderer, body []byte, size int) bool {
	if uint(size) > uint(len(body)) {
		return false
	}
	start := len(d.json)
	d.json = render(d.json, body[:size])
	return d.json[start] != faultMark
}

// appendVariantDecimal reads a scale, then a little-endian integer.
func appendVariantDecimal(dst, value []byte) []byte {
	var buffer [16]byte
	digits := buffer[:copy(buffer[:], value[1:])]
	slices.Reverse(digits)
	return scale(value[0]).appendBigEndian(dst, digits)
}

// variantMetadata holds the names that a variant's objects refer to by number.
type variantMetadata []byte

func (m variantMetadata) name(id uint64) ([]byte, bool) {
	const version = 1
	if len(m) == 0 || m[0]&0xf != version {
		return nil, false
	}
	size := 1 + int(m[0]>>6)
	t := parseTable(m[1:], size, 0, size)
	if id >= uint64(t.count) {
		return nil, false
	}
	start, end := t.offset(int(id)), t.offset(int(id)+1)
	return t.data[min(start, end):end], start <= end
}

// A table is the layout that objects, arrays and metadata share: a count, the numbers of an
// object's names, one offset more than the count, and the data.
type table struct {
	valid              bool
	count              int
	idSize, offsetSize int
	ids, offsets, data []byte
}

// parseTable returns an empty table that is not valid if body is too short.
func parseTable(body []byte, countSize, idSize, offsetSize int) table {
	if len(body) < countSize {
		return table{}
	}
	count, body := littleEndian(body[:countSize]), body[countSize:]
	idsEnd := count * uint64(idSize)
	offsetsEnd := idsEnd + (count+1)*uint64(offsetSize)
	if offsetsEnd > uint64(len(body)) {
		return table{}
	}
	offsets, data := body[idsEnd:offsetsEnd], body[offsetsEnd:]
	size := littleEndian(offsets[len(offsets)-offsetSize:])
	if size > uint64(len(data)) {
		return table{}
	}
	return table{
		valid: true, count: int(count), idSize: idSize, offsetSize: offsetSize,
		ids: body[:idsEnd], offsets: offsets, data: data[:size],
	}
}

func (t *table) id(i int) uint64 { return littleEndian(t.ids[i*t.idSize:][:t.idSize]) }

func (t *table) offset(i int) int {
	return int(min(littleEndian(t.offsets[i*t.offsetSize:][:t.offsetSize]), uint64(len(t.data))))
}
