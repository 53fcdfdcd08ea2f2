tests:
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Kafka}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the operator to report"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: KafkaRestClass}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Kafka, status: {phase: RUNNING}}
    healthStatus: {status: Healthy, reason: Running, message: "phase is RUNNING"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: KafkaTopic, status: {state: CREATED}}
    healthStatus: {status: Healthy, reason: Created}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: KafkaTopic, status: {state: ERROR, conditions: [{type: platform.confluent.io/app-ready, status: "False", reason: CreateFailed, message: too few brokers}]}}
    healthStatus: {status: Degraded, reason: Error, message: "state is ERROR: too few brokers"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Connector, status: {state: CREATED, connectorState: UNASSIGNED}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the connector to run"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Connector, status: {state: CREATED, connectorState: RUNNING}}
    healthStatus: {status: Healthy, reason: Running}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Connector, status: {state: CREATED, connectorState: FAILED}}
    healthStatus: {status: Degraded, reason: ConnectorFailed, message: "the connector has failed"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Connector, status: {state: CREATED, connectorState: PAUSED}}
    healthStatus: {status: Suspended, reason: Paused, message: "the connector is PAUSED"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Connector, status: {connectorState: RUNNING, failedTasksCount: 2, tasksReady: 2/4}}
    healthStatus: {status: Degraded, reason: TasksFailed, message: "2 of its tasks failed; 2/4 are ready"}
  - input: {apiVersion: platform.confluent.io/v1beta1, kind: Kafka, status: {conditions: []}}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the operator to report"}
