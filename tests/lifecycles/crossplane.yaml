# Model-labelled, from Crossplane v2.3.4 and v1.20.9 (internal/controller/{pkg,apiextensions,ops}), crossplane-runtime
# v2.3.0 (pkg/reconciler/managed) and Upjet v2.4.2 (pkg/controller). tests/unit/test_lifecycles.py explains the format.

a database waits for the network that it refers to:
  - apply: {apiVersion: rds.aws.m.upbound.io/v1beta1, kind: Instance, spec: {forProvider: {size: 20}}}
    expect: Progressing wait
  - at: 1s
    conditions: &unmatched
      Synced: "False ReconcileError cannot resolve references: mg.Spec.ForProvider.VPCID: no resources matched selector"
    expect: Progressing wait
  - at: 3m
    conditions: &unready
      Synced: >-
        False ReconcileError cannot resolve references: mg.Spec.ForProvider.VPCID: referenced field was empty
        (referenced resource may not yet be ready)
    expect: Progressing wait
    says: VPCID
  - at: 8m
    patch: {spec: {forProvider: {vpcId: vpc-1}}}
    conditions: &creating {Ready: False Creating, Synced: True ReconcileSuccess}
    expect: Progressing wait

a database is created in 15 minutes:
  - after: a database waits for the network that it refers to
  - {at: 15m, unstamped: {LastAsyncOperation: True Success}, expect: Progressing wait}
  - {unstamped: {Ready: True Available}, expect: Healthy pass}

a database is updated:
  - after: a database is created in 15 minutes
  - {apply: {spec: {forProvider: {size: 40}}}, expect: Progressing wait}
  # Upjet shows nothing while an update runs, so this is the most that can be waited for.
  - {at: 10s, conditions: {Synced: True ReconcileSuccess}, expect: Healthy pass}

an update is refused while the database stays Ready:
  - after: a database is created in 15 minutes
  - {apply: {spec: {forProvider: {size: 1}}}, expect: Progressing wait}
  - {at: 5s, conditions: {Synced: "False ReconcileError update failed: cannot shrink"}, expect: Degraded wait}
  - {at: 2m5s, expect: Degraded fail, says: cannot shrink}

a creation fails, and the next attempt takes 15 minutes:
  - after: a database waits for the network that it refers to
  - at: 5s
    unstamped:
      LastAsyncOperation: "False AsyncCreateFailure async create failed: invalid size"
      Synced: "False ReconcileError create failed: async create failed: invalid size"
    expect: Degraded wait
  - {at: 2m5s, expect: Degraded fail, says: invalid size}
  - {at: 5m, apply: {spec: {forProvider: {size: 30}}}, expect: Progressing wait}
  # Create starts the new attempt, and returns the error of the last one.
  - {at: 5m1s, conditions: {Ready: False Creating}, expect: Degraded wait}
  - {at: 6m, conditions: {Synced: True ReconcileSuccess}, expect: Progressing wait, says: invalid size}
  - {at: 20m, unstamped: {LastAsyncOperation: True Success, Ready: True Available}, expect: Healthy pass}

credentials are refused after a change, while Ready still has the old generation:
  - after: a database waits for the network that it refers to
  - {apply: {spec: {providerConfigRef: {name: other}}}, expect: Progressing wait}
  - {conditions: {Synced: "False ReconcileError connect failed: denied"}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: denied}

an older Upjet reports a failure in LastAsyncOperation alone:
  - after: a database waits for the network that it refers to
  - {at: 20s, unstamped: {LastAsyncOperation: "False ApplyFailure apply failed: denied"}, expect: Degraded wait}
  - {at: 2m20s, expect: Degraded fail, says: denied}

a community provider's resource waits for a reference, with no generations:
  - apply: {apiVersion: eks.aws.crossplane.io/v1alpha1, kind: NodeGroup, spec: {forProvider: {}}}
    expect: Progressing wait
  - {at: 1s, unstamped: *unmatched, expect: Progressing wait}
  - {at: 3m, unstamped: *unready, expect: Progressing wait}
  - {at: 15m, unstamped: *creating, expect: Progressing wait}
  - {at: 20m, unstamped: {Ready: True Available}, expect: Healthy pass}

