{{- range $role, $_ := .Values.roles }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "upthread.name" $ }}-{{ $role }}
  labels:
    {{- include "upthread.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  {{- if $.Values.headless }}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "upthread.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - { name: api, port: 7700, targetPort: api }
{{- end }}
