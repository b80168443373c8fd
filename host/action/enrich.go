package action

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Enrich adds fields from a lookup file.
type Enrich struct {
	LookupFile option.File            `json:"lookup-file" required:"true" doc:"A CSV file with a header, read once when the job starts."`
	Encoding   string                 `json:"encoding" default:"utf-8" doc:"The file's encoding, such as windows-1252. A byte-order mark wins."`
	Match      option.List[Match]     `json:"match" required:"true" doc:"How to find the event's row. Of a list, all must hold. An event without a row passes unchanged."`
	Add        option.Ordered[string] `json:"add" doc:"Fields and the columns that fill them. By default every column that is not matched on is added under its own name."`
	Overwrite  bool                   `json:"overwrite" default:"false" doc:"Replace a value that exists. Otherwise it stays."`
	Common
}

// A Match sets a field of the event against a column of the lookup file.
type Match struct {
	Field  event.Path `json:"field" alias:"event-field" required:"true" doc:"The event's field."`
	Column string     `json:"column" alias:"lookup-field" doc:"The column. By default it has the field's name."`
	Type   MatchType  `json:"type" enum:"exact,cidr" doc:"exact compares text, and the first such row wins. cidr finds the narrowest range that holds the address. The default is cidr for a column of ranges, and else exact."`
}

// MatchType says how a field is compared with a column.
type MatchType string

// The values of MatchType.
const (
	MatchExact MatchType = "exact"
	MatchCIDR  MatchType = "cidr"
)

type enricher struct {
	exact     []lookupField
	cidr      *lookupField
	added     []lookupField
	overwrite bool
	// rows holds the rows that share the text of all exact columns.
	rows map[string]ranges
}

// A lookupField pairs a field of the event with a column's number.
type lookupField struct {
	path   event.Path
	column int
}

func (n *Enrich) compile() (action, error) {
	table, err := readTable(string(n.LookupFile), n.Encoding)
	if err != nil {
		return nil, err
	}
	compiled := &enricher{overwrite: n.Overwrite, rows: map[string]ranges{}}
	if err := compiled.chooseMatched(n.Match, table); err != nil {
		return nil, err
	}
	if err := compiled.chooseAdded(n.Add, table); err != nil {
		return nil, err
	}
	if err := compiled.index(table); err != nil {
		return nil, option.Errorf("lookup-file", "%v", err)
	}
	return compiled, nil
}

func (n *enricher) chooseMatched(matches []Match, table *table) error {
	if len(matches) == 0 {
		return option.Errorf("match", "name at least one field")
	}
	for i, match := range matches {
		at := "match." + strconv.Itoa(i)
		if match.Column == "" {
			match.Column = match.Field.Leaf()
		}
		column, err := table.column(match.Column)
		switch field := (lookupField{match.Field, column}); {
		case err != nil:
			return option.Errorf(at+".column", "%v", err)
		case match.Field.HasWildcard():
			return single(at+".field", match.Field)
		case match.Type == MatchExact, match.Type == "" && !table.holdsRanges(column):
			n.exact = append(n.exact, field)
		case n.cidr != nil:
			return option.Errorf(at+".type", "only one match can be cidr")
		default:
			n.cidr = &field
		}
	}
	return nil
}

func (n *enricher) chooseAdded(add option.Ordered[string], table *table) error {
	for _, field := range add {
		path, err := event.ParsePath(field.Key)
		if err == nil {
			err = single("", path)
		}
		var column int
		if err == nil {
			column, err = table.column(field.Value)
		}
		if err != nil {
			return faultAt("add", field.Key, err)
		}
		n.added = append(n.added, lookupField{path, column})
	}
	if len(add) > 0 {
		return nil
	}
	for column, name := range table.header {
		matched := slices.ContainsFunc(n.exact, func(f lookupField) bool { return f.column == column })
		if !matched && (n.cidr == nil || n.cidr.column != column) {
			n.added = append(n.added, lookupField{event.Field(name), column})
		}
	}
	return nil
}

func (n *enricher) index(table *table) error {
	var key []byte
	for _, row := range table.rows {
		key = key[:0]
		for _, field := range n.exact {
			key = appendKey(key, []byte(row.cell(field.column)))
		}
		entry := rangeEntry{values: make([][]byte, len(n.added))}
		for i, field := range n.added {
			if cell := row.cell(field.column); cell != "" {
				entry.values[i] = event.AppendString(nil, []byte(cell))
			}
		}
		if n.cidr != nil {
			var ok bool
			if entry.prefix, ok = event.ParseRange(row.cell(n.cidr.column)); !ok {
				return fmt.Errorf("%s, line %d: %s is not an address or a range such as 10.0.0.0/8", table.name, row.line, table.header[n.cidr.column])
			}
		}
		n.rows[string(key)] = append(n.rows[string(key)], entry)
	}
	for key, entries := range n.rows {
		n.rows[key] = entries.arrange()
	}
	return nil
}

// appendKey adds the length, so that "a","bc" and "ab","c" differ.
func appendKey(key, text []byte) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func (n *enricher) apply(e *event.Event, w *workspace) error {
	for i, json := range n.lookUp(e, w) {
		if json != nil {
			if err := write(e.Root(), n.added[i].path, json, n.overwrite); err != nil {
				return err
			}
		}
	}
	return nil
}

// lookUp returns the values of the event's row, or nil if it has none.
func (n *enricher) lookUp(e *event.Event, w *workspace) [][]byte {
	w.text = w.text[:0]
	for _, field := range n.exact {
		v := e.Get(field.path)
		if v.Absent() {
			return nil
		}
		w.text = appendKey(w.text, v.Text())
	}
	switch rows := n.rows[string(w.text)]; {
	case rows == nil:
		return nil
	case n.cidr == nil:
		return rows[0].values
	default:
		address, _ := event.ParseAddress(e.Get(n.cidr.path).Text())
		return rows.narrowest(address)
	}
}
