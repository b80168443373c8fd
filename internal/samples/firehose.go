package samples

import (
	"encoding/base64"
	"fmt"
	"time"
)

func (m *Maker) firehoseKey(prefix, ending string) string {
	return prefix + m.now.Format("2006/01/02/15/") + "events-1-" + m.now.Format("2006-01-02-15-04-05-") + m.uuid() + ending
}

func (m *Maker) appEvent(int) string {
	return fmt.Sprintf(`{"time":"%s","level":"%s","id":"%s","message":"%s"}`,
		m.tick().Format(time.RFC3339Nano), m.pick("debug", "info", "info", "error"), m.uuid(), m.pick("order placed", "cache miss", "bad token }{"))
}

// Firehose is JSON objects with nothing between them, under a key with no ending.
func (m *Maker) Firehose(events int) Object {
	return Object{m.firehoseKey("firehose/", ""), []byte(join(events, "", m.appEvent)), events}
}

// FirehoseGzip is the same in gzip.
func (m *Maker) FirehoseGzip(events int) Object {
	plain := m.Firehose(events)
	return Object{plain.Key + ".gz", gzipped(string(plain.Body)), events}
}

// Subscription is CloudWatch Logs through Firehose: one gzip member for each envelope of up to
// three logEvents, under a key with no ending. The first envelope is a health check, whose one
// event is not counted in Events.
func (m *Maker) Subscription(events int) Object {
	key := m.firehoseKey("cloudwatch/", "")
	envelopes := []string{fmt.Sprintf(`{"messageType":"CONTROL_MESSAGE","owner":"CloudwatchLogs","logGroup":"","logStream":"","subscriptionFilters":[],`+
		`"logEvents":[{"id":"","timestamp":%d,"message":"CWL CONTROL MESSAGE: Checking health of destination Firehose."}]}`, m.tick().UnixMilli())}
	for left := events; left > 0; left -= 3 {
		logEvents := join(min(left, 3), ",", func(i int) string {
			message := m.appEvent(i)
			return fmt.Sprintf(`{"id":"%s","timestamp":%d,"message":%q}`, m.letters("0123456789", 56), m.now.UnixMilli(), message)
		})
		envelopes = append(envelopes, fmt.Sprintf(`{"messageType":"DATA_MESSAGE","owner":"%s","logGroup":"/aws/lambda/%s","logStream":"%s/[$LATEST]%s",`+
			`"subscriptionFilters":["all"],"logEvents":[%s]}`, Account, m.pick("orders", "billing"), m.day(), m.hex(32), logEvents))
	}
	return Object{key, gzipped(envelopes...), events}
}

// SubscriptionGzip is the same, compressed once more by Firehose.
func (m *Maker) SubscriptionGzip(events int) Object {
	once := m.Subscription(events)
	return Object{once.Key + ".gz", gzipped(string(once.Body)), events}
}

// FirehoseFailures is JSON Lines about records that a Lambda function failed on. Each has its record in rawData, in base64.
func (m *Maker) FirehoseFailures(events int) Object {
	key := m.firehoseKey("processing-failed/", "")
	body := lines(events, func(i int) string {
		raw := base64.StdEncoding.EncodeToString([]byte(m.appEvent(i)))
		return fmt.Sprintf(`{"attemptsMade":4,"arrivalTimestamp":%d,"errorCode":"Lambda.FunctionError","errorMessage":"The function returned an error.",`+
			`"attemptEndingTimestamp":%d,"rawData":"%s","lambdaArn":"arn:aws:lambda:%s:%s:function:transform:$LATEST"}`,
			m.now.UnixMilli(), m.now.Add(time.Minute).UnixMilli(), raw, Region, Account)
	})
	return Object{key, []byte(body), events}
}
