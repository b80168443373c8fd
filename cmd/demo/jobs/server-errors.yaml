name: server-errors
description: Failed requests as Parquet, by service and hour
tags: [web, lake]
input:
  s3:
    bucket-name: raw
    object-names: [logs/, live/]
    interval: 1m
actions:
  - filter: {condition: http.status >= 500}
  - mask: {fields: [user.email, user.ip], with: hidden}
output:
  s3:
    bucket-name: clean
    object-name: {name: 'errors/${service}'}
    partition-by: hour
    preprocessors: [parquet]
