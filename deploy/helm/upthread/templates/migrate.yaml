{{- if .Values.migrate.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "upthread.name" . }}-migrate
  labels:
    {{- include "upthread.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- include "upthread.pod" . | nindent 6 }}
      containers:
        - name: migrate
          {{- include "upthread.container" . | nindent 10 }}
          args: [migrate{{ if .Values.migrate.distribute }}, --distribute{{ end }}]
          env:
            - name: UPTHREAD_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ .Values.secretName | quote }}, key: migrate-url }
          volumeMounts: {{ toJson .Values.volumeMounts }}
      volumes: {{ toJson .Values.volumes }}
{{- end }}
