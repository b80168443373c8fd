package console

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/plugin"
)

// A selection is a catalog with only some of its plugins.
type selection struct {
	*plugin.Catalog
	names []string
}

func (s selection) Names() []string { return s.names }

// schema leaves out the plugins that do not start. Once all do, it is kept, since a worker's plugins stay the same.
func (c *console) schema(r *http.Request) (json.RawMessage, error) {
	if made := c.jobSchema.Load(); made != nil {
		return *made, nil
	}
	ctx, catalog := r.Context(), c.Machine.Plugins
	working := slices.DeleteFunc(catalog.Names(), func(name string) bool {
		_, err := catalog.Describe(ctx, name)
		if err != nil {
			c.Machine.Log.Warn("the editor has no form for the plugin " + name + ": " + err.Error())
		}
		return err != nil
	})
	schema, err := job.Schema(ctx, selection{catalog, working})
	if err == nil && len(working) == len(catalog.Names()) {
		c.jobSchema.Store(&schema)
	}
	return schema, err
}
