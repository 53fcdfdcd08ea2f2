tests:
  - input: {apiVersion: solr.apache.org/v1beta1, kind: SolrCloud}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the operator to report"}
  - input: {apiVersion: solr.apache.org/v1beta1, kind: SolrCloud, spec: {replicas: 3}, status: {readyReplicas: 0, upToDateNodes: 3}}
    healthStatus: {status: Progressing, reason: PodsUnavailable, message: "0 of 3 nodes ready"}
  - input: {apiVersion: solr.apache.org/v1beta1, kind: SolrCloud, spec: {replicas: 3}, status: {readyReplicas: 3, upToDateNodes: 1}}
    healthStatus: {status: Progressing, reason: RollingOut, message: "1 of 3 nodes up to date"}
  - input: {apiVersion: solr.apache.org/v1beta1, kind: SolrCloud, spec: {replicas: 3}, status: {readyReplicas: 3, upToDateNodes: 3}}
    healthStatus: {status: Healthy, reason: Available, message: "3 of 3 replicas ready"}
  - input: {apiVersion: solr.apache.org/v1beta1, kind: SolrCloud, spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 3, upToDateNodes: 3}}
    healthStatus: {status: Progressing, reason: ScalingDown, message: "scaling down from 3 to 2 nodes"}
