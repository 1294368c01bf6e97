{{- range $role, $_ := .Values.roles }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "upthread.name" $ }}-{{ $role }}
  labels:
    {{- include "upthread.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  maxUnavailable: 1
  # A database outage makes pods unready, and must not block the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "upthread.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
