name: web-logs
description: Web logs, less debug events and personal data
tags: [web]
input:
  s3:
    bucket-name: raw
    object-names: [live/]
    interval: 10s
actions:
  # Three in ten events are noise.
  - filter: {condition: 'level != "debug"'}
  - remove: {fields: [user_agent, user.email]}
  - add: {output-fields: {env: prod}}
output:
  s3:
    bucket-name: clean
    object-name: {name: live}
    preprocessors: [gzip]
