package samples

import (
	"fmt"
	"strings"
)

// The columns of the logs, separated by spaces.
const (
	FlowLogFields = "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status"
	ALBFields     = "type time elb client target request_processing_time target_processing_time response_processing_time elb_status_code " +
		"target_status_code received_bytes sent_bytes request user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name " +
		"chosen_cert_arn matched_rule_priority request_creation_time actions_executed redirect_url error_reason target_port_list " +
		"target_status_code_list classification classification_reason conn_trace_id transformed_host transformed_uri request_transform_status"
	CloudFrontFields = "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query " +
		"cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher " +
		"x-edge-response-result-type cs-protocol-version fle-status fle-encrypted-fields c-port time-to-first-byte x-edge-detailed-result-type " +
		"sc-content-type sc-content-len sc-range-start sc-range-end"
	S3AccessFields = "bucket_owner bucket time remote_ip requester request_id operation key request_uri http_status error_code bytes_sent " +
		"object_size total_time turn_around_time referer user_agent version_id host_id signature_version cipher_suite authentication_type " +
		"host_header tls_version access_point_arn"
)

// FlowLog is a VPC Flow Log: a header and rows, separated by spaces, in gzip. Every tenth row is NODATA.
func (m *Maker) FlowLog(events int) Object {
	body := FlowLogFields + "\n" + lines(events, func(i int) string {
		f := m.flow()
		if i%10 == 9 {
			return fmt.Sprintf("2 %s %s - - - - - - - %d %d - NODATA", Account, f.Interface, f.Start, f.End)
		}
		return fmt.Sprintf("2 %s %s %s %s %d %d %d %d %d %d %d %s OK", Account, f.Interface, f.Source, f.Destination,
			f.SourcePort, f.DestinationPort, f.Protocol, f.Packets, f.Bytes, f.Start, f.End, f.Action)
	})
	return Object{"AWSLogs/" + Account + "/vpcflowlogs/" + Region + "/" + m.day() + "/" + m.flowLogName() + ".log.gz", gzipped(body), events}
}

func (m *Maker) flowLogName() string {
	return fmt.Sprintf("%s_vpcflowlogs_%s_fl-0a1b2c3d_%s_%s", Account, Region, m.minute(), m.hex(8))
}

// ALB is a load balancer's log, with no header, in two gzip members. Its lines have
// 33, 29, 30 and 36 fields in turn, and every fifth request reached no target.
func (m *Maker) ALB(events int) Object {
	first, second := lines(events/2, m.albLine), lines(events-events/2, func(i int) string { return m.albLine(events/2 + i) })
	key := fmt.Sprintf("AWSLogs/%[1]s/elasticloadbalancing/%[2]s/%[3]s/%[1]s_elasticloadbalancing_%[2]s_app.web.0123456789abcdef_%[4]s_10.0.0.7_%[5]s.log.gz",
		Account, Region, m.day(), m.minute(), m.hex(8))
	return Object{key, gzipped(first, second), events}
}

func (m *Maker) albLine(i int) string {
	status, client := m.status(), m.pick(m.ip(), m.ip(), "[2001:db8::7]")
	target, timings, targetStatus := "10.0.0.11:443", fmt.Sprintf("0.001 0.%03d 0.000", m.random.IntN(1000)), status
	if i%5 == 4 {
		status, target, timings, targetStatus = "503", "-", "-1 -1 -1", "-"
	}
	now := m.tick().Format("2006-01-02T15:04:05.000000Z")
	line := fmt.Sprintf(`h2 %s app/web/0123456789abcdef %s:%d %s %s %s %s %d %d "GET https://example.com:443%s?q=\x22 HTTP/2.0" "%s" TLS_AES_128_GCM_SHA256 TLSv1.3 `+
		`arn:aws:elasticloadbalancing:%s:%s:targetgroup/web/0a1b "Root=1-%s-%s" "example.com" "session-reused" 0 %s "waf,forward" "-" "-" "%s" "%s" "-" "-"`,
		now, client, m.port(), target, timings, status, targetStatus, m.random.IntN(900), m.random.IntN(90000), m.path(), m.userAgent(),
		Region, Account, m.hex(8), m.hex(24), now, target, targetStatus)
	later := []string{" TID_" + m.hex(32), ` "-"`, ` "-"`, ` "-"`, " 10.0.0.7", ` "-"`, ` "-"`}
	return line + strings.Join(later[:[]int{4, 0, 1, 7}[i%4]], "")
}

// CloudFront is a standard log in gzip: a #Fields: line with spaces, and rows with tabs.
func (m *Maker) CloudFront(events int) Object {
	key := "cloudfront/E2EXAMPLE1ABCD." + m.now.Format("2006-01-02-15.") + m.hex(8) + ".gz"
	body := "#Version: 1.0\n#Fields: " + CloudFrontFields + "\n" + lines(events, func(int) string {
		result := m.pick("Hit", "Miss", "RefreshHit")
		row := fmt.Sprintf("%s FRA56-P1 %d %s GET d111111abcdef8.cloudfront.net %s %s - %s - - %s %s== example.com https %d 0.%03d - TLSv1.3 TLS_AES_128_GCM_SHA256 %s HTTP/2.0 - - %d 0.001 %s text/html 512 - -",
			m.tick().Format("2006-01-02 15:04:05"), m.random.IntN(90000), m.ip(), m.path(), m.pick(m.status(), m.status(), m.status(), "000"), strings.ReplaceAll(m.userAgent(), " ", "%20"),
			result, m.token(54), m.random.IntN(900), m.random.IntN(1000), result, m.port(), result)
		return strings.ReplaceAll(row, " ", "\t")
	})
	return Object{key, gzipped(body), events}
}

// S3Access is a server access log: plain text, with no header and no ending. Its lines have 25, 24 and 26 fields in turn.
func (m *Maker) S3Access(events int) Object {
	return m.s3Access(events, func(int) string { return m.userAgent() })
}

// S3AccessWithStrayQuote is the same, but the user agent on its first line ends in a quote.
func (m *Maker) S3AccessWithStrayQuote(events int) Object {
	return m.s3Access(events, func(i int) string {
		if i == 0 {
			return `Mozilla/5.0 (iPhone) Safari/604.1"`
		}
		return m.userAgent()
	})
}

func (m *Maker) s3Access(events int, userAgent func(i int) string) Object {
	key, owner := "s3-access/"+m.now.Format("2006-01-02-15-04-05-")+m.upperHex(16), m.hex(64)
	body := lines(events, func(i int) string {
		name, size := "a/"+m.hex(6)+".txt", 1+m.random.IntN(90000)
		return fmt.Sprintf(`%s demo-bucket [%s] %s - %s REST.GET.OBJECT %s "GET /%s HTTP/1.1" 200 - %d %d 9 8 "-" "%s" - %s= SigV4 ECDHE-RSA-AES128-GCM-SHA256 AuthHeader demo-bucket.s3.%s.amazonaws.com TLSv1.2%s`,
			owner, m.tick().Format("02/Jan/2006:15:04:05 -0700"), m.ip(), m.upperHex(16), name, name, size, size, userAgent(i), m.token(43), Region, []string{" -", "", " - Yes"}[i%3])
	})
	return Object{key, []byte(body), events}
}
