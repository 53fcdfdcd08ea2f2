tests:
  - input: {apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for Strimzi to report on it}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      status: {conditions: [{type: NotReady, status: 'True', reason: Creating, message: deploying}]}
    healthStatus: {status: Progressing, reason: Creating, message: 'being created: deploying'}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      status: {conditions: [{type: Warning, status: 'True'}, {type: Ready, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True'}], observedGeneration: 1}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2; the status describes 1
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      status: {conditions: [{type: NotReady, status: 'True', message: timed out}]}
    healthStatus: {status: Degraded, reason: NotReady, message: 'not ready: timed out'}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      metadata: {annotations: {strimzi.io/pause-reconciliation: 'true'}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by the annotation strimzi.io/pause-reconciliation}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaTopic
      status: {conditions: [{type: Ready, status: 'False', reason: NotSupported}]}
    healthStatus: {status: Degraded, reason: NotReady, message: 'not ready: NotSupported'}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaTopic
      metadata: {annotations: {strimzi.io/managed: 'false'}}
    healthStatus:
      status: Suspended
      reason: Unmanaged
      message: left alone because of the annotation strimzi.io/managed
      blocking: false
  - input: {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, status: {observedGeneration: 1, replicas: 3}}
    healthStatus: {status: Healthy, reason: Reconciled, message: 3 nodes assigned}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaConnector
      spec: {state: stopped}
      status: {conditions: [{type: Ready, status: 'True'}]}
    healthStatus: {status: Suspended, reason: Stopped, message: 'stopped, as its spec asks', blocking: false}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaConnector
      status:
        conditions: [{type: Ready, status: 'True'}]
        connectorStatus: {name: sink, tasks: [{id: 1, state: FAILED}]}
    healthStatus: {status: Degraded, reason: TaskFailed, message: task 1 of connector sink has failed}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaMirrorMaker2
      status: {conditions: [{type: Ready, status: 'True'}], connectors: [{name: copy, connector: {state: FAILED}}]}
    healthStatus: {status: Degraded, reason: ConnectorFailed, message: connector copy has failed}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaRebalance
      status: {conditions: [{type: ProposalReady, status: 'True'}]}
    healthStatus:
      status: Suspended
      reason: ProposalReady
      message: its proposal is ready; approve it with the annotation strimzi.io/rebalance
      blocking: false
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaRebalance
      status: {conditions: [{type: Rebalancing, status: 'True'}]}
    healthStatus: {status: Progressing, reason: Rebalancing, message: its state is Rebalancing}
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaRebalance
      status: {conditions: [{type: Stopped, status: 'True'}]}
    healthStatus:
      status: Suspended
      reason: RebalanceStopped
      message: the rebalance was stopped before it finished
      blocking: true
  - input:
      apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaRebalance
      metadata: {annotations: {strimzi.io/rebalance-template: 'true'}}
    healthStatus: {status: Healthy, reason: Static, message: a template for automatic rebalances}
  - input: {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaConnector, status: {conditions: [{type: Ready, status: "True"}], connectorStatus: {name: orders, connector: {state: UNASSIGNED}}}}
    healthStatus: {status: Progressing, reason: ConnectorStarting, message: "connector orders is UNASSIGNED"}
