# CloudWatch Logs as Firehose delivers them, unwrapped: one event for each log line, with its group and stream.
name: cloudwatch
input:
  s3:
    bucket-name: firehose
    object-names: [cloudwatch/]
actions:
  - filter: {condition: 'messageType == "DATA_MESSAGE"', description: drop the health checks}
  - expand: {input-field: logEvents}
  - rename:
      fields: {logEvents.id: id, logEvents.timestamp: time, logEvents.message: message}
  - keep: {fields: [owner, logGroup, logStream, id, time, message]}
  - time: {input-field: time}
  - json: {input-field: message, output-field: message, on-error: keep, description: parse the lines that are JSON}
output:
  s3:
    bucket-name: lake
    object-name: {name: 'cloudwatch/${logGroup}'}
    partition-by: day
    timestamp-field: time
    preprocessors: [gzip]
