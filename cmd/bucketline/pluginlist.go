package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// A listedPlugin is one entry of "plugin list".
type listedPlugin struct {
	plugin.Description
	Bundled bool `json:"bundled"`
	// SHA256 is left out for a bundled plugin, which is this binary.
	SHA256 string `json:"sha256,omitempty"`
}

func (a *app) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [NAME...]",
		Short: "List the bundled plugins and those in --plugins; with names, explain their options",
		RunE: func(cmd *cobra.Command, names []string) error {
			catalog, err := a.catalog()
			if err != nil {
				return err
			}
			explain := len(names) > 0
			if !explain {
				names = catalog.Names()
			}
			var errs []error // one broken plugin hides no other
			for _, name := range names {
				listed, err := listPlugin(cmd.Context(), catalog, name)
				if err == nil && a.json {
					err = printJSON(os.Stdout, listed)
				} else if err == nil {
					err = listed.print(os.Stdout, explain)
				}
				errs = append(errs, err)
			}
			return errors.Join(errs...)
		},
	}
}

// describePlugin also refuses a plugin that no job could use.
func describePlugin(ctx context.Context, catalog *plugin.Catalog, name string) (plugin.Description, error) {
	if !slices.Contains(catalog.Names(), name) {
		return plugin.Description{}, usageError{&job.MissingPluginError{Name: name, Known: catalog.Names()}}
	}
	description, err := catalog.Describe(ctx, name)
	if err != nil {
		return description, err
	}
	return description, job.CheckPlugin(description)
}

func listPlugin(ctx context.Context, catalog *plugin.Catalog, name string) (listed listedPlugin, err error) {
	listed.Bundled = isBundled(name)
	if listed.Description, err = describePlugin(ctx, catalog, name); err == nil && !listed.Bundled {
		listed.SHA256, err = plugin.SHA256(listed.Path)
	}
	return listed, err
}

var sinkPromises = map[sdk.SinkKind]string{
	sdk.KindStaged:  "objects, exactly once",
	sdk.KindObjects: "objects, at least once",
	sdk.KindStream:  "batches, at least once",
	sdk.KindEvents:  "events, at least once",
}

func (p listedPlugin) print(out io.Writer, explain bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(label, text string) { fmt.Fprintf(table, "  %s\t%s\n", printable(label), printable(text)) }
	role := func(name, remark string, schema []byte) {
		options := optionsIn(schema)
		var names []string
		for _, o := range options {
			names = append(names, o.Key)
		}
		if !explain {
			line(name, remark+"; options: "+cmp.Or(strings.Join(names, ", "), "none"))
			return
		}
		line(name, remark)
		for _, o := range options {
			line("  "+o.Key, o.Value)
		}
	}

	fmt.Fprintln(table, printable(p.Name+": "+p.Summary))
	line("version", cmp.Or(p.Version, "unknown"))
	if p.Bundled {
		line("path", p.Path+" (bundled)")
	} else {
		line("path", p.Path)
		line("sha256", p.SHA256)
	}
	if p.Source != nil {
		role("input", "objects", p.Source.Schema)
	}
	if p.Sink != nil {
		role("output", sinkPromises[p.Sink.Kind], p.Sink.Schema)
	}
	fmt.Fprintln(table)
	return table.Flush()
}

// optionsIn gives each option's name and meaning, in the schema's order. A schema
// may take any shape, so what does not have the usual one is left blank.
func optionsIn(schema []byte) (options option.Ordered[string]) {
	var outline struct {
		Properties json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(schema, &outline)
	properties, _ := option.Decode[option.Ordered[option.JSON]](outline.Properties)
	for _, property := range properties {
		var about struct {
			Description string
			Default     json.RawMessage
		}
		_ = json.Unmarshal(property.Value, &about)
		if slices.Contains(outline.Required, property.Key) {
			about.Description += " Required."
		} else if about.Default != nil {
			about.Description += fmt.Sprintf(" Default: %s.", about.Default)
		}
		options = append(options, option.Pair[string]{Key: property.Key, Value: strings.TrimSpace(about.Description)})
	}
	return options
}
