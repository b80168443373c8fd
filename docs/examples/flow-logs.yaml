# VPC Flow Logs as Parquet, with numbers as numbers and a name for each end's network.
name: flow-logs
input:
  s3:
    bucket-name: flows
    object-names: ['AWSLogs/${any}/vpcflowlogs/']
    payload-mode: csv
    csv: {null-value: "-"}
actions:
  - filter: {condition: '$env["log-status"] == "OK"'}
  - convert:
      fields: {version: int, srcport: int, dstport: int, protocol: int, packets: int, bytes: int, start: int, end: int}
  - rename:
      fields: {account-id: account_id, interface-id: interface_id, log-status: log_status}
  - enrich:
      lookup-file: networks.csv
      match: {field: srcaddr, column: range, type: cidr}
      add: {src_network: name}
  - enrich:
      lookup-file: networks.csv
      match: {field: dstaddr, column: range, type: cidr}
      add: {dst_network: name}
output:
  s3:
    bucket-name: lake
    object-name: {name: flows}
    partition-by: hour
    timestamp-field: start
    preprocessors: [parquet]
