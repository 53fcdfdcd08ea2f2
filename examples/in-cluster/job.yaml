# Syncs the app "shop" from inside its namespace. From the root of the repository:
#
#   docker build -f examples/in-cluster/Dockerfile -t example.com/healthkit:1.0 .   # your own name; then push it
#   kubectl -n shop apply -f examples/in-cluster/rbac.yaml
#   kubectl -n shop create configmap shop-manifests --from-file examples/shop
#   kubectl -n shop create -f examples/in-cluster/job.yaml
#
# Mount manifests that hold Secrets from a Secret, not from a ConfigMap.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: sync-shop-
spec:
  # A pod that is evicted or killed is replaced, and the new one resumes. A sync that has ended is not run again.
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {containerName: healthkit, operator: In, values: [1, 2, 3]}
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      serviceAccountName: healthkit
      restartPolicy: Never
      containers:
        - name: healthkit
          image: example.com/healthkit:1.0
          args: [sync, shop, -f, /manifests, --prune, --timeout, 15m]
          volumeMounts:
            - {name: manifests, mountPath: /manifests, readOnly: true}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: manifests
          configMap: {name: shop-manifests}
