package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/console"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/service"
)

const defaultHTTP = "127.0.0.1:4280"

func (a *app) serveCommand() *cobra.Command {
	var address string
	var access consoleFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Work on the deployed jobs until stopped, and serve the console",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := access.findToken(); err != nil {
				return err
			}
			listener, err := listen(cmp.Or(address, os.Getenv("BUCKETLINE_HTTP")))
			if err != nil {
				return err
			}
			a.logAsService()
			front := service.NewFront()
			server := &http.Server{Handler: front, ReadHeaderTimeout: 10 * time.Second}
			defer server.Close()
			go func() {
				if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
					a.log.Error(err.Error())
				}
			}()
			cluster, err := a.awaitCluster(cmd.Context())
			if cmd.Context().Err() != nil {
				return nil
			} else if err != nil {
				return err
			}
			worker := service.New(cluster, a.budget(), cmd.Root().Version)
			mux := http.NewServeMux()
			worker.HandleHealth(mux)
			worker.HandleMetrics(mux)
			mux.Handle("/", console.New(cluster, access.Access))
			front.Open(mux)
			a.log.Info(fmt.Sprintf("serving on http://%s", listener.Addr()))
			a.log.Info(access.invitation(listener.Addr()))
			worker.Run(cmd.Context())
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "http", "", "the `address` of the console, /healthz and /readyz (default "+defaultHTTP+", or a free port if that is taken)")
	access.declare(cmd.Flags())
	return cmd
}

// awaitCluster is cluster for a worker, which may be started before NATS.
func (a *app) awaitCluster(ctx context.Context) (*control.Cluster, error) {
	b, err := service.AwaitNATS(ctx, a.log, a.bus)
	if err != nil {
		return nil, err
	}
	return service.AwaitNATS(ctx, a.log, func() (*control.Cluster, error) { return a.clusterOn(ctx, b) })
}

func listen(address string) (net.Listener, error) {
	if address != "" {
		return net.Listen("tcp", address)
	}
	if listener, err := net.Listen("tcp", defaultHTTP); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}
