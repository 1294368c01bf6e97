# docs/runbook.md has a section for each alert, under its name.
groups:
  - name: upthread
    rules:
      - alert: UpthreadAbsent
        expr: absent(up{job="upthread"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Upthread process can be scraped.

      - alert: UpthreadProcessDown
        expr: up{job="upthread"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} can't be scraped."

      - alert: UpthreadStoreDown
        expr: count(upthread_store_up == 0)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The database is out of reach of {{ $value }} of the processes."

      # A disk that is nearly full takes some writes, so the gauge may go back and forth.
      - alert: UpthreadStoreRefusesWrites
        expr: count(avg_over_time(upthread_store_refusing_writes[3m]) > 0.5)
        labels: { severity: critical }
        annotations:
          summary: "The database does not take the writes of {{ $value }} of the processes."

      - alert: UpthreadRoleMissing
        expr: max by (role) (upthread_role_missing) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No process runs the {{ $labels.role }} role."

      - alert: UpthreadIndexDown
        expr: count(upthread_index_up == 0)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Redis is out of reach of {{ $value }} of the processes."

      # A new comment lacks its model's output for a moment, so UpthreadModelFailing watches that part.
      - alert: UpthreadPagesDegraded
        expr: |
          sum by (part) (rate(upthread_degraded_answers_total{part!="model"}[5m]))
            / scalar(sum(rate(upthread_calls_total{method="ListComments"}[5m]))) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of pages are served without the {{ $labels.part }}."

      - alert: UpthreadStandbyBehind
        expr: count(upthread_standby_lag_seconds > 1)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The standby is passed over by {{ $value }} of the processes."

      - alert: UpthreadCallsFailing
        expr: |
          sum by (method) (rate(upthread_calls_total{code=~"unavailable|internal|deadline_exceeded"}[5m]))
            / sum by (method) (rate(upthread_calls_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.method }} calls fail."

      - alert: UpthreadOverloaded
        expr: |
          sum by (method) (rate(upthread_calls_total{code="resource_exhausted"}[5m]))
            / sum by (method) (rate(upthread_calls_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.method }} calls are turned away."

      - alert: UpthreadKeysRefused
        expr: sum(rate(upthread_calls_total{code=~"unauthenticated|permission_denied"}[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Calls keep arriving with a missing, unknown or insufficient key.

      - alert: UpthreadPagesSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(upthread_call_seconds_bucket{method=~".*ListComments"}[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One page in a hundred takes over 250 ms.

      - alert: UpthreadIngestSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(upthread_ingest_lag_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One write in a hundred waits over a second for its commit.

      - alert: UpthreadEventsRejected
        expr: |
          sum(rate(upthread_events_total{outcome="rejected"}[10m]))
            / sum(rate(upthread_events_total[10m])) > 0.01
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of events are rejected."

      # Every process reports the same queue.
      - alert: UpthreadJobsBacklog
        expr: max by (lane) (upthread_jobs{state="queued"}) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} jobs wait in the {{ $labels.lane }} lane."

      - alert: UpthreadJobsLate
        expr: max by (lane) (upthread_job_lag_seconds) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A job has waited {{ $value | humanizeDuration }} in the {{ $labels.lane }} lane."

      - alert: UpthreadJobsFailing
        expr: max by (lane) (upthread_jobs{state="failing"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Jobs keep failing in the {{ $labels.lane }} lane."

      - alert: UpthreadModelFailing
        expr: sum by (model) (rate(upthread_model_failures_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Calls to the model {{ $labels.model }} keep failing."

      - alert: UpthreadPolicyRejected
        expr: max(upthread_policy_rejected) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The policy folder is refused, and the last good policy is in force.

      - alert: UpthreadPolicySkew
        expr: max(upthread_policy_revision) != min(upthread_policy_revision)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Some processes are not on revision {{ $value }} of the policy."

      - alert: UpthreadNonFiniteScores
        expr: sum by (strategy) (rate(upthread_non_finite_scores_total[15m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The strategy {{ $labels.strategy }} gives scores that are not finite."

      - alert: UpthreadBoardsBehind
        expr: max(upthread_board_lag_seconds) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Boards are {{ $value | humanizeDuration }} behind."

      - alert: UpthreadAbnormalPoints
        expr: sum(increase(upthread_abnormal_days_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A user has earned abnormally many points in a day.

      - alert: UpthreadKafkaDown
        expr: count(upthread_kafka_up == 0)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "No Kafka broker is in reach of {{ $value }} of the processes."

      - alert: UpthreadKafkaBehind
        expr: max(upthread_kafka_lag_seconds) > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Events from Kafka are {{ $value | humanizeDuration }} behind."

      # increase() can't see a series' first sample, and one dead letter matters.
      - alert: UpthreadKafkaDeadLetters
        expr: |
          count(
            increase(upthread_kafka_messages_total{outcome="dead_letter"}[15m]) > 0
            or (
              upthread_kafka_messages_total{outcome="dead_letter"} > 0
              unless upthread_kafka_messages_total{outcome="dead_letter"} offset 15m
            )
          )
        labels: { severity: warning }
        annotations:
          summary: Messages went to the dead-letter topic.
