// Package guest makes a WebAssembly module for Bucketline out of one Go function.
// Give it to [Events] or [Stream] in init, since main is never run:
//
//	func init() { guest.Events(handle) }
//	func main() {}
//
// Build it with:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o NAME.wasm
//
// The module is kept alive between calls, but several copies run at once, any may be
// replaced, and a call may be repeated. Keep caches in variables, never results.
// What it prints on stderr reaches the log.
package guest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// bufferSize makes calls to the host rare.
const bufferSize = 128 << 10

var handler = func(*bufio.Reader, *bufio.Writer) error { //nolint:unused // Only the WebAssembly build calls it.
	return errors.New("call guest.Events or guest.Stream from init, since main is never run")
}

// Stream has handle called for each object, or each batch of events. Both ends are
// buffered. An error fails the object, and nothing of it is delivered.
func Stream(handle func(in io.Reader, out io.Writer) error) {
	handler = func(in *bufio.Reader, out *bufio.Writer) error { return handle(in, out) }
}

// Events has handle called with each event's JSON, which it may change but not keep.
// It returns the event, several in a row, or nothing to drop it. In an action, an
// error or a panic rejects that event alone. In a preprocessor, where an event is a
// line, it fails the object.
func Events(handle func(event []byte) ([]byte, error)) {
	action, buffer := os.Getenv("BUCKETLINE_ROLE") == "action", make([]byte, bufferSize)
	handler = func(in *bufio.Reader, out *bufio.Writer) error {
		lines := bufio.NewScanner(in)
		lines.Buffer(buffer, math.MaxInt32)
		for number := 1; lines.Scan(); number++ {
			if len(lines.Bytes()) == 0 {
				continue
			}
			result, err := guard(handle, lines.Bytes())
			switch {
			case action:
				answer(out, result, err)
			case err != nil:
				return fmt.Errorf("line %d: %w", number, err)
			case len(result) > 0:
				_, _ = out.Write(bytes.TrimSuffix(result, newline)) // Flush reports a write that failed.
				_ = out.WriteByte('\n')
			}
		}
		return lines.Err()
	}
}

var newline = []byte("\n")

// answer writes exactly one line, which is how the host knows whose it is.
func answer(out *bufio.Writer, result []byte, err error) {
	if err != nil {
		result = []byte("!" + err.Error())
	}
	if bytes.IndexByte(result, '\n') >= 0 {
		// JSON allows a tab wherever it allows a newline, and refuses both within a string.
		result = bytes.ReplaceAll(result, newline, []byte("\t"))
	}
	_, _ = out.Write(result) // Flush reports a write that failed.
	_ = out.WriteByte('\n')
}

func guard(handle func([]byte) ([]byte, error), event []byte) (result []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return handle(slices.Clip(event)) // Appending must not reach the next event.
}

// Config fills into from the job's config, as [json.Unmarshal] does, so what it
// holds are the defaults. A config that does not fit ends the module, with the reason.
func Config[T any](into *T) {
	decoder := json.NewDecoder(strings.NewReader(os.Getenv("BUCKETLINE_CONFIG")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil && err != io.EOF {
		fmt.Fprintln(os.Stderr, "config:", err)
		os.Exit(2)
	}
}
