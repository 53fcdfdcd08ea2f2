tests:
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Koperator to report"}
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, status: {state: ClusterRollingUpgrading}}
    healthStatus: {status: Progressing, reason: ClusterRollingUpgrading, message: "state is ClusterRollingUpgrading"}
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, status: {state: ClusterRunning, cruiseControlTopicStatus: CruiseControlTopicNotReady}}
    healthStatus: {status: Progressing, reason: CruiseControlTopicNotReady, message: "waiting for Cruise Control's topic"}
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, status: {state: ClusterRunning, brokersState: {"7": {configurationState: ConfigOutOfSync}}}}
    healthStatus: {status: Degraded, reason: ConfigOutOfSync, message: "configuration not applied to broker 7"}
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, status: {state: ClusterRunning, brokersState: {"7": {gracefulActionState: {cruiseControlState: GracefulUpscaleRunning}}}}}
    healthStatus: {status: Progressing, reason: Rebalancing, message: "broker 7 is GracefulUpscaleRunning"}
  - input: {apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, status: {state: ClusterRunning, brokersState: {"7": {configurationState: ConfigInSync}}}}
    healthStatus: {status: Healthy, reason: ClusterRunning}
