tests:
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: Unknown}}
    healthStatus: {status: Unknown, reason: StateUnknown, message: "the state of its pod is not known"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: Crash}}
    healthStatus: {status: Degraded, reason: Crash, message: "its pod has crashed"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: Updating}}
    healthStatus: {status: Progressing, reason: Updating, message: "state is Updating"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: NotReady, conditions: [{type: NodeNormal, status: "False"}]}}
    healthStatus: {status: Degraded, reason: Abnormal, message: "not met: NodeNormal"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: Ready, podStatus: {conditions: [{type: ContainersReady, status: "False"}]}}}
    healthStatus: {status: Degraded, reason: PodNotReady, message: "not met by its pod: ContainersReady"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer, status: {currentState: Ready, conditions: [{type: PodNormal, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServer}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for OpenKruiseGame to report"}
