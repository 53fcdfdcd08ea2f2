# Ingress in the group that served it until Kubernetes 1.22.
version: 1
rules:
  - {when: {path: ".status.loadBalancer.ingress[*]", exists: true}, status: Healthy, reason: Published}
  - when: {path: ".metadata.annotations['healthkit/address']", equals: optional}
    status: Healthy
    reason: AddressOptional
  - status: Progressing
    reason: NoAddress
    message: "no address published yet; if its controller never publishes one, annotate it healthkit/address: optional"
