package decode

import (
	"strconv"

	"github.com/bucketline/bucketline/host/event"
)

// columns gives each column a key of its own.
type columns struct {
	keys []columnKey
	// uses counts how often each name was asked for.
	uses map[string]int
	// room is more than the JSON that a plain row takes beside its values.
	room int
}

// shortLabel is the length up to which a label is copied in one move.
const shortLabel = 32

type columnKey struct {
	// label is what precedes the value in JSON: a comma, the quoted name and a colon.
	label []byte
	// short is a copy of the label's start.
	short [shortLabel]byte
	named bool
}

// add appends a column. One without a name is called by its number, as column_3. A name
// that is taken gets a count, as name_2.
func (c *columns) add(name []byte) {
	if c.uses == nil {
		c.uses = map[string]int{}
	}
	wanted := string(name)
	if wanted == "" {
		wanted = "column_" + strconv.Itoa(len(c.keys)+1)
	}
	unique := wanted
	for c.uses[unique] > 0 {
		c.uses[wanted]++
		unique = wanted + "_" + strconv.Itoa(c.uses[wanted])
	}
	c.uses[unique]++
	label := append(event.AppendString([]byte{','}, []byte(unique)), ':')
	key := columnKey{label: label, named: len(name) > 0}
	copy(key.short[:], label)
	c.keys = append(c.keys, key)
	c.room += len(label) + shortLabel
}
