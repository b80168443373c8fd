// Package parquet writes events as Parquet files, with a declared schema or one
// inferred for each file.
//
// One pass puts each value in the cells of its field, and widens the schema on the
// way. Levels are worked out from the cells when a row group ends. The row groups of
// an inferred schema then wait on disk, and only the columns that have widened
// since are encoded again.
package parquet

import (
	"fmt"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Options are those of the parquet preprocessor of an output.
type Options struct {
	Compression   string      `json:"compression" default:"snappy" enum:"snappy,zstd,gzip,none" doc:"How the pages inside the file are compressed."`
	Schema        option.JSON `json:"schema" doc:"Maps each column's name to string, int32, int64, double, boolean, timestamp, date, decimal(p,s), json, a list of one type, or a nested map. Without it, each file's schema is inferred."`
	UnknownFields string      `json:"unknown-fields" default:"extra" enum:"extra,drop" doc:"What becomes of fields that a declared schema lacks: kept in the JSON column _extra, or dropped."`
}

// A Format is checked options. It is safe for concurrent use.
type Format struct {
	codec    codec
	declared *schema // nil when each file infers its own
}

// New checks the options.
func New(options Options) (*Format, error) {
	codec, ok := codecs[options.Compression]
	if !ok {
		return nil, option.Errorf("compression", "must be snappy, zstd, gzip or none")
	}
	drop := options.UnknownFields == "drop"
	if len(options.Schema) == 0 {
		if drop {
			return nil, option.Errorf("unknown-fields", "drop needs a schema, since an inferred one knows every field")
		}
		return &Format{codec: codec}, nil
	}
	declared, err := declareSchema(options.Schema, !drop)
	if err != nil {
		return nil, option.Under("schema", err)
	}
	return &Format{codec: codec, declared: declared}, nil
}

// A Checker finds the events that a Writer could not take. It belongs to one goroutine.
type Checker struct {
	converter converter
}

// NewChecker returns a Checker for the format.
func (f *Format) NewChecker() *Checker { return &Checker{converter{schema: f.declared, dry: true}} }

// Check returns the reason to reject an event, or nil. An inferred schema takes any object.
func (c *Checker) Check(e *event.Event) error {
	switch row := e.Root(); {
	case row.Kind() != event.Object:
		return fmt.Errorf("a Parquet row needs an object, and the event is %s", row.Kind())
	case c.converter.schema == nil:
		return nil
	default:
		return c.converter.row(row)
	}
}
