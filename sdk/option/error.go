package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Error is a fault in one option. The host turns its path into a line and a
// column of the job.
type Error struct {
	// Path leads to the option through names and list indexes.
	Path []string
	// Message says what is wrong.
	Message string
	// Hint, if not empty, says what may have been meant.
	Hint string
	// Unknown reports that there is no option of this name.
	Unknown bool
}

func (e *Error) Error() string {
	text := e.Message
	if len(e.Path) > 0 {
		text = strings.Join(e.Path, ".") + ": " + text
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

// Errorf returns an [*Error] for the option at a dotted path, such as
// "batch.fixed-size" or "preprocessors.0". The empty path is the struct itself.
// Report several at once with [errors.Join].
func Errorf(path, format string, args ...any) error {
	return &Error{Path: splitPath(path), Message: fmt.Errorf(format, args...).Error()}
}

// Under puts a dotted path before that of each error in err. It returns nil if
// err is nil.
func Under(path string, err error) error {
	return under(splitPath(path), err)
}

func under(path []string, err error) error {
	var moved []error
	for _, e := range Errors(err) {
		e := *e
		e.Path = slices.Concat(path, e.Path)
		moved = append(moved, &e)
	}
	return join(moved)
}

// Errors lists the faults in err, which may be several joined. An error of
// another type becomes an Error with no path.
func Errors(err error) []*Error {
	if err == nil {
		return nil
	}
	var fault *Error
	if !errors.As(err, &fault) {
		fault = &Error{Message: err.Error()}
	}
	joined, ok := err.(interface{ Unwrap() []error })
	// fmt.Errorf with several %w unwraps in the same way, but is one sentence.
	if !ok || !strings.Contains(err.Error(), "\n") {
		return []*Error{fault}
	}
	var all []*Error
	for _, e := range joined.Unwrap() {
		all = append(all, Errors(e)...)
	}
	return all
}

func join(errs []error) error {
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

func splitPath(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(path, ".")
}
