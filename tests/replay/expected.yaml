# How a wait on each recording must end. Model-labelled.
#
#   target       what is waited for; Deployment/web unless given
#   start        when the wait begins, in seconds; 0 unless given
#   until        when the scenario deleted or changed the object, so that the recording has no more to say
#   rows_before  later rows are left out: they belong to the next version that the scenario applied
#   policy       settings other than the defaults
#   ends         pass, fail, deadline, or `held`: it has neither passed nor failed at `until`
#   cause        the reason of the first certain cause at the end; for a pass, one that is shown on the way
#   says         words of that cause's message or hint
#   before       it ends before this time
#
# Most recordings stop soon after the outcome was known. The objects then stay as last recorded while the clock runs
# on, which is true of a pod that serves and of one that cannot start. It is not true of a loop that was cut off while
# a container ran or a pod was being replaced. Those must be `held` at the default settings for as long as they were
# recorded, and must fail under a grace period that fits into the recording.

crash-probe: [{ends: fail, cause: CrashLoop, says: its last words}]
crash-no-probe: [{ends: fail, cause: CrashLoop, says: its last words, before: 150}]
crash-tries-0s:
  - {target: Deployment/web0, until: 15.1, ends: held, cause: CrashLoop}
  - {target: Deployment/web0, until: 15.1, policy: {grace: 10}, ends: fail, cause: CrashLoop}
  - {target: Deployment/web1, until: 21.35, ends: held, cause: CrashLoop}
  - {target: Deployment/web2, until: 26.1, ends: held}
  - {target: Deployment/web3, until: 32.7, ends: held, cause: CrashLoop}
  - {target: Deployment/web4, until: 47.9, ends: held, cause: CrashLoop}
  - {target: Deployment/web4, until: 47.9, policy: {grace: 10}, ends: fail, cause: CrashLoop}
# Each was deleted the moment it was Ready, before its first crash. crash-no-probe runs the same container for longer.
crash-tries-5s:
  - {target: Deployment/web0, until: 4.75, ends: held}
  - {target: Deployment/web1, until: 8.05, ends: held}
  - {target: Deployment/web2, until: 15.75, ends: held}
  - {target: Deployment/web3, until: 20.05, ends: held}
  - {target: Deployment/web4, until: 24.5, ends: held}
# Its last row is a crash, and the grace period ends during the back-off that follows.
crash-min-ready: [{ends: fail, cause: CrashLoop, before: 130}]
crash-slow: [{ends: fail, cause: CrashLoop, before: 175}]
crash-twice: [{ends: pass, cause: CrashLoop}]
crash-twice-slow-start:
  - {ends: pass, cause: CrashLoop}
  - {policy: {grace: 60}, ends: pass}
each-crashes-once:
  - {target: StatefulSet/web, ends: pass, cause: CrashLoop}
  - {target: StatefulSet/web, policy: {grace: 10}, ends: pass}
# The first version is replaced as soon as it is Ready, and the second after one crash.
rollout-crash:
  - {rows_before: 24.8, ends: pass}
  - {start: 25, until: 64.7, ends: held, cause: CrashLoop}
  - {start: 25, until: 64.7, policy: {grace: 3}, ends: fail, cause: CrashLoop}
  - {start: 65, ends: pass}
