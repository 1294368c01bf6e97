{{- $name := include "upthread.name" . }}
{{- $scheme := empty .Values.tlsSecretName | ternary "HTTP" "HTTPS" }}
{{- range $role, $settings := .Values.roles }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  labels:
    {{- include "upthread.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  {{- /* Null leaves the number to an autoscaler. */}}
  {{- if not (kindIs "invalid" $settings.replicas) }}
  replicas: {{ $settings.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "upthread.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "upthread.selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      {{- with $settings.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # They would add UPTHREAD_* variables, named after the Services.
      enableServiceLinks: false
      # After the drain, calls get ten seconds to finish, and then jobs get ten.
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds 25 }}
      {{- include "upthread.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "upthread.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      {{- with pick $settings "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: upthread
          {{- include "upthread.container" $ | nindent 10 }}
          args: [serve]
          env:
            - { name: UPTHREAD_ROLES, value: {{ prepend ($settings.alsoRuns | default list) $role | join "," | quote }} }
            - { name: UPTHREAD_LISTEN, value: "0.0.0.0:7700" }
            - { name: UPTHREAD_KEYS, value: /etc/upthread/keys/keys.toml }
            - { name: UPTHREAD_DRAIN_SECONDS, value: {{ $.Values.drainSeconds | quote }} }
            - { name: UPTHREAD_DATABASE_CONNECTIONS, value: {{ $.Values.databaseConnections | quote }} }
            - name: UPTHREAD_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: database-url }
            - name: UPTHREAD_REDIS_URL
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: redis-url }
            - name: UPTHREAD_REPLICA_URL
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: replica-url, optional: true }
            - name: UPTHREAD_REDIS_SENTINELS
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: redis-sentinels, optional: true }
            - name: UPTHREAD_HASH_SECRET
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: hash-secret, optional: true }
            {{- if eq $role "admin" }}
            - { name: UPTHREAD_FORMULAS, value: /etc/upthread/formulas }
            {{- end }}
            {{- if $.Values.tlsSecretName }}
            - { name: UPTHREAD_TLS_CERT, value: /etc/upthread/tls/tls.crt }
            - { name: UPTHREAD_TLS_KEY, value: /etc/upthread/tls/tls.key }
            {{- end }}
            {{- with concat $.Values.env ($settings.env | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: api, containerPort: 7700 }
          # Migrations run before the port answers.
          startupProbe:
            httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: api, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            {{- toYaml $settings.resources | nindent 12 }}
          # No subPath, which would hide later edits.
          volumeMounts:
            - { name: keys, mountPath: /etc/upthread/keys, readOnly: true }
            {{- if eq $role "admin" }}
            - { name: formulas, mountPath: /etc/upthread/formulas, readOnly: true }
            {{- end }}
            {{- if $.Values.tlsSecretName }}
            - { name: tls, mountPath: /etc/upthread/tls, readOnly: true }
            {{- end }}
            {{- with $.Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: keys
          secret:
            secretName: {{ $.Values.secretName | quote }}
            items:
              - { key: keys.toml, path: keys.toml }
        {{- if eq $role "admin" }}
        - name: formulas
          configMap:
            name: {{ $name }}-formulas
            items:
              {{- range $path, $_ := include "upthread.formulas" $ | fromJson }}
              - { key: {{ include "upthread.formulaKey" $path | quote }}, path: {{ quote $path }} }
              {{- end }}
        {{- end }}
        {{- with $.Values.tlsSecretName }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with $.Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
