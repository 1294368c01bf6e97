# promtool test rules alerts.test.yml. A sample is one minute after the last.
rule_files: [alerts.yml]

tests:
  - name: UpthreadAbsent
    interval: 1m
    input_series:
      - series: 'up{job="upthread", instance="a"}'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadAbsent
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Upthread process can be scraped.

  - name: UpthreadProcessDown
    interval: 1m
    input_series:
      - series: 'up{job="upthread", instance="a"}'
        values: 0x30
      - series: 'up{job="upthread", instance="b"}'
        values: 1x30
    alert_rule_test:
      - alertname: UpthreadProcessDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job: upthread, instance: a }
            exp_annotations:
              summary: a can't be scraped.

  - name: UpthreadStoreDown
    interval: 1m
    input_series:
      - series: 'upthread_store_up{instance="a"}'
        values: 0x30
      - series: 'upthread_store_up{instance="b"}'
        values: 1x30
    alert_rule_test:
      - alertname: UpthreadStoreDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The database is out of reach of 1 of the processes.

  - name: UpthreadStoreRefusesWrites
    interval: 1m
    input_series:
      - series: 'upthread_store_refusing_writes{instance="a"}'
        values: 0x5 1 1 0 1 1 0 1
      - series: 'upthread_store_refusing_writes{instance="b"}'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadStoreRefusesWrites
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The database does not take the writes of 1 of the processes.

  - name: UpthreadRoleMissing
    interval: 1m
    input_series:
      - series: 'upthread_role_missing{role="resort"}'
        values: 1x30
      - series: 'upthread_role_missing{role="rerank"}'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadRoleMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, role: resort }
            exp_annotations:
              summary: No process runs the resort role.

  - name: UpthreadIndexDown
    interval: 1m
    input_series:
      - series: 'upthread_index_up{instance="a"}'
        values: 0x30
      - series: 'upthread_index_up{instance="b"}'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadIndexDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Redis is out of reach of 2 of the processes.

  - name: UpthreadCallsFailing
    interval: 1m
    input_series:
      - series: 'upthread_calls_total{method="Publish", code="ok"}'
        values: 0+90x30
      - series: 'upthread_calls_total{method="Publish", code="unavailable"}'
        values: 0+10x30
      - series: 'upthread_calls_total{method="ListComments", code="ok"}'
        values: 0+60000x30
    alert_rule_test:
      - alertname: UpthreadCallsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, method: Publish }
            exp_annotations:
              summary: 10% of Publish calls fail.

  - name: UpthreadOverloaded
    interval: 1m
    input_series:
      - series: 'upthread_calls_total{method="Publish", code="ok"}'
        values: 0+95x30
      - series: 'upthread_calls_total{method="Publish", code="resource_exhausted"}'
        values: 0+5x30
    alert_rule_test:
      - alertname: UpthreadOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, method: Publish }
            exp_annotations:
              summary: 5% of Publish calls are turned away.

  - name: UpthreadKeysRefused
    interval: 1m
    input_series:
      - series: 'upthread_calls_total{method="Publish", code="unauthenticated"}'
        values: 0+60x30
    alert_rule_test:
      - alertname: UpthreadKeysRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Calls keep arriving with a missing, unknown or insufficient key.

  - name: UpthreadPagesSlow
    interval: 1m
    input_series:
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="0.25"}'
        values: 0+90x30
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="1"}'
        values: 0+100x30
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="+Inf"}'
        values: 0+100x30
    alert_rule_test:
      - alertname: UpthreadPagesSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: One page in a hundred takes over 250 ms.

  - name: UpthreadIngestSlow
    interval: 1m
    input_series:
      - series: 'upthread_ingest_lag_seconds_bucket{le="1"}'
        values: 0+90x30
      - series: 'upthread_ingest_lag_seconds_bucket{le="5"}'
        values: 0+100x30
      - series: 'upthread_ingest_lag_seconds_bucket{le="+Inf"}'
        values: 0+100x30
    alert_rule_test:
      - alertname: UpthreadIngestSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: One write in a hundred waits over a second for its commit.

  - name: UpthreadEventsRejected
    interval: 1m
    input_series:
      - series: 'upthread_events_total{outcome="accepted"}'
        values: 0+80x30
      - series: 'upthread_events_total{outcome="rejected"}'
        values: 0+20x30
    alert_rule_test:
      - alertname: UpthreadEventsRejected
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 20% of events are rejected.

  - name: UpthreadJobsBacklog
    interval: 1m
    input_series:
      - series: 'upthread_jobs{instance="a", lane="resort", state="queued"}'
        values: 1500x30
      - series: 'upthread_jobs{instance="b", lane="resort", state="queued"}'
        values: 1500x30
    alert_rule_test:
      - alertname: UpthreadJobsBacklog
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, lane: resort }
            exp_annotations:
              summary: 1500 jobs wait in the resort lane.

  - name: UpthreadJobsLate
    interval: 1m
    input_series:
      - series: 'upthread_job_lag_seconds{lane="standing"}'
        values: 0+60x30
    alert_rule_test:
      - alertname: UpthreadJobsLate
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, lane: standing }
            exp_annotations:
              summary: A job has waited 20m 0s in the standing lane.

  - name: UpthreadJobsFailing
    interval: 1m
    input_series:
      - series: 'upthread_jobs{lane="fan_out", state="failing"}'
        values: 1x30
    alert_rule_test:
      - alertname: UpthreadJobsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, lane: fan_out }
            exp_annotations:
              summary: Jobs keep failing in the fan_out lane.

  - name: UpthreadModelFailing
    interval: 1m
    input_series:
      - series: 'upthread_model_failures_total{model="spam"}'
        values: 0+12x30
    alert_rule_test:
      - alertname: UpthreadModelFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, model: spam }
            exp_annotations:
              summary: Calls to the model spam keep failing.

  - name: UpthreadPolicyRejected
    interval: 1m
    input_series:
      - series: 'upthread_policy_rejected{instance="a"}'
        values: 1x30
      - series: 'upthread_policy_rejected{instance="b"}'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadPolicyRejected
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The policy folder is refused, and the last good policy is in force.

  - name: UpthreadPolicySkew
    interval: 1m
    input_series:
      - series: 'upthread_policy_revision{instance="a"}'
        values: 8x30
      - series: 'upthread_policy_revision{instance="b"}'
        values: 7x30
    alert_rule_test:
      - alertname: UpthreadPolicySkew
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Some processes are not on revision 8 of the policy.

  - name: UpthreadNonFiniteScores
    interval: 1m
    input_series:
      - series: 'upthread_non_finite_scores_total{strategy="hot"}'
        values: 0+1x30
    alert_rule_test:
      - alertname: UpthreadNonFiniteScores
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, strategy: hot }
            exp_annotations:
              summary: The strategy hot gives scores that are not finite.

  - name: UpthreadBoardsBehind
    interval: 1m
    input_series:
      - series: 'upthread_board_lag_seconds'
        values: 600x30
    alert_rule_test:
      - alertname: UpthreadBoardsBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Boards are 10m 0s behind.

  - name: UpthreadAbnormalPoints
    interval: 1m
    input_series:
      - series: 'upthread_abnormal_days_total'
        values: 0x5 1x10
    alert_rule_test:
      - alertname: UpthreadAbnormalPoints
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A user has earned abnormally many points in a day.

  - name: UpthreadPagesDegraded
    interval: 1m
    input_series:
      - series: 'upthread_degraded_answers_total{part="index"}'
        values: 0+300x30
      - series: 'upthread_calls_total{method="ListComments", code="ok"}'
        values: 0+600x30
    alert_rule_test:
      - alertname: UpthreadPagesDegraded
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, part: index }
            exp_annotations:
              summary: 50% of pages are served without the index.

  - name: UpthreadStandbyBehind
    interval: 1m
    input_series:
      - series: 'upthread_standby_lag_seconds{instance="a"}'
        values: 0+60x30
      - series: 'upthread_standby_lag_seconds{instance="b"}'
        values: 0.2x30
    alert_rule_test:
      - alertname: UpthreadStandbyBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The standby is passed over by 1 of the processes.

  - name: UpthreadKafkaDown
    interval: 1m
    input_series:
      - series: 'upthread_kafka_up'
        values: 0x30
    alert_rule_test:
      - alertname: UpthreadKafkaDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No Kafka broker is in reach of 1 of the processes.

  - name: UpthreadKafkaBehind
    interval: 1m
    input_series:
      - series: 'upthread_kafka_lag_seconds'
        values: 120x30
    alert_rule_test:
      - alertname: UpthreadKafkaBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Events from Kafka are 2m 0s behind.

  - name: The first dead letter fires, the alert clears, and the second fires
    interval: 1m
    input_series:
      - series: 'upthread_kafka_messages_total{outcome="dead_letter"}'
        values: _x5 1x29 2x10
    alert_rule_test:
      - alertname: UpthreadKafkaDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Messages went to the dead-letter topic.
      - alertname: UpthreadKafkaDeadLetters
        eval_time: 30m
        exp_alerts: []
      - alertname: UpthreadKafkaDeadLetters
        eval_time: 36m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Messages went to the dead-letter topic.

  - name: A healthy service with brief faults fires nothing
    interval: 1m
    input_series:
      - series: 'up{job="upthread", instance="a"}'
        values: 1x30
      - series: 'up{job="upthread", instance="b"}'
        values: 1x10 0 0 1x17
      - series: 'upthread_store_up'
        values: 1x10 0 1x18
      - series: 'upthread_store_refusing_writes'
        values: 0x10 1 0x18
      - series: 'upthread_role_missing{role="boards"}'
        values: 0x10 1 0x18
      - series: 'upthread_job_lag_seconds{lane="resort"}'
        values: 1x10 400 400 1x17
      - series: 'upthread_index_up'
        values: 1x10 0 0 1x17
      - series: 'upthread_calls_total{method="Publish", code="ok"}'
        values: 0+6000x30
      - series: 'upthread_calls_total{method="Publish", code="invalid_argument"}'
        values: 0+600x30
      - series: 'upthread_calls_total{method="Publish", code="unavailable"}'
        values: 0+1x30
      - series: 'upthread_calls_total{method="Publish", code="resource_exhausted"}'
        values: 0+1x30
      - series: 'upthread_calls_total{method="Publish", code="unauthenticated"}'
        values: 0+1x30
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="0.1"}'
        values: 0+999x30
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="1"}'
        values: 0+1000x30
      - series: 'upthread_call_seconds_bucket{method="ListComments", le="+Inf"}'
        values: 0+1000x30
      - series: 'upthread_ingest_lag_seconds_bucket{le="0.1"}'
        values: 0+999x30
      - series: 'upthread_ingest_lag_seconds_bucket{le="5"}'
        values: 0+1000x30
      - series: 'upthread_ingest_lag_seconds_bucket{le="+Inf"}'
        values: 0+1000x30
      - series: 'upthread_events_total{outcome="accepted"}'
        values: 0+6000x30
      - series: 'upthread_events_total{outcome="rejected"}'
        values: 0+1x30
      - series: 'upthread_jobs{instance="a", lane="resort", state="queued"}'
        values: 600x30
      - series: 'upthread_jobs{instance="b", lane="resort", state="queued"}'
        values: 600x30
      - series: 'upthread_jobs{lane="resort", state="failing"}'
        values: 0x5 3x5 0x18
      - series: 'upthread_model_failures_total{model="spam"}'
        values: 0x5 50x24
      - series: 'upthread_degraded_answers_total{part="model"}'
        values: 0+600x30
      - series: 'upthread_policy_rejected'
        values: 0x10 1 1 0x17
      - series: 'upthread_policy_revision{instance="a"}'
        values: 7x10 8x19
      - series: 'upthread_policy_revision{instance="b"}'
        values: 7x11 8x18
      - series: 'upthread_non_finite_scores_total{strategy="hot"}'
        values: 4x30
      - series: 'upthread_kafka_lag_seconds'
        values: 1x10 300 100 1x17
      - series: 'upthread_kafka_messages_total{outcome="dead_letter"}'
        values: 0x30
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []
