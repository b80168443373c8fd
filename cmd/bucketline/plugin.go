package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/plugin"
)

func (a *app) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the bundled plugins and those in --plugins",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := a.catalog()
			if err != nil {
				return err
			}
			var described []plugin.Description
			var errs []error
			for _, name := range catalog.Names() {
				if description, err := catalog.Describe(cmd.Context(), name); err != nil {
					errs = append(errs, err)
				} else {
					described = append(described, description)
				}
			}
			return errors.Join(append(errs, printList(a, described, []string{"NAME", "ROLES", "VERSION", "SUMMARY"}, func(d plugin.Description) []string {
				return []string{d.Name, roles(d), d.Version, d.Summary}
			}))...)
		},
	}
}

func roles(d plugin.Description) string {
	var names []string
	if d.Source != nil {
		names = append(names, "input")
	}
	if d.Sink != nil {
		names = append(names, "output")
	}
	return strings.Join(names, ", ")
}
