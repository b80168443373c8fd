package sdk

import (
	"errors"
	"fmt"
)

// A Class tells the host what to do about an error. Test for one with [errors.Is].
// An error of no class is a passing fault: the host tries again, and never holds
// it against an object.
type Class string

// The classes of error.
const (
	// ErrConfig is a wrong bucket or address. The run stops.
	ErrConfig Class = "bad configuration"
	// ErrCredentials is an ErrConfig that monitoring tells apart: credentials that are missing or refused.
	ErrCredentials Class = "bad credentials"
	// ErrData is an object or a body that can never succeed. It fails alone.
	ErrData Class = "bad data"
	// ErrGone is an object that changed or vanished. The next run lists it afresh.
	ErrGone Class = "changed or gone"
	// ErrDenied is an object that is forbidden or archived. Each run tries it again.
	ErrDenied Class = "not allowed"
	// ErrExists is a key that holds someone else's object.
	ErrExists Class = "already exists"
	// ErrUnsupported is a call that the plugin does not offer.
	ErrUnsupported Class = "not supported"
)

func (c Class) Error() string { return string(c) }

// Is makes [ErrCredentials] a kind of [ErrConfig].
func (c Class) Is(target error) bool { return c == ErrCredentials && target == ErrConfig }

// Errorf is [fmt.Errorf] for an error of this class. The class adds no text.
func (c Class) Errorf(format string, args ...any) error {
	return classified{error: fmt.Errorf(format, args...), class: c}
}

// Passing reports whether err is a fault of no class, which is worth another try.
func Passing(err error) bool {
	_, classed := errors.AsType[Class](err)
	return err != nil && !classed
}

type classified struct {
	error
	class Class
}

func (e classified) Unwrap() []error { return []error{e.class, e.error} }
