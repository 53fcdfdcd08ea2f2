# A made-up shop in mid-release, in the form that `kubectl get -o yaml` prints. Written by a model, not by a cluster.
apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '4'
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 4
    labels:
      app.kubernetes.io/part-of: shop
    name: web
    namespace: shop
    resourceVersion: '483867'
    uid: 656412a9-b8a1-4bcd-9a69-16c74da4f9fc
  spec:
    progressDeadlineSeconds: 600
    replicas: 3
    selector:
      matchLabels:
        app: web
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: example.com/shop/web:1.8
          imagePullPolicy: IfNotPresent
          name: web
        restartPolicy: Always
  status:
    availableReplicas: 3
    conditions:
    - lastTransitionTime: '2026-03-02T09:14:31Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-03-02T09:14:31Z'
      message: ReplicaSet "web-6d4b9c7f58" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: 'True'
      type: Progressing
    observedGeneration: 4
    readyReplicas: 3
    replicas: 3
    updatedReplicas: 3
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '7'
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 7
    labels:
      app.kubernetes.io/part-of: shop
    name: cart
    namespace: shop
    resourceVersion: '487845'
    uid: 0512bd13-1107-4231-9710-cf5327ac435a
  spec:
    progressDeadlineSeconds: 600
    replicas: 3
    selector:
      matchLabels:
        app: cart
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: cart
      spec:
        containers:
        - image: example.com/shop/cart:2.3
          imagePullPolicy: IfNotPresent
          name: cart
        restartPolicy: Always
  status:
    availableReplicas: 3
    conditions:
    - lastTransitionTime: '2026-03-02T09:14:31Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-03-02T09:14:31Z'
      message: ReplicaSet "cart-7c9f6b5d44" is progressing.
      reason: ReplicaSetUpdated
      status: 'True'
      type: Progressing
    observedGeneration: 7
    readyReplicas: 3
    replicas: 4
    unavailableReplicas: 1
    updatedReplicas: 1
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    labels:
      app.kubernetes.io/part-of: shop
    name: web
    namespace: shop
    resourceVersion: '486579'
    uid: ccea71ff-4a14-476a-aaff-1a098ca59966
  spec:
    clusterIP: 10.96.14.20
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: web
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 1
    labels:
      app.kubernetes.io/part-of: shop
    name: web
    namespace: shop
    resourceVersion: '480964'
    uid: 5c3902b3-8963-4c6e-8534-f45738d048ec
  spec:
    ingressClassName: nginx
    rules:
    - host: shop.example.com
      http:
        paths:
        - backend:
            service:
              name: web
              port:
                name: http
          path: /
          pathType: Prefix
    tls:
    - hosts:
      - shop.example.com
      secretName: web-tls
  status:
    loadBalancer: {}
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 1
    labels:
      app.kubernetes.io/part-of: shop
    name: web-tls
    namespace: shop
    resourceVersion: '484533'
    uid: 1b2ed40e-d3ad-4ccb-ac33-be0ac79d6793
  spec:
    dnsNames:
    - shop.example.com
    issuerRef:
      kind: ClusterIssuer
      name: acme
    secretName: web-tls
  status:
    conditions:
    - lastTransitionTime: '2026-03-02T09:14:06Z'
      message: Issuing certificate as Secret does not exist
      observedGeneration: 1
      reason: DoesNotExist
      status: 'True'
      type: Issuing
    - lastTransitionTime: '2026-03-02T09:14:06Z'
      message: Issuing certificate as Secret does not exist
      observedGeneration: 1
      reason: DoesNotExist
      status: 'False'
      type: Ready
    nextPrivateKeySecretName: web-tls-x2m8q
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app.kubernetes.io/part-of: shop
    name: uploads
    namespace: shop
    resourceVersion: '484288'
    uid: 06905269-ed6f-4b09-b165-c8ce36e2f24b
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 20Gi
    storageClassName: standard
    volumeMode: Filesystem
    volumeName: pvc-uploads
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 20Gi
    phase: Bound
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 1
    labels:
      app.kubernetes.io/part-of: shop
    name: migrate
    namespace: shop
    resourceVersion: '484264'
    uid: 2a318785-3184-4f27-8591-42deccea2645
  spec:
    backoffLimit: 2
    completions: 1
    parallelism: 1
    suspend: false
    template:
      metadata:
        labels:
          app: migrate
      spec:
        containers:
        - image: example.com/shop/migrate:2.3
          imagePullPolicy: IfNotPresent
          name: migrate
        restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2026-03-02T09:14:58Z'
      message: Job has reached the specified backoff limit
      reason: BackoffLimitExceeded
      status: 'True'
      type: FailureTarget
    - lastTransitionTime: '2026-03-02T09:14:58Z'
      message: Job has reached the specified backoff limit
      reason: BackoffLimitExceeded
      status: 'True'
      type: Failed
    failed: 3
    ready: 0
    startTime: '2026-03-02T09:14:05Z'
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    creationTimestamp: '2026-03-02T09:14:05Z'
    generation: 2
    labels:
      app.kubernetes.io/part-of: shop
    name: report
    namespace: shop
    resourceVersion: '485076'
    uid: bb5d7385-de08-4aa1-a081-79104a25e466
  spec:
    concurrencyPolicy: Forbid
    jobTemplate:
      spec:
        template:
          metadata:
            labels:
              app: report
          spec:
            containers:
            - image: example.com/shop/report:1.1
              imagePullPolicy: IfNotPresent
              name: report
            restartPolicy: OnFailure
    schedule: 0 3 * * *
    suspend: true
  status: {}
kind: List
metadata:
  resourceVersion: ''