a reference names an object that does not exist:
  - apply: {apiVersion: eks.aws.crossplane.io/v1alpha1, kind: NodeGroup, spec: {forProvider: {}}}
    expect: Progressing wait
  - at: 1s
    conditions:
      Synced: 'False ReconcileError cannot resolve references: cannot get referenced resource: Cluster "mian" not found'
    expect: Degraded wait
  - {at: 2m1s, expect: Degraded fail, says: mian}

a v2 Provider starts:
  - {apply: &provider {apiVersion: pkg.crossplane.io/v1, kind: Provider, spec: {package: "aws:v1"}}, expect: Progressing wait}
  - at: 5s
    status: {currentIdentifier: "aws:v1"}
    conditions: &unknown
      Installed: True ActivePackageRevision
      Healthy: False UnhealthyPackageRevision Package revision health is "Unknown"
    expect: Progressing wait
  - at: 3m
    conditions:
      Healthy: >-
        False UnhealthyPackageRevision Package revision health is "False" with message: cannot resolve package
        dependencies: missing dependencies: "family-aws"
    expect: Progressing wait
  # Crossplane moves lastTransitionTime when the message changes, so the condition is written anew.
  - {at: 6m, conditions: {Healthy: null}, expect: Progressing wait}
  - conditions:
      Healthy: >-
        False UnhealthyPackageRevision Package runtime health is "False" with message: post establish runtime hook failed
        for package: provider package deployment is unavailable with message: Deployment does not have minimum availability.
    expect: Progressing wait

a v2 Provider comes up, and is upgraded:
  - after: a v2 Provider starts
  - {at: 4m, conditions: &healthy {Healthy: True HealthyPackageRevision}, expect: Healthy pass}
  - {apply: {spec: {package: "aws:v2"}}, expect: Progressing wait}
  - {at: 5m, status: {currentIdentifier: "aws:v2"}, conditions: *unknown, expect: Progressing wait}
  - {at: 9m, conditions: *healthy, expect: Healthy pass}

a v2 Provider's pod never starts:
  - after: a v2 Provider starts
  - {at: 10m, expect: Degraded wait}
  - {at: 12m, expect: Degraded fail, says: minimum availability}

a v1 Provider has a wrong tag, is mended, and is upgraded:
  - {apply: *provider, expect: Progressing wait}
  - {at: 1s, unstamped: {Installed: "False UnpackingPackage cannot unpack package: MANIFEST_UNKNOWN"}, expect: Degraded wait}
  - {at: 2m1s, expect: Degraded fail, says: MANIFEST_UNKNOWN}
  - {at: 3m, apply: {spec: {package: "aws:v2"}}, expect: Degraded wait}
  - at: 3m5s
    status: {currentIdentifier: "aws:v2"}
    unstamped: {Installed: True ActivePackageRevision, Healthy: Unknown UnknownPackageRevisionHealth}
    expect: Progressing wait
  - {at: 7m, unstamped: *healthy, expect: Healthy pass}
  - {apply: {spec: {package: "aws:v3"}}, expect: Progressing wait}
  - {at: 8m, expect: Progressing wait, says: "aws:v3"}

a Configuration needs another version of a dependency:
  - {apply: {<<: *provider, kind: Configuration}, expect: Progressing wait}
  - at: 5s
    conditions:
      Installed: True ActivePackageRevision
      Healthy: >-
        False UnhealthyPackageRevision Package revision health is "False" with message: cannot resolve package
        dependencies: incompatible dependencies: existing package aws@v1 is incompatible with constraint >=v2
    expect: Degraded wait
  - {at: 2m5s, expect: Degraded fail, says: incompatible}

a Function waits for its revision to be activated by hand:
  - {apply: {<<: *provider, kind: Function}, expect: Progressing wait}
  - {at: 5s, conditions: {<<: *unknown, Installed: False InactivePackageRevision Package is inactive}, expect: Suspended wait}
  - {at: 5m, conditions: {<<: *healthy, Installed: True ActivePackageRevision}, expect: Healthy pass}

