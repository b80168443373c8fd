name: partner-feed
description: A feed with a broken object and a broken event
tags: [partners]
input:
  s3:
    bucket-name: raw
    object-names: [partner/]
    interval: 1h
actions:
  - convert: {fields: {amount: float}}
output:
  s3:
    bucket-name: clean
    object-name: {name: partner}
