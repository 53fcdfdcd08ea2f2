tests:
  - input: {apiVersion: build.openshift.io/v1, kind: Build}
    healthStatus: {status: Progressing, reason: New, message: its phase is New}
  - input: {apiVersion: build.openshift.io/v1, kind: Build, status: {phase: Running}}
    healthStatus: {status: Progressing, reason: Running, message: its phase is Running}
  - input: {apiVersion: build.openshift.io/v1, kind: Build, status: {phase: Complete}}
    healthStatus: {status: Healthy, reason: Complete, message: its phase is Complete}
  - input: {apiVersion: build.openshift.io/v1, kind: Build, status: {phase: Failed, reason: FetchSourceFailed}}
    healthStatus: {status: Degraded, reason: Failed, message: 'its phase is Failed: FetchSourceFailed', terminal: true}
