tests:
  - input: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the ClickHouse operator to report"}
  - input: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, status: {status: Completed, error: an old fault}}
    healthStatus: {status: Healthy, reason: Completed, message: "status is Completed"}
  - input: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, status: {status: Aborted}}
    healthStatus: {status: Degraded, reason: Aborted, message: "status is Aborted"}
  - input: {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, spec: {stop: "yes"}, status: {status: Completed}}
    healthStatus: {status: Suspended, reason: Stopped, blocking: false, message: "stopped, as its spec asks"}
  - input: {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the ClickHouse operator to report"}
  - input: {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation, status: {status: InProgress}}
    healthStatus: {status: Progressing, reason: InProgress, message: "status is InProgress"}
