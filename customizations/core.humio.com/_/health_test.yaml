tests:
  - input: {apiVersion: core.humio.com/v1alpha1, kind: HumioView}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Humio operator to report"}
  - input: {apiVersion: core.humio.com/v1alpha1, kind: HumioView, status: {state: NotFound}}
    healthStatus: {status: Missing, reason: NotFound, message: "it does not exist in Humio"}
  - input: {apiVersion: core.humio.com/v1alpha1, kind: HumioView, status: {state: Exists}}
    healthStatus: {status: Healthy, reason: Exists, message: "state is Exists"}
  - input: {apiVersion: core.humio.com/v1alpha1, kind: HumioView, status: {state: ConfigError}}
    healthStatus: {status: Degraded, reason: ConfigError, message: "state is ConfigError"}
  - input: {apiVersion: core.humio.com/v1alpha1, kind: HumioCluster, status: {state: Restarting}}
    healthStatus: {status: Progressing, reason: Restarting, message: "state is Restarting"}
