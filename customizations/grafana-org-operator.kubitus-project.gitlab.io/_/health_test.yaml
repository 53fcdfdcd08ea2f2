tests:
  - input: {apiVersion: grafana-org-operator.kubitus-project.gitlab.io/v1beta1, kind: GrafanaOrg}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Grafana Org Operator to report"}
  - input: {apiVersion: grafana-org-operator.kubitus-project.gitlab.io/v1beta1, kind: GrafanaOrg, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready, message: "Ready=True"}
