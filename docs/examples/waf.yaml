# WAF logs with the credentials in their headers masked.
name: waf
input:
  s3:
    bucket-name: aws-waf-logs-web
    object-names: ['AWSLogs/${any}/WAFLogs/']
actions:
  - mask:
      fields: ["httpRequest.headers[*].value"]
      where: lower(name) in ["cookie", "authorization"]
output:
  s3:
    bucket-name: lake
    object-name: {name: waf}
    partition-by: day
    timestamp-field: timestamp
    preprocessors: [gzip]
