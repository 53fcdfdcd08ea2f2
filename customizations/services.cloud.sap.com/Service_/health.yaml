# ServiceInstance and ServiceBinding of the SAP BTP operator. Ready stays true after a failed update,
# so Succeeded, which describes the last operation, decides.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Failed")].status', equals: "True"}
    status: Degraded
    reason: Failed
    message: '{.status.conditions[?(@.type=="Failed")].message}'
  - when:
      path: '.status.conditions[*].reason'
      in: [CreateFailed, UpdateFailed, ShareFailed, ShareNotSupported, UnShareFailed]
    status: Degraded
    reason: Failed
    message: '{.status.conditions[?(@.status=="False")].message}'
  - when: {path: '.status.conditions[?(@.type=="Succeeded")].status', equals: "False"}
    status: Progressing
    reason: '{.status.conditions[?(@.type=="Succeeded")].reason}'
    message: '{.status.conditions[?(@.type=="Succeeded")].message}'
  - {when: {path: '.status.conditions[?(@.type=="Ready")].status', equals: "True"}, status: Healthy, reason: Provisioned}
  - {status: Progressing, reason: NotProvisioned, message: waiting for it to be provisioned}
