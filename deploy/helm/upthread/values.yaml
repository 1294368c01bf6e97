image:
  # Required. Build it from deploy/Dockerfile, and push it to a registry of yours.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullSecrets: []

# A Secret of yours, with `database-url`, `redis-url`, `keys.toml` and `hash-secret`.
# Without `hash-secret`, a dump of the database holds the key to its hashes of devices and networks.
# `monitoring.podMonitor` also needs `metrics-key`, the secret of a `read` key.
# It may also have `replica-url`, for a standby, and `redis-sentinels`.
secretName: upthread

# The size of each pod's pool. `database-url` may lead to a pooler in transaction mode.
databaseConnections: 16

# Runs `upthread migrate` before each install and upgrade, with the Secret's `migrate-url`.
# Then the user in `database-url` needs no right to change the schema.
migrate:
  enabled: false
  # Spreads the tables over Citus's workers.
  distribute: false

# A Secret of type kubernetes.io/tls. The port is plain text if empty.
tlsSecretName: ""

# Policy files by path, laid over the chart's `formulas` folder. An empty text removes a file.
#   strategies/underdog.toml: |
#     score = "1 / (1 + likes + dislikes)"
formulas: {}

# For every role, as in a container's spec. Each flag of `upthread serve` has a variable.
#   - { name: UPTHREAD_REDIS_CLUSTER, value: "true" }
env: []
volumes: []
volumeMounts: []

# How long a stopping pod goes on serving while it is taken out of its Service.
drainSeconds: 5

# Lets gRPC clients balance over pods. A cluster IP keeps each connection on one.
headless: false

# A role that is null is left out, as in second-site.yaml.
# Each role also takes `env`, `podAnnotations`, `nodeSelector`, `tolerations` and `affinity`.
# Leave room in its memory for UPTHREAD_INDEX_MEGABYTES, and with boards for
# UPTHREAD_BOARD_MEGABYTES. Each is 512 by default.
roles:
  rerank:
    replicas: 2
    resources:
      requests: { cpu: "1", memory: 1Gi }
      limits: { memory: 2Gi }
  rescore:
    replicas: 2
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  resort:
    replicas: 1
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  boards:
    replicas: 2
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  admin:
    replicas: 1
    # The console calls these too, on the same port.
    alsoRuns: [rerank, rescore, boards]
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }

# These need the Prometheus Operator.
monitoring:
  podMonitor: false
  rules: false
  # What your Prometheus selects them by.
  labels: {}
  # The PodMonitor's `tlsConfig`, used with `tlsSecretName`.
  tlsConfig: {}
