tests:
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for ECK to report its health"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, spec: {nodeSets: [{count: 1}, {count: 2}]}, status: {phase: Ready, health: green, availableNodes: 3}}
    healthStatus: {status: Healthy, reason: HealthGreen, message: "health is green; 3 of 3 nodes available"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, spec: {nodeSets: [{count: 2}, {count: 2}]}, status: {phase: Ready, health: green, availableNodes: 3}}
    healthStatus: {status: Progressing, reason: NodesUnavailable, message: "health is green; 3 of 4 nodes available"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, status: {phase: ApplyingChanges, health: red}}
    healthStatus: {status: Progressing, reason: ApplyingChanges, message: "phase is ApplyingChanges; 0 nodes available"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, status: {phase: Stalled, health: green, availableNodes: 2}}
    healthStatus: {status: Degraded, reason: Stalled, message: "phase is Stalled; 2 nodes available"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, status: {phase: Ready, health: red, availableNodes: 2}}
    healthStatus: {status: Degraded, reason: HealthRed, message: "health is red; 2 nodes available"}
  - input: {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, status: {phase: Ready, health: unknown}}
    healthStatus: {status: Unknown, reason: HealthUnknown, message: "health is unknown; 0 nodes available"}
  - input: {apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for ECK to report its health"}
  - input: {apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana, spec: {count: 2}, status: {health: red}}
    healthStatus: {status: Progressing, reason: HealthRed, message: "health is red; 0 of 2 nodes available"}
  - input: {apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana, spec: {count: 0}, status: {health: red}}
    healthStatus: {status: Suspended, reason: ScaledToZero, blocking: false, message: "its spec asks for no nodes"}
  - input: {apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana, status: {associationStatus: Failed}}
    healthStatus: {status: Degraded, reason: AssociationFailed, message: "associationStatus is Failed; 0 nodes available"}
  - input: {apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, status: {health: yellow, availableNodes: 2, expectedNodes: 4}}
    healthStatus: {status: Progressing, reason: HealthYellow, message: "health is yellow; 2 of 4 nodes available"}
  - input: {apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, status: {health: red, kibanaAssociationStatus: Pending}}
    healthStatus: {status: Progressing, reason: AssociationPending, message: "kibanaAssociationStatus is Pending; 0 nodes available"}
  - input: {apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1, kind: StackConfigPolicy}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: beat.k8s.elastic.co/v1beta1, kind: Beat, status: {}}
    healthStatus: {status: Unknown, reason: AwaitingStatus, message: "waiting for ECK to report its health"}
