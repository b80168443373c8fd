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

// EnvS3 may hold the path of a minio or a weed (SeaweedFS) executable, for [S3] to
// start in place of VersityGW.
const EnvS3 = "BUCKETLINE_TEST_S3"

// S3 starts an S3 server for the length of a test: VersityGW, unless [EnvS3] names another.
func S3(t testing.TB) *Server {
	t.Helper()
	server, err := startChosen(t.Context(), os.Getenv(EnvS3))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

func startChosen(ctx context.Context, program string) (*Server, error) {
	switch {
	case program == "":
		return StartVersity(ctx)
	case filepath.Base(program) == "minio":
		return StartMinIO(ctx, program)
	case filepath.Base(program) == "weed":
		return startSeaweedFS(ctx, program)
	}
	return nil, fmt.Errorf("%s is %q, which is neither minio nor weed", EnvS3, program)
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

// startSeaweedFS runs its four servers in one process. Its admin's keys are the AWS ones of [Variables].
func startSeaweedFS(ctx context.Context, program string) (*Server, error) {
	return start(ctx, func(address, dir string) (*exec.Cmd, error) {
		ports := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
		others, err := FreeAddresses(len(ports) - 1)
		if err != nil {
			return nil, err
		}
		args := []string{
			"-logtostderr", "server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
			"-s3.port.iceberg=0", "-volume.max=1000", "-master.volumeSizeLimitMB=64",
			"-s3.localSocket=" + filepath.Join(dir, "s3.sock"), "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
		}
		for i, address := range append([]string{address}, others...) {
			_, port, _ := net.SplitHostPort(address)
			args = append(args, "-"+ports[i]+"="+port)
		}
		return Command(context.Background(), program, args...), nil
	})
}

func start(ctx context.Context, command func(address, dir string) (*exec.Cmd, error)) (*Server, error) {
	addresses, err := FreeAddresses(1)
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
