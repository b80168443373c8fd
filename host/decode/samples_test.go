package decode_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/samples"
)

func withFields(names string) string {
	return fmt.Sprintf(`{"payload-mode":"csv","csv":{"null-value":"-","fields":%s}}`, must(json.Marshal(strings.Fields(names))))
}

func TestEachProducerReadsRight(t *testing.T) {
	const n, logEvents, dashes = 20, `{"events-field":"logEvents"}`, `{"payload-mode":"csv","csv":{"null-value":"-"}}`
	m := samples.New(1)
	for _, test := range []struct {
		object  samples.Object
		options string
		// every event has this text, and some event has that.
		every, some string
		// healthChecks come on top of the object's events.
		healthChecks int
	}{
		{object: m.CloudTrail(n), options: records, every: `{"eventVersion":"1.09",`, some: `"Tagging":{},`},
		{object: m.WAF(n), every: `"httpRequest":{`, some: `"action":"BLOCK"`},
		{object: m.Logpush(n), every: `"EdgeStartTimestamp":17723`, some: `"EdgeResponseStatus":200`},
		{object: m.GuardDuty(n), every: `"accountId":"012345678901"`, some: `"severity":8`},
		{object: m.Config(n), options: `{"events-field":"configurationItems"}`, every: `{"configurationItemCaptureTime":`, some: "NON_COMPLIANT"},
		{object: m.Firehose(n), every: `{"time":`, some: "}{"},
		{object: m.FirehoseGzip(n), every: `{"time":`, some: "}{"},
		{object: m.Subscription(n), options: logEvents, every: `{"id":`, some: `"message":"{\"time\"`, healthChecks: 1},
		{object: m.SubscriptionGzip(n), options: logEvents, every: `{"id":`, some: "CWL CONTROL MESSAGE", healthChecks: 1},
		{object: m.FirehoseFailures(n), every: `"rawData":"eyJ`, some: `"attemptsMade":4`},
		{object: m.FlowLog(n), options: dashes, every: `{"version":"2","account-id":"012345678901",`, some: `"action":null,"log-status":"NODATA"}`},
		{object: m.FlowLogParquet(n), every: `{"version":2,"account_id":"012345678901",`, some: `"log_status":"OK"}`},
		{object: m.ALB(n), every: `{"_raw":"h2 2026-`, some: `\\x22`},
		{object: m.ALB(n), options: withFields(samples.ALBFields), every: `"actions_executed":"waf,forward",`, some: `"column_34":"10.0.0.7","column_35":null,"column_36":null}`},
		{object: m.CloudFront(n), options: dashes, every: `"sc-content-len":"512","sc-range-start":null,"sc-range-end":null}`, some: `"sc-status":"000"`},
		{object: m.S3Access(n), options: withFields(samples.S3AccessFields), every: `+0000","remote_ip":"`, some: `"tls_version":"TLSv1.2","access_point_arn":null,"column_26":"Yes"}`},
		{object: m.CostReport(n)[0], every: `"lineItem/LineItemDescription":"$0.004 per 10,000 GET requests"`, some: `"product/attribute20":"Standard"`},
		{object: m.CostReportZip(n)[0], every: `"product/attribute107":""}`, some: `"product/attribute1":"Standard"`},
		{object: m.Spark(n)[0], every: `"placed":"2026-03-01T10:`, some: `"total":12.34,"items":["book"]}`},
	} {
		got := read(t, test.options, test.object.Key, string(test.object.Body))
		if len(got.events) != test.object.Events+test.healthChecks || len(got.rejected) > 0 {
			t.Errorf("%s: %d events, and rejected %q", test.object.Key, len(got.events), got.rejections())
		}
		if i := slices.IndexFunc(got.events, func(e string) bool { return !strings.Contains(e, test.every) }); i >= 0 {
			t.Errorf("%s: %s lacks %s", test.object.Key, got.events[i], test.every)
		}
		if !strings.Contains(lines(got.events...), test.some) {
			t.Errorf("%s: no event has %s", test.object.Key, test.some)
		}
	}
}

func TestWhatLiesBesideTheLogsIsRejected(t *testing.T) {
	m := samples.New(1)
	digest := m.CloudTrailDigest()
	reading{
		options: records, key: digest.Key, body: string(digest.Body),
		rejected: []string{"line 1: " + string(gunzip(t, digest.Body))}, reason: "exclude-regex",
	}.check(t)
	token := m.LogpushChallenge()
	reading{options: asJSON, key: token.Key, body: string(token.Body), rejected: []string{"line 1: " + string(token.Body)}}.check(t)
}

func TestAStrayQuoteInAnAccessLogSpoilsOnlyItsLine(t *testing.T) {
	log := samples.New(1).S3AccessWithStrayQuote(5)
	got := read(t, withFields(samples.S3AccessFields), log.Key, string(log.Body))
	first, _, _ := strings.Cut(string(log.Body), "\n")
	if rejected := got.rejections(); !slices.Equal(rejected, []string{"record 1, line 1: " + first}) {
		t.Errorf("rejected %q", rejected)
	}
	if aligned := strings.Count(lines(got.events...), `"signature_version":"SigV4"`); aligned != 4 {
		t.Errorf("%d aligned events in %q", aligned, got.events)
	}
}

func TestSamplesSavedAgainGiveTheSameEvents(t *testing.T) {
	m := samples.New(2)
	for _, sample := range []struct {
		object  samples.Object
		options string
	}{
		{m.CloudTrail(8), records}, {m.WAF(8), ""}, {m.FirehoseGzip(8), ""}, {m.ALB(8), ""},
		{m.FlowLog(12), asCSV}, {m.CloudFront(8), asCSV}, {m.CostReport(8)[0], ""},
	} {
		key, text := sample.object.Key, string(gunzip(t, sample.object.Body))
		want := read(t, sample.options, key, text).events
		for how, body := range map[string]string{
			"with a byte-order mark": "\ufeff" + text,
			"in UTF-16":              gzipped(utf16LE("\ufeff" + text)),
			"with CRLF":              strings.ReplaceAll(text, "\n", "\r\n"),
			"with empty rows":        "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
			"in a zip":               zipped(0, key, text),
		} {
			got := read(t, sample.options, strings.ToUpper(key), body)
			if len(want) != sample.object.Events || !slices.Equal(got.events, want) || len(got.rejected) > 0 {
				t.Errorf("%s %s: events %.200q, rejected %.200q", key, how, got.events, got.rejections())
			}
		}
	}
}

func TestASeedGivesTheSameSample(t *testing.T) {
	if a, b := samples.New(3).Spark(5), samples.New(3).Spark(5); !reflect.DeepEqual(a, b) {
		t.Error("two samples from one seed differ")
	}
}
