apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "upthread.name" . }}-formulas
  labels:
    {{- include "upthread.labels" . | nindent 4 }}
data:
  {{- range $path, $text := include "upthread.formulas" . | fromJson }}
  {{ include "upthread.formulaKey" $path | quote }}: {{ toJson $text }}
  {{- end }}
