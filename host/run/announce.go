package run

import (
	"encoding/json"

	"github.com/nats-io/nats.go"
)

// AnnounceStart publishes a run's "started" event.
func AnnounceStart(conn *nats.Conn, s Summary) { announce(conn, "started", s) }

// AnnounceEnd publishes "finished" or "failed".
func AnnounceEnd(conn *nats.Conn, s Summary) {
	if s.Failed() {
		announce(conn, "failed", s)
	} else {
		announce(conn, "finished", s)
	}
}

func announce(conn *nats.Conn, what string, s Summary) {
	if body, err := json.Marshal(s); err == nil && !s.DryRun {
		_ = conn.Publish("bucketline.events."+s.Job+"."+what, body) // An event is a hint, on which no delivery rests.
	}
}
