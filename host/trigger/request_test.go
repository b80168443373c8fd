package trigger_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/trigger"
)

func TestMalformedTriggers(t *testing.T) {
	for message, want := range map[string]string{
		`go`:                     "JSON object",
		`["a"]`:                  "JSON object",
		`{"form": "2026-12-01"}`: `did you mean "from"`,
		`{"from": "Tuesday"}`:    "expected a time",
		`{"from": "2026-12-02", "to": "2026-12-01"}`:                                          "not before",
		`{"from": "2026-12-02", "event-time": "t"}`:                                           "needs replay",
		`{"replay": true, "event-time": "t"}`:                                                 "needs from or to",
		`{"output": "ab"}`:                                                                    "needs replay",
		`{"id": "` + strings.Repeat("x", 300) + `"}`:                                          "256 bytes",
		`{"id": "` + strings.Repeat("x", 300<<10) + `"}`:                                      "256 KiB",
		`{"Records": [{"eventName": "ObjectCreated:Put", "s3": {"object": {"key": "%zz"}}}]}`: "URL-encoded",
	} {
		if _, err := trigger.ParseTrigger([]byte(message), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %.200v, want %q", message, err, want)
		}
	}
	if r, err := trigger.ParseTrigger([]byte(`{"id": "a", "to": 3}`), false); err == nil || r.ID != "a" {
		t.Errorf("a refused trigger has the id %q, with %v", r.ID, err)
	}
}

func TestOwnFieldsAreForJobsThatReadThem(t *testing.T) {
	const message = `{"id": "a", "path": "logs/x"}`
	r, err := trigger.ParseTrigger([]byte(message), true)
	if err != nil || r.ID != "a" || string(r.Message) != message {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestAHeardMessageSteersNothing(t *testing.T) {
	for _, message := range []string{`{"replay": true, "id": "a", "from": "2026-12-01"}`, `plain text`, ``, `{"Records": [1]}`} {
		if r, err := trigger.ParseMessage([]byte(message)); err != nil || !r.Plain() || r.ID != "" {
			t.Errorf("%s: %+v, %v", message, r, err)
		}
	}
}

func TestNotifications(t *testing.T) {
	record := func(name, key string) string {
		return fmt.Sprintf(`{"eventName": %q, "s3": {"bucket": {"name": "raw"}, "object": {"key": %q, "size": 1}}}`, name, key)
	}
	native := `{"Records": [` + record("ObjectCreated:Put", "logs/a+b%2Bc.gz") + `,` + record("ObjectRemoved:Delete", "gone") + `]}`
	for message, want := range map[string]string{
		native: "[{raw logs/a b+c.gz}]",
		`{"Type": "Notification", "TopicArn": "arn:aws:sns:x", "Message": ` + strconv.Quote(native) + `}`:                                 "[{raw logs/a b+c.gz}]",
		`{"EventName": "s3:ObjectCreated:Put", "Key": "raw/a/é", "Records": [` + record("s3:ObjectCreated:Put", "a%2F%C3%A9") + `]}`:      "[{raw a/é}]",
		`{"id": "1", "source": "aws.s3", "detail-type": "Object Created", "detail": {"bucket": {"name": "raw"}, "object": {"key": "k"}}}`: "[{raw k}]",
		`{"source": "aws.s3", "detail-type": "Object Deleted", "detail": {"bucket": {"name": "raw"}, "object": {"key": "k"}}}`:            "[]",
		`{"Service": "Amazon S3", "Event": "s3:TestEvent"}`:                                                                               "[]",
	} {
		r, err := trigger.ParseTrigger([]byte(message), false)
		if got := fmt.Sprint(r.Notified); err != nil || r.Notified == nil || got != want {
			t.Errorf("%s: %s, %v; want %s", message, got, err, want)
		}
	}
}

func TestOneReplayHasOneName(t *testing.T) {
	name := func(fields string) string {
		r, err := trigger.ParseTrigger([]byte(`{"replay": true, `+fields+`}`), true)
		if err != nil {
			t.Fatal(err)
		}
		return r.ReplayName(true)
	}
	const base = `"from": "2026-12-01", "object-names": ["a", "b"]`
	if name(base) != name(`"id": "x", "dry-run": true, "object-names": ["b", "a"], "from": "2026-12-01T01:00:00+01:00"`) {
		t.Error("the same replay, spelt otherwise, has another name")
	}
	for _, more := range []string{`"to": "2026-12-02"`, `"event-time": "t"`, `"output": "ab"`, `"path": "p"`} {
		if name(base) == name(base+", "+more) {
			t.Errorf("%s leaves the name as it was", more)
		}
	}
}

// A trigger that is accepted means the same after it has been written out and read again.
func FuzzParseTrigger(f *testing.F) {
	f.Add([]byte(`{"id": "a", "object-names": "logs/", "from": "2026-12-01", "to": "2026-12-02 10:00 +0200", "replay": true, "event-time": "a[0].b"}`))
	f.Add([]byte(`{"TopicArn": "a", "Message": "{\"Records\": [{\"eventName\": \"ObjectCreated:Put\", \"s3\": {\"object\": {\"key\": \"a\"}}}]}"}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		r, err := trigger.ParseTrigger(message, false)
		if err != nil || r.Notified != nil {
			return
		}
		r.Message = nil
		text, err := r.JSON()
		if err != nil {
			return // a time that RFC 3339 cannot write
		}
		again, err := trigger.ParseTrigger(text, false)
		if err != nil || again.ID != r.ID || again.Replay != r.Replay || again.ReplayName(false) != r.ReplayName(false) {
			t.Fatalf("%s became %s: %+v, %v", message, text, again, err)
		}
	})
}
