# Values that turn on every option of the chart. .ci/check-deploy renders them.
image:
  repository: registry.example.com/upthread
  tag: 0.1.0
  pullSecrets: [{ name: registry }]

tlsSecretName: upthread-tls
headless: true
databaseConnections: 8
migrate: { enabled: true, distribute: true }

formulas:
  strategies/underdog.toml: |
    score = "1 / (1 + likes + dislikes)"
  strategies/gravity.toml: ""

env:
  - { name: UPTHREAD_REDIS_CLUSTER, value: "true" }
  - { name: UPTHREAD_REDIS_CA, value: /etc/upthread/ca/ca.crt }
  - { name: UPTHREAD_OTLP_ENDPOINT, value: "http://collector:4317" }
volumes:
  - { name: ca, configMap: { name: redis-ca } }
volumeMounts:
  - { name: ca, mountPath: /etc/upthread/ca, readOnly: true }

roles:
  rerank:
    replicas: null
    podAnnotations: { example.com/team: comments }
    nodeSelector: { pool: serving }
  rescore:
    env:
      - { name: UPTHREAD_KAFKA_BROKERS, value: "kafka:9092" }

monitoring:
  podMonitor: true
  rules: true
  labels: { release: prometheus }
  tlsConfig:
    serverName: upthread.example.com
