package corpus

import (
	"fmt"
	"time"
)

var (
	regions  = []string{"us-east-1", "us-east-1", "us-west-2", "eu-west-1", "ap-northeast-1"}
	apiCalls = []struct{ service, name, request, response string }{
		{"s3", "GetObject", `{"bucketName":"assets","Host":"assets.s3.amazonaws.com","key":"img/größe-%d.png"}`, `null`},
		{"s3", "PutObject", `{"bucketName":"uploads","key":"in/%d.csv"}`, `{"x-amz-server-side-encryption":"AES256"}`},
		{"kms", "Decrypt", `{"encryptionAlgorithm":"SYMMETRIC_DEFAULT","encryptionContext":{"table":"orders-%d"}}`, `null`},
		{"ec2", "DescribeInstances", `{"instancesSet":{"items":[{"instanceId":"i-%017x"}]},"filterSet":{}}`, `null`},
		{"sts", "AssumeRole", `{"roleSessionName":"build-%d","durationSeconds":3600}`, `{"packedPolicySize":6}`},
		{"iam", "PutRolePolicy", `{"roleName":"app-%d","policyDocument":"{\"Version\":\"2012-10-17\",\n\"Statement\":[]}"}`, `null`},
	}
)

// AppendCloudTrail appends the CloudTrail record with that id: about 1,000 bytes
// of JSON, whose shape depends on the call that it records.
func AppendCloudTrail(b []byte, seed uint64, id int) []byte {
	r := newDice(seed, id)
	call := apiCalls[r.below(len(apiCalls))]
	user := r.skewed(500)
	name, account, when := names[user%len(names)], 123456789000+user%7, r.time()

	b = fmt.Appendf(b, `{"eventVersion":"1.09","userIdentity":{"type":"AssumedRole","principalId":"AROAEXAMPLE%09d:%s",`+
		`"arn":"arn:aws:sts::%[3]d:assumed-role/app-%[1]d/%[2]s","accountId":"%[3]d","sessionContext":{`+
		`"sessionIssuer":{"type":"Role","arn":"arn:aws:iam::%[3]d:role/app-%[1]d","userName":"app-%[1]d"},`+
		`"webIdFederationData":{},"attributes":{"creationDate":%[4]q,"mfaAuthenticated":"false"}}},`,
		user, name, account, when.Truncate(time.Hour).Format(time.RFC3339))
	b = fmt.Appendf(b, `"eventTime":%q,"eventSource":"%s.amazonaws.com","eventName":%q,"awsRegion":%q,`+
		`"sourceIPAddress":%q,"userAgent":"aws-sdk-go-v2/1.%d.0 os/linux lang/go","requestParameters":`,
		when.Format(time.RFC3339), call.service, call.name, r.pick(regions), address(user), 20+user%9)
	b = fmt.Appendf(b, call.request, r.skewed(100_000))
	return fmt.Appendf(b, `,"responseElements":%s,"requestID":%q,"eventID":"00000000-0000-4000-8000-%012x",`+
		`"readOnly":%t,"eventType":"AwsApiCall","managementEvent":%t,"recipientAccountId":"%d"}`,
		call.response, r.hex128(), id, call.response == "null", call.service != "s3", account)
}
