// Package console_test uses the console as people do: in Chromium, on the built binary and a real S3 server.
package console_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// A rig is a worker with its console, and a bucket.
type rig struct {
	t      *testing.T
	home   *e2e.Home
	server *testbed.Server
	store  e2e.Store
	worker *e2e.Process
	// base is the console's URL, and link the one that serve printed.
	base, link, token string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, home: e2e.NewHome(t), server: testbed.S3(t)}
	r.store = e2e.NewStore(t, r.server)
	r.home.Env = []string{"AWS_ENDPOINT_URL=" + r.server.Endpoint} // for a draft that has no endpoint yet
	return r
}

// bucket makes one of a name that a test can type.
func (r *rig) bucket(name string) e2e.Store {
	store := r.store
	var err error
	store.Bucket, err = r.server.NewBucket(r.t.Context(), name)
	e2e.Must(r.t, err)
	return store
}

var invitation = regexp.MustCompile(`the console is at ((http://[^/]+/)(?:#token=(\w+))?)`)

func (r *rig) serve(args ...string) *rig {
	r.worker = r.home.Start(append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	r.worker.AwaitStderr("the console is at")
	found := invitation.FindStringSubmatch(r.worker.Stderr())
	r.link, r.base, r.token = found[1], found[2], found[3]
	return r
}

// job reads a prefix of the rig's bucket, and writes to the same bucket.
func (r *rig) job(name, prefix, more string) string {
	return fmt.Sprintf("name: %s\ninput:\n  s3: {%s, object-names: [%s]}\noutput:\n  s3: {%[2]s, object-name: {name: out/%[1]s}}\n%[4]s",
		name, r.store.Options(), prefix, more)
}

func (r *rig) deploy(text string, flags ...string) {
	r.t.Helper()
	r.home.Run(append([]string{"deploy", r.home.File("job.yaml", text)}, flags...)...).Expect(0)
}

// A reply is an answer of the API, read whole.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// fields is a request's body.
type fields map[string]any

// call makes a request such as "GET api/jobs" with the token. Headers are pairs of names and values.
func (r *rig) call(line string, body fields, headers ...string) reply {
	r.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	text, err := json.Marshal(body)
	e2e.Must(r.t, err)
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.base+path, bytes.NewReader(text))
	e2e.Must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	e2e.Must(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	e2e.Must(r.t, err)
	return reply{r.t, response.StatusCode, response.Header, string(answer)}
}

func (r reply) expect(status int, texts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Fatalf("the answer lacks %q: %s", text, r.body)
		}
	}
	return r
}

func (r reply) without(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(strings.ToLower(r.body), strings.ToLower(text)) {
			r.t.Errorf("the answer holds %q: %s", text, r.body)
		}
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	e2e.Must(r.t, json.Unmarshal([]byte(r.expect(http.StatusOK).body), &value))
	return value
}

// run triggers a job through the API, and waits for the run's end.
func (r *rig) run(job string, request fields) {
	r.t.Helper()
	queued := decode[struct{ Run string }](r.call("POST api/jobs/"+job+"/runs", request))
	r.call("GET api/jobs/"+job+"/runs/"+queued.Run, nil).expect(http.StatusOK, queued.Run, `"objects"`)
}

func (r *rig) status(job string) control.Status {
	r.t.Helper()
	return decode[control.Status](r.call("GET api/jobs/"+job, nil))
}
