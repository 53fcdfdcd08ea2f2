tests:
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentOrchestrator}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Trident operator to report"}
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentOrchestrator, status: {status: Installed}}
    healthStatus: {status: Healthy, reason: Installed, message: "status is Installed"}
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentOrchestrator, spec: {uninstall: true}, status: {status: Uninstalled}}
    healthStatus: {status: Suspended, reason: Uninstalled, blocking: false, message: "uninstalled, as its spec asks"}
