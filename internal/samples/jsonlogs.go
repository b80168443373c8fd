package samples

import (
	"fmt"
	"time"
)

// CloudTrail is one line, {"Records":[...]}, in gzip.
func (m *Maker) CloudTrail(events int) Object {
	body := `{"Records":[` + join(events, ",", m.cloudTrailRecord) + `]}`
	key := fmt.Sprintf("AWSLogs/%[1]s/CloudTrail/%[2]s/%[3]s/%[1]s_CloudTrail_%[2]s_%[4]s_%[5]s.json.gz", Account, Region, m.day(), m.minute(), m.token(16))
	return Object{key, gzipped(body), events}
}

func (m *Maker) cloudTrailRecord(i int) string {
	user, bucket := m.pick("svc-a", "svc-b", "dana"), m.pick("raw", "clean", "backups")
	identity := fmt.Sprintf(`{"type":"IAMUser","principalId":"AIDA%s","arn":"arn:aws:iam::%[2]s:user/%[3]s","accountId":"%[2]s","userName":"%[3]s",`+
		`"sessionContext":{"sessionIssuer":{},"webIdFederationData":{},"attributes":{"mfaAuthenticated":"false","creationDate":"%[4]s"}}}`,
		m.upperHex(17), Account, user, Start.Format(time.RFC3339))
	source, name, address := "s3", "GetObject", m.ip()
	var details string
	switch i % 4 {
	case 0: // its keys differ only in case
		name, details = "PutBucketTagging", `"requestParameters":{"Tagging":{},"bucketName":"`+bucket+`","tagging":""},"responseElements":null,"readOnly":false`
	case 1:
		details = fmt.Sprintf(`"requestParameters":{"bucketName":"%[1]s","key":"%[2]s"},"additionalEventData":{"bytesTransferredOut":%[3]d},"readOnly":true,`+
			`"resources":[{"accountId":"%[4]s","type":"AWS::S3::Bucket","ARN":"arn:aws:s3:::%[1]s"}]`, bucket, m.hex(12), m.random.IntN(1<<20), Account)
	case 2:
		source, name, address = "sts", "AssumeRole", "lambda.amazonaws.com"
		identity = `{"type":"AWSService","invokedBy":"lambda.amazonaws.com"}`
		details = fmt.Sprintf(`"requestParameters":{"roleArn":"arn:aws:iam::%s:role/worker","policy":"{\"Version\":\"2012-10-17\"}"},`+
			`"responseElements":{"assumedRoleUser":{"assumedRoleId":"AROA%s:worker"}},"sharedEventID":"%s"`, Account, m.upperHex(17), m.uuid())
	default:
		source, name = "ec2", "DescribeInstances"
		details = `"errorCode":"AccessDenied","errorMessage":"You are not authorized to perform this operation.","requestParameters":null,"responseElements":null`
	}
	return fmt.Sprintf(`{"eventVersion":"1.09","userIdentity":%s,"eventTime":"%s","eventSource":"%s.amazonaws.com","eventName":"%s","awsRegion":"%s",`+
		`"sourceIPAddress":"%s","userAgent":"%s",%s,"requestID":"%s","eventID":"%s","eventType":"AwsApiCall","managementEvent":%t,"recipientAccountId":"%s"}`,
		identity, m.tick().Format(time.RFC3339), source, name, Region, address, m.userAgent(), details, m.upperHex(16), m.uuid(), name != "GetObject", Account)
}

// CloudTrailDigest is the first digest of an idle hour. It lies beside the logs, and has no Records.
func (m *Maker) CloudTrailDigest() Object {
	end := m.tick().Add(time.Second)
	m.now = end
	key := fmt.Sprintf("AWSLogs/%[1]s/CloudTrail-Digest/%[2]s/%[3]s/%[1]s_CloudTrail-Digest_%[2]s_main_%[2]s_%[4]s.json.gz", Account, Region, m.day(), end.Format("20060102T150405Z"))
	body := fmt.Sprintf(`{"awsAccountId":"%s","digestStartTime":"%s","digestEndTime":"%s","digestS3Bucket":"trail","digestS3Object":"%s",`+
		`"digestPublicKeyFingerprint":"%s","digestSignatureAlgorithm":"SHA256withRSA","newestEventTime":null,"oldestEventTime":null,`+
		`"previousDigestS3Bucket":null,"previousDigestS3Object":null,"previousDigestHashValue":null,"previousDigestHashAlgorithm":null,`+
		`"previousDigestSignature":null,"logFiles":[]}`, Account, end.Add(-time.Hour).Format(time.RFC3339), end.Format(time.RFC3339), key, m.hex(32))
	return Object{key, gzipped(body), 0}
}

