# Model-labelled, from the Prometheus Operator v0.93.0: pkg/operator/statefulset_reporter.go and pkg/prometheus.
# tests/unit/test_lifecycles.py explains the format.

a Prometheus is requested:
  - {apply: {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, spec: {replicas: 2}}, expect: Progressing wait}
  - {at: 1s, conditions: {Available: False StatefulSetNotFound, Reconciled: "True"}, expect: Progressing wait}
  - status: {replicas: 2, updatedReplicas: 2, availableReplicas: 0}
    conditions: {Available: "False NoPodReady shard 0: pod prometheus-it-0: containers with unready status: [prometheus]"}
    expect: Progressing wait

it replays its log for twelve minutes:
  - after: a Prometheus is requested
  - {at: 12m, status: {availableReplicas: 1}, conditions: {Available: Degraded SomePodsNotReady}, expect: Progressing wait}
  - {at: 13m, status: {availableReplicas: 2}, conditions: &well {Available: "True", Reconciled: "True"}, expect: Healthy pass}

its pods never start:
  - after: a Prometheus is requested
  - {at: 15m, expect: Degraded wait}
  - {at: 17m, expect: Degraded fail, says: containers with unready status}

its spec allows a longer start:
  - after: a Prometheus is requested
  - {apply: {spec: {maximumStartupDurationSeconds: 3600}}, expect: Progressing wait}
  - {conditions: {Available: False NoPodReady, Reconciled: "True"}, expect: Progressing wait}
  - {at: 40m, status: {availableReplicas: 2}, conditions: *well, expect: Healthy pass}

an update rolls its pods:
  - after: it replays its log for twelve minutes
  - {apply: {spec: {retention: 30d}}, expect: Progressing wait}
  - {at: 1s, status: {updatedReplicas: 0}, conditions: *well, expect: Progressing wait}
  - {at: 5s, status: {updatedReplicas: 1, availableReplicas: 1}, conditions: {Available: Degraded SomePodsNotReady}, expect: Progressing wait}
  - {at: 9m, status: {updatedReplicas: 2, availableReplicas: 2}, conditions: *well, expect: Healthy pass}

an update names a Secret that does not exist, until someone creates it:
  - after: it replays its log for twelve minutes
  - {apply: {spec: {additionalScrapeConfigs: {name: extra}}}, expect: Progressing wait}
  - {conditions: {Available: "True", Reconciled: False ReconciliationFailed secrets "extra" not found}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: secrets "extra" not found}
  - {at: 4m, conditions: *well, expect: Healthy pass}

an operator that has just started reports before it has reconciled:
  - after: it replays its log for twelve minutes
  - {apply: {spec: {retention: 30d}}, expect: Progressing wait}
  - {conditions: {Available: "True", Reconciled: Unknown NotFound}, expect: Progressing wait}
  - {at: 5s, status: {updatedReplicas: 0}, conditions: *well, expect: Progressing wait}

an Alertmanager starts and is paused:
  - {apply: {apiVersion: monitoring.coreos.com/v1, kind: Alertmanager}, expect: Progressing wait}
  - {conditions: {Available: False NoPodReady, Reconciled: "True"}, expect: Progressing wait}
  - {at: 3m, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}, conditions: *well, expect: Healthy pass}
  - {apply: {spec: {paused: true}}, expect: Suspended pass}

an agent that runs as a DaemonSet is never called Available:
  - {apply: {apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, spec: {mode: DaemonSet}}, expect: Progressing wait}
  - {at: 1s, conditions: {Available: False StatefulSetNotFound, Reconciled: "True"}, expect: Healthy pass}

a ServiceMonitor is rejected, and mended:
  - patch: {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor}
    status: {bindings: [{name: main, conditions: {Accepted: False InvalidConfiguration scrapeTimeout is too long}}]}
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: "rejected by main: scrapeTimeout"}
  - {apply: {spec: {endpoints: []}}, expect: Progressing wait}
  - {status: {bindings: [{name: main, conditions: {Accepted: "True"}}]}, expect: Healthy pass}
