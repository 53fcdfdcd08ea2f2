tests:
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for its ACK controller to report"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.ResourceSynced, status: "True", message: synced}]}}
    healthStatus: {status: Healthy, reason: Synced, message: "synced"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.ResourceSynced, status: "False"}]}}
    healthStatus: {status: Progressing, reason: NotSynced, message: "ACK.ResourceSynced=False"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.ResourceSynced, status: "True"}, {type: ACK.Terminal, status: "True", message: bad name}]}}
    healthStatus: {status: Degraded, reason: Rejected, terminal: false, message: "bad name"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.Recoverable, status: "True", message: throttled}]}}
    healthStatus: {status: Progressing, reason: Retrying, message: "throttled"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.ReferencesResolved, status: "False", message: unresolved, reason: the key has failed}]}}
    healthStatus: {status: Degraded, reason: ReferenceFailed, message: "unresolved: the key has failed"}
  - input: {apiVersion: sqs.services.k8s.aws/v1alpha1, kind: Queue, status: {conditions: [{type: ACK.ReferencesResolved, status: Unknown, message: unresolved}]}}
    healthStatus: {status: Progressing, reason: ResolvingReferences, message: "unresolved"}
