package service

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/internal/e2e"
)

func stamping(version string) string {
	return "actions: [{add: {output-fields: {version: " + version + "}}}]"
}

// expectVersion delivers one new object, and fails unless that version of the job did.
func (r *rig) expectVersion(version string) {
	r.t.Helper()
	count := func() int {
		return len(slices.DeleteFunc(r.values("web/", "version"), func(v string) bool { return v != version }))
	}
	before := count()
	r.one("logs/" + strings.Repeat("x", 1+len(r.out.Objects("web/"))))
	if r.wait(0, "trigger", "web"); count() != before+1 {
		r.t.Fatalf("the output has the versions %v, want one more %s", r.values("web/", "version"), version)
	}
}

func TestStagePromoteAndRollBack(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.deploy(r.job("web", "", stamping("one"))).Expect(0, "revision 1 is live")
	r.Run("rollback", "web").Expect(2, "no earlier revision")
	r.Run("deploy", "web").Expect(2, "no staged revision")
	r.deploy(r.job("web", "", stamping(`"{{v}}"`)), "--stage", "--set", "v=two").Expect(0, "revision 2 is staged")
	r.expectVersion("one")
	r.Run("deploy", "web").Expect(0, "revision 2 is live")
	r.expectVersion("two")
	r.deploy(r.job("web", "", stamping("three")))
	r.Run("rollback", "web").Expect(0, "revision 2 is live")
	r.Run("rollback", "web").Expect(0, "revision 1 is live")
	r.expectVersion("one")
	r.Run("rollback", "web", "--to", "3").Expect(0)
	r.expectVersion("three")
	r.Run("rollback", "web", "--to", "9").Expect(2, "no revision 9")
	r.Run("run", "job.yaml").Expect(1, "is deployed on this NATS")
}

func TestABadPutLeavesTheLastGoodJobRunningEvenAfterARestart(t *testing.T) {
	r := newRig(t)
	worker := r.serve()
	r.put(r.job("web", "", stamping("good")))
	e2e.Await(t, "the put", func() bool { return r.Run("status", "web").Code == 0 })
	for text, want := range map[string]string{
		"name: [":                         "web:1:",
		r.job("web", "intervall: 1s", ""): `did you mean "interval"`,
		r.job("other", "", ""):            "they must be the same",
		r.job("web", "access-key: a, secret-key: hunter2hunter2", ""): "cannot hold a secret's value",
	} {
		r.put(text)
		e2e.Await(t, "status to say "+want, func() bool { return strings.Contains(r.Run("status", "web").Stdout, want) })
	}
	worker.Signal(syscall.SIGTERM)
	worker.Wait().Expect(0)
	r.serve()
	r.expectVersion("good")

	r.put(r.job("web", "", stamping("mended")))
	r.expectVersion("mended")
	if s := r.status("web"); len(s.Problems) > 0 || s.Live != 2 {
		t.Errorf("%+v", s)
	}
}

func TestPauseKeepsTriggersAndRemoveKeepsFingerprints(t *testing.T) {
	r := newRig(t)
	r.serve()
	ids := r.in.Fill("logs/", 2, 3)
	r.deploy(r.job("web", "", ""))
	r.Run("pause", "web").Expect(0)
	r.Run("trigger", "web").Expect(0, "kept until it can start (paused)")
	if s := r.status("web"); s.State != control.Paused || s.Triggers != 1 || len(r.out.Objects("")) > 0 {
		t.Fatalf("%+v", s)
	}
	r.Run("resume", "web").Expect(0)
	r.awaitDelivered("web/", ids)

	r.Run("remove", "web").Expect(0)
	for _, command := range []string{"status", "trigger", "pause", "remove", "replay"} {
		r.Run(command, "web").Expect(2, `no job named "web" is deployed`)
	}
	r.deploy(r.job("web", "", "")).Expect(0, "revision 1 is live")
	ids = append(ids, r.one("logs/new"))
	r.wait(0, "trigger", "web")
	e2e.ExpectDelivered(t, r.out, "web/", ids)
}

func TestFilesTravelWithTheirRevisionAndSecretsDoNot(t *testing.T) {
	r := newRig(t)
	const secret = "a-value-that-nats-never-sees"
	r.Env = []string{"BUCKETLINE_SECRET_SALT=" + secret}
	worker := r.serve()
	r.Env = nil
	job := r.job("web", "", `actions:
  - add: {output-fields: {k: a}}
  - enrich: {lookup-file: table.csv, match: {field: k, column: k}}
  - mask: {fields: k, hmac-key: "${secret|salt}"}`)
	for _, version := range []string{"one", "two"} {
		table := r.File("table.csv", "k,version\na,"+version+"\n")
		r.deploy(job)
		e2e.Must(r.t, os.Remove(table))
		r.expectVersion(version)
	}
	r.Run("rollback", "web").Expect(0)
	r.expectVersion("one")
	r.put(job + "description: a plain put keeps the files\n")
	r.expectVersion("one")

	literal := r.File("literal.yaml", r.job("web", "access-key: a, secret-key: "+secret, ""))
	r.Run("deploy", literal).Expect(2, "literal.yaml:2:", "${secret|NAME}")
	worker.Signal(syscall.SIGTERM)
	log := worker.Wait().Stderr
	e2e.Must(r.t, fs.WalkDir(os.DirFS(r.State), ".", func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(filepath.Join(r.State, path)); bytes.Contains(data, []byte(secret)) || strings.Contains(log, secret) {
			t.Errorf("the secret is in %s or the log", path)
		}
		return err
	}))
}
