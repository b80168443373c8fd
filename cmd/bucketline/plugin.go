package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/internal/scaffold"
	"github.com/bucketline/bucketline/sdk"
)

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "List, write and test plugins", a.pluginListCommand(), a.pluginNewCommand(), a.pluginTestCommand())
}

func (a *app) pluginNewCommand() *cobra.Command {
	var project scaffold.Plugin
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write bucketline-plugin-NAME/, a working plugin in Go to start from",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project.Name, project.Dir = args[0], plugin.ExecutablePrefix+args[0]
			if err := sdk.CheckName(project.Name); err != nil {
				return usageError{err}
			}
			if isBundled(project.Name) {
				return usagef("%s is the name of a bundled plugin", project.Name)
			}
			if err := project.Write(cmd.Context()); err != nil {
				return err
			}
			a.log.Info(fmt.Sprintf("wrote %s; next: cd %[1]s && go build && bucketline run job.yaml --plugins .", project.Dir))
			return nil
		},
	}
	cmd.Flags().StringVar(&project.Checkout, "checkout", "", "a `folder` with Bucketline's source (default: where this binary was built, unless it is a published version)")
	return cmd
}
