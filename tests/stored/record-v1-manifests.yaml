# The input of the sync that wrote record-v1.yaml. Resuming depends on it, so it must never change.
apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/sync-wave: "-1"}
stringData: {password: correct-horse}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: migrate-
  annotations: {argocd.argoproj.io/hook: PreSync}
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "example.com/shop/migrate:1.0"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {currency: €}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: farewell
  annotations: {argocd.argoproj.io/hook: PreDelete}
