# Three servers that share the namespaces. Apply it in place of deployment.yaml, after the same steps.
# Prometheus sums their metrics. Each pod's page and API show only its own share.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: healthkit-shard
  namespace: healthkit
spec:
  # Keep this equal to the number after the slash in --shard, or some namespaces are watched by nobody.
  replicas: 3
  serviceName: healthkit-shard
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: healthkit-shard}
  template:
    metadata:
      labels: {app.kubernetes.io/name: healthkit-shard}
    spec:
      serviceAccountName: healthkit
      containers:
        - name: healthkit
          image: healthkit:0.1.0
          args: [serve, --all-namespaces, --listen=0.0.0.0:9464, --token-file=/token/token, --shard=$(INDEX)/3]
          env:
            # Kubernetes sets this label from 1.28 on.
            - name: INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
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
  name: healthkit-shard
  namespace: healthkit
  labels: {app.kubernetes.io/name: healthkit-shard}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: healthkit-shard}
  ports:
    - {name: http, port: 9464, targetPort: http}
