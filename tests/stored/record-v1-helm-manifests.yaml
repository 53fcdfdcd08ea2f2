# Two Helm hooks of one weight. The first release started them together.
apiVersion: batch/v1
kind: Job
metadata:
  name: 01-migrate
  labels: {family: 01-migrate}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "example.com/app:hold"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 02-seed
  labels: {family: 02-seed}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "example.com/app:hold"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {family: settings}
