package suite

import (
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/sdk"
)

// wantClass says what is wrong unless err is of the class.
func wantClass(err error, class sdk.Class, call string) error {
	switch got, classed := errors.AsType[sdk.Class](err); {
	case classed && errors.Is(got, class):
		return nil
	case err == nil:
		return fmt.Errorf("%s succeeded; it must fail with %s", call, classNames[class])
	case !classed:
		return fmt.Errorf("%s failed with a passing fault (%w); it must fail with %s", call, err, classNames[class])
	default:
		return fmt.Errorf("%s failed with %s (%w); it must fail with %s", call, classNames[got], err, classNames[class])
	}
}

var classNames = map[sdk.Class]string{
	sdk.ErrConfig:      "ErrConfig (INVALID_ARGUMENT)",
	sdk.ErrCredentials: "ErrCredentials (UNAUTHENTICATED)",
	sdk.ErrData:        "ErrData (DATA_LOSS)",
	sdk.ErrGone:        "ErrGone (NOT_FOUND)",
	sdk.ErrDenied:      "ErrDenied (PERMISSION_DENIED)",
	sdk.ErrExists:      "ErrExists (ALREADY_EXISTS)",
	sdk.ErrUnsupported: "ErrUnsupported (UNIMPLEMENTED)",
}

// during names the call in which err came, if it is an error.
func during(call string, err error) error {
	if _, skipped := errors.AsType[Skip](err); err == nil || skipped {
		return err
	}
	return fmt.Errorf("%s: %w", call, err)
}
