package action_test

import (
	"fmt"
	"strings"
	"testing"
)

const albLine = `h2 2026-03-01T10:04:52.317513Z app/web/0123456789abcdef [2001:db8::1]:64002 10.0.0.11:443 0.001 0.020 0.000 200 - 310 988 ` +
	`"GET https://example.com:443/a?q=\x22 HTTP/2.0" "Agent/1.0 (X; Y)" TLS_AES_128_GCM_SHA256 TLSv1.3 ` +
	`arn:aws:elasticloadbalancing:eu-west-1:012345678901:targetgroup/tg/0a1b "Root=1-00000000-000000000000000000000001" "example.com" ` +
	`"session-reused" 0 2026-03-01T10:04:52.296000Z "waf,forward" "-" "-" "10.0.0.11:443" "200" "-" "-"`

const albColumns = `{csv: {delimiter: " ", null-value: "-", fields: [type, time, elb, client, target, request_time, target_time, response_time,
  status, target_status, received, sent, request, agent, cipher, protocol, group, trace, domain, cert, priority, created, executed,
  redirect, error, targets, statuses, class, class_reason, connection, host, uri, transform]}}`

func TestALBLines(t *testing.T) {
	const actions = albColumns + `, {convert: {fields: {status: int, target_status: int}}},
  {keep: {fields: [client, status, target_status, request, class_reason, connection, _36]}}`
	const want = `{"client":"[2001:db8::1]:64002","status":200,"target_status":null,"request":"GET https://example.com:443/a?q=\\x22 HTTP/2.0","class_reason":null`
	check(t, []example{
		{actions, raw(albLine), want + `}`},
		{actions, raw(albLine + ` TID_00ff`), want + `,"connection":"TID_00ff"}`},
		{actions, raw(albLine + ` TID_00ff "-" "-" "-" 10.0.0.1 "-" "new"`), want + `,"connection":"TID_00ff","_36":"new"}`},
	})
}

func TestS3AccessLog(t *testing.T) {
	const actions = `{csv: {delimiter: " ", null-value: "-", fields: [bucket, time, request, status, agent, version, tls]}},
  {time: {input-field: time}}, {keep: {fields: [time, agent, tls]}}`
	line := func(agent string) string {
		return raw(`demo [01/Mar/2026:10:04:52 +0100] "GET /a HTTP/1.1" 200 ` + agent + ` - TLSv1.2`)
	}
	check(t, []example{
		{actions, line(`"Agent/1.0 (X)"`), `{"time":"2026-03-01T09:04:52Z","agent":"Agent/1.0 (X)","tls":"TLSv1.2"}`},
		{actions, line(`"Safari/604.1""`) + line(`"a"b"`), "!quote\n!quote"},
	})
}

func TestVPCFlowLog(t *testing.T) {
	actions := `{csv: {delimiter: " ", null-value: "-", fields: [account-id, srcaddr, bytes, start, log-status]}},
  {convert: {fields: {bytes: int, start: int}}}, ` + enrich(t, networks, `match: {field: srcaddr, column: range, type: cidr}, add: {src-site: site}`) +
		`, {filter: {condition: '$env["log-status"] != "SKIPDATA"'}}`
	check(t, []example{{actions, raw(`012345678901 10.0.0.5 3400 1772409480 OK`) + raw(`unknown - - 1772409540 NODATA`) + raw(`unknown - - 1 SKIPDATA`),
		`{"account-id":"012345678901","srcaddr":"10.0.0.5","bytes":3400,"start":1772409480,"log-status":"OK","src-site":"corp"}` + "\n" +
			`{"account-id":"unknown","srcaddr":null,"bytes":null,"start":1772409540,"log-status":"NODATA"}`}})
}

func TestWAFCookie(t *testing.T) {
	const log = `{"httpRequest":{"headers":[{"name":"Host","value":"example.com"},{"name":"cookie","value":"%[1]s"},{"name":"COOKIE","value":"%[1]s"}]}}`
	check(t, []example{{`{mask: {fields: "httpRequest.headers[*].value", where: 'lower(name) == "cookie"'}}`, fmt.Sprintf(log, "sid=abc"), fmt.Sprintf(log, "***")}})
}

func TestCloudWatchEnvelopes(t *testing.T) {
	check(t, []example{{`
  - filter: {condition: 'messageType == "DATA_MESSAGE"'}
  - expand: {input-field: logEvents}
  - json: {input-field: logEvents.message, output-field: logEvents.message, on-error: keep}
  - rename: {fields: {logEvents.timestamp: time, logEvents.message: message}}
  - remove: {fields: [messageType, logEvents]}`,
		`{"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"CWL CONTROL MESSAGE"}]}` +
			`{"messageType":"DATA_MESSAGE","logGroup":"g","logEvents":[{"id":"1","timestamp":1,"message":"{\"level\":\"info\"}\n"},{"id":"2","timestamp":2,"message":"START"}]}`,
		strings.Join([]string{`{"logGroup":"g","time":1,"message":{"level":"info"}}`, `{"logGroup":"g","time":2,"message":"START"}`}, "\n"),
	}})
}
