package parquet

import (
	"errors"
	"fmt"
)

// ErrTemporaryFile marks a failure of the temporary disk, which says nothing about the Parquet file.
var ErrTemporaryFile = errors.New("cannot use a temporary file for wide Parquet rows")

// A failure ends the reading of a file. It travels as a panic, which spares the loops that run for
// every value an error result, and it never leaves Read.
type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

// A fileError is the file's own fault.
type fileError struct {
	verdict string
	cause   string
	column  string
}

func (e *fileError) Error() string {
	if e.column == "" {
		return e.verdict + e.cause
	}
	return fmt.Sprintf("%s%s, in column %q", e.verdict, e.cause, e.column)
}

func brokenf(format string, args ...any) *fileError {
	return &fileError{verdict: "the Parquet file is broken: ", cause: fmt.Sprintf(format, args...)}
}

func unsupportedf(format string, args ...any) *fileError {
	return &fileError{verdict: "the Parquet file has an unsupported feature: ", cause: fmt.Sprintf(format, args...)}
}

// explain turns a recovered panic into Read's error.
func (r *reader) explain(cause any) error {
	if r.file.err != nil {
		return r.file.err
	}
	f, expected := cause.(failure)
	if !expected {
		f.err = brokenf("decoding it failed unexpectedly (%v)", cause)
	}
	if e, ok := errors.AsType[*fileError](f.err); ok && r.filling != nil {
		e.column = r.filling.name
	}
	return f.err
}