a ProviderRevision needs its runtime too:
  - {patch: {apiVersion: pkg.crossplane.io/v1, kind: ProviderRevision, spec: {desiredState: Active}}, expect: Progressing wait}
  - {at: 20s, conditions: {RevisionHealthy: True HealthyPackageRevision}, expect: Progressing wait}
  - {conditions: {RuntimeHealthy: False UnhealthyPackageRevision Package revision is not healthy yet}, expect: Progressing wait}
  - {at: 3m, conditions: {RuntimeHealthy: True HealthyPackageRevision}, expect: Healthy pass}

a definition is established, and offers its claim:
  - apply: {apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, spec: {claimNames: {kind: App}}}
    expect: Progressing wait
  - {at: 2s, conditions: {Established: True WatchingCompositeResource}, expect: Progressing wait}
  - {at: 3s, conditions: {Offered: True WatchingCompositeResourceClaim}, expect: Healthy pass}

an activation policy fails, and recovers:
  - {apply: {apiVersion: apiextensions.crossplane.io/v1alpha1, kind: ManagedResourceActivationPolicy}, expect: Progressing wait}
  - {at: 1s, conditions: {Healthy: Unknown EncounteredErrors failed to activate 1 of 3}, expect: Degraded wait}
  - {at: 9s, conditions: {Healthy: True Running}, expect: Healthy pass}

an Operation reaches its failure limit:
  - {apply: {apiVersion: ops.crossplane.io/v1alpha1, kind: Operation}, expect: Progressing wait}
  - at: 1s
    conditions: {Succeeded: Unknown PipelineRunning, Synced: False ReconcileError, ValidPipeline: False MissingCapabilities}
    expect: Degraded wait
  - at: 30s
    conditions: {Succeeded: False PipelineError failure limit of 5 reached, Synced: True ReconcileSuccess}
    expect: Degraded fail terminal

# Composite resources and claims are in their authors' own groups, so the generic check judges them.
a composite resource is created and updated:
  - {patch: {apiVersion: platform.example.com/v1, kind: Database}, conditions: *creating, expect: Progressing wait}
  - {at: 2s, conditions: {Ready: "False Creating Unready resources: instance", Responsive: True WatchCircuitClosed}, expect: Progressing wait}
  - {at: 15m, conditions: {Ready: True Available}, expect: Healthy pass}
  - {apply: {spec: {size: 2}}, expect: Progressing wait}
  - {at: 16m, conditions: {Ready: True Available, Synced: True ReconcileSuccess}, expect: Healthy pass}

a claim has no Composition, and then waits for its composite:
  - patch: {apiVersion: platform.example.com/v1, kind: Database}
    unstamped: {Synced: "False ReconcileError cannot select Composition: no compatible Compositions found"}
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: no compatible Compositions}
  - at: 3m
    unstamped:
      Synced: True ReconcileSuccess
      Ready: False Waiting Claim is waiting for composite resource to become Ready
    expect: Progressing wait
  - {at: 18m, unstamped: {Ready: True Available}, expect: Healthy pass}

an update of a composite fails, and leaves Ready as it was:
  - after: a composite resource is created and updated
  - {apply: {spec: {size: 3}}, expect: Progressing wait}
  - {conditions: {Synced: "False ReconcileError cannot compose resources: no such size"}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: no such size}
  - {apply: {spec: {size: 4}}, expect: Progressing wait}
  - {at: 5m, conditions: &composed {Ready: True Available, Synced: True ReconcileSuccess}, expect: Healthy pass}

a composed resource is invalid until another one is ready:
  - {patch: {apiVersion: platform.example.com/v1, kind: Database}, conditions: *creating, expect: Progressing wait}
  - {conditions: &unsynced {Synced: "False ReconcileError Unsynced resources: dns"}, expect: Progressing wait}
  - {at: 14m, conditions: {Ready: True Available}, expect: Progressing wait, says: dns}
  - {at: 15m, conditions: *composed, expect: Healthy pass}

the same, in a group that the bundled check judges:
  - {patch: {apiVersion: aws.platform.upbound.io/v1, kind: XDatabase}, conditions: *creating, expect: Progressing wait}
  - {conditions: *unsynced, expect: Progressing wait, says: dns}
  - {at: 15m, conditions: *composed, expect: Healthy pass}
