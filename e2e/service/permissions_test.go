package service

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/internal/e2e"
)

func TestThePermissionsInTheManualAreEnough(t *testing.T) {
	r := newRig(t)
	page, err := os.ReadFile("../../docs/service.md")
	e2e.Must(r.t, err)
	config := regexp.MustCompile("(?s)```\n(authorization .*?)```").FindSubmatch(page)[1]
	options, err := server.ProcessConfigFile(r.File("nats.conf", "WORKER_PASSWORD: w\nSENDER_PASSWORD: s\n"+string(config)))
	e2e.Must(r.t, err)
	options.Host, options.Port, options.NoSigs, options.JetStream, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, true, t.TempDir()
	outside, err := server.NewServer(options)
	e2e.Must(r.t, err)
	outside.Start()
	t.Cleanup(outside.WaitForShutdown)
	t.Cleanup(outside.Shutdown)
	if !outside.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}

	r.Env = []string{"BUCKETLINE_NATS=nats://worker:w@" + outside.Addr().String()}
	worker := r.Start("serve", "--http", "127.0.0.1:0")
	ids := r.in.Fill("logs/", 2, 2)
	r.File("table.csv", "app,team\na,b\n")
	r.deploy(r.job("web-logs", "cron: '@yearly'", "actions: [{enrich: {lookup-file: table.csv, match: {field: app, column: app}}}]"))

	r.conn, err = nats.Connect("nats://sender:s@"+outside.Addr().String(), nats.CustomInboxPrefix("_SENDER"))
	e2e.Must(r.t, err)
	defer r.conn.Close()
	if kind, s := r.ask("web-logs", "bucketline.trigger.web-logs", `{"id": "a"}`); kind != "finished" {
		t.Fatalf("%+v", s)
	}
	e2e.ExpectDelivered(t, r.out, "web-logs/", ids)
	r.wait(0, "replay", "web-logs")
	r.status("web-logs")
	r.Run("remove", "web-logs").Expect(0)
	if log := worker.Stderr(); strings.Contains(strings.ToLower(log), "permission") {
		t.Error(log)
	}
}
