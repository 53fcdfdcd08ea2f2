tests:
  - input: {apiVersion: install.istio.io/v1alpha1, kind: IstioOperator}
    healthStatus: {status: Progressing, reason: Installing, message: "waiting for the Istio operator to install its components"}
  - input: {apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, metadata: {annotations: {install.istio.io/ignoreReconcile: "true"}}}
    healthStatus: {status: Healthy, reason: Static}
  - input: {apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, status: {status: 3}}
    healthStatus: {status: Healthy, reason: Installed}
  - input: {apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, status: {status: ERROR, componentStatus: {Pilot: {status: ERROR, error: timed out}}}}
    healthStatus: {status: Degraded, reason: InstallFailed, message: "a component could not be installed: timed out"}
  - input: {apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, status: {status: ACTION_REQUIRED, message: proxies still use it}}
    healthStatus: {status: Degraded, reason: ActionRequired, message: "it needs someone to act: proxies still use it"}
