# Drops debug events and personal data from web logs, and writes the rest as gzip.
# "make demo" runs this job. For a server of your own:
#
#   bucketline run web-logs.yaml --set endpoint=https://s3.example.com
name: web-logs
context:
  endpoint: http://127.0.0.1:7070
input:
  s3:
    bucket-name: raw
    object-names: [logs/]
    endpoint: "{{endpoint}}"
actions:
  - filter: {condition: 'level != "debug"'}
  - remove: {fields: [user_agent, user.email]}
  - add: {output-fields: {env: prod}}
output:
  s3:
    bucket-name: clean
    endpoint: "{{endpoint}}"
    access-key: ${secret|s3-access}
    secret-key: ${secret|s3-secret}
    object-name: {name: web}
    preprocessors: [gzip]
