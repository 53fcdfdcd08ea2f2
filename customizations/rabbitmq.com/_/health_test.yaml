tests:
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: Queue}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the operator to declare it"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: Queue, status: {observedGeneration: 1}}
    healthStatus: {status: Unknown, reason: NoReadyCondition, message: "its status has no Ready condition"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: Queue, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: Federation, metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: FailedCreateOrUpdate, message: no such vhost}]}}
    healthStatus: {status: Degraded, reason: FailedCreateOrUpdate, terminal: false, message: "no such vhost"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the operator to report AllReplicasReady"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, spec: {replicas: 0}}
    healthStatus: {status: Suspended, reason: ScaledToZero, blocking: false, message: "scaled to zero"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, status: {conditions: [{type: AllReplicasReady, status: "False", reason: NotAllPodsReady, message: 2/5 Pods ready}]}}
    healthStatus: {status: Progressing, reason: NotAllPodsReady, message: "2/5 Pods ready"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, status: {conditions: [{type: AllReplicasReady, status: "True"}, {type: ReconcileSuccess, status: "False", reason: TLSError, message: no certificate}]}}
    healthStatus: {status: Degraded, reason: TLSError, message: "no certificate"}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, status: {conditions: [{type: AllReplicasReady, status: "True"}, {type: ClusterAvailable, status: "True"}, {type: NoWarnings, status: "False"}, {type: ReconcileSuccess, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {generation: 2, labels: {rabbitmq.com/pauseReconciliation: "true"}}, status: {observedGeneration: 1}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "paused by the label rabbitmq.com/pauseReconciliation"}
