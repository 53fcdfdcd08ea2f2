tests:
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ControllerConfiguration}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ScmProvider}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the promoter to report"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: GitRepository, status: {conditions: [{type: Ready, status: "False", reason: ReconciliationError, message: no such repository}]}}
    healthStatus: {status: Degraded, reason: ReconciliationError, blocking: true, message: "no such repository"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: PullRequest, status: {conditions: [{type: Ready, status: true}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: CommitStatus, status: {phase: failure, conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: TimedCommitStatus, status: {environments: [{branch: qa, phase: pending}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: GatePending, blocking: false, message: "the gate is pending for qa"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: GitCommitStatus, status: {environments: [{branch: qa, phase: pending}, {branch: live, phase: failure}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Degraded, reason: GateFailed, blocking: false, message: "the gate fails for live"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: WebRequestCommitStatus, status: {promotionStrategyContext: {phasePerBranch: [{branch: qa, phase: failure}]}, conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Degraded, reason: GateFailed, message: "the gate fails for qa"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ArgoCDCommitStatus, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Degraded, reason: NoApplications, message: "its selector matches no Application"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ArgoCDCommitStatus, status: {applicationsSelected: [{name: shop, phase: success}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ChangeTransferPolicy, spec: {activeBranch: qa}, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: NotHydrated, blocking: true, message: "waiting for a hydrated commit on qa"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: ChangeTransferPolicy, spec: {activeBranch: qa}, status: {active: {dry: {sha: aa}}, proposed: {dry: {sha: bb}, commitStatuses: [{key: soak, phase: pending}]}, conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: Promoting, blocking: false, message: "promoting bb to qa; pending: soak"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: PromotionStrategy, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "no environment has reported yet"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: PromotionStrategy, status: {environments: [{branch: qa, active: {dry: {sha: aa}}, proposed: {dry: {sha: bb}}}, {branch: live}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: NotHydrated, blocking: true, message: "waiting for a hydrated commit on live"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: PromotionStrategy, status: {environments: [{branch: qa, active: &new {dry: {sha: bb}}, proposed: *new}, {branch: live, active: &old {dry: {sha: aa}}, proposed: *old}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Progressing, reason: Hydrating, message: "qa and live propose different commits"}
  - input: {apiVersion: promoter.argoproj.io/v1alpha1, kind: PromotionStrategy, status: {environments: [{branch: qa, active: *new, proposed: *new}, {branch: live, active: *old, proposed: {dry: {sha: aa}, note: {drySha: bb}}}], conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
