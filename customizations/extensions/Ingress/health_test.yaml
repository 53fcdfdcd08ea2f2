tests:
  - input: {apiVersion: extensions/v1beta1, kind: Ingress, status: {loadBalancer: {}}}
    healthStatus: {status: Progressing, reason: NoAddress, message: "no address published yet; if its controller never publishes one, annotate it healthkit/address: optional"}
  - input: {apiVersion: extensions/v1beta1, kind: Ingress, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
    healthStatus: {status: Healthy, reason: Published}
  - input: {apiVersion: extensions/v1beta1, kind: Ingress, metadata: {annotations: {healthkit/address: optional}}}
    healthStatus: {status: Healthy, reason: AddressOptional}
