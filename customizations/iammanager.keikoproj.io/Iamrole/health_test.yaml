tests:
  - input: {apiVersion: iammanager.keikoproj.io/v1alpha1, kind: Iamrole}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for iam-manager to report"}
  - input: {apiVersion: iammanager.keikoproj.io/v1alpha1, kind: Iamrole, status: {state: Ready}}
    healthStatus: {status: Healthy, reason: Ready, message: "state is Ready"}
  - input: {apiVersion: iammanager.keikoproj.io/v1alpha1, kind: Iamrole, status: {state: CreateInProgress}}
    healthStatus: {status: Progressing, reason: CreateInProgress, message: "state is CreateInProgress"}
  - input: {apiVersion: iammanager.keikoproj.io/v1alpha1, kind: Iamrole, status: {state: RolesMaxLimitReached, errorDescription: 1 allowed}}
    healthStatus: {status: Degraded, reason: RolesMaxLimitReached, message: "state is RolesMaxLimitReached: 1 allowed"}
