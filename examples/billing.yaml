# A sync that would wait for ever in Argo CD: the hook needs a Secret that only comes after it.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    argocd.argoproj.io/hook: PreSync
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example.com/billing/migrate:1.0
          envFrom:
            - secretRef: {name: db-login}
---
apiVersion: v1
kind: Secret
metadata:
  name: db-login
stringData:
  password: change-me
