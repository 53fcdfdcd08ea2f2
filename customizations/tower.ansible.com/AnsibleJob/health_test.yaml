tests:
  - input: {apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleJob, status: {conditions: [{type: Successful, status: "True"}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the job to be launched"}
  - input: {apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleJob, status: {conditions: [{type: Failure, status: "True", reason: Failed, message: no token}]}}
    healthStatus: {status: Degraded, reason: LaunchFailed, terminal: false, message: "no token"}
  - input: {apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleJob, status: {ansibleJobResult: {status: running}}}
    healthStatus: {status: Progressing, reason: Running, message: "the job is running"}
  - input: {apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleJob, status: {ansibleJobResult: {status: error}}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "the job ended with status error"}
  - input: {apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleJob, status: {ansibleJobResult: {status: successful}}}
    healthStatus: {status: Healthy, reason: Succeeded}
