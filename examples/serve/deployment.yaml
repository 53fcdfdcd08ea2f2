# One server for the whole cluster. From the root of the repository:
#
#   docker build -f examples/serve/Dockerfile -t healthkit:0.1.0 .   # push it under your own name, and put that below
#   kubectl apply -f examples/serve/rbac.yaml
#   openssl rand -hex 32 > token
#   kubectl -n healthkit create secret generic healthkit-token --from-file token
#   kubectl apply -f examples/serve/deployment.yaml
#   kubectl -n healthkit port-forward service/healthkit 9464
apiVersion: apps/v1
kind: Deployment
metadata:
  name: healthkit
  namespace: healthkit
spec:
  # Each replica reports everything, so Prometheus would count each problem twice with two.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: healthkit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: healthkit}
    spec:
      serviceAccountName: healthkit
      containers:
        - name: healthkit
          image: healthkit:0.1.0
          args: [serve, --all-namespaces, --listen=0.0.0.0:9464, --token-file=/token/token]
          ports:
            - {name: http, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: token, mountPath: /token, readOnly: true}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: token
          secret: {secretName: healthkit-token}
---
apiVersion: v1
kind: Service
metadata:
  name: healthkit
  namespace: healthkit
  labels: {app.kubernetes.io/name: healthkit}
spec:
  selector: {app.kubernetes.io/name: healthkit}
  ports:
    - {name: http, port: 9464, targetPort: http}
