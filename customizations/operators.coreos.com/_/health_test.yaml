tests:
  - input: {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion}
    healthStatus: {status: Progressing, reason: Pending, message: its phase is Pending}
  - input: {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, status: {phase: Succeeded}}
    healthStatus: {status: Healthy, reason: Succeeded, message: its phase is Succeeded}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: ClusterServiceVersion
      status: {phase: Failed, message: timed out}
    healthStatus: {status: Degraded, reason: Failed, message: 'its phase is Failed: timed out', terminal: false}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: InstallPlan
      status: {conditions: [{type: Installed, status: 'False', message: bad CRD}], phase: Failed}
    healthStatus: {status: Degraded, reason: Failed, message: 'its phase is Failed: bad CRD', terminal: true}
  - input: {apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan, status: {phase: RequiresApproval}}
    healthStatus: {status: Suspended, reason: RequiresApproval, message: its phase is RequiresApproval, blocking: true}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: CatalogSource
      status: {connectionState: {lastObservedState: READY}}
    healthStatus: {status: Healthy, reason: Ready, message: serving}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: CatalogSource
      status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}
    healthStatus:
      status: Progressing
      reason: Connecting
      message: 'waiting for OLM to connect to its registry: TRANSIENT_FAILURE'
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: CatalogSource
      status: {reason: SpecInvalidError, message: no image}
    healthStatus: {status: Degraded, reason: SpecInvalidError, message: 'cannot be served: no image'}
  - input: {apiVersion: operators.coreos.com/v1, kind: OperatorGroup}
    healthStatus: {status: Healthy, reason: NoStatus}
