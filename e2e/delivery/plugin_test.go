package delivery_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/sdk"
)

// keeperPlugin takes named objects, and can neither stage nor delete. The test binary serves it.
var keeperPlugin = sdk.Plugin{
	Name: "keeper", Summary: "Takes objects, and does nothing with them.",
	Output: sdk.ObjectOutput(func(context.Context, struct{}) (keeper, error) { return keeper{}, nil }),
}

type keeper struct{}

func (keeper) Write(_ context.Context, _ sdk.Target, body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}

func TestValidateRefusesDeletesOnASinkThatCannotDelete(t *testing.T) {
	r := newRig(t)
	self, err := os.Executable()
	e2e.Must(t, err)
	plugins := t.TempDir()
	e2e.Must(t, os.Symlink(self, filepath.Join(plugins, "bucketline-plugin-keeper")))

	r.define("", "{keeper: {object-name: {field: id}}}")
	r.Run("validate", "job.yaml", "--plugins", plugins).Expect(0)
	r.define("", "{keeper: {object-name: {field: id}, mode: delete}}")
	r.Run("validate", "job.yaml", "--plugins", plugins).Expect(2, "job.yaml:3:", "the keeper output cannot delete")
}
