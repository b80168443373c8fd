# CloudTrail to Parquet, in a folder for each day on which events happened.
name: cloudtrail
input:
  s3:
    bucket-name: trail
    # Every account and region, without the digests beside them. An organisation's
    # trail has one more folder: AWSLogs/${any}/${any}/CloudTrail/.
    object-names: ['AWSLogs/${any}/CloudTrail/']
    events-field: Records
output:
  s3:
    bucket-name: lake
    object-name: {name: cloudtrail}
    partition-by: day
    timestamp-field: eventTime
    preprocessors:
      - parquet:
          compression: zstd
          # A declared schema gives every file the same columns. Other fields go to _extra.
          schema:
            eventTime: timestamp
            eventID: string
            eventSource: string
            eventName: string
            awsRegion: string
            recipientAccountId: string
            sourceIPAddress: string
            userAgent: string
            userIdentity: {type: string, arn: string, accountId: string, userName: string, invokedBy: string}
            errorCode: string
            errorMessage: string
            readOnly: boolean
            resources: [{ARN: string, accountId: string, type: string}]
            requestParameters: json
            responseElements: json
