{{/* Short enough for a role's name to follow. */}}
{{- define "upthread.name" -}}
{{- $name := contains "upthread" .Release.Name | ternary .Release.Name (print .Release.Name "-upthread") -}}
{{- $name | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "upthread.selector" -}}
app.kubernetes.io/name: upthread
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "upthread.labels" -}}
{{ include "upthread.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* The policy as JSON, from path to text. */}}
{{- define "upthread.formulas" -}}
{{- $files := dict -}}
{{- range $path, $_ := .Files.Glob "formulas/**" -}}
  {{- $_ := set $files (trimPrefix "formulas/" $path) ($.Files.Get $path) -}}
{{- end -}}
{{- range $path, $text := .Values.formulas -}}
  {{- if $text -}}
    {{- $_ := set $files $path $text -}}
  {{- else -}}
    {{- $_ := unset $files $path -}}
  {{- end -}}
{{- end -}}
{{- if not (hasKey $files "traffic.toml") -}}
  {{- fail "the policy needs traffic.toml, in the chart's formulas folder or the formulas value" -}}
{{- end -}}
{{- toJson $files -}}
{{- end }}

{{/* A ConfigMap's key can't hold a slash. */}}
{{- define "upthread.formulaKey" -}}
{{- replace "/" "." . -}}
{{- end }}

{{/* What every pod and every container has. */}}
{{- define "upthread.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "upthread.container" -}}
image: "{{ required "set image.repository" $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}
