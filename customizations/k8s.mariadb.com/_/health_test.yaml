tests:
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for mariadb-operator to report"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, status: {conditions: [{type: Ready, status: "True", reason: StatefulSetReady, message: up}]}}
    healthStatus: {status: Healthy, reason: StatefulSetReady, message: "up"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, status: {conditions: [{type: Ready, status: "False", reason: SwitchPrimary, message: switching}]}}
    healthStatus: {status: Progressing, reason: SwitchPrimary, blocking: true, message: "switching"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, status: {conditions: [{type: Ready, status: "False", reason: Failed, message: no Secret}]}}
    healthStatus: {status: Degraded, reason: Failed, message: "no Secret"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, spec: {schedule: {suspend: true}}}
    healthStatus: {status: Suspended, reason: Suspended, blocking: false, message: "suspended in its spec"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Scheduled}]}}
    healthStatus: {status: Healthy, reason: CronJobScheduled, message: "Scheduled"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Failed}]}}
    healthStatus: {status: Degraded, reason: CronJobFailed, blocking: false, message: "its last scheduled run failed"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "False", reason: CronJobRunning}]}}
    healthStatus: {status: Progressing, reason: CronJobRunning, blocking: false, message: "CronJobRunning"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "False", reason: JobSuspended}]}}
    healthStatus: {status: Suspended, reason: JobSuspended, message: "JobSuspended"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "True", reason: JobFailed}]}}
    healthStatus: {status: Degraded, reason: JobFailed, terminal: true, message: "its Job failed"}
  - input: {apiVersion: k8s.mariadb.com/v1alpha1, kind: PointInTimeRecovery}
    healthStatus: {status: Healthy, reason: Static}
