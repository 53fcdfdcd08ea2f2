tests:
  - input: {apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, status: {scaledobjects: failed-orders}}
    healthStatus: {status: Healthy, reason: Passive, message: KEDA only reads it}
  - input: {apiVersion: keda.sh/v1alpha1, kind: ClusterTriggerAuthentication}
    healthStatus: {status: Healthy, reason: Passive, message: KEDA only reads it}
