# Prometheus alert rules for Bucketline. See docs/monitoring.md.
groups:
  - name: bucketline
    rules:
      # Faults that the retries get past, as under throttling, wake no one.
      - alert: BucketlineDownloadsFailing
        expr: |
          sum by (job_name) (increase(bucketline_call_errors_total{call="read", class!="gone"}[15m])) >= 3
          and (
            sum by (job_name) (increase(bucketline_runs_total{outcome="failed"}[15m])) > 0
            or sum by (job_name) (increase(bucketline_objects_total{outcome=~"postponed|failed"}[15m])) > 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Downloads of job {{ $labels.job_name }} keep failing.
          action: bucketline status {{ $labels.job_name }}

      # A denied read can be one archived object, so it counts as a failed download only.
      - alert: BucketlineCredentialsRefused
        expr: |
          sum by (job_name, call) (
            increase(bucketline_call_errors_total{class="credentials"}[15m])
            or increase(bucketline_call_errors_total{class="denied", call!="read"}[15m])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.job_name }} lacks the credentials or the permission to {{ $labels.call }}.
          action: bucketline status {{ $labels.job_name }}

      # Age alone says nothing of a daily job, or of one that waits for triggers.
      - alert: BucketlineJobStalled
        expr: |
          min by (job_name) (bucketline_last_success_age_seconds) > 3600
          and (
            max by (job_name) (bucketline_open_tasks) > 0
            or sum by (job_name) (bucketline_active_runs) > 0
            or sum by (job_name) (increase(bucketline_runs_total{outcome="failed"}[1h])) > 0
          )
          unless sum by (job_name) (increase(bucketline_objects_total{outcome="read"}[30m])) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.job_name }} has work to do, and is delivering nothing.
          action: bucketline status {{ $labels.job_name }}

      - alert: BucketlineJobCannotLoad
        expr: max by (job_name) (bucketline_job_loaded) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No worker has the secrets and the plugins that job {{ $labels.job_name }} needs.
          action: bucketline status {{ $labels.job_name }}
