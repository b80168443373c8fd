package decode

import (
	"errors"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/event/csvrow"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk/option"
)

// Options say how objects are read. The zero value means the defaults.
type Options struct {
	Preprocessors    option.List[Preprocessor] `json:"preprocessors" doc:"What to undo before the payload is read, in order. The default is auto, or nothing when payload-mode is binary."`
	PayloadMode      PayloadMode               `json:"payload-mode" default:"auto" enum:"auto,json,raw,csv,binary" doc:"How an object's bytes become events. With auto, each object's name and first bytes choose among json, raw and csv."`
	CSV              CSVOptions                `json:"csv" doc:"How CSV is read."`
	Encoding         string                    `json:"encoding" default:"utf-8" doc:"The text's encoding, such as windows-1252, utf-16le or shift_jis. A byte-order mark wins."`
	IgnoreLinebreaks bool                      `json:"ignore-linebreaks" doc:"Make the whole object one event."`
	EventsField      *event.Path               `json:"events-field" doc:"An array whose elements are the events, such as CloudTrail's Records. A value without it is rejected."`
	MaxRecordSize    option.Size               `json:"max-record-size" default:"16 MiB" min:"1" max:"1 GiB" doc:"A larger line, row or value is rejected, and the rest of its object goes on."`
}

const defaultMaxRecordSize = 16 << 20

// CSVOptions say how CSV is read.
type CSVOptions struct {
	Delimiter *csvrow.Delimiter `json:"delimiter" doc:"The character between fields. By default each object's header shows it."`
	Fields    []string          `json:"fields" doc:"The names of the columns, for objects that have no header."`
	NullValue *string           `json:"null-value" doc:"A value that stands for null, such as a hyphen."`

	TotalsAndUnits RowFate `json:"totals-and-units" default:"reject" enum:"reject,skip,keep" doc:"What becomes of a last row that looks like totals, and a first that looks like units."`
}

// A RowFate is what becomes of a row that may not be a record. By default it is rejected.
type RowFate string

// The other fates.
const (
	SkipRow RowFate = "skip"
	KeepRow RowFate = "keep"
)

// A PayloadMode is a way for bytes to become events.
type PayloadMode string

// The payload modes.
const (
	PayloadAuto   PayloadMode = "auto"
	PayloadJSON   PayloadMode = "json"
	PayloadRaw    PayloadMode = "raw"
	PayloadCSV    PayloadMode = "csv"
	PayloadBinary PayloadMode = "binary"
)

// A Preprocessor is one step between an object's stored bytes and its payload.
type Preprocessor struct {
	option.OneOf
	Auto      *struct{}     `json:"auto" doc:"Undo compression, zip and Parquet as the first bytes show them, nested too."`
	Extension *struct{}     `json:"extension" doc:"Undo compression, zip and Parquet as the endings of the name show them."`
	Gzip      *struct{}     `json:"gzip" doc:"Decompress gzip, with any number of members."`
	Zstd      *struct{}     `json:"zstd" doc:"Decompress Zstandard."`
	Bzip2     *struct{}     `json:"bzip2" doc:"Decompress bzip2."`
	Zip       *struct{}     `json:"zip" doc:"Read each file of a zip archive as an object of its own."`
	Parquet   *struct{}     `json:"parquet" doc:"Make each row of a Parquet file an event."`
	Base64    *struct{}     `json:"base64" doc:"Encode the object in base64, as one event."`
	WASM      *wasm.Options `json:"wasm" doc:"Pass the bytes through a WebAssembly module."`

	module *wasm.Module
}

// check finds the options that contradict each other.
func (o *Options) check() error {
	var faults []error
	refuse := func(when bool, path, message string) {
		if when {
			faults = append(faults, option.Errorf(path, "%s", message))
		}
	}
	mode := o.PayloadMode
	isJSON, notHere := mode == PayloadAuto || mode == PayloadJSON, " cannot be used with payload-mode: "+string(mode)
	refuse(o.EventsField != nil && !isJSON, "events-field", "events-field"+notHere)
	refuse(o.IgnoreLinebreaks && mode == PayloadCSV, "ignore-linebreaks", "ignore-linebreaks"+notHere)
	refuse(len(o.CSV.Fields) > csvrow.MaxFields, "csv.fields", csvrow.ErrTooWide.Error())
	for i, step := range o.Preprocessors {
		path, last := "preprocessors."+strconv.Itoa(i), i == len(o.Preprocessors)-1
		refuse(step.Parquet != nil && !last, path, "parquet gives events, so it must be the last preprocessor")
		refuse(step.Parquet != nil && !isJSON, path, "parquet"+notHere)
		if step.Base64 != nil && last {
			refuse(mode == PayloadJSON || mode == PayloadCSV, path, "base64 gives text, so it"+notHere)
			refuse(o.EventsField != nil, path, "base64 gives text, so it cannot be used with events-field")
		}
	}
	return errors.Join(faults...)
}
