tests:
  - input: {apiVersion: operators.coreos.com/v1alpha1, kind: Subscription}
    healthStatus: {status: Progressing, reason: Installing, message: waiting for OLM to install the operator}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status: {conditions: [{type: InstallPlanMissing, status: 'True'}], state: AtLatestKnown, installedCSV: db.v1}
    healthStatus: {status: Healthy, reason: Installed, message: db.v1 is installed}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status: {conditions: [{type: InstallPlanMissing, status: 'True'}], state: UpgradePending}
    healthStatus: {status: Degraded, reason: InstallPlanMissing, message: its install plan is gone}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status: {conditions: [{type: InstallPlanPending, status: 'True', reason: Installing}], installPlanRef: {name: p1}}
    healthStatus: {status: Progressing, reason: Installing, message: 'waiting for install plan p1: Installing'}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status:
        conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]
        installPlanRef: {name: p1}
    healthStatus:
      status: Progressing
      reason: RequiresApproval
      message: waiting for someone to approve install plan p1
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status:
        conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]
        installedCSV: db.v1
        installPlanRef: {name: p2}
    healthStatus:
      status: Healthy
      reason: UpgradeAvailable
      message: db.v1 is installed; an upgrade awaits approval of install plan p2
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status: {conditions: [{type: ResolutionFailed, status: 'True', message: no such channel}]}
    healthStatus: {status: Degraded, reason: ResolutionFailed, message: 'no operator satisfies it: no such channel'}
  - input:
      apiVersion: operators.coreos.com/v1alpha1
      kind: Subscription
      status: {state: UpgradeFailed, currentCSV: db.v2}
    healthStatus: {status: Degraded, reason: UpgradeFailed, message: the upgrade to db.v2 failed}
