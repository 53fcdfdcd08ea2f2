apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  creationTimestamp: null
  labels:
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
      annotations:
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: controller
          image: example.com/gateway/controller:1.0
          ports:
            - containerPort: 8443
          readinessProbe:
            tcpSocket: {port: 8443}
---
apiVersion: v1
kind: Service
metadata:
  name: controller
spec:
  type: LoadBalancer
  selector: {app: controller}
  ports:
    - {name: https, port: 443, targetPort: 8443, nodePort: null}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}:leader-election
  namespace: {{ .Values.secondNamespace }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
webhooks:
  - name: validate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: {{ .Release.Namespace }}, name: controller}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace }}}
    rules:
      - {apiGroups: [{{ include "group" . }}], apiVersions: [v1], operations: [CREATE], resources: [routes]}
---
apiVersion: v1
kind: Pod
metadata:
  name: test-connection
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers:
    - {name: test, image: "example.com/gateway/test:1.0"}
