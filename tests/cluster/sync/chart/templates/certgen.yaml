{{- $both := include "hook" "pre-install,pre-upgrade,post-install,post-upgrade" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: certgen
  annotations: {{- $both | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-certgen
  annotations: {{- $both | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-certgen
  annotations: {{- $both | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-certgen}
subjects:
  - {kind: ServiceAccount, name: certgen, namespace: {{ .Release.Namespace }}}
{{- range $name, $phases := dict "create" "pre-install,pre-upgrade" "patch" "post-install,post-upgrade" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: certgen-{{ $name }}
  annotations: {{- include "hook" $phases | nindent 4 }}
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      serviceAccountName: certgen
      restartPolicy: OnFailure
      containers:
        - name: {{ $name }}
          image: example.com/gateway/certgen:{{ $.Values.certgenTag }}
{{- end }}
