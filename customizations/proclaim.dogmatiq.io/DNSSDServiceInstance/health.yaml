# Proclaim's conditions: Adopted by a provider, Advertised in DNS, and at last Discoverable.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Adopted")].status', equals: "False"}
    status: Degraded
    reason: NotAdopted
    message: '{.status.conditions[?(@.type=="Adopted")].message}'
  - when: {path: '.status.conditions[*].reason', in: [AdvertiseError, UnadvertiseError, DiscoveryError, Error]}
    status: Degraded
    reason: Error
    message: '{.status.conditions[?(@.status!="True")].message}'
  - when: {path: '.status.conditions[?(@.type=="Discoverable")].status', equals: "True"}
    status: Healthy
    reason: Discovered
  - {status: Progressing, reason: NotDiscoverable, message: waiting for DNS to show its records}