oom: [{ends: fail, cause: OOMKilled, says: limit 48Mi}]
oom-job: [{target: Job/web, ends: fail, cause: OOMKilled}]
readiness: [{ends: deadline, cause: ProbeFailing, says: "statuscode: 404"}]
liveness: [{ends: fail, cause: CrashLoop, says: "killed by its liveness probe: Liveness probe failed", before: 160}]
liveness-graceful: [{ends: fail, cause: CrashLoop, says: killed by its liveness probe, before: 200}]
liveness-only: [{ends: pass}]
startup: [{ends: fail, cause: CrashLoop, says: killed by its startup probe}]
wrong-command: [{ends: fail, cause: CrashLoop, says: 'cannot be started: exec: "/app/server": stat /app/server: no such file'}]
wrong-command-job: [{target: Job/web, ends: fail, cause: ContainerFailed, says: 'started: exec: "migrate": executable file not found in $PATH'}]
run-as-non-root: [{ends: fail, cause: ContainerConfigError}]
secret-volume: [{ends: fail, cause: SecretNotFound, says: Secret "nope"}]
configmap-volume: [{ends: fail, cause: ConfigMapNotFound, says: ConfigMap "nope"}]
key-volume: [{ends: fail, cause: KeyNotFound, says: ConfigMap "conf" has no key "b"}]
secret-key-volume: [{ends: fail, cause: KeyNotFound, says: Secret "creds" has no key "b"}]
secret-env: [{ends: fail, cause: SecretNotFound}]
configmap-env: [{ends: fail, cause: ConfigMapNotFound}]
key-env: [{ends: fail, cause: KeyNotFound, says: Secret "creds" has no key "b"}]
secret-late: [{ends: pass, cause: SecretNotFound}]
host-path: [{ends: deadline, cause: MountFailed, says: Create that path on the node}]
image-missing: [{ends: fail, cause: ImagePullFailed, says: not found, before: 135}]
image-private: [{ends: fail, cause: ImagePullFailed, says: imagePullSecrets}]
image-limited: [{ends: fail, cause: ImagePullFailed, says: The registry limits pulls}]
image-never: [{ends: fail, cause: ImagePullFailed}]
image-invalid: [{ends: fail, cause: ImagePullFailed, before: 6}]
image-slow: [{ends: pass, cause: PullingImage}]
image-flaky: [{ends: pass}]
image-stumble: [{ends: pass, cause: PullingImage}]
init-fails: [{ends: fail, cause: CrashLoop, says: init container "init"}]
sidecar-job: [{target: Job/web, ends: pass}]
sidecar-job-fails: [{target: Job/web, ends: fail, cause: ContainerFailed, says: container "app" exited with code 3}]
job-backoff: [{target: Job/web, ends: fail, cause: ContainerFailed}]
job-deadline: [{target: Job/web, ends: fail, cause: StillRunning, says: its last words}]
job-on-failure: [{target: Job/web, ends: fail, cause: CrashLoop}]
job-on-failure-recovers:
  - {target: Job/web, ends: pass}
  - {target: Job/web, policy: {grace: 30}, ends: pass}
job-on-failure-long: [{target: Job/web, ends: pass, cause: AttemptFailed}]
hook-log: [{target: Job/web, ends: fail, cause: ContainerFailed, says: its last words}]
post-start: [{ends: fail, cause: CrashLoop, says: its postStart hook failed, before: 140}]
evicted:
  - {until: 195, ends: held, cause: PodStopped, says: was stopped (Evicted)}
  - {until: 195, policy: {grace: 60}, ends: fail, cause: PodStopped, says: Raise its ephemeral-storage limit}
evicted-job: [{target: Job/web, ends: fail, cause: PodStopped, says: was stopped (Evicted)}]
admission:
  - {start: 46, until: 48.1, ends: held, cause: PodStopped, says: was stopped (SysctlForbidden)}
  - {until: 48.1, policy: {grace: 5}, ends: fail, cause: PodStopped, says: --allowed-unsafe-sysctls}
admission-job: [{target: Job/web, ends: fail, cause: PodStopped, says: was stopped (OutOfcpu)}]
# Four syncs: a good image, a missing one, a good one behind the broken pod, and the same once that pod is deleted.
stateful-set:
  - {target: StatefulSet/web, rows_before: 43.9, ends: pass}
  - {target: StatefulSet/web, start: 44.1, rows_before: 103.1, ends: fail, cause: ImagePullFailed}
  - {target: StatefulSet/web, start: 103.3, rows_before: 137, ends: fail, cause: OldPodBlocksRollout}
  - {target: StatefulSet/web, start: 137.2, ends: pass}
# The node froze at 11 s, but nothing in the cluster shows that until it is marked not ready at 63 s.
node-gone:
  - {target: Deployment/new, start: 12, until: 115, ends: held, cause: NodeNotReady}
  - {target: Deployment/web, start: 63.1, until: 115, ends: held, cause: NodeNotReady}
  - {target: DaemonSet/agent, start: 63.1, until: 115, ends: held, cause: NodeNotReady}
  - {target: Job/web, start: 12, until: 115, ends: held, cause: NodeNotReady}
