package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// readMark gives the time in a highwatermark-file, or zero if there is no file.
func readMark(path string) (time.Time, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	var mark option.Time
	if err == nil {
		err = mark.UnmarshalText(text)
	}
	if err != nil {
		return time.Time{}, sdk.ErrConfig.Errorf("highwatermark-file %s: %w", path, err)
	}
	return mark.UTC(), nil
}

func writeMark(path string, mark time.Time) error {
	if path == "" {
		return nil
	}
	draft := path + ".new"
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(draft, []byte(mark.Format(time.RFC3339Nano)+"\n"), 0o644)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write the highwatermark-file, so only NATS has the mark: %w", err)
	}
	return nil
}
