tests:
  - inputPath: testdata/online.yaml
    healthStatus:
      status: Healthy
      message: 3 of 3 replicas are ready
  - name: a replica is still starting
    input:
      apiVersion: acme.example.com/v1
      kind: Database
      metadata: {name: orders, generation: 2}
      spec: {replicas: 3}
      status: {observedGeneration: 2, phase: Online, readyReplicas: 2}
    healthStatus: {status: Progressing, reason: Starting, message: 2 of 3 replicas are ready}
  - name: it failed
    input:
      apiVersion: acme.example.com/v1
      kind: Database
      metadata: {name: orders, generation: 2}
      status: {observedGeneration: 2, phase: Failed, error: the disk is full}
    healthStatus: {status: Degraded, reason: Failed, message: the disk is full}
