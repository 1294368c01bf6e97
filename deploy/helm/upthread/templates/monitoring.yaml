{{- $labels := merge (include "upthread.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "upthread.name" . }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  # Makes the job `upthread`, as the alerts expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "upthread.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: api
      authorization:
        credentials: { name: {{ .Values.secretName | quote }}, key: metrics-key }
      {{- if .Values.tlsSecretName }}
      scheme: https
      tlsConfig:
        {{- toYaml .Values.monitoring.tlsConfig | nindent 8 }}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "upthread.name" . }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}
