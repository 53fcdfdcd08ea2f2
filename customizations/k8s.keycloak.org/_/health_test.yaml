tests:
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: Keycloak}
    healthStatus: {status: Progressing, reason: NotReady, message: "waiting for the Keycloak operator"}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: Keycloak, status: {conditions: [{type: Ready, status: true}, {type: HasErrors, status: false}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: Keycloak, status: {conditions: [{type: Ready, status: "True"}, {type: RollingUpdate, status: "True"}]}}
    healthStatus: {status: Progressing, reason: RollingUpdate, message: "its pods are being replaced"}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: Keycloak, status: {conditions: [{type: HasErrors, status: "True", message: crash loop}]}}
    healthStatus: {status: Degraded, reason: HasErrors, message: "crash loop"}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: Keycloak, spec: {instances: 0}}
    healthStatus: {status: Suspended, reason: ScaledToZero, blocking: false, message: "its spec asks for no instances"}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: KeycloakRealmImport, status: {conditions: [{type: Done, status: "False"}, {type: Started, status: "True", message: importing}]}}
    healthStatus: {status: Progressing, reason: NotReady, message: "importing"}
  - input: {apiVersion: k8s.keycloak.org/v2alpha1, kind: KeycloakRealmImport, status: {conditions: [{type: Done, status: "True"}, {type: Started, status: "False"}]}}
    healthStatus: {status: Healthy, reason: Done}
