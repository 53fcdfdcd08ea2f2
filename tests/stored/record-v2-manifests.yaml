apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: another-example
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  release: '2'
---
apiVersion: batch/v1
kind: Job
metadata:
  name: broken
  annotations:
    argocd.argoproj.io/sync-wave: '1'
spec:
  backoffLimit: 0
  template:
    spec:
      containers:
      - name: main
        image: example.com/app:exit-1
      restartPolicy: Never
