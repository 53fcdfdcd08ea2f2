tests:
  - input: {apiVersion: cassandra.rook.io/v1alpha1, kind: Cluster}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Rook to report on its racks"}
  - input: {apiVersion: cassandra.rook.io/v1alpha1, kind: Cluster, status: {racks: {a: {members: 2, readyMembers: 2}}}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: cassandra.rook.io/v1alpha1, kind: Cluster, spec: {datacenter: {racks: [{name: b, members: 1}]}}, status: {racks: {a: {members: 2, readyMembers: 2}}}}
    healthStatus: {status: Progressing, reason: MembersUnavailable, message: "rack b has 0 of 1 members ready"}
  - input: {apiVersion: cassandra.rook.io/v1alpha1, kind: Cluster, spec: {datacenter: {racks: [{name: a, members: 1}]}}, status: {racks: {a: {members: 2, readyMembers: 2}}}}
    healthStatus: {status: Progressing, reason: ScalingDown, message: "rack a has 2 of 1 members ready"}
