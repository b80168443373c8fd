package trigger

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

// Notified is an object that a store says it has created.
type Notified struct{ Bucket, Key string }

// A notification has the fields of every shape: S3's and MinIO's own, that inside
// SNS's envelope, and EventBridge's.
type notification struct {
	Records []struct {
		EventName string       `json:"eventName"`
		S3        *objectEvent `json:"s3"`
	}
	Event string

	TopicArn, Message string

	Source     string      `json:"source"`
	DetailType string      `json:"detail-type"`
	Detail     objectEvent `json:"detail"`
}

type objectEvent struct {
	Bucket struct{ Name string }
	Object struct{ Key string }
}

// parseNotification gives nil for any other message, and an empty list for a
// notification of anything but a new object.
func parseNotification(message []byte) ([]Notified, error) {
	var n notification
	_ = json.Unmarshal(message, &n) // Whatever does not fit is some other message.
	if n.TopicArn != "" {
		inner := n.Message
		n = notification{}
		_ = json.Unmarshal([]byte(inner), &n)
	}

	var created []objectEvent
	switch {
	case n.Event == "s3:TestEvent":
	case n.Source == "aws.s3":
		if n.DetailType == "Object Created" || n.DetailType == "Object Restore Completed" {
			created = append(created, n.Detail)
		}
	case len(n.Records) > 0 && n.Records[0].S3 != nil:
		for _, record := range n.Records {
			name := strings.TrimPrefix(record.EventName, "s3:")
			if record.S3 != nil && (strings.HasPrefix(name, "ObjectCreated:") || name == "ObjectRestore:Completed") {
				created = append(created, *record.S3)
			}
		}
	default:
		return nil, nil
	}

	notified := make([]Notified, len(created))
	for i, e := range created {
		key, err := url.QueryUnescape(e.Object.Key)
		if err != nil || key == "" {
			return nil, fmt.Errorf("the notification's key %q is not a URL-encoded key", e.Object.Key)
		}
		notified[i] = Notified{Bucket: e.Bucket.Name, Key: key}
	}
	return notified, nil
}
