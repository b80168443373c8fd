// Package upgrade opens the state folders that releases have written.
//
// A release adds its own, which never changes afterwards:
//
//	go test ./e2e/upgrade -write 0.1.0
package upgrade

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

var write = flag.String("write", "", "write the state folder of this `release` to testdata")

// The jobs name no endpoint, and fingerprints hold none, so they fit any server with the same objects.
const (
	plainJob = `name: %s
input: {s3: {bucket-name: raw, object-names: [%[1]s/]}}
output: {s3: {bucket-name: clean, object-name: {name: %[1]s}, retry: {retries: 0}}}
`
	deployedJob = `name: deployed
input: {s3: {bucket-name: raw, object-names: [deployed/], window: {start-time: 2020-01-01}, lateness: 36500d}}
actions: [{enrich: {lookup-file: table.csv, match: {field: app, column: app}}}]
output: {s3: {bucket-name: clean, object-name: {name: deployed}}}
`
)

// A world is a server with the objects that every state folder was written for.
type world struct {
	*e2e.Home
	t          *testing.T
	raw, clean e2e.Store
}

func newWorld(t *testing.T) *world {
	server, err := testbed.StartVersity(t.Context())
	e2e.Must(t, err)
	t.Cleanup(server.Stop)
	w := &world{Home: e2e.NewHome(t), t: t, raw: e2e.NamedStore(t, server, "raw"), clean: e2e.NamedStore(t, server, "clean")}
	w.Env = []string{"AWS_ENDPOINT_URL=" + w.clean.Proxy.Endpoint}
	for _, key := range []string{"open/a", "open/b", "deployed/a"} {
		w.put(key)
	}
	w.raw.Put("finished/a.json", []byte("{\"id\": \"a\"}\n{broken\n"))
	w.raw.Put("finished/cut.gz", []byte("\x1f\x8b\x08\x00"))
	return w
}

func (w *world) put(key string) { w.raw.Put(key, fmt.Appendf(nil, `{"id": %q, "app": "shop"}`, key)) }

func (w *world) run(name string) e2e.Result { return w.Run("run", "--json", w.Job(plainJob, name)) }

func writeState(t *testing.T, path string) {
	w := newWorld(t)
	w.run("finished").Expect(1)
	w.clean.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "CreateMultipartUpload" {
			return testbed.Refuse(http.StatusForbidden, "AccessDenied")
		}
		return nil
	})
	w.run("open").Expect(1)
	w.clean.Proxy.SetHook(nil)

	for _, team := range []string{"first", "second"} {
		w.File("table.csv", "app,team\nshop,"+team+"\n")
		w.Run("deploy", w.File("job.yaml", deployedJob)).Expect(0)
	}
	worker := w.Start("serve", "--http", "127.0.0.1:0")
	worker.AwaitStderr("is live")
	e2e.Await(t, "the object's window", func() bool {
		w.Run("trigger", "deployed", "--wait").Expect(0)
		return len(w.clean.Objects("deployed/")) > 0
	})
	worker.Signal(syscall.SIGTERM)
	worker.Wait().Expect(0)

	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	e2e.Must(t, zipper.AddFS(os.DirFS(filepath.Join(w.State, "nats"))))
	e2e.Must(t, zipper.Close())
	e2e.Must(t, os.WriteFile(path, archive.Bytes(), 0o644))
}

func TestEachReleasesStateOpensWhole(t *testing.T) {
	if *write != "" {
		writeState(t, filepath.Join("testdata", *write+".zip"))
	}
	archives, _ := filepath.Glob("testdata/*.zip")
	if len(archives) == 0 {
		t.Fatal("testdata holds no state folder")
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t)
			archive, err := zip.OpenReader(path)
			e2e.Must(t, err)
			defer archive.Close()
			e2e.Must(t, os.CopyFS(filepath.Join(w.State, "nats"), archive))
			w.checkFinishedJob()
			w.checkOpenTask()
			w.checkDeployedJob()
		})
	}
}

func (w *world) checkFinishedJob() {
	if s := w.run("finished").Expect(1).Summary(); s.Objects.Skipped[plan.Delivered] != 1 || s.Objects.FailedEarlier != 1 {
		w.t.Errorf("the finished job: %+v", s)
	}
	if rejects := w.Run("rejects", "finished", "--show").Expect(0).Stdout; !strings.Contains(rejects, "{broken") {
		w.t.Errorf("its rejects: %s", rejects)
	}
}

// With the listing refused, only the task can know of the objects.
func (w *world) checkOpenTask() {
	w.clean.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "ListObjectsV2" && step.Bucket == "raw" {
			return testbed.Refuse(http.StatusForbidden, "AccessDenied")
		}
		return nil
	})
	w.run("open").Expect(1)
	w.clean.Proxy.SetHook(nil)
	e2e.ExpectDelivered(w.t, w.clean, "open/", []string{"open/a", "open/b"})
}

func (w *world) checkDeployedJob() {
	var s control.Status
	e2e.Must(w.t, json.Unmarshal([]byte(w.Run("status", "deployed", "--json").Expect(0).Stdout), &s))
	if s.Live != 2 || s.Mark.IsZero() || s.LastRun == nil || s.LastRun.Events.Written != 1 {
		w.t.Errorf("the deployed job: %+v", s)
	}
	w.Run("rollback", "deployed").Expect(0, "revision 1 is live")
	w.put("deployed/new")
	w.Start("serve", "--http", "127.0.0.1:0")
	e2e.Await(w.t, "the new object's window", func() bool {
		w.Run("trigger", "deployed", "--wait").Expect(0)
		return len(w.clean.Objects("deployed/")) > 0
	})
	e2e.ExpectDelivered(w.t, w.clean, "deployed/", []string{"deployed/new"})
	if teams, err := e2e.Values(w.clean, "deployed/", "team"); err != nil || !slices.Equal(teams, []string{"first"}) {
		w.t.Errorf("the first revision's lookup file gives %v, %v", teams, err)
	}
}
