# A load balancer's access logs, parsed. All go to S3, and the server errors to Splunk as well.
#
#   BUCKETLINE_SECRET_HEC_TOKEN=... bucketline run alb.yaml --set splunk=https://splunk.example.com:8088
name: alb
input:
  s3:
    bucket-name: balancer
    object-names: ['AWSLogs/${any}/elasticloadbalancing/']
    payload-mode: csv
    csv:
      delimiter: " "
      null-value: "-"
      # Older lines have fewer columns. Those that AWS adds later are kept under their numbers.
      fields: [type, time, elb, client, target, request_processing_time, target_processing_time,
        response_processing_time, elb_status_code, target_status_code, received_bytes, sent_bytes, request,
        user_agent, ssl_cipher, ssl_protocol, target_group_arn, trace_id, domain_name, chosen_cert_arn,
        matched_rule_priority, request_creation_time, actions_executed, redirect_url, error_reason,
        target_port_list, target_status_code_list, classification, classification_reason, conn_trace_id,
        transformed_host, transformed_uri, request_transform_status]
actions:
  - convert:
      fields:
        elb_status_code: int
        target_status_code: int
        received_bytes: int
        sent_bytes: int
        request_processing_time: float
        target_processing_time: float
        response_processing_time: float
  - extract: {input-field: client, pattern: '^\[?(?P<client_ip>.*?)\]?:\d+$'}
  # Clients can send anything, and such a request is still worth keeping.
  - extract: {input-field: request, pattern: '^(?P<method>\S+) (?P<url>\S+) (?P<protocol>\S+)$', on-error: keep}
output:
  - s3:
      bucket-name: lake
      object-name: {name: alb}
      partition-by: day
      timestamp-field: time
      preprocessors: [gzip]
  - condition: elb_status_code >= 500
    splunk-hec:
      url: "{{splunk}}"
      token: ${secret|hec-token}
      index: aws
      sourcetype: _json
      source: ${object|name}
      time-field: time
