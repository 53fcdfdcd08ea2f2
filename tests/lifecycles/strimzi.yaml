# Model-labelled, from Strimzi 1.2.0: StatusUtils.java, Kafka*AssemblyOperator.java and BatchingTopicController.java.
# Strimzi writes a whole status at the end of each pass. tests/unit/test_lifecycles.py explains the format.

a Kafka is requested:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: Kafka}, expect: Progressing wait}
  - at: 1s
    status: {observedGeneration: 0}
    unstamped: {NotReady: True Creating Kafka cluster is being deployed}
    expect: Progressing wait

a Kafka starts, with a warning:
  - after: a Kafka is requested
  - at: 6m
    status: &seen {observedGeneration: $generation}
    unstamped: {NotReady: null, Warning: True KafkaStorage, Ready: "True"}
    expect: Healthy pass

its brokers roll:
  - after: a Kafka starts, with a warning
  - {apply: {spec: {kafka: {version: 4.2.0}}}, expect: Progressing wait}
  - {at: 25m, status: *seen, expect: Healthy pass}

its pods do not start within the operator's timeout, and later do:
  - after: a Kafka is requested
  - {at: 5m, status: *seen, unstamped: {NotReady: True TimeoutException Exceeded timeout of 300000ms}, expect: Degraded wait}
  - {at: 7m, expect: Degraded fail, says: Exceeded timeout}
  - {at: 12m, unstamped: &recovered {NotReady: null, Ready: "True"}, expect: Healthy pass}

a repair of a Kafka takes longer than the grace:
  - after: a Kafka is requested
  - {at: 2s, status: *seen, unstamped: {NotReady: True InvalidResourceException Unsupported version}, expect: Degraded wait}
  - {apply: {spec: {kafka: {version: 4.2.0}}}, expect: Progressing wait}
  - {at: 6m, status: *seen, unstamped: *recovered, expect: Healthy pass}

a Kafka is paused:
  - after: a Kafka starts, with a warning
  - {apply: {metadata: {annotations: {strimzi.io/pause-reconciliation: "True"}}}, expect: Suspended pass}
  - {unstamped: {Ready: null, ReconciliationPaused: "True"}, expect: Suspended pass}
  - {apply: {metadata: {annotations: null}}, expect: Progressing wait}
  - {at: 3m, unstamped: {ReconciliationPaused: null, Ready: "True"}, expect: Healthy pass}

a KafkaNodePool waits for its Kafka, and is scaled:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, spec: {replicas: 3}}, expect: Progressing wait}
  - {at: 3m, status: {<<: *seen, replicas: 3}, expect: Healthy pass}
  - {apply: {spec: {replicas: 5}}, expect: Progressing wait}
  - {at: 4m, status: {<<: *seen, replicas: 5}, expect: Healthy pass}

a KafkaTopic waits for its cluster:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaTopic, spec: {partitions: 6, replicas: 1}}, expect: Progressing wait}
  - {at: 8m, status: *seen, unstamped: {Ready: "True"}, expect: Healthy pass}

a KafkaTopic cannot lose partitions:
  - after: a KafkaTopic waits for its cluster
  - {apply: {spec: {partitions: 3}}, expect: Progressing wait}
  - {status: *seen, unstamped: {Ready: False NotSupported Decreasing partitions not supported}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: Decreasing partitions}
  - {apply: {spec: {partitions: 6}}, expect: Progressing wait}
  - {status: *seen, unstamped: {Ready: "True"}, expect: Healthy pass}

Cruise Control changes a topic's replicas at the second attempt:
  - after: a KafkaTopic waits for its cluster
  - {apply: {spec: {replicas: 3}}, expect: Progressing wait}
  - {status: {<<: *seen, replicasChange: {state: pending}}, expect: Progressing wait}
  - {at: 2m, status: {replicasChange: {message: "Replicas change failed, not ready"}}, expect: Degraded wait, says: not ready}
  - {at: 3m, status: {replicasChange: {state: ongoing, message: null}}, expect: Progressing wait}
  - {at: 15m, status: {replicasChange: null}, expect: Healthy pass}

a KafkaUser's password comes late:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaUser}, expect: Progressing wait}
  - {status: *seen, unstamped: {NotReady: True InvalidResourceException Secret login does not exist}, expect: Degraded wait}
  - {at: 100s, unstamped: *recovered, expect: Healthy pass}

a KafkaConnect builds its image:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaConnect}, expect: Progressing wait}
  - {at: 9m, status: *seen, unstamped: {Ready: "True"}, expect: Healthy pass}

a KafkaConnector comes before its cluster, fails in a task, and is stopped:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaConnector}, expect: Progressing wait}
  - {status: *seen, unstamped: {NotReady: True NoSuchResourceException}, expect: Degraded wait}
  - {at: 1m, status: {connectorStatus: {name: orders, connector: {state: UNASSIGNED}}}, unstamped: *recovered, expect: Progressing wait}
  - {at: 3m, status: {connectorStatus: {connector: {state: RUNNING}, tasks: [{id: 0, state: RUNNING}]}}, expect: Healthy pass}
  - at: 5m
    status: {connectorStatus: {tasks: [{id: 0, state: FAILED, trace: "ConnectException: access denied\n\tat Task.start"}]}}
    unstamped: {Ready: null, NotReady: "True Throwable The following tasks have failed: 0, see connectorStatus for more details."}
    expect: Degraded wait
  - {at: 7m, expect: Degraded fail, says: "task 0 of connector orders has failed: ConnectException: access denied"}
  - {apply: {spec: {state: stopped}}, expect: Progressing wait}
  - {status: {<<: *seen, connectorStatus: {connector: {state: STOPPED}, tasks: []}}, unstamped: *recovered, expect: Suspended pass}

a KafkaRebalance waits for its Kafka, and runs once it is approved:
  - {apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaRebalance}, expect: Progressing wait}
  - {status: *seen, unstamped: {NotReady: True RuntimeException Kafka cluster is not Ready}, expect: Progressing wait}
  - {at: 8m, unstamped: {NotReady: null, PendingProposal: "True"}, expect: Progressing wait}
  - {at: 15m, unstamped: {PendingProposal: null, ProposalReady: "True"}, expect: Suspended pass}
  - {apply: {metadata: {annotations: {strimzi.io/rebalance: approve}}}, expect: Progressing wait}
  - {patch: {metadata: {annotations: null}}, unstamped: {ProposalReady: null, Rebalancing: "True"}, expect: Progressing wait}
  - {at: 50m, unstamped: {Rebalancing: null, Ready: "True"}, expect: Healthy pass}

a template for rebalances never gets a status:
  - apply: {apiVersion: kafka.strimzi.io/v1, kind: KafkaRebalance, metadata: {annotations: {strimzi.io/rebalance-template: "true"}}}
    expect: Healthy pass
