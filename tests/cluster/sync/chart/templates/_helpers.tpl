{{- define "hook" -}}
helm.sh/hook: {{ . }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- define "group" -}}
{{ .Release.Name }}.example.com
{{- end }}
