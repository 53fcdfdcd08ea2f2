tests:
  - input: {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster}
    healthStatus: {status: Progressing, reason: PodsUnavailable, message: "no member is ready"}
  - input: {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, spec: {replicas: 3}, status: {readyReplicas: 2}}
    healthStatus: {status: Progressing, reason: PodsUnavailable, message: "2 of 3 members ready"}
  - input: {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, status: {readyReplicas: 3, targetVersion: 0.2.15, conditions: [{type: Upgrading, status: "True"}]}}
    healthStatus: {status: Progressing, reason: Upgrading, message: "upgrading to 0.2.15"}
  - input: {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, status: {conditions: [{type: Error, status: "True", reason: UpgradeFailed, message: deadline passed}]}}
    healthStatus: {status: Degraded, reason: Error, message: "deadline passed"}
  - input: {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, spec: {replicas: 3}, status: {readyReplicas: 3, conditions: [{type: Error, status: "False"}]}}
    healthStatus: {status: Healthy, reason: Available}
