// Package testbed gives the tests, the demo and the benchmark a real S3 server on
// loopback, a proxy that breaks requests to it, and the bucketline binary.
package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// The credentials and the region of every test server.
const (
	AccessKey = "testbed"
	SecretKey = "testbed-secret"
	Region    = "us-east-1"
)

// A Server is an S3 server in a child process, with a client for it.
type Server struct {
	*Client
	// Endpoint is the server's URL, such as http://127.0.0.1:7070.
	Endpoint string

	dir     string
	process *exec.Cmd
	exited  chan struct{}
}

// S3 starts VersityGW for the length of a test.
func S3(t testing.TB) *Server {
	t.Helper()
	server, err := StartVersity(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// StartVersity starts an empty VersityGW, which Go builds on first use.
func StartVersity(ctx context.Context) (*Server, error) {
	program, err := versityBinary()
	if err != nil {
		return nil, err
	}
	return start(ctx, func(address, dir string) (*exec.Cmd, error) {
		objects, versions := filepath.Join(dir, "objects"), filepath.Join(dir, "versions")
		cmd := Command(context.Background(), program, "--port", address, "--keep-alive", "--quiet",
			"posix", "--versioning-dir", versions, objects)
		cmd.Env = append(cmd.Env, "ROOT_ACCESS_KEY="+AccessKey, "ROOT_SECRET_KEY="+SecretKey)
		return cmd, errors.Join(os.Mkdir(objects, 0o700), os.Mkdir(versions, 0o700))
	})
}

// StartMinIO starts the MinIO at program, empty.
func StartMinIO(ctx context.Context, program string) (*Server, error) {
	return start(ctx, func(address, dir string) (*exec.Cmd, error) {
		cmd := Command(context.Background(), program, "server", "--quiet", "--address", address,
			"--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "objects"))
		cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+AccessKey, "MINIO_ROOT_PASSWORD="+SecretKey,
			"MINIO_UPDATE=off", "MINIO_BROWSER=off")
		return cmd, nil
	})
}

func start(ctx context.Context, command func(address, dir string) (*exec.Cmd, error)) (*Server, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bucketline-s3-")
	if err != nil {
		return nil, err
	}
	var log bytes.Buffer
	process, err := command(addresses[0], dir)
	if err == nil {
		process.Stdout, process.Stderr = &log, &log
		err = process.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	endpoint := "http://" + addresses[0]
	s := &Server{Client: NewClient(endpoint), Endpoint: endpoint, dir: dir, process: process, exited: make(chan struct{})}
	go func() {
		_ = process.Wait() // Stop kills it, and awaitReady reports an early end
		close(s.exited)
	}()
	if err := s.awaitReady(ctx); err != nil {
		s.Stop()
		return nil, fmt.Errorf("%s did not start: %w\n%s", filepath.Base(process.Path), err, &log)
	}
	return s, nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		_, err := s.API.ListBuckets(ctx, nil)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New(s.process.ProcessState.String())
		case <-ctx.Done():
			return err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	_ = s.process.Process.Kill() // fails only if it has already ended
	<-s.exited
	_ = os.RemoveAll(s.dir)
}

func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
