tests:
  - input: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for KEDA to check it}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      status: {conditions: [{type: Ready, status: 'True'}, {type: Active, status: 'False'}]}
    healthStatus: {status: Healthy, reason: Ready, message: ready to scale}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      status: {conditions: [{type: Ready, status: 'False', reason: ScaledObjectCheckFailed, message: no target}]}
    healthStatus: {status: Degraded, reason: ScaledObjectCheckFailed, message: 'cannot scale: no target'}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      status: {conditions: [{type: Ready, status: 'False', reason: HPAMetricsUnavailable, message: no samples}]}
    healthStatus: {status: Progressing, reason: HPAMetricsUnavailable, message: 'waiting for metrics: no samples'}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      status: {conditions: [{type: Ready, status: 'True'}, {type: Fallback, status: 'True'}]}
    healthStatus: {status: Degraded, reason: Fallback, message: 'a trigger fails, so it runs on its fallback'}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledJob
      status: {conditions: [{type: Ready, status: Unknown, reason: PartialTriggerError, message: queue}]}
    healthStatus: {status: Degraded, reason: PartialTriggerError, message: 'some triggers fail: queue'}
  - input:
      apiVersion: keda.sh/v1alpha1
      kind: ScaledJob
      status: {conditions: [{type: Ready, status: 'True'}, {type: Paused, status: 'True'}]}
    healthStatus: {status: Suspended, reason: Paused, message: paused}
