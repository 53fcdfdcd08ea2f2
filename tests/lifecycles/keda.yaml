# Model-labelled, from KEDA v2.20.2: controllers/keda, pkg/scaling/executor, pkg/fallback and pkg/eventemitter.
# tests/unit/test_lifecycles.py explains the format.

a ScaledObject is created before its target:
  - {apply: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}, expect: Progressing wait}
  - {unstamped: &initial {Ready: Unknown, Active: Unknown, Fallback: Unknown, Paused: "False"}, expect: Progressing wait}
  - {at: 1s, unstamped: {Ready: False ScaledObjectCheckFailed deployments.apps "web" not found}, expect: Degraded wait}
  - {at: 40s, unstamped: {Ready: True ScaledObjectReady, Fallback: False NoFallbackFound}, expect: Progressing wait}

its first poll finds no work:
  - after: a ScaledObject is created before its target
  - {at: 1s, unstamped: {Active: False ScalerNotActive}, expect: Healthy pass}

its first poll fails, until the queue can be reached:
  - after: a ScaledObject is created before its target
  - unstamped: {Active: False ScalerNotActive, Ready: False TriggerError Triggers defined in ScaledObject are not working correctly}
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: not working correctly}
  - {at: 5m, unstamped: {Ready: True ScaledObjectReady}, expect: Healthy pass}

new pods have no metrics for a while:
  - after: its first poll finds no work
  - unstamped: {HPAActive: "False FailedGetResourceMetric HPA is not actively scaling: no metrics returned"}
    expect: Progressing wait
    says: no metrics returned
  - {at: 4m, unstamped: {HPAActive: True HPAActive}, expect: Healthy pass}

an update adds a trigger that fails, and the fallback takes over:
  - after: its first poll finds no work
  - {apply: {spec: {triggers: [{type: cpu}, {type: redis}]}}, expect: Healthy wait}
  - {at: 1s, unstamped: {Active: True ScalerActive, Ready: Unknown PartialTriggerError}, expect: Degraded wait}
  - {at: 90s, unstamped: {Ready: True ScaledObjectReady, Fallback: True FallbackExists}, expect: Degraded wait}
  - {at: 121s, expect: Degraded fail, says: fallback}
  - {at: 5m, unstamped: {Fallback: False NoFallbackFound}, expect: Healthy pass}

a ScaledObject is paused and resumed:
  - after: its first poll finds no work
  - {apply: {metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}}, expect: Healthy wait}
  - {at: 1s, unstamped: {Paused: True ScaledObjectPaused}, expect: Suspended pass}
  - {apply: {metadata: {annotations: null}}, expect: Suspended wait}
  - {at: 2s, unstamped: {Paused: False ScaledObjectUnpaused}, expect: Healthy pass}

a ScaledJob is refused, and mended:
  - {apply: {apiVersion: keda.sh/v1alpha1, kind: ScaledJob}, expect: Progressing wait}
  - {unstamped: {<<: *initial, Ready: False ScaledJobCheckFailed no triggers}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: no triggers}
  - {apply: {spec: {triggers: [{type: redis}]}}, expect: Degraded wait}
  - {unstamped: {Ready: True ScaledJobReady}, expect: Progressing wait}
  - {at: 150s, unstamped: {Active: False ScalerNotActive}, expect: Healthy pass}

a TriggerAuthentication has nothing to wait for:
  - {apply: {apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication}, expect: Healthy pass}

a CloudEventSource is set up, and later cannot send:
  - {apply: {apiVersion: eventing.keda.sh/v1alpha1, kind: CloudEventSource}, expect: Progressing wait}
  - {unstamped: {Active: Unknown}, expect: Progressing wait}
  - {at: 1s, unstamped: {Active: True CloudEventSourceActive}, expect: Healthy pass}
  - {at: 1m, unstamped: {Active: False CloudEventSourceFailed Failed to send events}, expect: Degraded wait}
  - {at: 3m, expect: Degraded fail, says: Failed to send events}