// WAF is JSON Lines in gzip. Headers are name and value pairs, cookies among them.
func (m *Maker) WAF(events int) Object {
	body := lines(events, func(i int) string {
		verdict := `"terminatingRuleId":"Default_Action","terminatingRuleType":"REGULAR","action":"ALLOW","terminatingRuleMatchDetails":[],"responseCodeSent":null`
		if i%5 == 4 {
			verdict = `"terminatingRuleId":"no-sqli","terminatingRuleType":"REGULAR","action":"BLOCK",` +
				`"terminatingRuleMatchDetails":[{"conditionType":"SQL_INJECTION","location":"QUERY_STRING","matchedData":["1","OR","1"]}],` +
				`"responseCodeSent":403,"labels":[{"name":"awswaf:managed:aws:sql-database:SQLi_QueryArguments"}]`
		}
		return fmt.Sprintf(`{"timestamp":%d,"formatVersion":1,"webaclId":"arn:aws:wafv2:%s:%s:regional/webacl/web/1",%s,"httpSourceName":"ALB","httpSourceId":"lb",`+
			`"ruleGroupList":[],"rateBasedRuleList":[],"nonTerminatingMatchingRules":[],"requestHeadersInserted":null,"httpRequest":{"clientIp":"%s","country":"%s",`+
			`"headers":[{"name":"Host","value":"example.com"},{"name":"User-Agent","value":"%s"},{"name":"%s","value":"sid=%s"}],`+
			`"uri":"%s","args":"","httpVersion":"HTTP/1.1","httpMethod":"GET","requestId":"%s"}}`,
			m.tick().UnixMilli(), Region, Account, verdict, m.ip(), m.pick("DE", "US", "JP"), m.userAgent(), m.pick("cookie", "Cookie"), m.hex(16), m.path(), m.uuid())
	})
	key := fmt.Sprintf("AWSLogs/%[1]s/WAFLogs/%[2]s/web/%[3]s/%[1]s_waflogs_%[2]s_web_%[4]s_%[5]s.log.gz", Account, Region, m.now.Format("2006/01/02/15/04"), m.minute(), m.hex(8))
	return Object{key, gzipped(body), events}
}

// Logpush is Cloudflare's JSON Lines in gzip, with times of 19 digits.
func (m *Maker) Logpush(events int) Object {
	const stamp = "20060102T150405Z"
	from := m.now
	body := lines(events, func(int) string {
		return fmt.Sprintf(`{"ClientIP":"%s","ClientRequestURI":"%s","EdgeStartTimestamp":%d,"EdgeResponseStatus":%s,"RayID":"%s"}`,
			m.ip(), m.path(), m.tick().UnixNano(), m.status(), m.hex(16))
	})
	key := fmt.Sprintf("logpush/%s/%s_%s_%s.log.gz", from.Format("20060102"), from.Format(stamp), m.now.Format(stamp), m.hex(8))
	return Object{key, gzipped(body), events}
}

// LogpushChallenge is the token that Cloudflare leaves among its logs.
func (m *Maker) LogpushChallenge() Object {
	return Object{"logpush/" + m.now.Format("20060102") + "/ownership-challenge-" + m.hex(8) + ".txt", []byte(m.token(120)), 0}
}

// GuardDuty is JSON Lines in gzip.
func (m *Maker) GuardDuty(events int) Object {
	body := lines(events, func(int) string {
		return fmt.Sprintf(`{"schemaVersion":"2.0","accountId":"%s","region":"%s","id":"%s","type":"Recon:EC2/PortProbeUnprotectedPort","severity":%s,"createdAt":"%s"}`,
			Account, Region, m.hex(32), m.pick("2", "5", "8"), m.tick().Format("2006-01-02T15:04:05.000Z"))
	})
	return Object{fmt.Sprintf("AWSLogs/%s/GuardDuty/%s/%s/%s.jsonl.gz", Account, Region, m.day(), m.uuid()), gzipped(body), events}
}

// Config is an AWS Config history, {"configurationItems":[...]} in gzip. Its key has colons and an unpadded date.
func (m *Maker) Config(events int) Object {
	const stamp = "20060102T150405Z"
	from := m.now
	items := join(events, ",", func(int) string {
		return fmt.Sprintf(`{"configurationItemCaptureTime":"%s","awsAccountId":"%s","resourceType":"AWS::Config::ResourceCompliance","resourceId":"AWS::S3::Bucket/%s","configuration":{"complianceType":"%s"}}`,
			m.tick().Format(time.RFC3339), Account, m.hex(8), m.pick("COMPLIANT", "NON_COMPLIANT"))
	})
	key := fmt.Sprintf("AWSLogs/%[1]s/Config/%[2]s/%[3]s/ConfigHistory/%[1]s_Config_%[2]s_ConfigHistory_AWS::Config::ResourceCompliance_%[4]s_%[5]s_%[6]d.json.gz",
		Account, Region, m.now.Format("2006/1/2"), from.Format(stamp), m.now.Format(stamp), m.random.Uint32())
	return Object{key, gzipped(`{"fileVersion":"1.0","configurationItems":[` + items + `]}`), events}
}
