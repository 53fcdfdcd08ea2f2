tests:
  - name: every copy is stored
    input:
      apiVersion: acme.example.com/v1
      kind: Backup
      spec: {copies: 2}
      status:
        copies: 2
        locations: [{name: east}, {name: west}]
        conditions: [{type: Uploaded, status: "True"}]
    healthStatus: {status: Healthy, message: "stored in east, west"}
  - name: it failed
    input:
      apiVersion: acme.example.com/v1
      kind: Backup
      spec: {copies: 2}
      status: {phase: Failed, error: access denied}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "the backup did not finish: access denied"}
  - name: it is new
    input: {apiVersion: acme.example.com/v1, kind: Backup, spec: {copies: 2}}
    healthStatus: {status: Progressing, message: waiting for 2 copies}
