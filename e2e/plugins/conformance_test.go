// Package plugins tests the commands for plugin authors, and holds every plugin of
// ours to the conformance checks, through the built binary.
package plugins

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/splunkmock"
	"github.com/bucketline/bucketline/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// conform runs "plugin test", and expects so many checks to pass and exactly those named to be skipped.
func conform(t *testing.T, home *e2e.Home, passes int, skips []string, args ...string) {
	t.Helper()
	result := home.Run(append([]string{"plugin", "test", "--json"}, args...)...)
	verdicts := map[string][]string{}
	for line := range strings.Lines(result.Stdout) {
		var r struct{ Check, Verdict, Reason string }
		if json.Unmarshal([]byte(line), &r) != nil || r.Check == "" {
			continue // the print output's events
		}
		if verdicts[r.Verdict] = append(verdicts[r.Verdict], r.Check); r.Verdict == "fail" {
			t.Errorf("%s: %s", r.Check, r.Reason)
		}
	}
	result.Expect(0)
	if len(verdicts["pass"]) != passes || !slices.Equal(verdicts["skip"], skips) {
		t.Errorf("want %d passes and the skips %q, got %q", passes, skips, verdicts)
	}
}

// The checks of an input, and of a staged output that is an input too.
const sourceChecks, storeChecks = 13, 23

func TestS3Conforms(t *testing.T) {
	t.Parallel()
	server := testbed.S3(t)
	bucket := must(server.NewBucket(t.Context(), ""))
	options := func(bucket string) string {
		return fmt.Sprintf(`{bucket-name: %s, endpoint: %q, access-key: "${secret|s3-access}", secret-key: "${secret|s3-secret}"}`, bucket, server.Endpoint)
	}
	misconfigured := strings.Replace(options(bucket.Name), "${secret|s3-secret}", "wrong-secret", 1)
	conform(t, e2e.NewHome(t), storeChecks, nil, "s3", "--options", options(bucket.Name), "--misconfigured", misconfigured)
	if objects, uploads := must(bucket.List(t.Context(), "")), must(bucket.OpenUploads(t.Context())); len(objects)+len(uploads) > 0 {
		t.Errorf("left behind: %v, %v", objects, uploads)
	}
}

func TestFileConforms(t *testing.T) {
	t.Parallel()
	home := e2e.NewHome(t)
	home.File("a-file", "")
	conform(t, home, storeChecks, nil, "file", "--options", "path: store", "--misconfigured", "path: a-file")
}

func TestPrintConforms(t *testing.T) {
	conform(t, e2e.NewHome(t), 4, []string{"bad configuration"}, "print")
}

func TestHTTPConforms(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path != "/test" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	conform(t, e2e.NewHome(t), 5, nil, "http", "--options", "url: "+server.URL+"/${app}", "--misconfigured", "url: "+server.URL)
}

func TestSplunkConforms(t *testing.T) {
	collector := &splunkmock.Collector{Token: "right"}
	server := httptest.NewServer(collector)
	defer server.Close()
	conform(t, e2e.NewHome(t), 4, nil, "splunk-hec",
		"--options", fmt.Sprintf("{url: %q, token: right}", server.URL), "--misconfigured", fmt.Sprintf("{url: %q, token: wrong}", server.URL))
	if len(collector.Events()) == 0 {
		t.Error("the collector has no events")
	}
}

func TestNATSConforms(t *testing.T) {
	url := testbed.StartNATS(t, 1).URL
	conn := must(nats.Connect(url))
	defer conn.Close()
	stream := must(must(jetstream.New(conn)).CreateStream(t.Context(), jetstream.StreamConfig{Name: "logs", Subjects: []string{"logs.*"}}))
	conform(t, e2e.NewHome(t), 4, nil, "nats",
		"--options", fmt.Sprintf(`{url: %q, subject: "logs.${app}"}`, url), "--misconfigured", fmt.Sprintf("{url: %q, subject: no.stream}", url))
	if must(stream.Info(t.Context())).State.Msgs == 0 {
		t.Error("the stream has no messages")
	}
}

func TestNodePluginConforms(t *testing.T) {
	dir := filepath.Join(must(testbed.Root()), "plugin-examples", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil && os.Getenv("BUCKETLINE_TEST_NODE") == "" {
		t.Skip(`needs Node.js, and "npm ci" in plugin-examples/node`)
	}
	t.Parallel()
	home := e2e.NewHome(t)
	home.File("store/a.json", `{"from":"node"}`)
	executable := filepath.Join(dir, "bucketline-plugin-folder")
	conform(t, home, sourceChecks, nil, executable,
		"--options", "path: store", "--misconfigured", "path: nowhere", "--companion", "file", "--companion-options", "path: store")

	job := home.Job("name: node\ninput: {folder: {path: store}}\noutput: print")
	if got := home.Run("run", job, "--plugins", dir).Expect(0).Stdout; got != `{"from":"node"}`+"\n" {
		t.Errorf("the job printed %q", got)
	}
}
