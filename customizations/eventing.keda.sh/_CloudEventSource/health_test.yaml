tests:
  - input: {apiVersion: eventing.keda.sh/v1alpha1, kind: ClusterCloudEventSource}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for KEDA to set it up}
  - input:
      apiVersion: eventing.keda.sh/v1alpha1
      kind: CloudEventSource
      status: {conditions: [{type: Active, status: 'False'}]}
    healthStatus: {status: Degraded, reason: SendFailed, message: cannot send events}
