# promtool test rules monitoring/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: downloads that keep failing, spread over two workers
    interval: 1m
    input_series:
      - {series: 'bucketline_call_errors_total{instance="a", job_name="failing", call="read", class="passing"}', values: 0+0.15x60}
      - {series: 'bucketline_call_errors_total{instance="b", job_name="failing", call="read", class="passing"}', values: 0+0.15x60}
      - {series: 'bucketline_objects_total{instance="a", job_name="failing", outcome="postponed"}', values: 0+1x60}
      - {series: 'bucketline_call_errors_total{job_name="throttled", call="read", class="passing"}', values: 0+50x60}
      - {series: 'bucketline_objects_total{job_name="throttled", outcome="postponed"}', values: 0+0x60}
      - {series: 'bucketline_call_errors_total{job_name="rewritten", call="read", class="gone"}', values: 0+50x60}
      - {series: 'bucketline_objects_total{job_name="rewritten", outcome="failed"}', values: 0+1x60}
      - {series: 'bucketline_call_errors_total{job_name="blip", call="read", class="passing"}', values: 0+0x20 60+0x40}
      - {series: 'bucketline_runs_total{job_name="blip", outcome="failed"}', values: 0+0x21 1+0x39}
    alert_rule_test:
      - {eval_time: 15m, alertname: BucketlineDownloadsFailing}
      - eval_time: 36m
        alertname: BucketlineDownloadsFailing
        exp_alerts:
          - exp_labels: {job_name: failing, severity: warning}
            exp_annotations: {summary: Downloads of job failing keep failing., action: bucketline status failing}

  - name: refused credentials fire at once, and an archived object never
    interval: 1m
    input_series:
      - {series: 'bucketline_call_errors_total{job_name="key", call="list", class="credentials"}', values: 0+0x5 1+0x40}
      - {series: 'bucketline_call_errors_total{job_name="policy", call="write", class="denied"}', values: 0+0x5 6+0x40}
      - {series: 'bucketline_call_errors_total{job_name="policy", call="write", class="credentials"}', values: 0+0x45}
      - {series: 'bucketline_call_errors_total{job_name="archive", call="read", class="denied"}', values: 0+1x45}
      - {series: 'bucketline_call_errors_total{job_name="typo", call="list", class="config"}', values: 0+1x45}
    alert_rule_test:
      - {eval_time: 5m, alertname: BucketlineCredentialsRefused}
      - eval_time: 6m
        alertname: BucketlineCredentialsRefused
        exp_alerts:
          - exp_labels: {job_name: key, call: list, severity: critical}
            exp_annotations: {summary: Job key lacks the credentials or the permission to list., action: bucketline status key}
          - exp_labels: {job_name: policy, call: write, severity: critical}
            exp_annotations: {summary: Job policy lacks the credentials or the permission to write., action: bucketline status policy}
      - {eval_time: 25m, alertname: BucketlineCredentialsRefused}

  - name: a job is stalled when it has work and makes no progress
    interval: 1m
    input_series:
      - {series: 'bucketline_last_success_age_seconds{job_name="stuck"}', values: 0+60x120}
      - {series: 'bucketline_open_tasks{job_name="stuck"}', values: 3+0x120}
      - {series: 'bucketline_objects_total{job_name="stuck", outcome="read"}', values: 7+0x120}
      - {series: 'bucketline_last_success_age_seconds{job_name="failing"}', values: 0+60x120}
      - {series: 'bucketline_runs_total{job_name="failing", outcome="failed"}', values: 0+1x120}
      - {series: 'bucketline_last_success_age_seconds{job_name="hung"}', values: 0+60x120}
      - {series: 'bucketline_active_runs{job_name="hung"}', values: 1+0x120}
      - {series: 'bucketline_last_success_age_seconds{job_name="daily"}', values: 0+60x120}
      - {series: 'bucketline_open_tasks{job_name="daily"}', values: 0+0x120}
      - {series: 'bucketline_last_success_age_seconds{job_name="backfill"}', values: 0+60x120}
      - {series: 'bucketline_open_tasks{job_name="backfill"}', values: 200+0x120}
      - {series: 'bucketline_objects_total{job_name="backfill", outcome="read"}', values: 0+100x120}
    alert_rule_test:
      - {eval_time: 70m, alertname: BucketlineJobStalled}
      - eval_time: 80m
        alertname: BucketlineJobStalled
        exp_alerts:
          - exp_labels: {job_name: stuck, severity: critical}
            exp_annotations: {summary: 'Job stuck has work to do, and is delivering nothing.', action: bucketline status stuck}
          - exp_labels: {job_name: failing, severity: critical}
            exp_annotations: {summary: 'Job failing has work to do, and is delivering nothing.', action: bucketline status failing}
          - exp_labels: {job_name: hung, severity: critical}
            exp_annotations: {summary: 'Job hung has work to do, and is delivering nothing.', action: bucketline status hung}

  - name: one worker that can load a job is enough
    interval: 1m
    input_series:
      - {series: 'bucketline_job_loaded{instance="a", job_name="shared"}', values: 0+0x10}
      - {series: 'bucketline_job_loaded{instance="b", job_name="shared"}', values: 1+0x10}
      - {series: 'bucketline_job_loaded{instance="a", job_name="orphan"}', values: 0+0x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: BucketlineJobCannotLoad
        exp_alerts:
          - exp_labels: {job_name: orphan, severity: critical}
            exp_annotations: {summary: No worker has the secrets and the plugins that job orphan needs., action: bucketline status orphan}
