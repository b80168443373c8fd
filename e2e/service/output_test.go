package service

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestANATSOutputWithoutAURLUsesTheEmbeddedServer(t *testing.T) {
	r := newRig(t)
	r.serve()
	stream, err := r.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "logs", Subjects: []string{"logs"}})
	e2e.Must(t, err)
	r.one("a")
	job := func(name, subject string) string {
		return fmt.Sprintf("name: %s\ninput: {s3: {%s}}\noutput: {nats: {subject: %s}}", name, r.in.Options(), subject)
	}
	r.deploy(job("web", "logs"))
	r.wait(0, "trigger", "web")
	r.Run("run", r.File("here.yaml", job("here", "logs"))).Expect(0)
	r.Run("run", r.File("astray.yaml", job("astray", "elsewhere"))).Expect(1, "the embedded server, since the output has no url")

	info, err := stream.Info(t.Context())
	e2e.Must(t, err)
	if info.State.Msgs != 2 {
		t.Errorf("the stream has %d messages, want one from the worker and one from run", info.State.Msgs)
	}
}

func TestALongSpellOfRefusalsLosesNothing(t *testing.T) {
	for code, c := range map[string]struct{ status, retries int }{
		"AccessDenied": {http.StatusForbidden, 1},
		"ExpiredToken": {http.StatusBadRequest, 2},
	} {
		t.Run(code, func(t *testing.T) {
			r := newRig(t)
			r.out.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
				if step.Operation != "UploadPart" {
					return nil
				}
				return testbed.Refuse(c.status, code)
			})
			ids := r.in.Fill("logs/1-", 3, 10)
			worker := r.Serve()
			worker.AwaitReadiness(http.StatusOK)
			r.deploy(fmt.Sprintf("name: web\ninput: {s3: {%s, interval: 100ms}}\noutput: {s3: {%s, object-name: {name: web}, retry: {retries: %d, interval: 1ms}}}",
				r.in.Options(), r.out.Options(), c.retries))

			// The spell outlasts the retries, and more objects arrive during it.
			worker.AwaitStderr(fmt.Sprintf("(tried %d times)", c.retries+1))
			ids = append(ids, r.in.Fill("logs/2-", 1, 10)...)
			if status, why := worker.Get("/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(why, "output of web") {
				t.Errorf("/readyz says %d %s", status, why)
			}

			r.out.Proxy.SetHook(nil)
			r.awaitDelivered("web", ids)
			worker.AwaitReadiness(http.StatusOK)
			e2e.ExpectDelivered(t, r.out, "web", ids)
			r.Run("failures", "web").Expect(0, "no failed objects")
		})
	}
}
