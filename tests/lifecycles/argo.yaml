# Model-labelled, from Argo CD v3.5.1 (controller/appcontroller.go, applicationset/controllers), Argo Rollouts v1.9.1
# (rollout, utils/rollout), Argo Workflows v4.1.2 (workflow/cron) and Argo Events v1.9.11 (pkg/reconciler).
# tests/unit/test_lifecycles.py explains the format.

an Application waits for its project, and is synced:
  - apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      spec: {source: &v1 {repoURL: "https://git.example.com/web", targetRevision: v1}, syncPolicy: {automated: {}}}
    expect: Progressing wait
  - at: 1s
    status: {sync: {status: Unknown}, conditions: [{type: InvalidSpecError, message: project shop does not exist}]}
    expect: Degraded wait
  - at: 10s
    status: {conditions: null, sync: {status: OutOfSync, revision: a, comparedTo: {source: *v1}}, health: {status: Healthy}}
    expect: Progressing wait
  - {at: 11s, patch: {operation: {sync: {}}}, status: {operationState: {phase: Running}}, expect: Progressing wait}
  - at: 4m
    patch: {operation: null}
    status: {operationState: {phase: Succeeded}, sync: {status: Synced}, health: {status: Progressing}}
    expect: Progressing wait
  - {at: 9m, status: {health: {status: Healthy}}, expect: Healthy pass}

an Application's hook fails, until a commit mends it:
  - after: an Application waits for its project, and is synced
  - {apply: {spec: {source: &main {<<: *v1, targetRevision: main}}}, expect: Progressing wait}
  - at: 5s
    status: {sync: {status: OutOfSync, revision: b, comparedTo: {source: *main}}, operationState: {phase: Running}}
    expect: Progressing wait
  - at: 6m
    status: {sync: {status: Synced}, operationState: {phase: Failed, message: hook failed, syncResult: {revision: b, source: *main}}}
    expect: Degraded wait
  - {at: 8m, expect: Degraded fail, says: hook failed}
  - {at: 10m, status: {sync: {status: OutOfSync, revision: c}}, expect: Progressing wait}
  - {at: 14m, status: {sync: {status: Synced}, operationState: {phase: Succeeded}}, expect: Healthy pass}

an ApplicationSet's generator fails, and then it rolls out:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet}, expect: Progressing wait}
  - at: 2s
    unstamped:
      ErrorOccurred: True ApplicationGenerationFromParamsError repository not found
      ParametersGenerated: False ErrorOccurred
      ResourcesUpToDate: False ErrorOccurred
    expect: Degraded wait
  - {at: 2m2s, expect: Degraded fail, says: repository not found}
  - at: 3m
    unstamped:
      ErrorOccurred: False ApplicationSetUpToDate
      ParametersGenerated: True ParametersGenerated
      ResourcesUpToDate: True ApplicationSetUpToDate
      RolloutProgressing: True ApplicationSetModified
    expect: Progressing wait
  - {at: 13m, unstamped: {RolloutProgressing: False ApplicationSetRolloutComplete}, expect: Healthy pass}

a Rollout waits for its Service, and comes up:
  - apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      spec: {replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {pause: {duration: 5m}}]}}}
    expect: Progressing wait
  - at: 1s
    status: {observedGeneration: "1", phase: Degraded}
    unstamped: {InvalidSpec: True InvalidSpec service "web" not found}
    expect: Degraded wait
  - {at: 20s, status: {phase: Progressing, updatedReplicas: 2}, unstamped: {InvalidSpec: null}, expect: Progressing wait}
  - {at: 4m, status: {phase: Healthy, availableReplicas: 2}, expect: Healthy pass}

a canary pauses:
  - after: a Rollout waits for its Service, and comes up
  - {apply: {spec: {template: {image: v2}}}, expect: Progressing wait}
  - {at: 1s, status: {observedGeneration: "2", phase: Progressing, updatedReplicas: 1, currentStepIndex: 0}, expect: Progressing wait}
  - at: 1m
    status: {phase: Paused, currentStepIndex: 1, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep}]}
    expect: Suspended wait

a canary is promoted:
  - after: a canary pauses
  - {at: 4m, status: {pauseConditions: null}, expect: Progressing wait}
  - {at: 7m, status: {phase: Healthy, controllerPause: null, updatedReplicas: 2, currentStepIndex: 2}, expect: Healthy pass}

a canary is aborted, and the next version mends it:
  - after: a canary pauses
  - at: 3m
    status: {phase: Degraded, abort: true, controllerPause: null, pauseConditions: null, message: Metric "errors" assessed Failed}
    expect: Degraded fail terminal
    says: Metric "errors"
  - {apply: {spec: {template: {image: v3}}}, expect: Progressing wait}
  - {at: 4m, status: {observedGeneration: "3", phase: Progressing, abort: null, message: null}, expect: Progressing wait}
  - {at: 12m, status: {phase: Healthy, updatedReplicas: 2}, expect: Healthy pass}

an AnalysisRun fails:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun}, expect: Progressing wait}
  - {at: 1s, status: {phase: Running}, expect: Progressing wait}
  - {at: 10m, status: {phase: Failed, message: Metric "errors" assessed Failed}, expect: Degraded fail terminal, says: errors}

an Experiment runs to its end:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: Experiment}, expect: Progressing wait}
  - {at: 1m, status: {phase: Running}, expect: Progressing wait}
  - {at: 20m, status: {phase: Successful}, expect: Healthy pass}

a Workflow waits for a lock, fails, and is retried:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: Workflow}, expect: Progressing wait}
  - {at: 1s, status: {phase: Pending, message: Waiting for a lock}, expect: Progressing wait}
  - {at: 5m, status: {phase: Running, message: null}, expect: Progressing wait}
  - {at: 9m, status: {phase: Failed, message: child failed}, expect: Degraded fail terminal, says: child failed}
  - {at: 20m, status: {phase: Running, message: null}, expect: Progressing wait}
  - {at: 30m, status: {phase: Succeeded}, expect: Healthy pass}

a CronWorkflow keeps its error until its next run:
  - {patch: {apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow}, expect: Healthy pass}
  - {at: 1h, status: {conditions: [{type: SpecError, status: "True", message: no template}]}, expect: Degraded pass}
  - {apply: {spec: {workflowSpec: {entrypoint: main}}}, expect: Degraded pass, says: no template}
  - {at: 2h, status: {conditions: []}, expect: Healthy pass}

an EventBus is invalid, and is mended:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: EventBus}, expect: Progressing wait}
  - {at: 1s, unstamped: {Deployed: Unknown, Configured: False InvalidSpec no version}, expect: Degraded wait}
  - {at: 2m1s, expect: Degraded fail, says: no version}
  - {apply: {spec: {jetstream: {version: latest}}}, expect: Degraded wait}
  - {at: 2m2s, unstamped: {Deployed: True Succeeded, Configured: "True"}, expect: Healthy pass}

a Sensor waits for its EventBus:
  - {apply: {apiVersion: argoproj.io/v1alpha1, kind: Sensor}, expect: Progressing wait}
  - {at: 1s, unstamped: {Deployed: False EventBusNotFound EventBus not found.}, expect: Degraded wait}
  - {at: 5s, unstamped: {Deployed: False EventBusNotReady EventBus not ready.}, expect: Progressing wait}
  - {at: 4m, unstamped: {Deployed: "True", DependenciesProvided: "True", TriggersProvided: "True"}, expect: Healthy pass}
